package activities

import (
	"starter/internal/engine"
	"starter/internal/plan"
)

func message(s *engine.Step, action *plan.Message) (engine.Outcome, error) {
	text, err := action.Text.Eval(s.Scope())
	return engine.Outcome{Message: s.Discreet(text)}, err
}
