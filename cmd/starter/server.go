package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"starter/internal/home"
	"starter/internal/report"
	"starter/internal/server"
	"starter/internal/server/daemon"
	"starter/internal/shell"
)

func newServerCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "server",
		Short: "Look after the embedded Temporal server",
		Long: `Look after the embedded Temporal server.

It starts when a command needs it, and exits when nothing has used it for 15 minutes and
no schedule exists. ` + server.IdleVariable + ` sets another time; 0 keeps it running.`,
		// Without these, a mistyped verb would print the help and succeed.
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	var foreground bool
	start := serverVerb("start", "Start the server, unless it is running", func(command *cobra.Command, dir home.Dir) error {
		if foreground {
			return daemon.Run(command.Context(), dir, hostSchedules(dir))
		}
		if _, err := server.Start(command.Context(), dir); err != nil {
			return err
		}
		return printServerStatus(command, g, dir)
	})
	start.Flags().BoolVar(&foreground, "foreground", false, "be the server, rather than start one in the background")
	command.AddCommand(
		start,
		serverVerb("stop", "Stop the server; a command that is carrying a run starts it again", stopServer),
		serverVerb("unit", "Print a systemd user unit, so that schedules fire after a reboot", printUnit),
		serverVerb("status", "Say whether the server is running, and where", func(command *cobra.Command, dir home.Dir) error {
			return printServerStatus(command, g, dir)
		}),
		serverVerb("env", `Print settings for the temporal CLI: eval "$(starter server env)"`, func(command *cobra.Command, dir home.Dir) error {
			return printServerEnvironment(command, g, dir)
		}),
	)
	return command
}

func serverVerb(name, summary string, run func(*cobra.Command, home.Dir) error) *cobra.Command {
	return &cobra.Command{
		Use:   name,
		Short: summary,
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			dir, err := home.Open()
			if err != nil {
				return err
			}
			return run(command, dir)
		},
	}
}

func stopServer(command *cobra.Command, dir home.Dir) error {
	stopped, err := server.Stop(command.Context(), dir)
	switch {
	case err != nil:
		return err
	case stopped:
		command.PrintErrln("The server has stopped.")
	default:
		command.PrintErrln("The server was not running.")
	}
	return nil
}

// serverStatus is what may be said of a server in public: it leaves out the token.
type serverStatus struct {
	Running bool      `json:"running"`
	PID     int       `json:"pid,omitzero"`
	Started time.Time `json:"started,omitzero"`
	Address string    `json:"address,omitzero"`
	UI      string    `json:"ui,omitzero"`
	Log     string    `json:"log"`
}

func printServerStatus(command *cobra.Command, g *globals, dir home.Dir) error {
	endpoint, running, err := server.Running(dir)
	if err != nil {
		return err
	}
	status := serverStatus{Running: running, Log: server.FolderOf(dir).Path(server.LogFile)}
	text := "The server is not running. It starts when a command needs it.\n"
	if running {
		status.PID, status.Started = endpoint.PID, endpoint.Started
		status.Address, status.UI = endpoint.Ports.Frontend.Address(), endpoint.RunsURL()
		text = fmt.Sprintf("The server is running.\n  process  %d, since %s\n  address  %s\n  web UI   %s\n  log      %s\n",
			status.PID, status.Started.Local().Format(time.DateTime), status.Address, status.UI, status.Log)
	}
	if g.format == formatJSON {
		return report.WriteJSON(command.OutOrStdout(), status)
	}
	_, err = fmt.Fprint(command.OutOrStdout(), text)
	return err
}

func printServerEnvironment(command *cobra.Command, g *globals, dir home.Dir) error {
	endpoint, err := server.Start(command.Context(), dir)
	if err != nil {
		return err
	}
	folder := server.FolderOf(dir)
	settings := map[string]string{
		"TEMPORAL_ADDRESS":                 endpoint.Ports.Frontend.Address(),
		"TEMPORAL_NAMESPACE":               server.Namespace,
		"TEMPORAL_TLS_SERVER_CA_CERT_PATH": folder.Path(server.AuthorityFile),
		"TEMPORAL_TLS_CLIENT_CERT_PATH":    folder.Path(server.ClientFile),
		"TEMPORAL_TLS_CLIENT_KEY_PATH":     folder.Path(server.ClientFile),
	}
	if g.format == formatJSON {
		return report.WriteJSON(command.OutOrStdout(), settings)
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if _, err := fmt.Fprintf(command.OutOrStdout(), "export %s=%s\n", name, shell.Quote(settings[name])); err != nil {
			return err
		}
	}
	return nil
}
