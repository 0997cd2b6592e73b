package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"starter/internal/base/diag"
	"starter/internal/inventory"
	"starter/internal/run/installation"
	"starter/internal/run/project"
)

// globals are the flags that every verb takes.
type globals struct {
	inventoryFile string
	environment   string
	targets       []string
	format        format
}

func (g *globals) declare(flags *pflag.FlagSet) {
	flags.StringVarP(&g.inventoryFile, "inventoryfile", "i", "", "inventory `FILE` (default: inventory.yaml beside the plan, then in this folder)")
	flags.StringVar(&g.environment, "environment", "", "use environments/`NAME`/params.yaml and inventory.yaml, and that environment's own estate and runs")
	flags.FuncP("targets", "t", "the `HOSTS` to act on, or a plan's targets parameter; also @FILE or -", g.addTargets)
	flags.Var(&g.format, "format", "how to print results: human or json")
}

// spec names a plan with the inventory and the environment that the flags give.
func (g *globals) spec(plan string) project.Spec {
	return project.Spec{Plan: plan, Inventory: g.inventoryFile, Environment: g.environment}
}

func (g *globals) addTargets(hosts string) error {
	g.targets = append(g.targets, hosts)
	return nil
}

// targetWords reads what --targets names. It returns nil if the flag was not given.
func (g *globals) targetWords() ([]string, error) {
	words, err := inventory.Words(g.targets, os.Stdin)
	if err != nil {
		return nil, diag.Problem{Cause: "--targets: " + err.Error()}
	}
	if len(words) == 0 && len(g.targets) > 0 {
		return nil, diag.Problem{Cause: "--targets names no host"}
	}
	return words, nil
}

// refuseTargets is for a verb that changes things, and that --targets would only seem to narrow.
func (g *globals) refuseTargets(command *cobra.Command, _ []string) error {
	if len(g.targets) == 0 {
		return nil
	}
	return diag.Problem{Cause: fmt.Sprintf("`%s` cannot be limited to some hosts", command.CommandPath()), Remedy: "leave out --targets"}
}

// withInstallation makes the RunE of a verb that starts by opening the installation.
func withInstallation(run func(*cobra.Command, installation.Installation, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		inst, err := installation.Open()
		if err != nil {
			return err
		}
		return run(command, inst, args)
	}
}

type format string

const (
	formatHuman format = "human"
	formatJSON  format = "json"
)

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "FORMAT" }

func (f *format) Set(text string) error {
	switch chosen := format(strings.ToLower(text)); chosen {
	case formatHuman, formatJSON:
		*f = chosen
	case "rainbow": // Bolt's human, in more colours
		*f = formatHuman
	default:
		return errors.New("use human or json")
	}
	return nil
}
