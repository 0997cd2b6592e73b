package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"starter/internal/base/diag"
	"starter/internal/steps"
	"starter/internal/steps/help"
)

// extendHelp makes `help` describe steps and their keys too, and refuse what the command line itself would.
func extendHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	command, _, _ := root.Find([]string{"help"})
	command.Use, command.Short = "help [COMMAND|STEP|KEY]", "Describe a command, a kind of step or a shared key"
	command.Long = `Describe a command, a kind of step, or a key that steps share. For a name that is both a command
and a step, such as "task", it describes both. "starter help steps" lists the kinds of step.`
	command.Example = "  starter help resume\n  starter help upload\n  starter help on_change"
	describeCommand, completeCommand := command.Run, command.ValidArgsFunction
	command.Run = nil
	command.RunE = func(_ *cobra.Command, args []string) error {
		topics, err := planTopics()
		if err != nil {
			return err
		}
		text := topics[strings.Join(args, " ")]
		topic, rest, err := root.Find(args)
		switch {
		case err != nil && text == "":
			return unknownTopic(root, args[0], topics)
		case err != nil:
		case topic.HasSubCommands() && len(rest) > 0:
			return refuseNoun(topic, rest)
		default:
			if describeCommand(command, args); text != "" {
				text = "\n" + text
			}
		}
		_, err = fmt.Fprint(command.OutOrStdout(), text)
		return err
	}
	command.ValidArgsFunction = func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		words, directive := completeCommand(command, args, typed)
		topics, _ := planTopics()
		for _, name := range slices.Sorted(maps.Keys(topics)) {
			if _, _, err := root.Find([]string{name}); err != nil && len(args) == 0 && strings.HasPrefix(name, typed) {
				words = append(words, name)
			}
		}
		return words, directive
	}
}

func unknownTopic(root *cobra.Command, word string, topics map[string]string) error {
	names := slices.Sorted(maps.Keys(topics))
	for _, command := range root.Commands() {
		if command.IsAvailableCommand() {
			names = append(names, command.Name())
		}
	}
	return diag.Problem{
		Cause:  fmt.Sprintf("%q is not a command, a step or a shared key", word),
		Remedy: cmp.Or(diag.DidYouMean(word, names), "see `starter help` or `starter help steps`"),
	}
}

// planTopics returns the text for each kind of step and each shared key.
func planTopics() (map[string]string, error) {
	reference, err := help.Describe(new(steps.Project).Kinds())
	markup, link := regexp.MustCompile("(?m)^```.*\n"), regexp.MustCompile(`\[(.*)\]\(.*\)`)
	topics := map[string]string{}
	for name, text := range reference.Steps {
		topics[name] = "The step `" + name + "`: " + link.ReplaceAllString(markup.ReplaceAllString(text, ""), "docs/reference/$1")
	}
	topics["steps"] += "\nThe kinds of step are " + strings.Join(slices.Sorted(maps.Keys(reference.Steps)), ", ") + ".\n"
	maps.Copy(topics, reference.Shared)
	topics["retry"] += "\n" + reference.Retry
	return topics, err
}
