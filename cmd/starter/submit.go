package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"starter/internal/ledger"
	"starter/internal/server"
	"starter/worker"
)

// submit is host for an execution that the daemon or a cluster's worker carries out.
func submit(ctx context.Context, temporal *server.Connection, prepared *worker.Prepared, interrupts <-chan os.Signal, begun func(*worker.Hosted, string) error) (*ledger.Run, error) {
	if prepared.FromSnapshot() {
		fmt.Fprintln(os.Stderr, "The run goes on from its stored snapshot of the plan.")
	}
	submitted, err := prepared.Submit(ctx, temporal.Client)
	if err != nil {
		return nil, err
	}
	waiting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	following, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	go func() {
		<-interrupts
		giveUp(errInterrupted)
		if !prepared.DryRun {
			go submitted.Interrupt(following, false)
			<-interrupts
			go submitted.Interrupt(following, true)
			<-interrupts
		}
		leave(errors.New("left without waiting"))
	}()
	taken := noteSlowWorker()
	begin, err := submitted.AwaitBegin(waiting)
	if taken(); errors.Is(err, errInterrupted) {
		complain(err)
		return nil, exitCancelled
	} else if err != nil {
		return nil, err
	}
	hosted, err := prepared.Elsewhere(begin)
	if err != nil {
		return nil, err
	}
	if err := begun(hosted, temporal.RunURL(begin.Workflow, begin.WorkflowRun)); err != nil {
		return nil, err
	}
	run, err := submitted.Wait(following)
	if err != nil && !prepared.DryRun {
		return nil, fmt.Errorf("%w\nSee where the run stands with:\n  starter status %s", err, prepared.Header.ID)
	}
	return run, err
}

var errInterrupted = errors.New("interrupted")

// noteSlowWorker says what the command is waiting for, unless the result is called soon.
func noteSlowWorker() (taken func() bool) {
	return time.AfterFunc(5*time.Second, func() { fmt.Fprintln(os.Stderr, "Waiting for a worker.") }).Stop
}

// printLink says where the web UI shows a run. A cluster need not have one.
func printLink(link string) {
	if link != "" {
		fmt.Fprintln(os.Stderr, "Web UI:", link)
	}
}
