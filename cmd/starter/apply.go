package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"starter/internal/action"
	"starter/internal/diag"
	"starter/internal/masterless"
	"starter/internal/project"
)

func newApplyCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "apply [MANIFEST]",
		Short: "Apply Puppet code to hosts, with no Puppet server",
		Long: `Apply Puppet code to hosts, with no Puppet server.

MANIFEST is a file, a folder of them, or - for standard input, which is also read if it is a pipe
and no code is named. Modules and Hiera data come from the project.`,
		Example: "  starter apply site.pp --noop -t web-1 --run-as root\n  starter apply -e 'include nginx' -t web --run-as root",
		Args:    cobra.MaximumNArgs(1),
	}
	a, flags := action.Action{Kind: action.Apply}, &boltFlags{globals: g}
	flags.declare(command)
	flags.toggle("show-diff", "show how files differ, as a no-op does by default", func(on bool) { a.ShowDiff = &on })
	command.Flags().StringVarP(&a.Code, "execute", "e", "", "apply this `CODE`")
	command.Flags().BoolVar(&a.Noop, "noop", false, "say what would change, and change nothing")
	command.Flags().StringVar(&a.HieraConfig, "hiera-config", "", "Hiera's `FILE` (default: hiera.yaml in the project)")
	flags.adHoc(command, func(_ *project.Project, args []string) (_ action.Action, err error) {
		if a.HieraConfig != "" {
			a.HieraConfig, err = filepath.Abs(a.HieraConfig)
		}
		switch {
		case err != nil:
		case !command.Flags().Changed("execute"):
			err = findManifest(&a, args, slices.Contains(g.targets, "-"))
		case len(args) > 0:
			err = errors.New("give either a manifest or --execute")
		default:
			a.Object = "--execute"
		}
		if err != nil {
			return a, err
		}
		manifest, err := a.Manifest()
		if err != nil {
			return a, err
		}
		return a, heed(manifest.Check())
	})
	return command
}

// findManifest keeps the code of a pipe with the run, since a resume could not read it again.
func findManifest(a *action.Action, args []string, stdinIsTaken bool) error {
	var code masterless.Code
	input, err := os.Stdin.Stat()
	switch {
	case len(args) == 0 && (err != nil || input.Mode()&os.ModeCharDevice != 0 || stdinIsTaken):
		return diag.Problem{Cause: "there is no code to apply", Remedy: "name a manifest, give --execute, or pipe one in"}
	case len(args) == 0 || args[0] == "-":
		code, err = masterless.ReadCode("standard input", os.Stdin)
	case isOnDisk(args[0]):
		a.Object = args[0]
		a.File, err = filepath.Abs(args[0])
		return err
	default:
		var manifest masterless.Manifest
		if manifest, err = masterless.ReadManifest(args[0]); err == nil {
			code = manifest[0]
		}
	}
	a.Object, a.Code = code.Pos.File, code.Text
	return err
}

// isOnDisk reports whether another process could read the same from path.
func isOnDisk(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || info.Mode().IsRegular() && path != "/dev/stdin" && filepath.Dir(path) != "/dev/fd")
}
