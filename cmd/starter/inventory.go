package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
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

func openInventory(g *globals) (openedInventory, error) {
	standard, err := filepath.Abs("inventory.yaml")
	if err != nil {
		return openedInventory{}, err
	}
	opened := openedInventory{standard: standard}
	file := g.inventoryFile
	if _, err := os.Stat(standard); err == nil {
		file = cmp.Or(file, standard)
	}
	options := inventory.Options{Environment: true, AnyWordIsHost: true}
	if operator := findOperator(); operator != nil {
		options.Hooks.Prompt = operator.Secret
	}
	loaded, problems := inventory.LoadWith(file, options)
	if len(problems) > 0 && problems.Err() == nil {
		complain(problems)
	}
	opened.Inventory = loaded
	return opened, problems.Err()
}

// failAsBolt reports an error the way that Bolt's commands do: with status 1, and as JSON if that was asked for.
func failAsBolt(command *cobra.Command, g *globals, kind string, err error) error {
	if g.format != formatJSON {
		complain(err)
		return exitFailed
	}
	failure := value.Map(value.Fields{"kind": value.String(kind), "msg": value.String(err.Error()), "details": value.Map(nil)})
	return cmp.Or[error](report.WriteJSON(command.OutOrStdout(), value.Fields{"_error": failure}), exitFailed)
}

const inventoryError = "bolt.inventory/validation-error"

func newInventoryCommand(g *globals) *cobra.Command {
	var detail bool
	var query string
	show := &cobra.Command{
		Use:   "show",
		Short: "List the hosts that --targets or --query selects, or else all",
		Long: `List the hosts that --targets or --query selects, or else all, and where each was listed or found.
With --detail, also each setting and where it was given. Secrets are masked. No host is contacted.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			opened, err := openInventory(g)
			var targets []*inventory.Target
			if err == nil {
				targets, err = selectToShow(command.Context(), opened.Open(inventory.FindInState), g.targets, query, command.InOrStdin())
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
	show.Flags().StringVarP(&query, "query", "q", "", "select hosts by a PuppetDB `QUERY`")
	command := &cobra.Command{Use: "inventory", Short: "Look at the inventory's hosts"}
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
