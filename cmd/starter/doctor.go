package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"starter/internal/ledger"
	"starter/internal/remote"
	"starter/internal/report"
	"starter/internal/terraform"
	"starter/worker"
)

// finding is the outcome of one check. A warning is about something that only some plans need.
type finding struct {
	Check  string `json:"check"`
	Status string `json:"status"`
	Detail string `json:"detail"`
}

const (
	findingOK      = "ok"
	findingWarning = "warning"
	findingFailed  = "failed"
)

func newDoctorCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check Terraform, SSH keys, the state folder and the server",
		Long:  "Check Terraform, SSH keys, the state folder and the server, which is started if need be.\nNo host is contacted. The exit status is 1 if a check has failed.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			var findings []finding
			var status error
			for _, check := range []struct {
				name, otherwise string
				run             func(context.Context) (string, error)
			}{
				{"terraform", findingWarning, checkTerraform},
				{"ssh keys", findingWarning, checkKeys},
				{"state folder", findingFailed, checkState},
				{"server", findingFailed, checkServer},
			} {
				found := finding{Check: check.name, Status: findingOK}
				if found.Detail, err = check.run(command.Context()); err != nil {
					found.Status, found.Detail = check.otherwise, err.Error()
				}
				if findings = append(findings, found); found.Status == findingFailed {
					status = exitFailed
				}
			}
			if g.format == formatJSON {
				return cmp.Or(report.WriteJSON(command.OutOrStdout(), findings), status)
			}
			var table strings.Builder
			for _, found := range findings {
				fmt.Fprintf(&table, "%-8s %-13s %s\n", found.Status, found.Check, strings.ReplaceAll(report.Clean(found.Detail), "\n", "\n"+strings.Repeat(" ", 21)))
			}
			_, err = fmt.Fprint(command.OutOrStdout(), table.String())
			return cmp.Or(err, status)
		},
	}
}

func checkTerraform(ctx context.Context) (string, error) {
	path, version, err := terraform.Installed(ctx)
	return version + " at " + path, err
}

func checkKeys(context.Context) (string, error) {
	found, err := remote.DefaultIdentities()
	switch {
	case err != nil:
		return "", err
	case found.InAgent+len(found.Open) > 0:
		return strings.Join(append([]string{fmt.Sprintf("%d in the agent", found.InAgent)}, found.Open...), ", "), nil
	case len(found.Locked) > 0:
		return "", fmt.Errorf("%s needs a passphrase, which a detached or scheduled run cannot ask for\n  load it with ssh-add", found.Locked[0])
	}
	return "", errors.New("there is no key in an agent or in ~/.ssh\n  make one with ssh-keygen, or name a private-key in the inventory")
}

func checkState(context.Context) (string, error) {
	const leastFree = 100 << 20
	site, err := worker.OpenSite()
	if err != nil {
		return "", err
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(site.Home.Path(), &disk); err != nil {
		return "", err
	}
	free := float64(disk.Bavail) * float64(disk.Bsize)
	if free < leastFree {
		return "", fmt.Errorf("%s has only %.0f MiB free\n  make room, or remove old runs with `starter prune`", site.Home, free/(1<<20))
	}
	probe := "doctor-" + ledger.NewID()
	if err := errors.Join(site.Ledger.Store.Put(probe, nil), site.Ledger.Store.Delete(probe)); err != nil {
		return "", err
	}
	key, err := site.Key()
	if err != nil {
		return "", err
	}
	entries, err := site.Ledger.Entries()
	if err == nil && len(entries) > 0 {
		var latest ledger.Header
		if latest, err = site.Ledger.Header(entries[0].ID); err == nil {
			_, err = key.Open(latest.Parameters)
		}
	}
	return fmt.Sprintf("%s: %d runs, %.1f GiB free", site.Home, len(entries), free/(1<<30)), err
}

func checkServer(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	site, err := worker.OpenSite()
	if err != nil {
		return "", err
	}
	temporal, err := site.Connect(ctx)
	if err != nil {
		return "", err
	}
	defer temporal.Close()
	_, err = temporal.CheckHealth(ctx, &client.CheckHealthRequest{})
	return "Temporal answers", err
}
