package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"starter/internal/base/diag"
	"starter/internal/engine"
	"starter/internal/run/installation"
	"starter/internal/run/launch"
	"starter/internal/run/request"
	"starter/internal/state/secret"
	"starter/internal/view/report"
	"starter/internal/view/terminal"
)

func newStoreCommand(g *globals) *cobra.Command {
	command := &cobra.Command{Use: "store", Short: "Move an estate into a shared store, or back a store up"}
	command.AddCommand(newStoreMoveCommand(g), &cobra.Command{
		Use:   "backup FOLDER|BUCKET",
		Short: "Copy the store to an empty folder or bucket",
		Long: `Copy the store to an empty folder, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX. Runs may go on meanwhile.

The copy is itself a store: ` + installation.StoreVariable + ` can name it. It needs the same key, which is not copied.`,
		PreRunE: g.refuseTargets,
		RunE: withInstallation(func(_ *cobra.Command, inst installation.Installation, args []string) error {
			if _, err := inst.Key(); err != nil {
				return err
			}
			if err := inst.BackUp(args[0]); err != nil {
				return err
			}
			return g.print(map[string]string{"store": inst.Address(), "key_file": inst.KeyFile},
				fmt.Sprintf("Backed up %s. The backup is of no use without the key, so keep a copy of %s elsewhere.\n", inst.Address(), inst.KeyFile))
		}),
	})
	return command
}

// movedEstate is what `store move` prints as JSON.
type movedEstate struct {
	From    string `json:"from"`
	Estate  string `json:"estate"`
	Runs    int    `json:"runs"`
	Secrets int    `json:"secrets"`
}

func newStoreMoveCommand(g *globals) *cobra.Command {
	var from string
	var giveUp []string
	command := &cobra.Command{
		Use:   "move [PLAN] [name=value...]",
		Short: "Move a plan's estate from the state folder into the shared store",
		Long: `Move the runs and secrets of a plan's estate from the state folder into the store that ` + installation.StoreVariable + `
names. PLAN is by default this folder's. It must name its estate; parameters are needed only if that name uses them.

The state folder keeps its copy, and refuses to run the estate from then on.`,
		PreRunE: g.refuseTargets,
		RunE: withInstallation(func(command *cobra.Command, inst installation.Installation, args []string) error {
			if !inst.IsShared() {
				return diag.Problem{Cause: "no shared store is named", Remedy: "set " + installation.StoreVariable + " and " + installation.KeyVariable}
			}
			if len(args) == 0 {
				args = []string{"."}
			}
			names, err := request.EstateOf(g.spec(args[0]), args[1:])
			if err != nil {
				return err
			}
			moved, err := moveEstate(command.Context(), inst, names, from, giveUp)
			if err != nil {
				return err
			}
			return g.print(moved, fmt.Sprintf("The estate %s is now %s in %s, with %s and %s.\n",
				moved.From, moved.Estate, inst.Address(), report.Count(moved.Runs, "run"), report.Count(moved.Secrets, "secret")))
		}),
	}
	command.Flags().StringVar(&from, "from", "", "the `ESTATE` in the state folder (default: the one of the same name, or else the plan's folder)")
	command.Flags().StringArrayVar(&giveUp, "give-up", nil, "move this `RUN` of an earlier release only as a record, which cannot be resumed")
	return command
}

func moveEstate(ctx context.Context, inst installation.Installation, names request.EstateNames, from string, giveUp []string) (moved movedEstate, err error) {
	if names.Named == "" {
		return moved, diag.Problem{Cause: "in a shared store a plan must name its estate", Remedy: "add `estate: NAME` to the plan, and run this again"}
	}
	candidates := []string{names.Named, names.Folder}
	if from != "" {
		candidates = []string{from}
	}
	for _, estate := range candidates {
		if known, err := installation.Local(inst.Home).Ledger.Knows(estate); err != nil {
			return moved, err
		} else if !known {
			continue
		}
		moved = movedEstate{From: estate, Estate: names.Named}
		moved.Runs, err = inst.MoveIn(installation.Move{
			Estate: estate, As: names.Named, GiveUp: giveUp, KnownAs: func(file string) string { return request.KnownAs(inst, file) },
			Translate: func(run string) (*secret.Translation, error) {
				var asked engine.Operator // which must be nil itself if there is no terminal
				if operator := terminal.Find(); operator != nil {
					asked = operator
				}
				return launch.Translate(ctx, installation.Local(inst.Home), run, asked)
			},
		})
		if err != nil {
			return moved, err
		}
		secrets, err := inst.Ledger.Secrets(names.Named)
		moved.Secrets = len(secrets)
		return moved, err
	}
	return moved, diag.Problem{
		Cause:  fmt.Sprintf("the state folder %s has no estate %s", inst.Home, diag.Abridge(candidates, 2)),
		Remedy: "with " + installation.StoreVariable + " unset, `starter runs` lists its estates; name one with --from",
	}
}
