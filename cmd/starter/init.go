package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"starter/internal/diag"
	"starter/internal/report"
	"starter/plans"
)

func newInitCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "init " + strings.Join(plans.Names(), "|") + " [DIR]",
		Short: "Copy a shipped plan out of the binary",
		Long: `Write a working copy of a shipped plan to DIR/NAME, with the folders that it shares with
other plans beside it. DIR is this folder by default. No file is ever overwritten.`,
		Args:      cobra.MaximumNArgs(2),
		ValidArgs: plans.Names(),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return diag.Problem{Cause: "no plan is named", Remedy: "choose one of " + strings.Join(plans.Names(), ", ")}
			}
			name, dir := args[0], "."
			if len(args) == 2 {
				dir = args[1]
			}
			if err := plans.Copy(name, dir); err != nil {
				return err
			}
			folder := filepath.Join(dir, name)
			if g.format == formatJSON {
				return report.WriteJSON(command.OutOrStdout(), map[string]string{"plan": folder})
			}
			_, err := fmt.Fprintf(command.OutOrStdout(), "Wrote %s. %s says what to fill in.\n", folder, filepath.Join(folder, "README.md"))
			return err
		},
	}
}
