package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"starter/internal/bolt"
	"starter/internal/project"
	"starter/internal/report"
	"starter/internal/value"
)

func newPlanShowCommand(flags *boltFlags) *cobra.Command {
	var filter string
	show := &cobra.Command{
		Use:   "show [PLAN]",
		Short: "List the plans, or describe one",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				flags.spec.Plan = args[0]
			}
			opened, err := flags.open()
			if err != nil {
				return flags.blamePlan(err)
			}
			if len(args) == 0 {
				return listPlans(command.OutOrStdout(), opened, filter, flags.format)
			}
			described, err := opened.Plans().Describe(opened.Spec.Plan)
			if err != nil {
				return err
			}
			moduleName, _, _ := strings.Cut(described.Name, "::")
			dir, _ := opened.Modules.Dir(moduleName)
			return describePlan(command.OutOrStdout(), described, dir, flags.format)
		},
	}
	show.Flags().StringVar(&filter, "filter", "", "list only the plans whose names hold `TEXT`")
	return show
}

func textOrNull(text string) value.Value {
	if text == "" {
		return value.Value{}
	}
	return value.String(text)
}

func listPlans(out io.Writer, opened *project.Project, filter string, format format) error {
	plans := opened.Plans()
	return listContent(out, opened, "plans", bolt.Names(opened.Modules), filter, format, func(name string) (value.Value, bool, error) {
		file, err := opened.Modules.Plan(name)
		if err != nil {
			return value.Value{}, false, err
		}
		described, err := plans.Describe(file)
		return textOrNull(cmp.Or(described.Summary, described.Text)), described.Private, err
	})
}

func describePlan(out io.Writer, p bolt.Description, moduleDir string, format format) error {
	parameters := value.Fields{}
	var usage, details strings.Builder
	for _, parameter := range p.Parameters {
		fields := value.Fields{"type": value.String(parameter.Type), "sensitive": value.Bool(parameter.Sensitive)}
		if word := parameter.Name + "=<value>"; parameter.Required {
			usage.WriteString(" " + word)
		} else {
			usage.WriteString(" [" + word + "]")
		}
		fmt.Fprintf(&details, "  %s  %s\n", parameter.Name, parameter.Type)
		if parameter.Description != "" {
			fields["description"] = value.String(parameter.Description)
			fmt.Fprintf(&details, "    %s\n", parameter.Description)
		}
		if parameter.HasDefault && !parameter.Sensitive {
			fields["default_value"] = value.String(parameter.Default)
			fmt.Fprintf(&details, "    Default: %s\n", parameter.Default)
		}
		parameters[parameter.Name] = value.Map(fields)
	}
	if format == formatJSON {
		return report.WriteJSON(out, value.Fields{
			"name": value.String(p.Name), "description": textOrNull(cmp.Or(p.Summary, p.Text)), "parameters": value.Map(parameters),
			"private": value.Bool(p.Private), "summary": textOrNull(p.Summary), "docstring": textOrNull(p.Text), "module_dir": textOrNull(moduleDir),
		})
	}
	text := fmt.Sprintf("%s\n  %s\n\nUsage\n  starter plan run %[1]s%[3]s\n", p.Name, strings.TrimSpace(p.Summary+"\n  "+p.Text), &usage)
	if details.Len() > 0 {
		text += "\nParameters\n" + details.String()
	}
	if moduleDir != "" {
		text += "\nModule\n  " + moduleDir + "\n"
	}
	_, err := io.WriteString(out, report.Clean(text))
	return err
}
