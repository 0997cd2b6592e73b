package main

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"

	"starter/internal/testkit/clitest"
	"starter/internal/testkit/manualtest"
)

func TestHelpDescribesStepsAndKeys(t *testing.T) {
	t.Parallel()
	user := clitest.NewUser(t)
	user.Run("help", "upload").Exits(0, "The step `upload`", "`destination` (required)", "See docs/reference/ssh.md.")
	user.Run("help", "task").Exits(0, "starter task [command]", "The step `task`")
	user.Run("help", "steps").Exits(0, "The kinds of step are apply, approve")
	user.Run("help", "retry").Exits(0, "`backoff`: ")
	user.Run("help", "uplod").Exits(2, `did you mean "upload"`)
	user.Run("__complete", "help", "u").Exits(0, "ui\t", "upload\n", "unless\n")
	assert.NotContains(t, user.Run("help", "task", "run").Exits(0, "--noop").Stdout, "The step")
}

// commandManual writes the reference of commands.
type commandManual struct {
	strings.Builder
	t *testing.T
	// firstWith has, for each list of flags that a command passes to its verbs, the first command with it.
	firstWith map[string]string
}

func TestManualOfCommands(t *testing.T) {
	manual := commandManual{t: t, firstWith: map[string]string{}}
	manual.describe(newRootCommand(&globals{format: formatHuman}))
	manualtest.CheckGenerated(t, "docs/reference/cli.md", manual.String())
}

func (m *commandManual) describe(command *cobra.Command) {
	name := strings.TrimPrefix(command.CommandPath(), "starter ")
	assert.NotEmpty(m.t, command.Short, "%s has no description", name)
	if command.HasParent() {
		fmt.Fprintf(m, "\n## %s\n\n", name)
	} else {
		m.WriteString("# Commands and flags\n\n`starter help COMMAND` prints the same. See also [runs](runs.md) and [output](output.md).\n\n")
	}
	if !command.HasSubCommands() {
		fmt.Fprintf(m, "`%s`\n\n", strings.TrimSuffix(command.UseLine(), " [flags]"))
	}
	m.WriteString(cmp.Or(command.Long, command.Short+".") + "\n")
	if command.Example != "" {
		fmt.Fprintf(m, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+command.Example, "\n  ", "\n"))
	}
	flags := m.flags(name, command.NonInheritedFlags())
	if first := m.firstWith[flags]; first != "" {
		flags = fmt.Sprintf("\nIt has the flags of [`%s`](#%[1]s).\n", first)
	} else if command.HasSubCommands() && flags != "" {
		m.firstWith[flags] = name
		flags = "\nFlags for it and the commands below it:\n" + flags
	}
	m.WriteString(flags)
	for _, verb := range command.Commands() {
		if !verb.Hidden && name != "completion" {
			m.describe(verb)
		}
	}
}

func (m *commandManual) flags(command string, flags *pflag.FlagSet) (text string) {
	var hidden []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			hidden = append(hidden, "`--"+flag.Name+"`")
		}
		assert.True(m.t, flag.Hidden || flag.Usage != "", "%s --%s has no description", command, flag.Name)
	})
	if flags.HasAvailableFlags() {
		text = "\n```text\n" + flags.FlagUsagesWrapped(120) + "```\n"
	}
	if len(hidden) > 0 {
		text += "\nAlso accepted, so that a [Bolt](bolt.md) or `run` command line works unchanged: " + strings.Join(hidden, ", ") + ".\n"
	}
	return text
}
