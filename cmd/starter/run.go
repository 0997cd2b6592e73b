package main

import (
	"github.com/spf13/cobra"

	"starter/worker"
)

func newRunCommand(g *globals) *cobra.Command {
	e := &execution{globals: g}
	command := &cobra.Command{
		Use:   "run PLAN [name=value...]",
		Short: "Start a plan and follow it",
		Long: `Start a plan and follow it. PLAN is a file, or a folder with a plan.yaml.

The first Ctrl-C starts nothing new, lets running work end and runs the "always" steps.
The second also stops running commands and interrupts Terraform.`,
		Example: "  starter run plans/puppet compilers=2",
		RunE: func(command *cobra.Command, args []string) error {
			site, err := worker.OpenSite()
			if err != nil {
				return err
			}
			e.request.Spec.Plan, e.request.Arguments = args[0], args[1:]
			return e.carryOut(command.Context(), site)
		},
	}
	e.declareWithParameters(command.Flags())
	return command
}
