package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"starter/internal/base/diag"
	"starter/internal/base/pathname"
	"starter/internal/inventory"
	"starter/internal/run/project"
	"starter/internal/view/graph"
)

var drawings = map[string]func(*graph.Graph) string{
	"text": (*graph.Graph).Text, "mermaid": (*graph.Graph).Mermaid, "dot": (*graph.Graph).DOT,
}

func newGraphCommand(g *globals) *cobra.Command {
	var as string
	command := &cobra.Command{
		Use:   "graph [PLAN|RUN]",
		Short: "Draw a plan's steps, or a run's with its critical path",
		Long: `Draw the steps of a plan, sub-plans and conditional steps included. That needs no server,
host, Terraform or parameter values.

For a run, each step also shows its status and duration, and the critical path is marked: the
chain of dependent steps that took longest. RUN is an id or a unique prefix; by default, the
latest run started from this folder.`,
		Example: "  starter graph plan.yaml --as dot | dot -Tsvg > plan.svg",
		RunE: func(command *cobra.Command, args []string) error {
			draw := drawings[strings.ToLower(as)]
			if draw == nil {
				return diag.Problem{Cause: fmt.Sprintf("cannot draw as %q", as), Remedy: diag.Suggest(as, slices.Collect(maps.Keys(drawings)))}
			}
			shape, err := findGraph(g, args)
			if err != nil {
				return err
			}
			return g.print(shape, draw(shape))
		},
	}
	command.Flags().StringVar(&as, "as", "text", "draw as `KIND`: text, mermaid or dot")
	return command
}

// findGraph takes its argument for a plan if it exists or looks like a path, and else for a run.
func findGraph(g *globals, args []string) (*graph.Graph, error) {
	if len(args) > 0 {
		if pathname.Exists(args[0]) || strings.ContainsAny(args[0], "./:") || namesPlan(args[0]) {
			loaded, problems := project.Load(g.spec(args[0]), inventory.Hooks{})
			if err := problems.Err(); err != nil {
				return nil, err
			}
			return graph.OfPlan(loaded.Plan.Preview()), nil
		}
	}
	inst, run, err := g.loadRun(args)
	if err != nil {
		return nil, err
	}
	timings, err := sourceOf(inst).Timings(run)
	return graph.OfRun(run.Fill(run.Begin.Outline), timings), err
}

// namesPlan reports whether a plain word is a module that has a plan of its own name.
func namesPlan(word string) bool {
	_, problems := project.Open(project.Spec{Plan: word})
	return problems.Err() == nil
}
