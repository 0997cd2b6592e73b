package main

import "github.com/spf13/cobra"

func newStatusCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "status [RUN]",
		Short: "Show where a run and each of its steps stand",
		Long: `Show where a run and each of its steps stand, and the command that carries it on.

RUN is an id or a unique prefix; by default, the latest run started from this folder.
The exit status is 0 whatever became of the run.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			site, summary, err := pickRun(args)
			if err != nil {
				return err
			}
			run, err := site.Ledger.Load(summary.ID)
			if err != nil {
				return err
			}
			source := sourceOf(site)
			if g.format == formatJSON {
				return source.JSON(command.OutOrStdout(), run)
			}
			return source.Status(command.OutOrStdout(), run)
		},
	}
}
