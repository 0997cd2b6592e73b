package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"starter/internal/run/doctor"
	"starter/internal/run/installation"
)

func newRepairCommand(g *globals) *cobra.Command {
	var lostKey bool
	command := &cobra.Command{
		Use:   "repair",
		Short: "Mend a damaged store or server database",
		Long: `Mend what "starter doctor" finds wrong with the store or the server's database. No data is
deleted: what cannot be read is set aside. No host is contacted.

A secret that is set aside is no longer the estate's, and a machine whose pinned host key is set
aside is trusted as on first contact. So if you have a backup, restore those files instead.`,
		PreRunE: g.refuseTargets,
		RunE: withInstallation(func(command *cobra.Command, inst installation.Installation, _ []string) error {
			done, err := doctor.Repair(command.Context(), inst, lostKey)
			var text strings.Builder
			for _, line := range done {
				text.WriteString("Repaired: " + line + ".\n")
			}
			if len(done) == 0 && err == nil {
				text.WriteString("Nothing needs repair.\n")
			}
			return errors.Join(g.print(done, text.String()), err)
		}),
	}
	command.Flags().BoolVar(&lostKey, "lost-key", false, "the old key is lost for good: use a new one, and set aside the secrets that it does not open")
	return command
}
