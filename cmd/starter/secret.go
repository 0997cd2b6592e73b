package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"starter/internal/base/diag"
	"starter/internal/run/credentials"
	"starter/internal/run/project"
	"starter/internal/view/report"
)

func newSecretCommand(g *globals) *cobra.Command {
	command := &cobra.Command{Use: "secret", Short: "Encrypt values to keep in git, and look after an estate's generated secrets"}
	var force bool
	create := g.keysVerb("createkeys", "Make the project's pkcs7 keys, as Bolt and hiera-eyaml do", func(keys credentials.Keys, _ []string) error {
		if err := keys.Create(force); err != nil {
			return err
		}
		return g.print(keys, fmt.Sprintf("Made %s, which may be committed.\nMade %s, which git now ignores. Keep a copy somewhere safe.\n", keys.Public, keys.Private))
	})
	create.Flags().BoolVar(&force, "force", false, "set aside the keys that exist")
	encrypt := g.keysVerb("encrypt [TEXT]", "Encrypt a value, which is read from standard input unless it is given", g.convert("Value", credentials.Keys.Encrypt))
	decrypt := g.keysVerb("decrypt [ENC[PKCS7,…]]", "Decrypt a value, which is read from standard input unless it is given", g.convert("Encrypted value", credentials.Keys.Decrypt))
	command.AddCommand(create, encrypt, decrypt)
	command.AddCommand(g.estateSecretVerbs()...)
	return command
}

// convert makes a verb that reads a value, and prints what the keys make of it.
func (g *globals) convert(prompt string, with func(credentials.Keys, string) (string, error)) func(credentials.Keys, []string) error {
	return func(keys credentials.Keys, args []string) error {
		text, err := readValue(args, prompt)
		if err != nil {
			return err
		}
		converted, err := with(keys, text)
		if err != nil {
			return err
		}
		return g.printValue(converted)
	}
}

func (g *globals) keysVerb(use, summary string, run func(credentials.Keys, []string) error) *cobra.Command {
	var chosen credentials.Keys
	var dir, plugin string
	command := &cobra.Command{Use: use, Short: summary, RunE: func(_ *cobra.Command, args []string) error {
		if plugin != "pkcs7" {
			return diag.Problem{Cause: fmt.Sprintf("starter cannot encrypt with the plugin %q", plugin), Remedy: "use pkcs7, or that plugin's own program"}
		}
		spec := g.spec("")
		spec.Project = dir
		opened, problems := project.Open(spec)
		if err := heed(problems); err != nil {
			return err
		}
		keys, err := credentials.KeysOf(opened, chosen)
		if err != nil {
			return err
		}
		return run(keys, args)
	}}
	flags := command.Flags()
	flags.StringVar(&dir, "project", "", "the project's `FOLDER` (default: the one at or above this folder)")
	flags.StringVar(&chosen.Public, "public-key", "", "the certificate's `FILE` (default: keys/public_key.pkcs7.pem in the project)")
	flags.StringVar(&chosen.Private, "private-key", "", "the private key's `FILE` (default: keys/private_key.pkcs7.pem in the project)")
	flags.StringVar(&plugin, "plugin", "pkcs7", "")
	_ = flags.MarkHidden("plugin") // the flag exists
	return command
}

// readValue takes the argument, or else asks on a terminal, or else reads standard input. A single line
// loses its line break, which `echo` or an editor has added.
func readValue(args []string, prompt string) (text string, err error) {
	const longest = 1 << 20
	if ask := prompting().Prompt; len(args) > 0 && args[0] != "-" {
		text = args[0]
	} else if ask != nil && term.IsTerminal(int(os.Stdin.Fd())) {
		text, err = ask(context.Background(), prompt)
	} else {
		var read []byte
		read, err = io.ReadAll(io.LimitReader(os.Stdin, longest+1))
		if text = strings.TrimPrefix(string(read), "\ufeff"); strings.Count(text, "\n") == 1 && strings.HasSuffix(text, "\n") {
			text = strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
		}
	}
	if err == nil && (text == "" || len(text) > longest) {
		err = diag.Problem{Cause: "the value is empty, or longer than 1 MiB"}
	}
	return text, err
}

// printValue writes a value as it is, except to a terminal, and ends the line if it does not.
func (g *globals) printValue(text string) error {
	line := strings.TrimSuffix(text, "\n") + "\n"
	if g.format == formatJSON || report.IsTerminal(os.Stdout) {
		return g.print(map[string]string{"value": text}, line)
	}
	_, err := os.Stdout.WriteString(line)
	return err
}
