package activities

import (
	"cmp"
	"errors"
	"strings"

	"starter/internal/engine"
	"starter/internal/plan"
)

func guard(s *engine.Step, action *plan.Guard) (engine.Outcome, error) {
	scope := s.Scope()
	holds, err := action.Condition.Bool(scope)
	if err != nil || holds {
		return engine.Outcome{}, err
	}
	message, err := action.Message.Eval(scope)
	if err != nil {
		return engine.Outcome{}, err
	}
	lines := []string{cmp.Or(message, "the guard does not hold"), "  guard: " + action.Condition.Source()}
	for _, compared := range action.Condition.Explain(scope) {
		lines = append(lines, "  "+s.Discreet(compared))
	}
	return engine.Outcome{}, errors.New(strings.Join(lines, "\n"))
}
