package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"starter/internal/base/value"
	"starter/internal/bolt"
	"starter/internal/inventory"
	"starter/internal/run/project"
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

// boltNoun returns a noun such as `file`, with Bolt's flags for the verbs below it.
func boltNoun(g *globals, name, short string) (*cobra.Command, *boltFlags) {
	command, flags := &cobra.Command{Use: name, Short: short}, &boltFlags{globals: g}
	flags.declare(command)
	return command, flags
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
	flags.BoolFunc("no-verbose", "", func(string) error { return flags.Set("verbose", "false") })
	flags.BoolVar(&b.stream, "stream", false, "show output as it comes")
	flags.BoolFunc("no-stream", "", func(string) error { return flags.Set("stream", "false") })
	b.toggle("save-rerun", "write .rerun.json", func(on bool) { b.saveRerun = &on })
	b.declareConnection()

	flags.FuncP("nodes", "n", "", b.addTargets)
	flags.StringVar(&b.spec.Project, "boltdir", "", "")
	flags.StringVar(&b.spec.Config, "configfile", "", "")
	flags.Func("log-level", "the least severe `LEVEL` of a plan's log to show: "+strings.Join(bolt.LogLevels, ", "), func(level string) error {
		// Bolt 2 had a level notice.
		if b.spec.LogLevel = strings.Replace(strings.ToLower(level), "notice", "info", 1); !slices.Contains(bolt.LogLevels, b.spec.LogLevel) {
			return errors.New("use one of " + strings.Join(bolt.LogLevels, ", "))
		}
		return nil
	})
	// These change only things that starter does not have.
	for _, name := range []string{"description", "compile-concurrency"} {
		flags.Func(name, "", func(string) error { return nil })
	}
	for _, name := range strings.Fields("debug trace clear-cache color no-color ssl no-ssl ssl-verify no-ssl-verify") {
		flags.Bool(name, false, "")
	}
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Usage == "" })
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
	b.spec.Folder, b.spec.Inventory, b.spec.Environment = folder, b.inventoryFile, b.environment
	opened, problems := project.Open(b.spec)
	if err := heed(problems); err != nil {
		return nil, b.blamePlan(err)
	}
	settings := opened.Settings
	if !b.group.Root().PersistentFlags().Changed("format") && settings.Node("format").Text() == string(formatJSON) {
		b.format = formatJSON
	}
	b.concurrency = cmp.Or(b.concurrency, uint(settings.Get("concurrency").Int()))
	if !b.set.Changed("stream") {
		b.stream = settings.Flag("stream", false)
	}
	opened.Spec.NoRerun = b.saveRerun != nil && !*b.saveRerun || b.saveRerun == nil && !settings.Flag("save-rerun", true)
	b.spec = opened.Spec
	return opened, nil
}

// words returns the hosts that --targets, --query or --rerun names, and whether one of them was given.
func (b *boltFlags) words(ctx context.Context, opened *project.Project) (words []string, given bool, err error) {
	switch ways := slices.DeleteFunc([]bool{len(b.targets) > 0, b.query != "", b.rerun != ""}, func(used bool) bool { return !used }); {
	case len(ways) == 0:
		return nil, false, nil
	case len(ways) > 1:
		err = errors.New("give only one of --targets, --query and --rerun")
	case b.rerun != "":
		words, err = opened.Rerun(b.rerun)
	case b.query != "":
		if opened.Inventory == nil {
			err = opened.ReadInventory(prompting()).Err()
		}
		if err == nil {
			words, err = opened.Inventory.Open(inventory.FindInState).Query(ctx, b.query)
		}
	default:
		words, err = b.targetWords()
	}
	return words, true, err
}
