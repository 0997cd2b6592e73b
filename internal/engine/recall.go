package engine

import (
	"context"
	"slices"

	"starter/internal/outline"
	"starter/internal/plan"
)

// Recall settles the steps inside s, from the one at index on, for as long as each has nothing
// to do. So a resume costs one activity for a run of finished steps, not one for each.
// It starts only what the workflow would: a step that turns out to have work is left running,
// and the workflow's own request joins it.
func (s *Step) Recall(ctx context.Context, index int) (recalled outline.Recollection, err error) {
	steps := s.Inner()[index:]
	for _, next := range steps {
		step := s.child(next.Name)
		if !closed(step.ended) && step.before.WasDone && !step.holdsSteps() && step.needsAreClear() {
			select {
			case <-step.Start():
			case <-step.busy:
			case <-ctx.Done():
				return recalled, ctx.Err()
			}
		}
		if !closed(step.ended) {
			break
		}
		recalled.Statuses = append(recalled.Statuses, step.verdict.Status)
	}
	rest := steps[min(len(recalled.Statuses)+1, len(steps)):]
	recalled.More = slices.ContainsFunc(rest, func(next *plan.Step) bool {
		step := s.child(next.Name)
		return closed(step.ended) || step.before.WasDone && !step.holdsSteps()
	})
	return recalled, nil
}
