package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"starter/internal/diag"
	"starter/internal/project"
	"starter/internal/report"
	"starter/internal/task"
	"starter/internal/value"
)

// boltFlags are the flags that all of Bolt's verbs take.
type boltFlags struct {
	*globals
	spec project.Spec
	// connection holds transport options by their names in an inventory.
	connection      value.Fields
	transport       string
	prompts         []string
	query, rerun    string
	verbose, stream bool
	// saveRerun is nil unless a flag says.
	saveRerun   *bool
	concurrency uint
	set         *pflag.FlagSet
	group       *cobra.Command
}

const boltAnnotation = "bolt"

// isBolts reports whether a command keeps Bolt's exit statuses and way of failing.
func isBolts(command *cobra.Command) bool {
	return command != nil && (command.Annotations[boltAnnotation] != "" || isBolts(command.Parent()))
}

// declare gives a verb, and those below it, Bolt's flags and way of failing.
func (b *boltFlags) declare(command *cobra.Command) {
	b.set, b.group, b.connection = command.PersistentFlags(), command, value.Fields{}
	command.Annotations = map[string]string{boltAnnotation: "yes"}
	flags := b.set
	flags.StringVarP(&b.query, "query", "q", "", "select hosts by a PuppetDB `QUERY`")
	flags.StringVar(&b.rerun, "rerun", "", "select the hosts of the last run by their `RESULT`: all, failure or success")
	flags.StringVar(&b.spec.Project, "project", "", "the project's `FOLDER` (default: the one at or above this folder)")
	flags.StringArrayVarP(&b.spec.ModulePath, "modulepath", "m", nil, "`FOLDERS` of modules, joined by :")
	flags.UintVarP(&b.concurrency, "concurrency", "c", 0, "the most `HOSTS` to work on at once")
	flags.BoolVarP(&b.verbose, "verbose", "v", false, "say more")
	flags.BoolVar(&b.stream, "stream", false, "show output as it comes")
	b.toggle("save-rerun", "write .rerun.json", func(on bool) { b.saveRerun = &on })
	b.declareConnection()

	flags.FuncP("nodes", "n", "", func(hosts string) error {
		b.targets = append(b.targets, hosts)
		return nil
	})
	flags.StringVar(&b.spec.Project, "boltdir", "", "")
	flags.StringVar(&b.spec.Config, "configfile", "", "")
	// These change only how Bolt logs, or things that starter does not have.
	for _, name := range []string{"log-level", "description", "compile-concurrency"} {
		flags.String(name, "", "")
	}
	for _, name := range strings.Fields("debug trace clear-cache color no-color no-verbose ssl no-ssl ssl-verify no-ssl-verify") {
		flags.Bool(name, false, "")
	}
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Usage == "" })
}

func (b *boltFlags) declareConnection() {
	option := func(name, short, usage string) {
		b.set.FuncP(name, short, usage, func(text string) (err error) {
			if name == "private-key" && !strings.HasPrefix(text, "~") {
				text, err = filepath.Abs(text)
			}
			b.connection[name] = value.String(text)
			return err
		})
	}
	option("user", "u", "log in as `USER`")
	option("password", "p", "log in with `PASSWORD`, which other users of this machine can see")
	option("private-key", "", "log in with the key in `FILE`")
	option("run-as", "", "run as `USER`, through sudo")
	option("sudo-password", "", "give sudo this `PASSWORD`, which other users of this machine can see")
	option("sudo-executable", "", "use `PROGRAM` in place of sudo")
	option("connect-timeout", "", "give a host this many `SECONDS` to answer")
	option("tmpdir", "", "put scripts and tasks under this `FOLDER` of the host")
	option("ssh-command", "", "")
	option("copy-command", "", "")
	b.set.StringVar(&b.transport, "transport", "", "the default `TRANSPORT`: ssh or local")
	for _, name := range []string{"password", "sudo-password"} {
		b.set.BoolFunc(name+"-prompt", "ask for the "+strings.ReplaceAll(name, "-", " "), func(string) error {
			b.prompts = append(b.prompts, name)
			return nil
		})
	}
	for name, usage := range map[string]string{"host-key-check": "check host keys", "tty": "", "cleanup": "", "native-ssh": ""} {
		b.toggle(name, usage, func(on bool) { b.connection[name] = value.Bool(on) })
	}
}

// toggle declares --NAME and --no-NAME.
func (b *boltFlags) toggle(name, usage string, set func(on bool)) {
	for spelling, meaning := range map[string]bool{name: true, "no-" + name: false} {
		shown := usage
		if !meaning && usage != "" {
			shown = "do not " + usage
		}
		b.set.BoolFunc(spelling, shown, func(text string) error {
			given, err := strconv.ParseBool(text)
			set(given == meaning)
			return err
		})
	}
}

// open completes the spec from the flags, reads its project's settings, and lets those fill in
// for flags that were not given. A verb sets the spec's Plan first. Afterwards the spec is settled.
func (b *boltFlags) open() (*project.Project, error) {
	if err := b.connect(); err != nil {
		return nil, err
	}
	folder, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	b.spec.Folder, b.spec.Inventory = folder, b.inventoryFile
	opened, problems := project.Open(b.spec)
	if err := heed(problems); err != nil {
		return nil, err
	}
	settings := opened.Settings
	if !b.group.Root().PersistentFlags().Changed("format") && settings.Node("format").Text() == string(formatJSON) {
		b.format = formatJSON
	}
	b.concurrency, b.stream = cmp.Or(b.concurrency, uint(settings.Get("concurrency").Int())), b.stream || settings.Flag("stream", false)
	opened.Spec.NoRerun = b.saveRerun != nil && !*b.saveRerun || b.saveRerun == nil && !settings.Flag("save-rerun", true)
	b.spec = opened.Spec
	return opened, nil
}

// connect asks for any passwords, and puts the connection flags in the spec.
func (b *boltFlags) connect() error {
	for _, name := range b.prompts {
		operator := findOperator()
		if operator == nil {
			return errors.New("--" + name + "-prompt needs a terminal to ask on")
		}
		answer, err := operator.Secret(context.Background(), "Please enter your "+strings.ReplaceAll(name, "-", " "))
		if err != nil {
			return err
		}
		b.connection[name] = value.String(answer)
	}
	config := value.Fields{}
	if len(b.connection) > 0 {
		config["ssh"], config["local"] = value.Map(b.connection), value.Map(b.connection)
	}
	if b.transport != "" {
		config["transport"] = value.String(b.transport)
	}
	if len(config) > 0 {
		b.spec.Connection = value.Map(config)
	}
	return nil
}

// heed returns the problems if there is an error among them, and otherwise prints any warnings.
func heed(problems diag.Problems) error {
	if len(problems) > 0 && problems.Err() == nil {
		complain(problems)
	}
	return problems.Err()
}

// failAsBolt reports an error the way that Bolt's commands do: with status 1, and as JSON if that
// was asked for. kind is for an error that has none of its own.
func failAsBolt(command *cobra.Command, g *globals, kind string, err error) exitStatus {
	if g.format != formatJSON {
		complain(err)
		return exitFailed
	}
	document := task.ErrorOf(err, kind).In(nil)
	if command.Annotations[itemsAnnotation] != "" {
		document["items"] = value.List()
	}
	if err := report.WriteJSON(command.OutOrStdout(), document); err != nil {
		complain(err)
	}
	return exitFailed
}

// itemsAnnotation marks a verb whose JSON always has a list of items.
const itemsAnnotation = "items"
