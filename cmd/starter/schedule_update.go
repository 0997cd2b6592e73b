package main

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"starter/internal/base/diag"
	"starter/internal/base/pathname"
	"starter/internal/base/yamlfile"
	"starter/internal/plan"
	"starter/internal/run/installation"
	"starter/internal/run/project"
	"starter/internal/run/schedule"
)

func newScheduleUpdateCommand(g *globals) *cobra.Command {
	s := &scheduling{execution: &execution{globals: g}}
	var unset []string
	command := &cobra.Command{
		Use:   "update NAME [PLAN] [name=value...]",
		Short: "Give a schedule its plan as it is now, or other settings",
		Long: `Take a new snapshot of a schedule's plan, and read its parameter files again. Whatever is not
given stays as it is. The schedule is first tried as a dry run, and is left alone if that fails.`,
		Example:           "  starter schedule update drift\n  starter schedule update nightly version=2.0 --cron '0 4 * * *'",
		ValidArgsFunction: completeSchedule,
		RunE: withInstallation(func(command *cobra.Command, inst installation.Installation, args []string) error {
			if err := s.recall(inst, args[0], command.Flags(), unset); err != nil {
				return err
			}
			planFile, arguments := "", args[1:]
			if len(arguments) > 0 && !strings.Contains(arguments[0], "=") {
				planFile, arguments = arguments[0], arguments[1:]
			}
			if err := s.addParameters(arguments); err != nil {
				return err
			}
			if err := s.locate(planFile); err != nil {
				return err
			}
			return s.submit(command.Context(), schedule.Update, "the schedule was left as it was")
		}),
	}
	s.declare(command)
	command.Flags().StringArrayVar(&unset, "unset", nil, "drop this `SETTING`: notify, branch, params or env.NAME; may be repeated")
	return command
}

// recall starts from the schedule's settings, and applies the flags that were given on top of them.
func (s *scheduling) recall(inst installation.Installation, name string, flags *pflag.FlagSet, unset []string) (err error) {
	given := map[pflag.Value]string{}
	flags.Visit(func(flag *pflag.Flag) {
		if kind := flag.Value.Type(); kind != "func" && kind != "stringArray" {
			given[flag.Value] = flag.Value.String()
		}
	})
	if s.table, s.request, err = schedule.Settings(inst, name); err != nil {
		return err
	}
	if flags.Changed("cron") || flags.Changed("every") {
		s.table.Cron, s.table.Every = "", 0
	}
	for _, setting := range unset {
		variable, isVariable := strings.CutPrefix(setting, "env.")
		switch _, has := s.table.Env[variable]; {
		case setting == "notify":
			s.table.Notify = ""
		case setting == "branch":
			s.table.Branch = ""
		case setting == "params":
			s.request.Parameters, s.request.Arguments, s.request.Targets = nil, nil, nil
		case isVariable && has:
			delete(s.table.Env, variable)
		default:
			return diag.Problem{Cause: "--unset: the schedule has no " + setting, Remedy: "give notify, branch, params, or env. and one of " + diag.Abridge(slices.Sorted(maps.Keys(s.table.Env)), 10)}
		}
	}
	for value, text := range given {
		err = cmp.Or(err, value.Set(text))
	}
	if len(s.targets) > 0 {
		s.request.Targets = nil // so that the new ones are read
	}
	return err
}

// addParameters puts what is given now above what the schedule had.
func (s *scheduling) addParameters(arguments []string) error {
	files, err := readParameters(s.parameters)
	replaced := map[string]bool{}
	for _, word := range arguments {
		replaced[strings.SplitN(word, "=", 2)[0]] = true
	}
	earlier := schedule.Reread(s.request, func(path string) ([]byte, bool) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/") {
			return nil, false
		}
		text, err := os.ReadFile(path)
		return text, err == nil
	})
	for i, file := range files {
		document, _ := yamlfile.Parse(file.Name, file.Text) // its mistakes are reported with the plan's
		for _, entry := range document.Entries() {
			replaced[entry.Key] = true
		}
		if pathname.Exists(file.Name) { // the schedule may have been made in another folder
			files[i].Name, _ = filepath.Abs(file.Name)
		}
	}
	for i, file := range earlier {
		if path := filepath.Join(s.request.Spec.Folder, file.Name); pathname.Exists(path) {
			earlier[i].Name = path
		}
	}
	s.request.Parameters = append(append(plan.ParameterFiles{}, earlier...), files...)
	s.request.Arguments = append(slices.DeleteFunc(s.request.Arguments, func(word string) bool { return replaced[strings.SplitN(word, "=", 2)[0]] }), arguments...)
	return err
}

// locate keeps the schedule's files and folder, unless a plan, an inventory or an environment is named.
func (s *scheduling) locate(planFile string) (err error) {
	old := s.request.Spec
	inventory := old.Inventory
	if s.environment = cmp.Or(s.environment, old.Environment); s.environment != old.Environment {
		inventory = ""
	}
	if s.inventoryFile != "" {
		if s.inventoryFile, err = filepath.Abs(s.inventoryFile); err != nil {
			return err
		}
	}
	if planFile == "" {
		s.inventoryFile = cmp.Or(s.inventoryFile, inventory)
		if err := os.Chdir(old.Folder); err != nil || !pathname.Exists(old.Plan) {
			return diag.Problem{Cause: "the schedule's plan " + old.Plan + " is not here", Remedy: "name it after the schedule: starter schedule update " + s.table.Name + " PLAN"}
		}
		return nil
	}
	s.request.Spec = project.Spec{Plan: planFile}
	if file, err := plan.Locate(planFile); err == nil && filepath.Base(file) == filepath.Base(old.Plan) {
		file, _ = filepath.Abs(file) // without a working folder, nothing else works either
		move := pathname.MoveOf(old.Plan, file, "")
		inventory = move.Forward(inventory)
		for i, parameters := range s.request.Parameters {
			if text, err := os.ReadFile(move.Forward(parameters.Name)); err == nil && move.Forward(parameters.Name) != parameters.Name {
				s.request.Parameters[i].Name, s.request.Parameters[i].Text = move.Forward(parameters.Name), text
			}
		}
	}
	s.inventoryFile = cmp.Or(s.inventoryFile, inventory)
	return nil
}
