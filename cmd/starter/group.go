package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"starter/internal/report"
	"starter/internal/value"
)

func newGroupCommand(g *globals) *cobra.Command {
	command := &cobra.Command{Use: "group", Short: "Look at the inventory's groups"}
	flags := &boltFlags{globals: g}
	flags.declare(command)
	command.AddCommand(&cobra.Command{
		Use:   "show",
		Short: "List the groups, without looking up their hosts",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			opened, err := openInventory(flags)
			if err == nil {
				err = opened.UnreadGroups()
			}
			if err != nil {
				return failAsBolt(command, g, inventoryError, err)
			}
			names := opened.GroupNames()
			if g.format == formatJSON {
				return report.WriteJSON(command.OutOrStdout(), value.Fields{"count": value.Int(len(names)), "groups": value.ListOf(names, value.String)})
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), report.Clean(strings.Join(names, "\n")))
			return err
		},
	})
	return command
}
