package main

import (
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"starter/internal/action"
	"starter/internal/plan"
	"starter/internal/project"
	"starter/internal/report"
	"starter/internal/task"
	"starter/internal/value"
)

func newTaskCommand(g *globals) *cobra.Command {
	command, flags := boltVerb(g, "task", "Run and list tasks")
	command.AddCommand(newTaskRunCommand(flags), newTaskShowCommand(flags))
	return command
}

func newTaskRunCommand(flags *boltFlags) *cobra.Command {
	var noop bool
	var parameters string
	run := flags.adHoc(&cobra.Command{
		Use:     "run TASK [name=value...]",
		Short:   "Run a task on hosts",
		Example: "  starter task run package action=install name=nginx -t web --run-as root",
		Args:    cobra.MinimumNArgs(1),
	}, func(opened *project.Project, args []string) (action.Action, error) {
		a := action.Action{Kind: action.Task, Object: args[0], Noop: noop}
		loaded, err := task.Load(opened.Modules, args[0])
		if err != nil {
			return a, err
		}
		switch err = heed(loaded.Warnings); {
		case parameters != "" && len(args) > 1:
			err = errParametersTwice
		case parameters != "":
			var file plan.ParameterFile
			if file, err = readParameters(parameters); err == nil {
				a.Parameters, err = plan.Signature(loaded).ReadParameters(file)
			}
		case err == nil:
			a.Parameters, err = plan.Signature(loaded).ParseArguments(args[1:])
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

func newTaskShowCommand(flags *boltFlags) *cobra.Command {
	var filter string
	show := &cobra.Command{
		Use:   "show [TASK]",
		Short: "List the tasks, or describe one",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			opened, err := flags.open()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return listTasks(command.OutOrStdout(), opened, filter, flags.format)
			}
			loaded, err := task.Load(opened.Modules, args[0])
			if err != nil {
				return err
			}
			return errors.Join(heed(loaded.Warnings), describeTask(command.OutOrStdout(), loaded, flags.format))
		},
	}
	show.Flags().StringVar(&filter, "filter", "", "list only the tasks whose names hold `TEXT`")
	return show
}

func listTasks(out io.Writer, opened *project.Project, filter string, format format) error {
	return listContent(out, opened, "tasks", task.Names(opened.Modules), filter, format, func(name string) (value.Value, bool, error) {
		loaded, err := task.Load(opened.Modules, name)
		if err != nil {
			return value.Value{}, false, err
		}
		return loaded.Metadata.Get("description"), loaded.Private, nil
	})
}

// listContent lists tasks or plans, as kind says: those that pass the filter and the project's setting of that name.
func listContent(out io.Writer, opened *project.Project, kind string, names []string, filter string, format format,
	describe func(name string) (description value.Value, private bool, err error),
) error {
	patterns := opened.Settings.Texts(kind)
	listed := func(name string) bool {
		return opened.Settings.Node(kind) == nil || slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, name) // a bad pattern matches nothing
			return matched
		})
	}
	var rows []value.Value
	for _, name := range names {
		if !strings.Contains(name, filter) || !listed(name) {
			continue
		}
		if description, private, err := describe(name); err != nil {
			complain(fmt.Errorf("warning: the %s %s is left out: %w", strings.TrimSuffix(kind, "s"), name, err))
		} else if !private {
			rows = append(rows, value.List(value.String(name), description))
		}
	}
	if format == formatJSON {
		return report.WriteJSON(out, value.Fields{kind: value.List(rows...), "modulepath": value.ListOf(opened.Modules.Dirs, value.String)})
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, strings.ToUpper(kind[:1])+kind[1:])
	for _, row := range rows {
		summary, _, _ := strings.Cut(report.Clean(row.List()[1].Str()), "\n")
		fmt.Fprintf(table, "  %s\t%s\n", row.List()[0].Str(), summary)
	}
	fmt.Fprintf(table, "\nModulepath\n  %s\n", report.Clean(strings.Join(opened.Modules.Dirs, ":")))
	return table.Flush()
}

func describeTask(out io.Writer, t *task.Task, format format) error {
	if format == formatJSON {
		files := value.ListOf(t.Executables(), func(file string) value.Value {
			return value.Map(value.Fields{"name": value.String(filepath.Base(file)), "path": value.String(file)})
		})
		return report.WriteJSON(out, value.Fields{"name": value.String(t.Name), "files": files, "metadata": t.Metadata, "module_dir": value.String(t.ModuleDir)})
	}
	var usage, details strings.Builder
	for _, p := range t.Parameters {
		if word := p.Name + "=<value>"; p.Required() {
			usage.WriteString(" " + word)
		} else {
			usage.WriteString(" [" + word + "]")
		}
		fmt.Fprintf(&details, "  %s  %s\n", p.Name, p.Type)
		if p.Description != "" {
			fmt.Fprintf(&details, "    %s\n", p.Description)
		}
		if !p.Default.IsZero() && !p.Sensitive {
			fmt.Fprintf(&details, "    Default: %s\n", p.Default.Text())
		}
	}
	if t.SupportsNoop {
		usage.WriteString(" [--noop]")
	}
	text := fmt.Sprintf("%s\n  %s\n\nUsage\n  starter task run %[1]s --targets <targets>%[3]s\n\n", t.Name, t.Description, &usage)
	if details.Len() > 0 {
		text += "Parameters\n" + details.String() + "\n"
	}
	_, err := fmt.Fprintln(out, report.Clean(text+"Module\n  "+t.ModuleDir))
	return err
}
