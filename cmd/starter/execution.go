package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/pflag"

	"starter/internal/diag"
	"starter/internal/ledger"
	"starter/internal/outline"
	"starter/internal/project"
	"starter/internal/report"
	"starter/worker"
)

// execution is what run, resume, approve and cancel share: one execution of a run, from its
// flags to its exit status.
type execution struct {
	*globals
	request    worker.Request
	parameters string
	detach     bool
	stream     bool
	// boltProject is set for `plan run`, which ends as Bolt does. progress is standard error unless it is set.
	boltProject *project.Project
	progress    *os.File
}

func (e *execution) declare(flags *pflag.FlagSet) {
	flags.BoolVar(&e.detach, "detach", false, "carry on in the background, and print the run's id")
	e.declareRequest(flags)
}

func (e *execution) declareRequest(flags *pflag.FlagSet) {
	e.declareAutoApprove(flags)
	flags.UintVarP(&e.request.Concurrency, "concurrency", "c", worker.DefaultConcurrency, "the most `HOSTS` that one step works on at once")
}

func (e *execution) declareWithParameters(flags *pflag.FlagSet) {
	e.declare(flags)
	declareParameters(flags, &e.parameters)
	flags.BoolVar(&e.request.DryRun, "dry-run", false, "say what would be kept or run, and change nothing")
}

func (e *execution) declareAutoApprove(flags *pflag.FlagSet) {
	flags.BoolVar(&e.request.AutoApprove, "auto-approve", false, "say yes to every approval, Terraform's deletions included")
}

func declareParameters(flags *pflag.FlagSet, given *string) {
	flags.StringVar(given, "params", "", "parameters as `JSON`, @FILE (JSON or YAML) or - for standard input")
}

// prepare checks the request that the flags and arguments make, and prints its warnings.
func (e *execution) prepare(site worker.Site) (_ *worker.Prepared, err error) {
	e.request.Spec.Inventory, e.request.Targets = e.inventoryFile, e.targets
	if e.request.Spec.Folder, err = os.Getwd(); err != nil {
		return nil, err
	}
	if e.request.Parameters, err = readParameters(e.parameters); err != nil {
		return nil, err
	}
	prepared, err := site.Prepare(e.request)
	if err == nil && len(prepared.Warnings) > 0 {
		complain(prepared.Warnings)
	}
	return prepared, err
}

func (e *execution) carryOut(ctx context.Context, site worker.Site) error {
	prepared, err := e.prepare(site)
	if err != nil {
		return err
	}
	operator := findOperator()
	if err := pointOutResume(ctx, prepared, operator); err != nil {
		return err
	}
	if e.detach && !e.request.DryRun {
		return e.startDetached(ctx, site, prepared)
	}
	if prepared.Header.AdHoc && !e.request.DryRun {
		return e.carryOutAdHoc(ctx, site, prepared)
	}
	run, err := e.follow(ctx, site, prepared, operator)
	if err != nil {
		return err
	}
	if e.boltProject != nil {
		return cmp.Or(e.endAsBolt(site, e.boltProject, run), exitFor(run.End.Status))
	}
	if err := e.printOutcome(site, run, e.request.DryRun); err != nil {
		return err
	}
	return exitFor(run.End.Status)
}

// pointOutResume warns before a new run makes a failed one impossible to resume.
func pointOutResume(ctx context.Context, prepared *worker.Prepared, operator *terminal) error {
	earlier, found, err := prepared.Unfinished()
	if !found || earlier.HoldsEstate() {
		return err
	}
	fmt.Fprintf(os.Stderr, "Run %s of this plan did not finish. `starter resume %[1]s` would carry it on; a new run ends that chance.\n", earlier.ID)
	if operator == nil || prepared.AutoApprove {
		return nil
	}
	if yes, err := operator.Confirm(ctx, "Start again from the top?"); err != nil || yes {
		return err
	}
	return diag.Problem{Cause: "nothing was started", Remedy: "starter resume " + earlier.ID}
}

// follow carries an execution out in this process, showing its progress.
func (e *execution) follow(ctx context.Context, site worker.Site, prepared *worker.Prepared, operator *terminal) (*ledger.Run, error) {
	stop := func() error { return nil }
	streamed, stopStreaming := context.WithCancel(ctx)
	defer stopStreaming()
	var streaming sync.WaitGroup
	run, err := host(ctx, site, prepared, operator, func(hosted *worker.Hosted, link string) error {
		if prepared.DryRun {
			return nil
		}
		printLink(link)
		follower, err := sourceOf(site).Follow(hosted.Header.ID, hosted.Begin.Execution, cmp.Or(e.progress, os.Stderr))
		if err != nil {
			return err
		}
		stop = follower.Stop
		operator.shareWith(follower)
		if e.stream {
			// `starter logs` has the same output, so nothing is lost if this fails.
			streaming.Go(func() {
				_ = sourceOf(site).Logs(streamed, besideProgress{follower}, hosted.Header.ID, report.LogQuery{Follow: true})
			})
		}
		return nil
	})
	if err != nil {
		stopStreaming()
	}
	streaming.Wait()
	return run, cmp.Or(err, stop())
}

// besideProgress writes to standard error, with the live view out of the way.
type besideProgress struct{ follower *report.Follower }

func (b besideProgress) Write(data []byte) (n int, err error) {
	b.follower.Pause(func() { n, err = os.Stderr.Write(data) })
	return n, err
}

// host carries an execution out in this process, or has a worker do so. It calls begun once it has begun.
func host(ctx context.Context, site worker.Site, prepared *worker.Prepared, operator *terminal, begun func(hosted *worker.Hosted, link string) error) (*ledger.Run, error) {
	temporal, err := site.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer temporal.Close()
	interrupts := make(chan os.Signal, 3)
	signal.Notify(interrupts, os.Interrupt)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // so that `starter run | head` does not kill the run
	if prepared.Delegated() {
		return submit(ctx, temporal, prepared, interrupts, begun)
	}
	hosted, err := prepared.Start(ctx, temporal.Client, operator.orNobody())
	if err != nil {
		return nil, err
	}
	if err := begun(hosted, temporal.RunURL(hosted.Begin.Workflow, hosted.Begin.WorkflowRun)); err != nil {
		return nil, err
	}
	ctx, release := temporal.Guard(ctx)
	defer release()
	ctx, letGo := context.WithCancelCause(ctx)
	defer letGo(nil)
	go func() {
		<-interrupts
		hosted.Interrupt(false)
		<-interrupts
		hosted.Interrupt(true)
		<-interrupts
		letGo(errors.New("left without waiting"))
	}()
	run, err := hosted.Run(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w\nWhat is running on hosts goes on. Carry on with:\n  starter resume %s", err, hosted.Header.ID)
	}
	return run, nil
}

func (g *globals) printOutcome(site worker.Site, run *ledger.Run, dryRun bool) error {
	switch source := sourceOf(site); {
	case g.format == formatJSON:
		return source.JSON(os.Stdout, run)
	case dryRun:
		return source.DryRun(os.Stdout, run)
	default:
		return source.Outcome(os.Stdout, run)
	}
}

func exitFor(status outline.Status) error {
	switch status {
	case outline.Succeeded, outline.Pending: // only a dry run ends pending
		return nil
	case outline.Waiting, outline.Unknown:
		return exitDecision
	case outline.Cancelled:
		return exitCancelled
	default:
		return exitFailed
	}
}

func complain(err error) { fmt.Fprintln(os.Stderr, report.Clean(err.Error())) }
