package estate

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"starter/internal/plan/outline"
	"starter/internal/run/installation"
	"starter/internal/state/ledger"
	"starter/internal/state/owner"
)

// A cancel is a file in the store, which the run's owner watches for. So it needs no server, and
// it also reaches a worker that takes the run over later. It stays until the run is resumed.
const (
	gentleCancel = "halt"
	forcedCancel = "force"
)

func cancelFolder(run string) string { return "runs/" + run + "/cancel" }

// Cancel asks the run's owner to start nothing new and, with force, to stop the work that is running.
func Cancel(inst installation.Installation, run string, force bool) error {
	name := gentleCancel
	if force {
		name = forcedCancel
	}
	return inst.Ledger.Store.Put(cancelFolder(run)+"/"+name, nil)
}

// Cancelled reports whether the run has been cancelled since it was last resumed.
func Cancelled(inst installation.Installation, run string) (cancelled, force bool, err error) {
	names, err := inst.Ledger.Store.List(cancelFolder(run))
	return len(names) > 0, slices.Contains(names, forcedCancel), err
}

// PollInterval is how often to look for a cancel, or for the end of one.
func PollInterval(inst installation.Installation) time.Duration {
	if inst.IsShared() {
		return 500 * time.Millisecond // a bucket charges by the request
	}
	return 50 * time.Millisecond
}

// AwaitCancel waits while the run is cancelled and still has an owner. It says so through note.
// It reports whether the cancel still stands, which it does not once the run is resumed.
func AwaitCancel(inst installation.Installation, run string, note func(format string, args ...any)) (stands bool, err error) {
	waiting := sync.OnceFunc(func() { note("Run %s is being cancelled. Waiting for it to end.", run) })
	slow := time.AfterFunc(10*time.Second, func() { note("Run %s has not ended yet.%s", run, owner.Advice(inst.Home, run)) })
	defer slow.Stop()
	for ; ; time.Sleep(PollInterval(inst)) {
		if stands, _, err = Cancelled(inst, run); !stands || !inst.Alive(run) {
			return stands, err
		}
		waiting()
	}
}

// ClearCancel prepares a run for a resume. If it is being cancelled, that is left to end first.
func ClearCancel(inst installation.Installation, run string, note func(format string, args ...any)) error {
	if stands, err := AwaitCancel(inst, run, note); !stands {
		return err
	}
	return inst.Ledger.Store.Delete(cancelFolder(run))
}

// Abandon ends a run that has no worker, without collecting or cleaning up anything. It needs neither
// the run's plan, nor its key, nor a whole ledger.
func Abandon(ctx context.Context, inst installation.Installation, id string) (err error) {
	release, err := inst.Own(id)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	summary, err := inst.Ledger.Summary(id)
	if err != nil {
		return err
	}
	run, err := inst.Ledger.Load(id)
	if err != nil {
		return err
	}
	begin := run.Begin
	begin.Execution, begin.Decisions, begin.Approve = summary.Executions+1, nil, nil
	writer, err := inst.Ledger.Begin(run, begin)
	if err != nil {
		return err
	}
	end := ledger.End{Status: outline.Cancelled, Message: "given up by force: no command was stopped, and no `always` step ran"}
	if err := errors.Join(writer.End(end), writer.Close()); err != nil {
		return err
	}
	// The estate is free now. A workflow that is left open is closed by the estate's next run.
	if temporal, err := inst.Connect(ctx); err == nil {
		defer temporal.Close()
		if held, _ := holderOf(ctx, temporal, workflowID(run.Estate)); held.run == id {
			_ = held.end(ctx, temporal, end.Message)
		}
	}
	return nil
}
