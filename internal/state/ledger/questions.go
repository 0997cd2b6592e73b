package ledger

import (
	"fmt"
	"slices"
	"strings"

	"starter/internal/base/lists"
	"starter/internal/plan/outline"
)

// Stage changes whenever an execution begins, or the run's questions change. A decision that was made
// at one stage does not hold at another.
func (r *Run) Stage() string {
	questions := lists.Map(r.Questions(), func(q Question) string { return fmt.Sprint(q.Attempt, " ", q.Unit) })
	slices.Sort(questions)
	return fmt.Sprint(r.Begin.Execution, "-", digest(strings.Join(questions, "\n")))
}

// Prompts returns the questions that a terminal is asking. Where there is none to ask, a question ends its step.
func (r *Run) Prompts() []Question {
	return slices.DeleteFunc(r.Questions(), func(question Question) bool {
		step := r.Steps[r.Listed[question.Unit].Path]
		return r.End != nil || step == nil || step.Status != outline.Running
	})
}
