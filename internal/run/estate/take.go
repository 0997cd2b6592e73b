package estate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"starter/internal/base/diag"
	"starter/internal/run/request"
	"starter/internal/state/ledger"
	"starter/internal/state/owner"
)

// Hold is an execution's hold on its run and its estate.
type Hold struct {
	Writer   *ledger.Writer
	Workflow client.WorkflowRun
	// Release ends this process's ownership of the run.
	Release func() error
}

// Take makes this process the run's owner and the run its estate's holder, and begins the execution.
// A dry run takes no lock and stores nothing.
func Take(ctx context.Context, temporal client.Client, p *request.Prepared) (*Hold, error) {
	h := &Hold{Release: func() error { return nil }}
	begin := take
	if p.DryRun {
		begin = beginDryRun
	}
	if err := begin(ctx, temporal, p, h); err != nil {
		return nil, errors.Join(err, h.Release())
	}
	return h, nil
}

func take(ctx context.Context, temporal client.Client, p *request.Prepared, h *Hold) error {
	if p.Run != "" && p.Frozen.Job == "" && p.Installation.HasJob(p.Run) {
		return Taken(p)
	}
	recorded, err := checkLedger(p.Installation, p.Header)
	if err != nil {
		return err
	}
	release, err := p.Installation.Own(p.Header.ID)
	if errors.Is(err, owner.ErrTaken) {
		return Taken(p)
	} else if err != nil {
		return err
	}
	if h.Release = release; p.Run == "" {
		err = takeAsNew(ctx, temporal, p, h)
	} else {
		err = takeOver(ctx, temporal, p, h)
	}
	if err == nil && !recorded {
		err = p.Installation.Ledger.SetHolder(p.Header)
	}
	if err != nil {
		return err
	}
	p.Begin.Workflow, p.Begin.WorkflowRun, p.Begin.Origin = h.Workflow.GetID(), h.Workflow.GetRunID(), p.Origin()
	if p.Run == "" {
		h.Writer, err = p.Installation.Ledger.Begin(p.Stored, p.Begin)
	} else if h.Writer, err = p.Reader.Begin(p.Begin); err == nil { // the last owner may have written more since Prepare
		return confirmClaim(p, h.Writer)
	}
	if errors.Is(err, fs.ErrExist) {
		return Taken(p)
	}
	return err
}

// Taken is the refusal of a run that another process owns.
func Taken(p *request.Prepared) error {
	return diag.Problem{
		Cause:  fmt.Sprintf("run %s is being carried on by another process", p.Header.ID),
		Remedy: fmt.Sprintf("follow it with `starter logs -f %s`", p.Header.ID) + owner.Advice(p.Installation.Home, p.Header.ID),
	}
}

func takeAsNew(ctx context.Context, temporal client.Client, p *request.Prepared, h *Hold) error {
	// The run is stored first, so that whatever holds an estate can be resumed or cancelled.
	err := p.Installation.Ledger.Create(p.Header)
	if err == nil {
		err = claim(p)
	}
	if err == nil {
		h.Workflow, err = takeEstate(ctx, temporal, p, startOptions(p))
	}
	if err != nil {
		return errors.Join(err, p.Installation.Ledger.Delete(p.Header), owner.Forget(p.Installation.Home, p.Header.ID))
	}
	unfinished, err := p.Unfinished()
	for _, earlier := range unfinished {
		err = errors.Join(err, p.Installation.Ledger.Supersede(earlier.ID, p.Header.ID))
	}
	return err
}

func takeOver(ctx context.Context, temporal client.Client, p *request.Prepared, h *Hold) error {
	if err := claim(p); err != nil {
		return err
	}
	summary, err := p.Installation.Ledger.Summary(p.Run)
	if err != nil {
		return err
	}
	if summary.Executions >= p.Begin.Execution || summary.SupersededBy != "" {
		return Taken(p)
	}
	options := startOptions(p)
	held, err := holderOf(ctx, temporal, options.ID)
	if err != nil {
		return err
	}
	if held.run == p.Run && summary.HoldsEstate() && !held.letGo(ctx, temporal, carriedOnBy(p)) {
		// In one call. Where a Waiting workflow has just completed instead, the ledger keeps other runs out meanwhile.
		options.WorkflowIDConflictPolicy = enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING
	}
	h.Workflow, err = takeEstate(ctx, temporal, p, options)
	return err
}

func beginDryRun(ctx context.Context, temporal client.Client, p *request.Prepared, h *Hold) (err error) {
	options := startOptions(p)
	options.ID, options.WorkflowExecutionTimeout = "dry-run:"+options.TaskQueue, time.Hour
	if p.Check {
		options.ID, options.WorkflowExecutionTimeout = "check:"+options.TaskQueue, 24*time.Hour
	}
	h.Workflow, err = takeEstate(ctx, temporal, p, options)
	h.Writer = p.Installation.Ledger.Rehearse(p.Stored, p.Begin)
	return err
}
