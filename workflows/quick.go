package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"starter/internal/plan/outline"
)

// An activity costs several milliseconds of the server's time, which would be most of the time of
// a quick step. So a series of quick steps is served by local activities, which cost almost
// nothing. That loses no durability: the ledger has each step, and asking again only joins it.
const (
	// QuickStep is how long a local activity waits for its step before leaving it to an ordinary one.
	QuickStep = 250 * time.Millisecond
	// quickSeries is the number of quick steps after which the next is expected to be one too.
	quickSeries = 2
	// Local activities keep a workflow task open, and hold back signals and history. An ordinary
	// activity ends it after this much time or this many steps.
	maxLocalTime  = time.Second
	maxLocalSteps = 400
)

// pace is how the latest steps of a workflow have gone.
type pace struct {
	quick, localSteps int
	lastTook          time.Duration
	// heardAt is when an ordinary activity last answered, which began the workflow task.
	heardAt time.Time
}

func (p *pace) taskIsFull(ctx workflow.Context) bool {
	return p.localSteps >= maxLocalSteps || workflow.Now(ctx).Sub(p.heardAt) >= maxLocalTime
}

func (w *walker) inQuickSeries(ctx workflow.Context) bool {
	// With another branch under way, an open workflow task would hold that one up.
	return w.branches == 0 && w.pace.quick >= quickSeries && !w.pace.taskIsFull(ctx)
}

// note counts a step that has ended.
func (p *pace) note(verdict outline.Verdict) {
	p.lastTook = verdict.Took()
	switch p.quick++; {
	case verdict.Ahead && verdict.Status.Done():
		p.quick = quickSeries
	case !verdict.Status.Done() || p.lastTook > QuickStep:
		p.quick = 0
	}
}

func (p *pace) askLocally(ctx workflow.Context, name, summary string, request Request) (Answer, error) {
	p.localSteps++
	// The web UI joins name and summary like this for an ordinary activity, but of a local one it shows only the name.
	return answerOf(ctx, callLocally(ctx, name+" • "+cut(summary, summaryBytes), summary, TaskTimeout, request))
}

func callLocally[T any](ctx workflow.Context, activity, summary string, timeout time.Duration, request T) workflow.Future {
	return workflow.ExecuteLocalActivity(workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		Summary:             cut(summary, summaryBytes),
		StartToCloseTimeout: timeout,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1},
	}), activity, request)
}
