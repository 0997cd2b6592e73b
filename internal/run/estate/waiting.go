package estate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"starter/internal/base/backoff"
	"starter/internal/plan/outline"
	"starter/internal/run/installation"
	"starter/internal/server"
	"starter/internal/state/owner"
	"starter/workflows"
)

// While a run that has no worker holds its estate, the estate's open workflow is a workflows.Waiting.

// AwaitWaiting returns once the workflow of this id has continued as a Waiting one or closed, or ctx has ended.
func AwaitWaiting(ctx context.Context, temporal client.Client, workflowID string) {
	for backoff.Sleep(ctx, 5*time.Millisecond) == nil {
		if held, err := holderOf(ctx, temporal, workflowID); err == nil && (held.waiting || held.run == "") {
			return
		}
	}
}

// letGo asks a Waiting workflow to complete, and reports whether it has. It needs a worker for that, which a cluster may lack.
func (h holder) letGo(ctx context.Context, temporal client.Client, reason string) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*workflows.TaskTimeout)
	defer cancel()
	return h.waiting && temporal.SignalWorkflow(ctx, h.workflowID, h.workflowRun, workflows.ReleaseSignal, reason) == nil &&
		temporal.GetWorkflow(ctx, h.workflowID, h.workflowRun).Get(ctx, nil) == nil
}

// end closes the workflow, by force if need be.
func (h holder) end(ctx context.Context, temporal client.Client, reason string) error {
	if h.letGo(ctx, temporal, reason) {
		return nil
	}
	if err := temporal.TerminateWorkflow(ctx, h.workflowID, h.workflowRun, reason); !server.NotFound(err) {
		return err
	}
	return nil
}

// CloseLost terminates the workflows whose worker on this machine has died, which Temporal would show as
// running for ever. Each gives way to a Waiting workflow that says what has happened.
func CloseLost(ctx context.Context, inst installation.Installation, temporal client.Client) error {
	open, err := temporal.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
		Query: "ExecutionStatus = 'Running' AND WorkflowId STARTS_WITH 'estate' AND WorkflowType != '" + workflows.WaitingWorkflow + "'",
	})
	for _, info := range open.GetExecutions() {
		var run string
		// A worker owns its run from before its workflow starts, so one that is gone now has left this workflow.
		if converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[runMemo], &run) == nil && owner.Gone(inst.Home, run) && !inst.Alive(run) {
			err = errors.Join(err, closeLost(ctx, inst, temporal, holder{run: run, workflowID: info.GetExecution().GetWorkflowId(), workflowRun: info.GetExecution().GetRunId()}))
		}
	}
	return err
}

func closeLost(ctx context.Context, inst installation.Installation, temporal client.Client, lost holder) error {
	summary, err := inst.Ledger.Summary(lost.run)
	wait := workflows.Wait{Status: summary.Status, Why: fmt.Sprintf("the worker ended once run %s was %s", lost.run, summary.Status), About: workflows.About{Run: lost.run}}
	if err != nil || summary.Status == outline.Running { // the run may be in a shared store, which the daemon does not have
		wait.Status, wait.Why = outline.Unknown, "run "+lost.run+" has lost its worker"
	}
	wait.Why += whereItStands(lost.run)
	if err := temporal.TerminateWorkflow(ctx, lost.workflowID, lost.workflowRun, wait.Why); server.NotFound(err) {
		return nil
	} else if err != nil || !summary.HoldsEstate() {
		return err
	}
	options := client.StartWorkflowOptions{
		ID: lost.workflowID, TaskQueue: inst.Queue(), WorkflowTaskTimeout: workflows.TaskTimeout,
		Memo: map[string]any{runMemo: lost.run}, TypedSearchAttributes: attributesOf(summary.Header, string(wait.Status)),
	}
	_, err = startWorkflow(ctx, temporal, options, workflows.WaitingWorkflow, wait) // if a resume has come first, this starts nothing
	return err
}

func whereItStands(run string) string { return ". See where it stands now with: starter status " + run }

// startWorkflow leaves out the search attributes if the namespace does not have them.
func startWorkflow[T any](ctx context.Context, temporal client.Client, options client.StartWorkflowOptions, kind string, input T) (client.WorkflowRun, error) {
	started, err := temporal.ExecuteWorkflow(ctx, options, kind, input)
	if invalid, ok := errors.AsType[*serviceerror.InvalidArgument](err); ok && strings.Contains(strings.ToLower(invalid.Message), "search attribute") {
		options.TypedSearchAttributes = client.StartWorkflowOptions{}.TypedSearchAttributes
		return temporal.ExecuteWorkflow(ctx, options, kind, input)
	}
	return started, err
}
