package activities

import (
	"starter/internal/engine"
	"starter/internal/expr"
	"starter/internal/plan"
	"starter/internal/remote"
)

func files(s *engine.Step, action *plan.Files) (engine.Outcome, error) {
	return place(s, action.Placement, func(scope expr.Scope) (remote.Source, error) {
		texts, err := action.Texts.Eval(scope)
		return remote.Files(texts), err
	})
}
