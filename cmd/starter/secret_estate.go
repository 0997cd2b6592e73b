package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"starter/internal/base/diag"
	"starter/internal/base/pathname"
	"starter/internal/run/credentials"
	"starter/internal/run/installation"
	"starter/internal/run/project"
	"starter/internal/run/request"
	"starter/internal/state/ledger"
	"starter/internal/view/report"
)

// estateSecretVerbs are the verbs of `secret` that work on what `secret` steps have generated.
func (g *globals) estateSecretVerbs() []*cobra.Command {
	var previous bool
	show := g.estateVerb("show NAME", "Print a generated secret", func(estate *credentials.Estate, args []string) error {
		text, err := estate.Value(args[0], previous)
		if err != nil {
			return err
		}
		return g.printValue(text)
	})
	show.Flags().BoolVar(&previous, "previous", false, "print the value that it had before it was last set or rotated")
	const next = "The next run gives it to the hosts, and a resume counts it as changed input."
	return []*cobra.Command{
		g.estateVerb("list", "List the estate's generated secrets, without their values", g.listSecrets),
		show,
		g.estateVerb("set NAME", "Give a generated secret a value of your own, from standard input", func(estate *credentials.Estate, args []string) error {
			text, err := readValue(nil, "Value of "+args[0])
			if err != nil {
				return err
			}
			replaced, err := estate.Set(args[0], text)
			if err == nil && replaced {
				note("Replaced the secret %q of estate %s. %s", args[0], estate.Name, next)
			} else if err == nil {
				note("The estate %s has the secret %q, with that value.", estate.Name, args[0])
			}
			return err
		}),
		g.estateVerb("rotate NAME", "Give a generated secret a new random value", func(estate *credentials.Estate, args []string) error {
			err := estate.Rotate(args[0])
			if err == nil {
				note("The secret %q of estate %s has a new value. %s", args[0], estate.Name, next)
			}
			return err
		}),
	}
}

func (g *globals) estateVerb(use, summary string, run func(*credentials.Estate, []string) error) *cobra.Command {
	var name string
	command := &cobra.Command{Use: use, Short: summary, PreRunE: g.refuseTargets, RunE: withInstallation(func(_ *cobra.Command, inst installation.Installation, args []string) (err error) {
		if name == "" {
			if name, err = g.estateHere(); err != nil {
				return diag.Problem{Cause: "cannot tell this folder's estate: " + err.Error(), Remedy: "name it with --estate; `starter runs` lists the estates"}
			}
		} else if !strings.HasSuffix(name, ledger.InEnvironment("", g.environment)) {
			name = ledger.InEnvironment(name, g.environment)
		}
		estate, err := credentials.OpenEstate(inst, name)
		if err != nil {
			return err
		}
		return run(estate, args)
	})}
	command.Flags().StringVar(&name, "estate", "", "the `ESTATE` (default: that of this folder's plan.yaml, or else of its latest run)")
	return command
}

func (g *globals) estateHere() (string, error) {
	opened, problems := project.Open(g.spec(""))
	if err := problems.Err(); err != nil {
		return "", err
	}
	if plan := cmp.Or(pathname.Existing("plan.yaml"), pathname.Existing(filepath.Join(opened.Root, "plan.yaml"))); plan != "" {
		names, err := request.EstateOf(g.spec(plan), nil)
		return cmp.Or(names.Named, names.Folder), err
	}
	_, run, err := g.pick(nil, "no run of a plan", func(run ledger.Summary) bool { return !run.AdHoc && run.Environment == g.environment })
	return run.Estate, err
}

func (g *globals) listSecrets(estate *credentials.Estate, _ []string) error {
	listed := estate.List()
	if len(listed) == 0 {
		return g.print(listed, fmt.Sprintf("The estate %s has no generated secrets.\n", estate.Name))
	}
	rows := [][]string{{"SECRET", "REPLACED"}}
	for _, secret := range listed {
		row := []string{report.Clean(secret.Name), "never"}
		if !secret.Replaced.IsZero() {
			row[1] = secret.Replaced.Local().Format(time.DateTime)
		}
		rows = append(rows, row)
	}
	return g.print(listed, "Estate "+estate.Name+"\n"+report.Table(rows))
}
