package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"starter/internal/action"
	"starter/internal/adhoc"
	"starter/internal/diag"
	"starter/internal/inventory"
	"starter/internal/outline"
	"starter/internal/project"
	"starter/internal/report"
	"starter/worker"
)

var errParametersTwice = errors.New("give parameters either as name=value or with --params")

// words returns the hosts that --targets, --query or --rerun names, and whether one of them was given.
func (b *boltFlags) words(ctx context.Context, opened *project.Project) (words []string, given bool, err error) {
	switch ways := slices.DeleteFunc([]bool{len(b.targets) > 0, b.query != "", b.rerun != ""}, func(used bool) bool { return !used }); {
	case len(ways) == 0:
		return nil, false, nil
	case len(ways) > 1:
		err = errors.New("give only one of --targets, --query and --rerun")
	case b.rerun != "":
		words, err = opened.Rerun(b.rerun)
	case b.query != "":
		if err = opened.ReadInventory(findOperator().hooks()).Err(); err == nil {
			words, err = opened.Inventory.Open(inventory.FindInState).Query(ctx, b.query)
		}
	default:
		if words, err = inventory.Words(b.targets, os.Stdin); err == nil && len(words) == 0 {
			err = errors.New("--targets names no host")
		}
	}
	return words, true, err
}

// adHoc makes command a verb that does one action on hosts. describe works the action out from its arguments.
func (b *boltFlags) adHoc(command *cobra.Command, describe func(opened *project.Project, args []string) (action.Action, error)) *cobra.Command {
	e := &execution{globals: b.globals}
	command.Flags().BoolVar(&e.request.AutoApprove, "auto-approve", false, "say yes to whatever Terraform would delete")
	command.Flags().Lookup("auto-approve").Hidden = true
	if !isBolts(command) { // apply, a verb of its own, has no items
		command.Annotations = map[string]string{itemsAnnotation: "yes"}
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		opened, err := b.open()
		if err != nil {
			return err
		}
		a, err := describe(opened, args)
		if err != nil {
			return err
		}
		words, given, err := b.words(command.Context(), opened)
		switch {
		case err != nil:
			return err
		case !given:
			return diag.Problem{Cause: "no hosts are named", Remedy: "give --targets, --query or --rerun"}
		case len(words) == 0:
			return e.summarise(a.Kind, nil, 0)
		}
		site, err := worker.OpenSite()
		if err != nil {
			return err
		}
		e.request.Spec, e.request.Concurrency, e.stream = b.spec, b.concurrency, b.stream
		e.request.Spec.Action, e.request.Spec.Targets = &a, words
		prepared, err := site.Prepare(e.request)
		if err != nil {
			return err
		}
		err = cmp.Or(heed(prepared.Warnings), e.carryOutAdHoc(command.Context(), site, prepared))
		if errors.As(err, new(exitStatus)) {
			return exitFailed
		}
		return err
	}
	return command
}

// carryOutAdHoc starts or resumes an ad hoc run, and shows it as Bolt would.
func (e *execution) carryOutAdHoc(ctx context.Context, site worker.Site, prepared *worker.Prepared) error {
	started, operator, id := time.Now(), findOperator(), prepared.Header.ID
	var human io.Writer
	if e.format == formatHuman {
		human = os.Stdout
	}
	var watcher *adhoc.Watcher
	var streaming sync.WaitGroup
	run, err := host(ctx, site, prepared, operator, func(hosted *worker.Hosted, _ string) (err error) {
		watcher, err = adhoc.Watch(action.Reader{Ledger: site.Ledger, Shown: hosted.Shown}, id, hosted.Begin.Execution, *prepared.Spec.Action, human, os.Stderr)
		if err == nil && operator != nil {
			operator.pause = watcher.Pause
		}
		if e.stream {
			// The results hold the same output, so nothing is lost if this fails.
			streaming.Go(func() { _ = sourceOf(site).Logs(ctx, os.Stderr, id, report.LogQuery{Follow: true}) })
		}
		return err
	})
	if watcher == nil {
		return err
	}
	streaming.Wait()
	results, watchErr := watcher.Stop()
	if err := cmp.Or(err, watchErr); err != nil {
		return err
	}
	saveRerun(prepared.Project(), results)
	if err := e.summarise(prepared.Spec.Action.Kind, results, time.Since(started)); err != nil {
		return err
	}
	if run.End.Status != outline.Succeeded && human != nil {
		fmt.Fprintf(os.Stderr, "Carry on with `starter resume %s`; `starter status %[1]s` says more.\n", id)
	}
	return exitFor(run.End.Status)
}

// saveRerun only warns of a failure, since the run itself has been made.
func saveRerun(opened *project.Project, results []action.Result) {
	if err := opened.SaveRerun(results); err != nil {
		complain(fmt.Errorf("warning: --rerun will not know of this run: %w", err))
	}
}

func (e *execution) summarise(kind string, results []action.Result, took time.Duration) error {
	if e.format == formatJSON {
		return adhoc.WriteJSON(os.Stdout, kind, results, took)
	}
	return adhoc.WriteSummary(os.Stdout, results, took)
}

// boltVerb returns a noun such as `file`, with Bolt's flags for the verbs below it.
func boltVerb(g *globals, name, short string) (*cobra.Command, *boltFlags) {
	command := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
		return cmp.Or[error](command.Help(), exitFailed)
	}}
	flags := &boltFlags{globals: g}
	flags.declare(command)
	return command, flags
}
