// Command starter runs infrastructure plans as durable DAGs.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"starter/internal/diag"
	"starter/internal/headroom"
	"starter/internal/terraform"
)

// exitStatus ends the program with a status, once all that is to be said has been printed.
type exitStatus int

const (
	exitFailed    exitStatus = 1
	exitBadInput  exitStatus = 2
	exitDecision  exitStatus = 3
	exitCancelled exitStatus = 130
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(headroom.GCPercent)
	}
	if terraform.Main() {
		return
	}
	os.Exit(int(execute(context.Background())))
}

func execute(ctx context.Context) exitStatus {
	g := &globals{format: formatHuman}
	root := &cobra.Command{
		Use:   "starter",
		Short: "Run infrastructure plans that resume where they failed",
		Long: `Run infrastructure plans that resume where they failed.

Exit status: 0 succeeded; 1 failed; 2 bad usage or input, and nothing ran;
3 stopped for a decision; 130 cancelled.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	g.declare(root.PersistentFlags())
	accepted := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
		accepted = err == nil
		return err
	}
	for _, verb := range verbs() {
		root.AddCommand(verb(g))
	}
	addCompletions(g, root)

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return status
	}
	if !accepted {
		err = diag.Problem{Cause: err.Error(), Remedy: fmt.Sprintf("see `%s --help`", command.CommandPath())}
	}
	if isBolts(command) {
		return failAsBolt(command, g, "bolt/cli-error", err)
	}
	complain(err)
	if diag.Is(err) {
		return exitBadInput
	}
	return exitFailed
}
