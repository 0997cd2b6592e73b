package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"starter/internal/base/value"
	"starter/internal/bolt"
	"starter/internal/bolt/action"
	"starter/internal/bolt/adhoc"
	"starter/internal/bolt/listing"
	"starter/internal/plan/outline"
	"starter/internal/puppet/task"
	"starter/internal/run/installation"
	"starter/internal/run/project"
	"starter/internal/state/ledger"
	"starter/internal/view/report"
)

func newPlanCommand(g *globals) *cobra.Command {
	command, flags := boltNoun(g, "plan", "Run and list plans, as Bolt does")
	command.AddCommand(newPlanRunCommand(flags), flags.showCommand("plan", listing.Plans, listing.Plan))
	return command
}

func newPlanRunCommand(flags *boltFlags) *cobra.Command {
	e := &execution{globals: flags.globals}
	run := &cobra.Command{
		Use:     "run PLAN [name=value...]",
		Short:   "Run a plan of any kind, with Bolt's flags, output and exit statuses",
		Example: "  starter plan run reboot -t web --run-as root",
		RunE: func(command *cobra.Command, args []string) error {
			err := flags.runPlan(command, e, args)
			switch {
			case errors.As(err, new(exitStatus)):
				return exitFailed
			case err != nil && flags.format == formatJSON:
				return cmp.Or[error](report.WriteJSON(os.Stdout, bolt.Refusal(err).Value()), exitFailed)
			}
			return err
		},
	}
	declareParameters(run.Flags(), &e.parameters)
	e.declareAutoApprove(run.Flags())
	run.Flags().StringVar(&flags.spec.HieraConfig, "hiera-config", "", "the Hiera configuration `FILE`, for lookup and apply blocks")
	return run
}

func (b *boltFlags) runPlan(command *cobra.Command, e *execution, args []string) error {
	if len(e.parameters) > 0 && len(args) > 1 {
		return &task.Error{Kind: cliError, Err: errParametersTwice}
	}
	b.spec.Plan, b.spec.Verbose = args[0], b.verbose
	opened, err := b.open()
	if err != nil {
		return err
	}
	words, given, err := b.words(command.Context(), opened)
	if err != nil {
		return err
	}
	if given && len(words) == 0 {
		return errors.New("no host is selected, so the plan is not run")
	}
	inst, err := installation.Open()
	if err != nil {
		return err
	}
	e.stream = b.stream
	e.request.Spec, e.request.Arguments, e.request.Targets, e.request.Concurrency = b.spec, args[1:], words, b.concurrency
	prepared, err := e.prepare(inst)
	if err != nil {
		return err
	}
	progress := os.Stderr
	if b.format == formatHuman {
		progress = os.Stdout // where Bolt's users look for a plan's messages
	}
	run, err := e.followPlan(command.Context(), inst, prepared, progress)
	if err != nil {
		return err
	}
	return cmp.Or(e.endAsBolt(inst, opened, run), exitFor(run.End.Status))
}

// blamePlan gives the error of a project that cannot be opened Bolt's kind, if it is only the plan that is missing.
func (b *boltFlags) blamePlan(err error) error {
	without := b.spec
	without.Plan = ""
	if _, problems := project.Open(without); b.spec.Plan == "" || problems.Err() != nil {
		return err
	}
	return &task.Error{Kind: bolt.UnknownPlan, Err: err}
}

// endAsBolt prints a plan's bare result or error as JSON, or else the usual outcome, and saves the hosts for --rerun.
func (e *execution) endAsBolt(inst installation.Installation, opened *project.Project, run *ledger.Run) error {
	document, hosts := run.End.Result, run.End.Result
	if run.End.Status != outline.Succeeded {
		if document = run.End.Error; document.IsZero() {
			cause := fmt.Errorf("run %s is %s; `starter status %[1]s` says more", run.ID, run.End.Status)
			document = (&task.Error{Kind: "starter/" + string(run.End.Status), Err: cause}).Value()
		}
		hosts = document.Get("details").Get("result_set")
	}
	saveRerun(opened, resultsIn(hosts))
	if e.format != formatJSON {
		return writeOutcomeAsBolt(inst, run)
	}
	if run.End.Status != outline.Succeeded {
		note("Carry on with `starter resume %s`.", run.ID)
	}
	return report.WriteJSON(os.Stdout, document)
}

// writeOutcomeAsBolt shows a Result or ResultSet that a plan has returned as an ad hoc command shows its own.
func writeOutcomeAsBolt(inst installation.Installation, run *ledger.Run) error {
	results := resultsIn(run.End.Result)
	if results == nil {
		results = resultsIn(value.List(run.End.Result))
	}
	if results != nil {
		run.End.Result = value.Value{}
		if err := adhoc.WriteResults(os.Stdout, results); err != nil {
			return err
		}
	}
	return sourceOf(inst).Outcome(os.Stdout, run)
}

// resultsIn returns how each target fared, or nil if v is no ResultSet.
func resultsIn(v value.Value) (results []action.Result) {
	for _, item := range v.List() {
		result := action.Result{Target: item.Get("target").Str(), Status: item.Get("status").Str(), Action: item.Get("action").Str(), Value: item.Get("value").Map()}
		if result.Target == "" || result.Action == "" || result.Status != action.Success && result.Status != action.Failure {
			return nil
		}
		results = append(results, result)
	}
	return results
}
