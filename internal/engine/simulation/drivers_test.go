package simulation

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"starter/activities"
	"starter/internal/engine"
	"starter/internal/plan/outline"
	"starter/workflows"
)

// A driver asks an execution for its steps, and finishes it. lag gives the time that a request is on its way.
type driver func(e *engine.Execution, lag func(outline.Path) time.Duration)

// throughTemporal has the real workflow walk the plan, in the test environment of Temporal's SDK.
func throughTemporal(e *engine.Execution, lag func(outline.Path) time.Duration) {
	suite := &testsuite.WorkflowTestSuite{}
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(10 * patience)
	env.RegisterWorkflowWithOptions(workflows.SubPlan, workflow.RegisterOptions{Name: workflows.SubPlanWorkflow})
	activities.Activities{Execution: e, Complete: func(activity.Info, workflows.Answer) {}}.Register(lagging{env, lag})
	env.ExecuteWorkflow(workflows.Plan, workflows.Input{})
}

// lagging delays requests. It also waits out the delay before a retry, which the environment skips on a clock of its own.
type lagging struct {
	*testsuite.TestWorkflowEnvironment
	lag func(outline.Path) time.Duration
}

func (l lagging) RegisterDynamicActivity(serve any, options activity.DynamicRegisterOptions) {
	l.TestWorkflowEnvironment.RegisterDynamicActivity(func(ctx context.Context, argument converter.EncodedValues) (workflows.Answer, error) {
		var request workflows.Request
		_ = argument.Get(&request) // serve reports it
		time.Sleep(l.lag(request.Path))
		answer, err := serve.(func(context.Context, converter.EncodedValues) (workflows.Answer, error))(ctx, argument)
		carriedAnswers.Add(int64(len(answer.Answers)))
		if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
			time.Sleep(failure.NextRetryDelay())
		}
		return answer, err
	}, options)
}

// directly makes the requests that the workflow would, at a fraction of the cost.
func directly(e *engine.Execution, lag func(outline.Path) time.Duration) {
	walker{e, lag}.visit("", true)
	_, _ = e.Finish() // the ledger says how it ended
}

type walker struct {
	*engine.Execution
	lag func(outline.Path) time.Duration
}

func (w walker) visit(path outline.Path, holdsSteps bool) outline.Status {
	time.Sleep(w.lag(path))
	s, err := w.Step(path)
	if err != nil {
		panic(err)
	}
	for !holdsSteps {
		verdict, err := s.Run(w.Run.Attached, true)
		retry, retrying := errors.AsType[*engine.Retry](err)
		if !retrying {
			return verdict.Status
		}
		time.Sleep(retry.Delay)
	}
	verdict, page, _ := s.Open(w.Run.Attached) // it fails only once the worker is dead
	if page == nil {
		return verdict.Status
	}
	if w.walk(s.Inside(), path, page.Items); path == "" || w.Run.Attached.Err() != nil {
		return outline.Pending
	}
	return s.Inside().Close().Status
}

func (w walker) walk(block *engine.Block, path outline.Path, items []outline.Item) {
	ended, upstream := make([]chan struct{}, len(items)), make([]outline.Status, len(items))
	keeping := make(chan struct{}, 1) // held while items is read or changed
	var branches sync.WaitGroup
	for i := range items {
		ended[i], upstream[i] = make(chan struct{}), outline.Succeeded
		branches.Go(func() {
			defer close(ended[i])
			for _, need := range items[i].Needs {
				<-ended[need]
				upstream[i] = outline.Worst(upstream[i], upstream[need])
			}
			due := upstream[i].Done() || items[i].Always && upstream[i] != outline.Waiting
			keeping <- struct{}{}
			if due && items[i].Finished && items[i].Status == "" {
				kept, _, _ := block.Keep(w.Run.Attached, i) // it fails only once the worker is dead
				for offset, status := range kept {
					items[i+offset].Status = status
				}
			}
			item := items[i]
			<-keeping
			if item.Status == "" {
				if item.Status = outline.Pending; due && w.Run.Attached.Err() == nil {
					item.Status = w.visit(path.Item(item), item.Weight > 0)
				}
			}
			upstream[i] = outline.Worst(upstream[i], item.Status)
		})
	}
	branches.Wait()
}
