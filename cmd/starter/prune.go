package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"starter/internal/base/duration"
	"starter/internal/base/lists"
	"starter/internal/run/installation"
	"starter/internal/run/prune"
	"starter/internal/server"
	"starter/internal/server/daemon"
)

func newPruneCommand(g *globals) *cobra.Command {
	pruner := prune.Pruner{OlderThan: 30 * duration.Day}
	command := &cobra.Command{
		Use:   "prune [RUN...]",
		Short: "Remove old runs, here and from the hosts' journals",
		Long: `Remove old runs with their output, their Terraform files, their workflows and their journals on the hosts.
One line of each stays in the audit record.

A run that is going, or a plan's run that can still be resumed, is never removed. Runs that are
named are removed whatever their age, unless --older-than is given too. A host that does not
answer keeps its journal.`,
		PreRunE: g.refuseTargets,
		RunE: withInstallation(func(command *cobra.Command, inst installation.Installation, args []string) error {
			if len(args) > 0 && !command.Flags().Changed("older-than") {
				pruner.OlderThan = 0
			}
			pruned, err := runPrune(command.Context(), inst, pruner, args)
			if err != nil {
				return err
			}
			if err := g.print(pruned, pruned.String()); err != nil || len(pruned.Failed) == 0 {
				return err
			}
			return exitFailed
		}),
	}
	command.Flags().Var((*longDuration)(&pruner.OlderThan), "older-than", "remove only runs that ended at least this `DURATION` ago")
	command.Flags().BoolVar(&pruner.DryRun, "dry-run", false, "say what would be removed")
	return command
}

func runPrune(ctx context.Context, inst installation.Installation, pruner prune.Pruner, prefixes []string) (pruned prune.Report, err error) {
	pruner.Home, pruner.Ledger = inst.Home, inst.Ledger
	if pruner.Key, err = inst.Key(); err != nil && !errors.Is(err, installation.ErrNoKey) {
		return pruned, err
	}
	defer func() {
		if err == nil && !pruner.DryRun {
			giveSpaceBack(ctx, inst, pruner, len(prefixes) == 0, len(pruned.Removed) > 0)
		}
	}()
	if len(prefixes) == 0 {
		return pruner.All(ctx)
	}
	ids, err := lists.TryMap(prefixes, inst.Ledger.Find)
	if err != nil {
		return pruned, err
	}
	return pruner.Named(ctx, ids)
}

// giveSpaceBack only reports a failure, since the runs are gone and the next prune tries again. It starts
// the embedded server only if a run has been removed. A cluster's histories are left to its own retention.
func giveSpaceBack(ctx context.Context, inst installation.Installation, pruner prune.Pruner, all, removed bool) {
	if err := inst.SweepSnapshots(); err != nil {
		note("Some snapshots that no run uses are still there: %v", err)
	}
	if _, running, _ := server.Running(inst.Home); inst.Cluster() != nil || !daemon.HasDatabase(inst.Home) || !removed && !running {
		return
	}
	temporal, err := inst.Connect(ctx)
	if err == nil {
		defer temporal.Close()
		err = cmp.Or(pruner.RemoveHistories(ctx, temporal.Client, all), daemon.Compact(ctx, inst.Home))
	}
	if err != nil {
		note("The server's database still has the histories of pruned runs: %v", err)
	}
}
