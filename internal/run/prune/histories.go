package prune

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"starter/internal/base/backoff"
	"starter/internal/server"
	"starter/internal/state/ledger"
	"starter/workflows"
)

// RemoveHistories removes from the embedded server the workflows of every run that has been pruned. With
// loose, it also removes those of dry runs, checks, firings and the scheduler that ended at least OlderThan ago.
func (p Pruner) RemoveHistories(ctx context.Context, temporal client.Client, loose bool) error {
	entries, err := p.Ledger.History(true)
	if err != nil {
		return err
	}
	pruned := map[string]bool{}
	for _, entry := range entries {
		pruned[entry.ID] = entry.Pruned
	}
	closed, err := list(ctx, temporal, `ExecutionStatus != "Running"`)
	// Temporal lists the past histories of its own scheduler only if they are asked for.
	past, pastErr := list(ctx, temporal, `TemporalNamespaceDivision = "TemporalScheduler" AND ExecutionStatus != "Running"`)
	if err = errors.Join(err, pastErr); err != nil {
		return err
	}
	closed = append(closed, past...)
	doomed := map[string]bool{} // by Temporal's run id
	for _, w := range closed {
		run, isLoose := runOf(w)
		doomed[w.GetExecution().GetRunId()] = pruned[run] || loose && isLoose && time.Since(w.GetCloseTime().AsTime()) >= p.OlderThan
	}
	var deleted []*workflow.WorkflowExecutionInfo
	for _, w := range closed {
		if doomed[w.GetExecution().GetRunId()] || doomed[w.GetRootExecution().GetRunId()] {
			deleted = append(deleted, w)
			if err := server.DeleteWorkflow(ctx, temporal, w.GetExecution().GetWorkflowId(), w.GetExecution().GetRunId()); err != nil {
				return err
			}
		}
	}
	for _, w := range deleted {
		if err := awaitGone(ctx, temporal, w); err != nil {
			return err
		}
	}
	return nil
}

// runOf names the run that a workflow may belong to, and says whether it is of a kind that need have none.
func runOf(w *workflow.WorkflowExecutionInfo) (run string, isLoose bool) {
	id := w.GetExecution().GetWorkflowId()
	switch w.GetType().GetName() {
	case workflows.FiringWorkflow:
		return ledger.DerivedID(w.GetExecution().GetRunId()), true
	case workflows.HostWorkflow:
		return strings.TrimPrefix(id, workflows.HostID("")), true
	}
	_ = converter.GetDefaultDataConverter().FromPayload(w.GetMemo().GetFields()["run"], &run) // a child has none
	kind, _, _ := strings.Cut(id, ":")
	return run, kind == "dry-run" || kind == "check" || kind == "temporal-sys-scheduler"
}

func list(ctx context.Context, temporal client.Client, query string) (closed []*workflow.WorkflowExecutionInfo, _ error) {
	for request := (&workflowservice.ListWorkflowExecutionsRequest{PageSize: 1000, Query: query}); ; {
		page, err := temporal.ListWorkflow(ctx, request)
		closed = append(closed, page.GetExecutions()...)
		if request.NextPageToken = page.GetNextPageToken(); err != nil || len(request.NextPageToken) == 0 {
			return closed, err
		}
	}
}

func awaitGone(ctx context.Context, temporal client.Client, w *workflow.WorkflowExecutionInfo) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		_, err := temporal.DescribeWorkflowExecution(ctx, w.GetExecution().GetWorkflowId(), w.GetExecution().GetRunId())
		if server.NotFound(err) {
			return nil
		}
		if backoff.Sleep(ctx, 20*time.Millisecond) != nil {
			return errors.New("the server has not yet removed them")
		}
	}
}
