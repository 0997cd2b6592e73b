package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"starter/internal/action"
	"starter/internal/diag"
	"starter/internal/project"
	"starter/internal/shell"
)

func newCommandCommand(g *globals) *cobra.Command {
	command, flags := boltVerb(g, "command", "Run a command on hosts")
	run := &cobra.Command{
		Use:     "run COMMAND",
		Short:   "Run a command on hosts; @FILE reads it from a file, and - from standard input",
		Example: "  starter command run uptime -t web\n  starter command run 'apt-get update' --run-as root --rerun failure",
		Args:    cobra.ExactArgs(1),
	}
	env := declareEnv(run)
	command.AddCommand(flags.adHoc(run, func(_ *project.Project, args []string) (action.Action, error) {
		text, err := readCommand(args[0])
		return action.Action{Kind: action.Command, Object: text, Env: env}, err
	}))
	return command
}

func readCommand(argument string) (text string, err error) {
	var content []byte
	if file, isFile := strings.CutPrefix(argument, "@"); isFile {
		content, err = os.ReadFile(file)
	} else if argument == "-" {
		content, err = io.ReadAll(os.Stdin)
	}
	if text = argument; content != nil {
		content, _ = shell.Runnable(content)
		text = string(content)
	}
	if err == nil && (strings.TrimSpace(text) == "" || strings.Contains(text, "\x00")) {
		err = errors.New("the command is empty, or is not UTF-8 text")
	}
	return text, err
}

func newScriptCommand(g *globals) *cobra.Command {
	command, flags := boltVerb(g, "script", "Run a local script on hosts")
	run := &cobra.Command{
		Use:     "run SCRIPT [ARGUMENT...]",
		Short:   "Run a script on hosts: a file, or MODULE/FILE",
		Example: "  starter script run ./rotate.sh -t web -- --days 7",
		Args:    cobra.MinimumNArgs(1),
	}
	env := declareEnv(run)
	command.AddCommand(flags.adHoc(run, func(opened *project.Project, args []string) (action.Action, error) {
		file, err := findFile(opened, args[0])
		if info, statErr := os.Stat(file); err == nil && statErr == nil && !info.Mode().IsRegular() {
			err = fmt.Errorf("the script %s is not a file", args[0])
		}
		return action.Action{Kind: action.Script, Object: args[0], File: file, Arguments: args[1:], Env: env}, err
	}))
	return command
}

// declareEnv returns the map that --env-var fills.
func declareEnv(command *cobra.Command) map[string]string {
	env := map[string]string{}
	command.Flags().Func("env-var", "set `NAME=VALUE` in the environment (may be repeated)", func(word string) error {
		name, text, found := strings.Cut(word, "=")
		if env[name] = text; !found {
			return errors.New("write NAME=VALUE")
		}
		return nil
	})
	return env
}

// findFile looks in this folder first, and then in the modules.
func findFile(opened *project.Project, reference string) (string, error) {
	if _, err := os.Stat(reference); err == nil {
		return filepath.Abs(reference)
	}
	name, _, _ := strings.Cut(reference, "/")
	if _, isModule := opened.Modules.Dir(name); !isModule || name == reference {
		return "", diag.Problem{Cause: "there is no file " + reference, Remedy: "name one from this folder, or a module's as MODULE/FILE"}
	}
	return opened.Modules.File(reference)
}
