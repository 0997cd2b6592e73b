package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"starter/internal/ledger"
	"starter/internal/report"
)

// version is set by the linker.
var version = "devel"

func newVersionCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			about := struct {
				Version  string `json:"version"`
				Platform string `json:"platform"`
				Go       string `json:"go"`
				Ledger   int    `json:"ledger_format"`
			}{version, runtime.GOOS + "/" + runtime.GOARCH, runtime.Version(), ledger.Format}
			if g.format == formatJSON {
				return report.WriteJSON(command.OutOrStdout(), about)
			}
			_, err := fmt.Fprintf(command.OutOrStdout(), "starter %s (%s, %s, ledger format %d)\n", about.Version, about.Platform, about.Go, about.Ledger)
			return err
		},
	}
}
