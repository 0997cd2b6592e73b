package schedule

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.temporal.io/sdk/client"

	"starter/internal/base/pathname"
	"starter/internal/plan"
	"starter/internal/run/installation"
	"starter/internal/run/request"
	"starter/internal/server"
)

// Settings returns what a schedule was made from.
func Settings(inst installation.Installation, name string) (Timetable, request.Request, error) {
	stored, err := load(inst, name)
	stored.Job.Request.Frozen, stored.Job.Request.DryRun = request.Frozen{}, false // which only followed from Check
	return stored.Timetable, stored.Job.Request, err
}

// Reread returns a request's parameter files, each with the text that read finds at its path, if any.
func Reread(asked request.Request, read func(path string) (text []byte, found bool)) plan.ParameterFiles {
	files := slices.Clone(asked.Parameters)
	for i, file := range files {
		if path, err := pathname.Resolve(asked.Spec.Folder, file.Name); err == nil {
			if text, found := read(path); found {
				files[i].Text = text
			}
		}
	}
	return files
}

// Update makes a schedule anew from the request, once a dry run has gone well. It keeps its
// firings and its pause, and its times unless those have changed. If it fails, the schedule is as it was.
func Update(ctx context.Context, connection client.Client, p *request.Prepared, table Timetable) error {
	inst := p.Installation
	old, err := load(inst, table.Name)
	if err != nil {
		return err
	}
	stored, packed, err := draft(ctx, p, table)
	if err != nil {
		return err
	}
	stored.Created, stored.Updated = old.Created, stored.Created
	if err := stored.tryOut(ctx, connection, p, packed); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	handle := connection.ScheduleClient().GetHandle(ctx, scheduleID(table.Name))
	err = retime(ctx, inst, handle, stored, old)
	if err == nil {
		err = stored.save(inst, packed)
	}
	if err != nil {
		return errors.Join(err, retime(ctx, inst, handle, old, stored))
	}
	return inst.Ledger.Store.Delete(old.Job.Files)
}

// retime tells Temporal of a change. A schedule that it has lost stays so, until it is unpaused.
func retime(ctx context.Context, inst installation.Installation, handle client.ScheduleHandle, now, before storedSchedule) error {
	retimed := now.Cron != before.Cron || now.TimeZone != before.TimeZone || now.Every != before.Every
	err := handle.Update(ctx, client.ScheduleUpdateOptions{DoUpdate: func(input client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		schedule := input.Description.Schedule
		if schedule.Action, schedule.Policy.CatchupWindow = now.action(inst), now.CatchUp; retimed {
			schedule.Spec = new(now.spec(time.Now()))
		}
		return &client.ScheduleUpdate{Schedule: &schedule}, nil
	}})
	switch {
	case server.NotFound(err):
		return nil
	case err != nil || !retimed:
		return now.explain(err)
	}
	if err := adjustForClocks(ctx, handle); err != nil {
		return err
	}
	return checkComesRound(ctx, handle)
}
