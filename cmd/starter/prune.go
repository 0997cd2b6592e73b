package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"starter/internal/diag"
	"starter/internal/prune"
	"starter/internal/report"
	"starter/worker"
)

func newPruneCommand(g *globals) *cobra.Command {
	var pruner prune.Pruner
	command := &cobra.Command{
		Use:   "prune [RUN...]",
		Short: "Remove old runs, here and from the hosts' journals",
		Long: `Remove old runs with their output, their Terraform files and their journals on the hosts.

A run that is going, or can still be resumed, is never removed. Runs that are named are removed
whatever their age, unless --older-than is given too. A host that does not answer keeps its journal.`,
		RunE: func(command *cobra.Command, args []string) error {
			if pruner.OlderThan < 0 {
				return diag.Problem{Cause: "--older-than cannot be negative"}
			}
			if len(args) > 0 && !command.Flags().Changed("older-than") {
				pruner.OlderThan = 0
			}
			pruned, err := runPrune(command, pruner, args)
			if err != nil {
				return err
			}
			if g.format == formatJSON {
				err = report.WriteJSON(command.OutOrStdout(), pruned)
			} else {
				err = printPruned(command.OutOrStdout(), pruned)
			}
			if err == nil && len(pruned.Failed) > 0 {
				return exitFailed
			}
			return err
		},
	}
	command.Flags().DurationVar(&pruner.OlderThan, "older-than", 720*time.Hour, "remove only runs that ended at least this `DURATION` ago")
	command.Flags().BoolVar(&pruner.DryRun, "dry-run", false, "say what would be removed")
	return command
}

func runPrune(command *cobra.Command, pruner prune.Pruner, prefixes []string) (none prune.Report, err error) {
	site, err := worker.OpenSite()
	if err != nil {
		return none, err
	}
	pruner.Home, pruner.Ledger = site.Home, site.Ledger
	if pruner.Key, err = site.Key(); err != nil {
		return none, err
	}
	if len(prefixes) == 0 {
		return pruner.All(command.Context())
	}
	ids := make([]string, len(prefixes))
	for i, prefix := range prefixes {
		if ids[i], err = site.Ledger.Find(prefix); err != nil {
			return none, err
		}
	}
	return pruner.Named(command.Context(), ids)
}

func printPruned(w io.Writer, pruned prune.Report) error {
	var text strings.Builder
	removed := "Removed"
	if pruned.DryRun {
		removed = "Would remove"
	}
	for _, run := range pruned.Removed {
		fmt.Fprintf(&text, "%s run %s of %s, from %s.\n", removed, run.ID, run.Plan, run.Started.Local().Format(time.DateOnly))
	}
	for _, run := range pruned.Kept {
		fmt.Fprintf(&text, "Kept run %s of %s: %s.\n", run.ID, run.Plan, run.Reason)
	}
	for _, run := range pruned.Failed {
		fmt.Fprintf(&text, "Could not remove run %s: %s\n", run.ID, run.Reason)
	}
	for _, host := range pruned.Unreached {
		fmt.Fprintf(&text, "Left the journal on %s: %s\n", host.Host, host.Cause)
	}
	if text.Len() == 0 {
		text.WriteString("No run is old enough to remove.\n")
	}
	_, err := io.WriteString(w, report.Clean(text.String()))
	return err
}
