package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"

	"starter/internal/base/diag"
	"starter/internal/run/installation"
	"starter/internal/run/launch"
	"starter/internal/run/schedule"
	"starter/internal/view/report"
)

// scheduler is what the verbs of `schedule` work with.
type scheduler struct {
	*globals
	inst     installation.Installation
	temporal client.Client
}

func newScheduleCommand(g *globals) *cobra.Command {
	command := &cobra.Command{
		Use:   "schedule",
		Short: "Run a plan at set times, with no terminal open",
	}
	named := func(verb, summary string, run func(scheduler, context.Context, string) error) *cobra.Command {
		return &cobra.Command{Use: verb + " NAME", Short: summary, ValidArgsFunction: completeSchedule, PreRunE: g.refuseTargets,
			RunE: withInstallation(func(command *cobra.Command, inst installation.Installation, args []string) error {
				return g.withScheduler(command.Context(), inst, func(s scheduler) error { return run(s, command.Context(), args[0]) })
			}),
		}
	}
	pause := func(paused bool) func(scheduler, context.Context, string) error {
		return func(s scheduler, ctx context.Context, name string) error {
			if err := schedule.Pause(ctx, s.inst, s.temporal, name, paused); err != nil {
				return err
			}
			return s.show(ctx, name)
		}
	}
	command.AddCommand(
		newScheduleCreateCommand(g), newScheduleUpdateCommand(g),
		&cobra.Command{Use: "list", Short: "List schedules, with their next and last runs", RunE: withInstallation(g.listSchedules)},
		named("show", "Show a schedule and its latest firings", scheduler.show),
		named("pause", "Stop a schedule from firing by itself", pause(true)),
		named("unpause", "Let a paused schedule fire again", pause(false)),
		named("trigger", "Fire a schedule now, and print the id of its run", scheduler.trigger),
		named("delete", "Remove a schedule; a run that it has started goes on", scheduler.delete),
	)
	return command
}

func completeSchedule(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if inst, err := installation.Open(); err == nil && len(args) == 0 {
		names, _ = schedule.Names(inst)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (g *globals) withScheduler(ctx context.Context, inst installation.Installation, use func(scheduler) error) error {
	if inst.IsRunner() {
		return diag.Problem{
			Cause:  "with a shared store and no cluster, no process stays to fire a schedule",
			Remedy: "have your CI system or cron start `starter run`; or name a cluster; or unset " + installation.StoreVariable,
		}
	}
	temporal, err := inst.Connect(ctx)
	if err != nil {
		return err
	}
	defer temporal.Close()
	return use(scheduler{g, inst, temporal.Client})
}

func (g *globals) listSchedules(command *cobra.Command, inst installation.Installation, _ []string) error {
	ctx := command.Context()
	names, err := schedule.Names(inst)
	schedules := make([]report.Schedule, len(names))
	if len(names) > 0 {
		err = g.withScheduler(ctx, inst, func(s scheduler) (err error) {
			for i := 0; i < len(names) && err == nil; i++ {
				schedules[i], err = schedule.Describe(ctx, inst, s.temporal, names[i], 1)
			}
			return err
		})
	}
	switch {
	case err != nil:
		return err
	case g.format == formatJSON:
		return report.WriteJSON(os.Stdout, schedules)
	case len(schedules) == 0:
		note("There are no schedules. `starter schedule create` makes one.")
		return nil
	}
	return report.Schedules(os.Stdout, schedules)
}

func (s scheduler) show(ctx context.Context, name string) error {
	shown, err := schedule.Describe(ctx, s.inst, s.temporal, name, 10)
	if err != nil {
		return err
	}
	if s.format == formatJSON {
		return report.WriteJSON(os.Stdout, shown)
	}
	return shown.Show(os.Stdout)
}

func (s scheduler) trigger(ctx context.Context, name string) error {
	defer launch.NoteSlowWorker().Stop()
	run, err := schedule.Trigger(ctx, s.inst, s.temporal, name)
	if err != nil {
		return err
	}
	if run == "" {
		note("The check has begun. `starter schedule show %s` will say what it finds.", name)
		return s.show(ctx, name)
	}
	return s.printDetached(s.inst, run)
}

func (s scheduler) delete(ctx context.Context, name string) error {
	if err := schedule.Delete(ctx, s.inst, s.temporal, name); err != nil {
		return err
	}
	note("Schedule %s is deleted.", name)
	return nil
}
