// Package workflows is the deterministic half of starter. It is the one scheduler: it decides which
// step starts next, and asks an activity for it. It sees no plan text, host, output or secret: only names and verdicts.
package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"starter/internal/plan/outline"
)

// The names that Temporal knows things by. A plan's workflow is named after the plan, and the
// activity of a Request after what it asks for.
const (
	SubPlanWorkflow = "SubPlan"

	InterruptActivity = "interrupt"
	FinishActivity    = "finish"
)

// TaskTimeout is how long a workflow task or a silent activity is waited for before it is asked
// for again. Asking again is always safe, so it is short: it is what a lost reply costs.
const TaskTimeout = 4 * time.Second

const (
	forever      = 365 * 24 * time.Hour
	summaryBytes = 200
)

// Input names the list of steps to walk.
type Input struct {
	// About is for people: the web UI shows the input on a workflow's first page.
	About
	// Path is that of the sub-plan's step, and empty for the plan itself.
	Path outline.Path `json:"path,omitempty"`
	// WaitQueue is the task queue of the Waiting workflow, for an execution that holds an estate.
	WaitQueue string `json:"wait_queue,omitempty"`
}

// About says which execution a workflow is.
type About struct {
	Plan      string `json:"plan,omitempty"`
	Run       string `json:"run,omitempty"`
	Continues string `json:"continues,omitempty"`
	Schedule  string `json:"schedule,omitempty"`
	Worker    string `json:"worker,omitempty"`
	Output    string `json:"output,omitempty"`
}

// Cancellation asks a run to start nothing new. With Force, running work is stopped too.
type Cancellation struct {
	Force bool `json:"force,omitempty"`
}

// Ending is how an execution has ended.
type Ending struct {
	Status outline.Status `json:"status"`
	// Message says why, unless the run has succeeded.
	Message string `json:"message,omitempty"`
}

// Plan is one execution of a run. Its workflow id is the estate's lock.
func Plan(ctx workflow.Context, input Input) (Ending, error) {
	// A cancel must not abandon activities: it is passed on to them, and the walk goes on.
	steady, _ := workflow.NewDisconnectedContext(ctx)
	w := &walker{input: input}
	workflow.Go(steady, func(steady workflow.Context) {
		ctx.Done().Receive(steady, nil)
		w.interrupting++
		w.check(call(steady, InterruptActivity, "cancel the run", Cancellation{}).Get(steady, nil))
		w.interrupting--
	})
	if err := w.walkAll(steady); err != nil {
		return Ending{}, err
	}

	var ending Ending
	if err := callLocally(steady, FinishActivity, "record the outcome", forever, struct{}{}).Get(steady, &ending); err != nil {
		return ending, err
	}
	if err := showStatus(steady, ending.Status); err != nil {
		return ending, err
	}
	switch waits := ending.Status == outline.Waiting || ending.Status == outline.Unknown; {
	case ending.Status == outline.Succeeded || ending.Status == outline.Pending: // only a dry run ends pending
		return ending, nil
	case ending.Status == outline.Cancelled:
		return ending, temporal.NewCanceledError(ending.Message)
	case waits && input.WaitQueue != "":
		// This worker is about to exit, but the run keeps its estate.
		return ending, workflow.NewContinueAsNewError(workflow.WithWorkflowTaskQueue(steady, input.WaitQueue), WaitingWorkflow, Wait{ending.Status, ending.Message, input.About})
	}
	return ending, temporal.NewNonRetryableApplicationError(ending.Message, string(ending.Status), nil)
}

// SubPlan walks the steps of a sub-plan, in a history of their own.
func SubPlan(ctx workflow.Context, input Input) (answer Answer, err error) {
	w := &walker{input: input}
	if err = w.walkAll(ctx); err == nil {
		err = call(ctx, string(Close), string(input.Path), Request{Do: Close, Path: input.Path}).Get(ctx, &answer)
	}
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok && (failure.Type() == string(outline.Cancelled) || failure.Type() == string(outline.Waiting)) {
		err = temporal.NewCanceledError(Answer{Verdict: outline.Verdict{Status: outline.Status(failure.Type()), Message: failure.Message()}}) // it has stopped, but not failed
	}
	return answer, err
}

// call asks for an activity until it answers. What a step does is tied to the run's worker, not
// to the activity, so asking again joins the work that is under way. An activity whose step has a
// `retry` says how long Temporal is to wait before the next try.
func call[T any](ctx workflow.Context, activity, summary string, request T) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:             cut(summary, summaryBytes),
		StartToCloseTimeout: forever,
		HeartbeatTimeout:    TaskTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: 100 * time.Millisecond, MaximumInterval: time.Second},
	}), activity, request)
}

// cut keeps the end of a long summary, which is where a step's own name is.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return "…" + string([]rune(text[len(text)-limit:]))
}
