package main

import (
	"strings"

	"github.com/spf13/cobra"

	"starter/internal/bolt/action"
	"starter/internal/bolt/listing"
	"starter/internal/plan"
	"starter/internal/puppet/task"
	"starter/internal/run/project"
	"starter/internal/steps"
)

func newTaskCommand(g *globals) *cobra.Command {
	command, flags := boltNoun(g, "task", "Run and list tasks")
	command.AddCommand(newTaskRunCommand(flags), flags.showCommand("task", listing.Tasks, listing.Task))
	return command
}

func newTaskRunCommand(flags *boltFlags) *cobra.Command {
	var noop bool
	var parameters []string
	run := flags.adHoc(&cobra.Command{
		Use:     "run TASK [name=value...]",
		Short:   "Run a task on hosts",
		Example: "  starter task run package action=install name=nginx -t web --run-as root",
	}, func(opened *project.Project, args []string) (action.Action, error) {
		a := action.Action{Kind: action.Task, Object: args[0], Noop: noop}
		loaded, err := task.Load(opened.Modules, args[0])
		if err != nil {
			return a, err
		}
		warn(loaded.Warnings)
		switch {
		case len(parameters) > 0 && len(args) > 1:
			err = errParametersTwice
		case len(parameters) > 0:
			var files plan.ParameterFiles
			if files, err = readParameters(parameters); err == nil {
				a.Parameters, err = steps.Signature(loaded).ReadParameters(files)
			}
		default:
			a.Parameters, err = steps.Signature(loaded).ParseArguments(args[1:])
		}
		if err == nil {
			_, err = loaded.Bind(a.Parameters, noop)
		}
		return a, err
	})
	run.Flags().BoolVar(&noop, "noop", false, "have the task say what it would do")
	declareParameters(run.Flags(), &parameters)
	run.Flags().Lookup("auto-approve").Hidden = false
	return run
}

// showCommand makes `task show` or `plan show`, as kind says.
func (b *boltFlags) showCommand(kind string, list func(*project.Project, string) listing.Listing, describe func(*project.Project, string) (listing.Listing, error)) *cobra.Command {
	show := &cobra.Command{Use: "show [" + strings.ToUpper(kind) + "]", Short: "List the " + kind + "s, or describe one"}
	filter := show.Flags().String("filter", "", "list only the "+kind+"s whose names hold `TEXT`")
	show.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 && kind == "plan" {
			b.spec.Plan = args[0]
		}
		opened, err := b.open()
		if err != nil {
			return err
		}
		if len(args) == 0 {
			return b.printListing(list(opened, *filter))
		}
		described, err := describe(opened, args[0])
		if err != nil {
			return err
		}
		return b.printListing(described)
	}
	return show
}
