package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"time"

	sdk "go.temporal.io/sdk/worker"

	"starter/internal/engine"
	"starter/internal/engine/secrets"
	"starter/internal/host/pool"
	"starter/internal/plan/outline"
	"starter/internal/run/estate"
	"starter/internal/run/installation"
	"starter/internal/run/request"
	"starter/internal/server"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
	"starter/internal/steps"
	"starter/internal/view/report"
	"starter/internal/view/traces"
	"starter/worker"
	"starter/workflows"
)

// DefaultConcurrency is the most hosts that one step works on at once, unless a request says otherwise.
const DefaultConcurrency = 250

// Hosted is an execution that this process carries out.
type Hosted struct {
	Header ledger.Header
	Begin  ledger.Begin

	key         *secret.Key
	observer    *secrets.Observer // set, in place of the fields below, for an execution in another process
	execution   *engine.Execution
	temporal    *server.Connection
	hold        *estate.Hold
	worker      sdk.Worker
	inst        installation.Installation
	interrupted sync.Once
}

// start takes the run and its estate, and prepares the execution for run. operator may be nil.
func start(ctx context.Context, temporal *server.Connection, p *request.Prepared, operator engine.Operator) (*Hosted, error) {
	hold, err := estate.Take(ctx, temporal.Client, p)
	if err != nil {
		return nil, err
	}
	h := &Hosted{Header: p.Header, Begin: p.Begin, key: p.Key, temporal: temporal, hold: hold, inst: p.Installation}
	h.execution, err = engine.New(engine.Config{
		Setting: p.Frozen.Setting, Plan: p.Project.Plan, Inventory: p.Project.Inventory, Parameters: p.Bound,
		Home: p.Installation.Home, Ledger: p.Installation.Ledger, Writer: hold.Writer, Key: p.Key,
		Operator: operator, AutoApprove: p.AutoApprove, DryRun: p.DryRun, Check: p.Begin.Check, Diff: p.Begin.Diff,
		Concurrency: int(cmp.Or(min(p.Concurrency, math.MaxInt32), DefaultConcurrency)),
		ApprovedBy: func(question ledger.Question) string {
			return estate.ApprovedBy(p.Installation, p.Header.ID, p.Begin.Execution, question)
		},
		NewPool: pool.New, NewFinder: steps.Finder,
	})
	if err != nil {
		return nil, errors.Join(err, h.hold.Release())
	}
	if p.Cancel != nil {
		h.execution.Interrupt(p.Cancel.Force)
	} else if p.Frozen.Job != "" && !p.DryRun {
		h.checkCancel() // it may have come while the job waited for a worker
	}
	h.worker = worker.New(temporal.Client, p.Queue, estate.WorkflowType(p), h.execution)
	return h, nil
}

// checkCancel acts on the run's cancel, if it has one, and says at once how to resume, since the process
// may soon be killed. A read that fails is made again at the next poll.
func (h *Hosted) checkCancel() {
	if cancelled, force, _ := estate.Cancelled(h.inst, h.Header.ID); cancelled {
		h.execution.Interrupt(force)
		h.interrupted.Do(func() { h.execution.Notify("To carry on afterwards: starter resume " + h.Header.ID) })
	}
}

// run carries the execution out, and returns the run once it has ended. If ctx ends first, or there is an error, the
// run has lost its worker: what it started goes on, and a resume collects it.
func (h *Hosted) run(ctx context.Context) (*ledger.Run, error) {
	ctx, unguard := h.temporal.Guard(ctx)
	defer unguard()
	go h.execution.StartEarly()
	if err := h.worker.Start(); err != nil {
		h.execution.Close()
		return nil, errors.Join(err, h.hold.Release())
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	closed := make(chan error, 1)
	go func() { closed <- server.AwaitWorkflow(ctx, h.hold.Workflow, nil) }()
	go func() {
		for poll := time.Tick(estate.PollInterval(h.inst)); ctx.Err() == nil && !h.execution.DryRun; <-poll {
			h.checkCancel()
		}
	}()

	writer := h.execution.Writer
	var err error
	letGo := sync.OnceFunc(h.execution.Close)
	select {
	case <-h.execution.Finished():
		err = writer.Err()
		go letGo()
		// The ledger has the outcome. This wait is only so that Temporal shows it too, and frees the estate.
		waiting, stop := context.WithTimeout(ctx, 2*workflows.TaskTimeout)
		if end, _ := h.execution.Finish(); end.Status == outline.Waiting || end.Status == outline.Unknown {
			estate.AwaitWaiting(waiting, h.temporal, h.hold.Workflow.GetID())
			stop()
		}
		select {
		case <-closed:
		case <-waiting.Done():
		}
		stop()
	case <-writer.Broken():
		err = writer.Err()
	case cause := <-closed:
		select {
		case <-h.execution.Finished():
		default:
			err = cmp.Or(context.Cause(ctx), fmt.Errorf("the workflow ended before the run did: %w", cause))
		}
	}
	letGo()
	go h.worker.Stop() // its polls take a while to end, and nothing depends on that
	run, err := ledger.Look(writer, func(run *ledger.Run) *ledger.Run { return run }), errors.Join(err, h.hold.Release())
	if !h.execution.DryRun {
		if err := traces.Send(run); err != nil {
			fmt.Fprintf(os.Stderr, "The trace was not sent: %v\n", report.Clean(err.Error()))
		}
	}
	return run, err
}
