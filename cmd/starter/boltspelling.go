package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"starter/internal/base/diag"
)

// acceptBoltSpellings lets each of Bolt's verbs below parent take a flag as Ruby's option parser
// does: with _ for -, and cut short to any start that no other flag shares.
func acceptBoltSpellings(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		if command.HasSubCommands() {
			acceptBoltSpellings(command)
			continue
		}
		if !isBolts(command) {
			continue
		}
		names := []string{"help"}
		note := func(flag *pflag.Flag) { names = append(names, flag.Name) }
		command.Flags().VisitAll(note)
		for owner := command; owner != nil; owner = owner.Parent() {
			owner.PersistentFlags().VisitAll(note)
		}
		slices.Sort(names)
		names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "environment" }) // in Bolt, --env is --env-var
		command.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, typed string) pflag.NormalizedName {
			name := strings.ReplaceAll(typed, "_", "-")
			abbreviates := func(full string) bool { return strings.HasPrefix(full, name) }
			if at := slices.IndexFunc(names, abbreviates); at >= 0 && !slices.ContainsFunc(names[at+1:], abbreviates) {
				name = names[at]
			}
			return pflag.NormalizedName(name)
		})
	}
}

// boltOnlyCommands stand in for those of Bolt's commands that starter lacks, and say what to do instead.
func boltOnlyCommands() (commands []*cobra.Command) {
	const install = "install modules into .modules with Bolt or r10k; starter finds them there"
	for name, remedy := range map[string]string{
		"module":     install,
		"puppetfile": install,
		"project":    "a project is a folder with a bolt-project.yaml, which needs only a `name`; `starter init` makes whole ones",
		"lookup":     "call lookup() in a plan, or in `starter apply --noop -e`",
		"policy":     "apply a policy with `starter apply -e 'include NAME'`",
	} {
		commands = append(commands, &cobra.Command{
			Use: name, Hidden: true, DisableFlagParsing: true, Args: cobra.ArbitraryArgs, Annotations: map[string]string{boltAnnotation: "yes"},
			RunE: func(*cobra.Command, []string) error {
				return diag.Problem{Cause: "starter does not have Bolt's `" + name + "` command", Remedy: remedy}
			},
		})
	}
	return commands
}
