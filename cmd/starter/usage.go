package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
)

// addArgumentChecks holds each command below parent to its usage line, unless it has a check of its own.
func addArgumentChecks(parent *cobra.Command) {
	for _, command := range parent.Commands() {
		switch {
		case command.HasSubCommands():
			// Cobra prints help and succeeds for a command that cannot run, and would blame the
			// flags of a mistyped verb.
			command.Args, command.Run = refuseNoun, func(*cobra.Command, []string) {}
			command.FParseErrWhitelist.UnknownFlags = true
			addArgumentChecks(command)
		case command.Args == nil:
			command.Args = checkArguments
		}
	}
}

// refuseNoun is reached when a word such as `schedule` is not followed by one of its verbs.
func refuseNoun(noun *cobra.Command, args []string) error {
	verbs := lists.Map(noun.Commands(), (*cobra.Command).Name)
	if len(args) == 0 {
		return diag.Problem{Cause: fmt.Sprintf("`%s` needs a verb", noun.CommandPath()), Remedy: "use one of: " + strings.Join(verbs, ", ")}
	}
	return diag.Problem{Cause: fmt.Sprintf("`%s` has no verb %q", noun.CommandPath(), args[0]), Remedy: diag.Suggest(args[0], verbs)}
}

// checkArguments reads a usage line such as "run PLAN [name=value...]", up to its first flag.
func checkArguments(command *cobra.Command, args []string) error {
	usage, _, _ := strings.Cut(command.Use, " --")
	words := strings.Fields(usage)[1:]
	problem := diag.Problem{Remedy: "usage: " + command.UseLine()}
	switch {
	case len(args) < len(words) && !strings.HasPrefix(words[len(args)], "["):
		problem.Cause = words[len(args)] + " is missing"
	case len(args) > len(words) && !strings.Contains(usage, "..."):
		problem.Cause = "there are too many arguments; one that has spaces needs quotes"
	default:
		return nil
	}
	return problem
}

// checkUsage refuses a command line that would be taken for another than the one that was meant.
func checkUsage(command *cobra.Command, line []string) (err error) {
	if at := slices.IndexFunc(line, func(word string) bool { return !utf8.ValidString(word) }); at >= 0 {
		// A run's arguments are stored as JSON, so a resume or a worker would get other bytes.
		return diag.Problem{Cause: fmt.Sprintf("argument %d is not UTF-8 text", at+1), Remedy: "convert it, or put it in a script"}
	}
	command.Flags().Visit(func(flag *pflag.Flag) {
		// With -i "$UNSET", the default inventory is not what was meant.
		if flag.Value.Type() == "string" && flag.Value.String() == "" {
			err = diag.Problem{Cause: "--" + flag.Name + " is empty", Remedy: "give it a value, or leave it out"}
		}
	})
	return cmp.Or(err, checkRepeats(command, line), errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups()))
}
