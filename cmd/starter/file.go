package main

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"starter/internal/base/diag"
	"starter/internal/base/pathname"
	"starter/internal/bolt/action"
	"starter/internal/run/project"
)

func newFileCommand(g *globals) *cobra.Command {
	command, flags := boltNoun(g, "file", "Copy files to and from hosts")
	twoPaths := cobra.MatchAll(checkArguments, func(_ *cobra.Command, args []string) error {
		if args[0] == "" || args[1] == "" {
			return errors.New("a path is empty")
		}
		return nil
	})
	upload := &cobra.Command{
		Use:   "upload SOURCE DESTINATION",
		Short: "Send a file or folder to hosts; it goes inside a DESTINATION that is a folder",
		Args:  twoPaths,
	}
	download := &cobra.Command{
		Use:   "download SOURCE FOLDER",
		Short: "Fetch a file or folder from hosts, into FOLDER/HOST",
		Args:  twoPaths,
	}
	command.AddCommand(
		flags.adHoc(upload, func(opened *project.Project, args []string) (action.Action, error) {
			file, err := findFile(opened, args[0])
			return action.Action{Kind: action.Upload, Object: args[0], File: file, Destination: args[1]}, err
		}),
		flags.adHoc(download, func(_ *project.Project, args []string) (action.Action, error) {
			folder, err := filepath.Abs(args[1])
			return action.Action{Kind: action.Download, Object: args[0], Destination: folder}, err
		}),
	)
	return command
}

// findFile looks in this folder first, and then in the modules.
func findFile(opened *project.Project, reference string) (string, error) {
	if pathname.Exists(reference) {
		return filepath.Abs(reference)
	}
	name, _, _ := strings.Cut(reference, "/")
	if _, isModule := opened.Modules.Dir(name); !isModule || name == reference {
		return "", diag.Problem{Cause: "there is no file " + reference, Remedy: "name one from this folder, or a module's as MODULE/FILE"}
	}
	return opened.Modules.File(reference)
}
