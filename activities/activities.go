// Package activities is the adapter between Temporal and the engine. It passes a workflow's requests
// on, sends heartbeats while they take time, and turns a step's failure into one of Temporal's errors.
package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"starter/internal/base/backoff"
	"starter/internal/engine"
	"starter/internal/plan/outline"
	"starter/workflows"
)

// HeartbeatInterval leaves room for several beats to be lost before Temporal asks again.
const HeartbeatInterval = workflows.TaskTimeout / 4

// Activities serves one execution.
type Activities struct {
	Execution *engine.Execution
	// Complete ends an activity that is waiting for its next try. Temporal lets such an activity be completed, but not failed.
	Complete func(activity.Info, workflows.Answer)

	// excerpt is that of the first step to stop the execution.
	excerpt *atomic.Pointer[string]
}

// Registry is a worker, or a test's environment.
type Registry interface {
	RegisterActivityWithOptions(any, activity.RegisterOptions)
	RegisterDynamicActivity(any, activity.DynamicRegisterOptions)
}

// Register gives a worker the activities.
func (a Activities) Register(registry Registry) {
	a.excerpt = new(atomic.Pointer[string])
	registry.RegisterDynamicActivity(a.serve, activity.DynamicRegisterOptions{})
	registry.RegisterActivityWithOptions(a.interrupt, activity.RegisterOptions{Name: workflows.InterruptActivity})
	registry.RegisterActivityWithOptions(a.finish, activity.RegisterOptions{Name: workflows.FinishActivity})
}

// serve answers a workflows.Request. If ctx ends first the work goes on, for the next request to join.
func (a Activities) serve(ctx context.Context, argument converter.EncodedValues) (workflows.Answer, error) {
	var request workflows.Request
	if err := argument.Get(&request); err != nil {
		return workflows.Answer{}, err
	}
	if request.Do == workflows.Carry {
		return workflows.Answer{Answers: a.carry(ctx, request.Requests)}, nil
	}
	step, err := a.Execution.Step(request.Path)
	if err != nil {
		return workflows.Answer{}, temporal.NewNonRetryableApplicationError(err.Error(), "no such step", nil)
	}
	info := activity.GetInfo(ctx)
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	if info.IsLocalActivity {
		defer time.AfterFunc(workflows.QuickStep, stop).Stop()
	} else {
		go beat(waiting, step)
	}
	answer, err := answer(waiting, step, request, !info.IsLocalActivity)
	retry, retrying := errors.AsType[*engine.Retry](err)
	switch {
	case retrying:
		return answer, a.tryLater(info, step, retry)
	case err == nil && info.IsLocalActivity && a.failure(step, answer.Verdict) != nil:
		// The web UI shows no local activity as failed, so an ordinary one is to give the verdict.
		return workflows.Answer{}, temporal.NewNonRetryableApplicationError(answer.Message, "see the next activity", nil)
	case err == nil:
		return answer, a.failure(step, answer.Verdict)
	case info.IsLocalActivity:
		return workflows.Answer{}, nil // an ordinary activity takes over
	}
	return answer, fmt.Errorf("let go of the step: %v", context.Cause(ctx)) //nolint:errorlint // a wrapped cancel would end the retries
}

func answer(ctx context.Context, step engine.Handle, request workflows.Request, retries bool) (answer workflows.Answer, err error) {
	switch request.Do {
	case workflows.Run:
		answer.Verdict, err = step.Run(ctx, retries)
	case workflows.Look:
		answer.Verdict, err = step.Look(ctx)
	case workflows.Open:
		answer.Verdict, answer.Page, err = step.Open(ctx)
	case workflows.Next:
		answer.Page, err = step.Inside().Page(ctx, request.Index)
	case workflows.Keep:
		answer.Statuses, answer.Message, err = step.Inside().Keep(ctx, request.Index)
	case workflows.Close:
		answer.Verdict = step.Inside().Close()
	}
	return answer, err
}

func beat(ctx context.Context, step engine.Handle) {
	for backoff.Sleep(ctx, HeartbeatInterval) == nil {
		activity.RecordHeartbeat(ctx, step.Progress())
	}
}

// tryLater fails the activity so that Temporal makes the next try, and shows the count and the last
// failure. A cancel ends the step before then, and the workflow must not wait for the rest of the delay.
func (a Activities) tryLater(info activity.Info, step engine.Handle, retry *engine.Retry) error {
	go func() {
		ctx, cancel := context.WithTimeout(a.Execution.Run.Attached, retry.Delay)
		defer cancel()
		if verdict, err := step.Run(ctx, false); err == nil {
			a.Complete(info, workflows.Answer{Verdict: verdict})
		}
	}()
	return temporal.NewApplicationErrorWithOptions(retry.Failure, "retry", temporal.ApplicationErrorOptions{NextRetryDelay: retry.Delay})
}

// failure turns the verdict of a step that is not done, or whose failure was tolerated, into an error, so that Temporal does not show a success.
func (a Activities) failure(step engine.Handle, verdict outline.Verdict) error {
	kind := string(verdict.Status)
	switch {
	case verdict.Status == outline.Succeeded && step.Tolerated():
		kind = workflows.Tolerated
	case verdict.Status == "" || verdict.Status == outline.Running || verdict.Status.Done():
		return nil
	}
	message, excerpt := verdict.Message, step.Excerpt()
	if verdict.Status != outline.Failed {
		message = strings.TrimSuffix(kind+": "+message, ": ")
	}
	if excerpt != "" {
		if excerpt = "\n\n" + excerpt; kind != workflows.Tolerated {
			a.excerpt.CompareAndSwap(nil, &excerpt)
		}
	}
	if message += excerpt; verdict.Hosts != "" {
		message += "\n\nHosts: " + verdict.Hosts
	}
	return temporal.NewNonRetryableApplicationError(message, kind, nil)
}

// interrupt passes a cancel on to the steps.
func (a Activities) interrupt(_ context.Context, cancellation workflows.Cancellation) error {
	a.Execution.Interrupt(cancellation.Force)
	return nil
}

// finish records how the execution has ended.
func (a Activities) finish(context.Context, struct{}) (workflows.Ending, error) {
	end, err := a.Execution.Finish()
	ending := workflows.Ending{Status: end.Status}
	if end.Status != outline.Succeeded && end.Status != outline.Pending {
		// History outlasts a resume, so it names no command that would then be out of date.
		excerpt := cmp.Or(a.excerpt.Load(), new(""))
		ending.Message = fmt.Sprintf("%s%s\n\nSee where the run stands now with: starter status %s", a.Execution.Reason(), *excerpt, a.Execution.Run.ID)
	}
	return ending, err
}
