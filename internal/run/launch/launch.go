// Package launch carries out one execution: in this process, on a worker, or in the background.
// It turns Ctrl-C, SIGTERM and a closed terminal into a cancel.
package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"starter/internal/base/link"
	"starter/internal/engine"
	"starter/internal/run/estate"
	"starter/internal/run/installation"
	"starter/internal/run/job"
	"starter/internal/run/request"
	"starter/internal/server"
	"starter/internal/state/ledger"
)

// Begun is called once an execution has its run and its estate. link says how to open it in the
// web UI. An error stops the launch there.
type Begun func(hosted *Hosted, link string) error

// ErrInterrupted says that Ctrl-C came before a worker had begun the execution.
var ErrInterrupted = errors.New("interrupted")

var errLeft = errors.New("left without waiting")

// Attend carries an execution out, or has a worker do so, and returns the run once it has ended.
// operator may be nil.
func Attend(ctx context.Context, prepared *request.Prepared, operator engine.Operator, begun Begun) (*ledger.Run, error) {
	// A worker's run does not depend on this terminal, and goes on when that is closed.
	return attend(ctx, prepared, operator, begun, !prepared.Delegated())
}

func attend(ctx context.Context, prepared *request.Prepared, operator engine.Operator, begun Begun, hangups bool) (*ledger.Run, error) {
	temporal, err := prepared.Installation.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer temporal.Close()
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	presses := interrupts(ctx, hangups)
	if prepared.Delegated() {
		return submit(ctx, temporal, prepared, presses, begun)
	}
	hosted, err := start(ctx, temporal, prepared, operator)
	if err != nil {
		return nil, err
	}
	if err := begun(hosted, linkTo(hosted, prepared.Installation, temporal)); err != nil {
		return nil, err
	}
	go func() {
		for _, force := range []bool{false, true} {
			<-presses
			hosted.execution.Interrupt(force) // the owner need not wait to read its own cancel, nor depend on the store
			if !prepared.DryRun {
				_ = estate.Cancel(prepared.Installation, prepared.Header.ID, force) // a store that fails here ends the run
			}
		}
		<-presses
		leave(errLeft)
	}()
	run, err := hosted.run(ctx)
	if err != nil && !prepared.DryRun {
		return nil, fmt.Errorf("%w\nWhat is running on hosts goes on. Carry on with:\n  starter resume %s", err, hosted.Header.ID)
	}
	return run, err
}

// submit is Attend for an execution that the daemon or a cluster's worker carries out.
func submit(ctx context.Context, temporal *server.Connection, prepared *request.Prepared, presses <-chan struct{}, begun Begun) (*ledger.Run, error) {
	if prepared.FromSnapshot {
		fmt.Fprintln(os.Stderr, "The run goes on from its stored snapshot of the plan.")
	}
	frozen, packed, err := prepared.Freeze()
	if err != nil {
		return nil, err
	}
	submitted, err := job.Submit(ctx, temporal.Client, prepared, frozen, packed)
	if err != nil {
		return nil, err
	}
	waiting, withdraw := context.WithCancelCause(ctx)
	defer withdraw(nil)
	following, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	go func() {
		defer leave(errLeft)
		if <-presses; prepared.DryRun {
			withdraw(ErrInterrupted)
			return
		}
		for _, force := range []bool{false, true} {
			if err := estate.Cancel(prepared.Installation, prepared.Header.ID, force); err != nil {
				fmt.Fprintf(os.Stderr, "The run could not be cancelled: %v\n", err)
			}
			withdraw(ErrInterrupted)
			<-presses
		}
	}()
	slow := NoteSlowWorker()
	begin, err := submitted.AwaitBegin(waiting)
	if slow.Stop(); err != nil {
		return nil, err
	}
	hosted, err := elsewhere(prepared, begin)
	if err != nil {
		return nil, err
	}
	if err := begun(hosted, linkTo(hosted, prepared.Installation, temporal)); err != nil {
		return nil, err
	}
	run, err := submitted.Wait(following)
	if err != nil && !prepared.DryRun {
		return nil, fmt.Errorf("%w\nSee where the run stands with:\n  starter status %s", err, prepared.Header.ID)
	}
	return run, err
}

// linkTo gives the address of a run's page or, where only `starter ui` serves that, the command.
func linkTo(hosted *Hosted, inst installation.Installation, temporal *server.Connection) string {
	if !inst.IsShared() {
		return temporal.Endpoint().PageURL(link.Run(hosted.Header.ID))
	}
	command := "starter ui " + hosted.Header.ID
	if cluster := inst.Cluster(); cluster != nil {
		if workflow := cluster.WorkflowURL(hosted.Begin.Workflow, hosted.Begin.WorkflowRun); workflow != "" {
			return workflow + " or " + command
		}
	}
	return command
}

// NoteSlowWorker says what the command is waiting for, unless the timer is stopped soon.
func NoteSlowWorker() *time.Timer {
	return time.AfterFunc(5*time.Second, func() { fmt.Fprintln(os.Stderr, "Waiting for a worker.") })
}
