package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"starter/internal/inventory"
	"starter/internal/report"
	"starter/internal/value"
)

// openedInventory is an inventory as Bolt's commands see it.
type openedInventory struct {
	*inventory.Inventory
	// standard is the file that is read unless another is named.
	standard string
}

func openInventory(flags *boltFlags) (openedInventory, error) {
	opened, err := flags.open()
	if err == nil {
		err = heed(opened.ReadInventory(findOperator().hooks()))
	}
	if err != nil {
		return openedInventory{}, err
	}
	return openedInventory{opened.Inventory, opened.StandardInventory()}, nil
}

const inventoryError = "bolt.inventory/validation-error"

func newInventoryCommand(g *globals) *cobra.Command {
	var detail bool
	flags := &boltFlags{globals: g}
	show := &cobra.Command{
		Use:   "show",
		Short: "List the hosts that --targets or --query selects, or else all",
		Long: `List the hosts that --targets or --query selects, or else all, and where each was listed or found.
With --detail, also each setting and where it was given. Secrets are masked. No host is contacted.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			opened, err := openInventory(flags)
			var targets []*inventory.Target
			if err == nil {
				targets, err = selectToShow(command.Context(), opened.Open(inventory.FindInState), g.targets, flags.query, command.InOrStdin())
			}
			if err != nil {
				return failAsBolt(command, g, inventoryError, err)
			}
			if g.format == formatJSON {
				return report.WriteJSON(command.OutOrStdout(), inventoryDocument(opened, targets, detail))
			}
			return writeTargets(command.OutOrStdout(), targets, detail)
		},
	}
	show.Flags().BoolVar(&detail, "detail", false, "show each host's settings")
	command := &cobra.Command{Use: "inventory", Short: "Look at the inventory's hosts"}
	flags.declare(command)
	command.AddCommand(show)
	return command
}

// selectToShow takes having no hosts for an answer, and says why there are none.
func selectToShow(ctx context.Context, fleet *inventory.Fleet, given []string, query string, stdin io.Reader) ([]*inventory.Target, error) {
	words, err := inventory.Words(given, stdin)
	switch {
	case err != nil:
		return nil, err
	case query != "" && len(given) > 0:
		return nil, errors.New("give either --targets or --query")
	case query != "":
		if words, err = fleet.Query(ctx, query); err != nil {
			return nil, err
		}
	case len(given) == 0:
		words = []string{"all"}
	}
	targets, err := fleet.Select(ctx, words)
	if errors.Is(err, inventory.ErrNoHosts) && len(words) == 1 {
		complain(err)
		return nil, nil
	}
	return targets, err
}

func writeTargets(out io.Writer, targets []*inventory.Target, detail bool) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = strings.Join(strings.Fields(report.Clean(cell)), " ")
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}
	for _, target := range targets {
		row(target.Name, target.URI, cmp.Or(strings.Join(target.Origins(), "; "), "not in the inventory"))
		if target.Err != nil {
			row("", "cannot be used: "+target.Err.Error())
		}
		if !detail {
			continue
		}
		for _, list := range [][2]string{
			{"groups", strings.Join(target.Groups, ", ")}, {"alias", strings.Join(target.Aliases, ", ")},
			{"features", strings.Join(target.Features, ", ")}, {"machine", target.Endpoint.Machine},
		} {
			if list[1] != "" {
				row("", list[0]+": "+list[1])
			}
		}
		for _, setting := range target.Settings() {
			row("", setting.Key+": "+setting.Value.Text(), cmp.Or(setting.From, "default"))
		}
	}
	fmt.Fprintf(table, "Hosts: %d\n", len(targets))
	return table.Flush()
}

func inventoryDocument(opened openedInventory, targets []*inventory.Target, detail bool) value.Fields {
	var all, listed, adHoc []value.Value
	for _, target := range targets {
		shown := value.String(target.Name)
		if detail {
			shown = target.Detail()
		}
		if all = append(all, shown); target.AdHoc {
			adHoc = append(adHoc, shown)
		} else {
			listed = append(listed, shown)
		}
	}
	counted := func(targets []value.Value) value.Fields {
		return value.Fields{"count": value.Int(len(targets)), "targets": value.List(targets...)}
	}
	source := counted(listed)
	source["file"], source["default"] = value.Value{}, value.String(opened.standard)
	if file := opened.Source(); file != "" {
		source["file"] = value.String(file)
	}
	document := counted(all)
	document["inventory"], document["adhoc"] = value.Map(source), value.Map(counted(adHoc))
	return document
}
