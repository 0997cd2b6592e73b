package activities

import (
	"starter/internal/engine"
	"starter/internal/plan"
)

// eval is computed again on every resume: it depends only on what the ledger keeps.
func eval(s *engine.Step, action *plan.Eval) (engine.Outcome, error) {
	result, err := action.Expression.Eval(s.Scope())
	if s.IsSensitive() {
		s.Execution.HideValue(result)
	}
	return engine.Valued(result), err
}
