package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"starter/internal/home"
	"starter/internal/server"
	"starter/internal/server/daemon"
	"starter/worker"
)

// hostSchedules has the daemon serve its state folder's schedules. Whoever started it, their runs
// see only the variables that they were given.
func hostSchedules(dir home.Dir) daemon.Guest {
	return func(temporal client.Client) (stop func(), err error) {
		service := &worker.Service{Site: worker.LocalSite(dir), Temporal: temporal, Env: server.DaemonEnvironment(dir), Log: slog.Default()}
		now, cancel := context.WithCancel(context.Background())
		cancel()
		return func() { service.Drain(now) }, service.Start()
	}
}

const unitText = `# Save as ~/.config/systemd/user/starter.service, then run:
#   systemctl --user enable --now starter
#   loginctl enable-linger
[Unit]
Description=starter's Temporal server and schedules

[Service]
Environment=%[1]s %[2]s=0
# A server that a command has started makes way for this one.
ExecStartPre=%[3]s server stop
ExecStart=%[3]s server start --foreground
Restart=on-failure
RestartSec=5
# Terraform outlives the server, and the next one reattaches to it.
KillMode=process

[Install]
WantedBy=default.target
`

func printUnit(command *cobra.Command, dir home.Dir) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(command.OutOrStdout(), unitText, unitWord(home.Variable+"="+dir.Path()), server.IdleVariable, unitWord(self))
	return err
}

// unitWord quotes text for systemd, which expands % everywhere. It expands $ only in a program's arguments.
func unitWord(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`).Replace(text) + `"`
}
