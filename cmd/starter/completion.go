package main

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"starter/internal/bolt"
	"starter/internal/inventory"
	"starter/internal/plan/outline"
	"starter/internal/puppet/module"
	"starter/internal/puppet/task"
	"starter/internal/run/installation"
	"starter/internal/run/project"
	"starter/internal/state/ledger"
	"starter/internal/view/report"
)

// completer offers words for the shell to complete. It only reads: no server is started, and no
// lookup or plugin is run.
type completer struct {
	*globals
	command *cobra.Command
	args    []string
	typed   string
}

// addCompletions goes by the words in each command's usage line, and by the names of its flags.
func addCompletions(g *globals, command *cobra.Command) {
	offering := func(offer func(completer) ([]string, cobra.ShellCompDirective)) cobra.CompletionFunc {
		return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			words, directive := offer(completer{g, command, args, typed})
			// A name comes from a file or a host, and must not drive the terminal or add a word.
			return slices.DeleteFunc(words, func(word string) bool {
				name, _, _ := strings.Cut(word, "\t")
				return !strings.HasPrefix(name, typed) || strings.ContainsRune(word, '\n') || report.Clean(word) != word
			}), directive
		}
	}
	if command.ValidArgs == nil && command.ValidArgsFunction == nil {
		command.ValidArgsFunction = offering(completer.arguments)
	}
	offers := map[string]func(completer) ([]string, cobra.ShellCompDirective){
		"step": completer.steps, "redo": completer.steps, "keep": completer.steps, "skip": completer.steps,
		"target": completer.runHosts, "targets": completer.inventoryHosts, "format": completer.formats,
	}
	if command.Flags().Lookup("only") != nil {
		offers["limit"], offers["only"], offers["from"], offers["skip"] = completer.planHosts, completer.planSteps, completer.planSteps, completer.planSteps
	}
	for name, offer := range offers {
		if command.Flags().Lookup(name) != nil || command.PersistentFlags().Lookup(name) != nil {
			_ = command.RegisterFlagCompletionFunc(name, offering(offer)) // fails only for a flag that is missing or has one
		}
	}
	for _, inner := range command.Commands() {
		addCompletions(g, inner)
	}
}

func (c completer) takes(word string) bool { return strings.Contains(c.command.Use, word) }

func (c completer) arguments() (words []string, directive cobra.ShellCompDirective) {
	if at := slices.Index(strings.Fields(c.command.Use), "PLAN") - 1; at >= 0 && at < len(c.args) && c.takes("name=value") {
		return c.parameters(c.args[at:])
	}
	if c.takes("RUN") && (len(c.args) == 0 || c.takes("RUN...")) {
		words, directive = c.runs(), cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveKeepOrder
	}
	if c.takes("TASK") && len(c.args) == 0 {
		words, directive = inModules(task.Names), cobra.ShellCompDirectiveNoFileComp
	}
	if c.takes("PLAN") && isBolts(c.command) {
		words = inModules(bolt.Names)
	}
	if c.takes("PLAN") {
		// Where none of these fits, the shell goes on to offer any file.
		words, directive = append(words, c.plans()...), cobra.ShellCompDirectiveDefault
	}
	return words, directive
}

// inModules lists the tasks or the plans of this folder's project.
func inModules(names func(module.Path) []string) []string {
	opened, problems := project.Open(project.Spec{})
	if problems.Err() != nil {
		return nil
	}
	return names(opened.Modules)
}

// plans lists the plan files, and the folders with a plan.yaml, in the folder being typed.
func (c completer) plans() (words []string) {
	folder, _ := filepath.Split(c.typed)
	entries, _ := os.ReadDir(filepath.Clean(folder))
	for _, entry := range entries {
		path := folder + entry.Name()
		_, noPlanInside := os.Stat(filepath.Join(path, "plan.yaml"))
		if noPlanInside == nil || slices.Contains([]string{".yaml", ".yml", ".pp"}, filepath.Ext(path)) && !strings.HasPrefix(entry.Name(), "inventory") {
			words = append(words, path)
		}
	}
	return words
}

// parameters takes the plan and the arguments after it.
func (c completer) parameters(args []string) (words []string, directive cobra.ShellCompDirective) {
	if loaded := c.project(args); loaded != nil {
		for _, parameter := range loaded.Plan.Parameters {
			if !slices.ContainsFunc(args[1:], func(given string) bool { return strings.HasPrefix(given, parameter.Name+"=") }) {
				words = append(words, parameter.Name+"=\t"+strings.Join(strings.Fields(parameter.Description), " "))
			}
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// runs lists the latest runs that fit, newest first.
func (c completer) runs() (words []string) {
	const most = 30
	inst, err := installation.Open()
	if err != nil {
		return nil
	}
	entries, _ := inst.Ledger.Entries()
	entries = slices.DeleteFunc(entries, func(entry ledger.Entry) bool { return !strings.HasPrefix(entry.ID, c.typed) })
	carriesOn := slices.Contains([]string{"resume", "approve", "cancel"}, c.command.Name())
	for _, entry := range entries[:min(most, len(entries))] {
		if run, err := inst.Ledger.Summary(entry.ID); err == nil && (run.Resumable() || !carriesOn) {
			words = append(words, run.ID+"\t"+run.Plan+", "+string(run.Status))
		}
	}
	return words
}

// run returns the run that the command would act on, or an empty one.
func (c completer) run() *ledger.Run {
	choose := c.pickRun
	if c.command.Name() == "resume" {
		choose = c.pickUnfinished
	}
	named := slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return strings.Contains(arg, "=") })
	if inst, summary, err := choose(named); err == nil {
		if run, err := inst.Ledger.Load(summary.ID); err == nil {
			return run
		}
	}
	return ledger.NewRun(ledger.Header{})
}

// steps offers STEP, and after an @ the run's hosts.
func (c completer) steps() (words []string, directive cobra.ShellCompDirective) {
	if step, _, found := strings.Cut(c.typed, "@"); found {
		words, directive = c.runHosts()
		for i := range words {
			words[i] = step + "@" + words[i]
		}
		return words, directive
	}
	run := c.run()
	for path := range outline.All(run.Fill(run.Begin.Outline)) {
		words = append(words, string(path))
	}
	return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (c completer) runHosts() ([]string, cobra.ShellCompDirective) {
	hosts := map[string]bool{}
	for unit := range c.run().Work {
		hosts[unit.Target] = true
	}
	delete(hosts, "")
	return slices.Sorted(maps.Keys(hosts)), cobra.ShellCompDirectiveNoFileComp
}

func (c completer) inventoryHosts() (words []string, directive cobra.ShellCompDirective) {
	opened, problems := project.Open(c.spec(""))
	if problems.Err() == nil && opened.ReadInventory(inventory.Hooks{}).Err() == nil {
		words = slices.Concat(opened.Inventory.GroupNames(), opened.Inventory.Names())
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

func (completer) formats() ([]string, cobra.ShellCompDirective) {
	return []string{string(formatHuman), string(formatJSON)}, cobra.ShellCompDirectiveNoFileComp
}
