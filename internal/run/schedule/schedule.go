// Package schedule runs plans at set times. Temporal holds each schedule's times, and the store all the rest.
package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"starter/internal/base/diag"
	"starter/internal/plan/outline"
	"starter/internal/run/installation"
	"starter/internal/run/job"
	"starter/internal/run/request"
	"starter/internal/server"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// storedSchedule is all that is needed to run a schedule, and to give it to Temporal again. It is stored sealed.
type storedSchedule struct {
	Timetable
	Plan     string      `json:"plan"`
	PlanFile string      `json:"plan_file"`
	Created  time.Time   `json:"created"`
	Updated  time.Time   `json:"updated,omitzero"`
	Job      request.Job `json:"job"`
	Follows  *followed   `json:"follows,omitempty"`
	// Proxy is the one through which the user reached the webhook. The daemon has none of their variables.
	Proxy string `json:"proxy,omitempty"`
}

func scheduleFolder(name string) string { return installation.SchedulesFolder + "/" + name }

// scheduleID keeps schedules apart from those of a namespace's other users.
func scheduleID(name string) string { return "schedule:" + name }

// Names lists the schedules. It needs no server.
func Names(inst installation.Installation) ([]string, error) {
	return inst.Ledger.Store.List(installation.SchedulesFolder)
}

// unreadable is the error of a schedule that can only be deleted.
type unreadable struct{ error }

func (u unreadable) Unwrap() error { return u.error }

func lost(name string) error {
	return diag.Problem{Cause: fmt.Sprintf("Temporal has lost the schedule %q, so it does not fire", name), Remedy: "`starter schedule unpause " + name + "` puts it back"}
}

func load(inst installation.Installation, name string) (storedSchedule, error) {
	if err := checkScheduleName(name); err != nil {
		return storedSchedule{}, err
	}
	schedule, err := installation.Load[storedSchedule](inst, scheduleFolder(name)+installation.ScheduleBlob)
	if errors.Is(err, fs.ErrNotExist) {
		names, _ := Names(inst)
		err = diag.Problem{Cause: fmt.Sprintf("there is no schedule %q", name), Remedy: cmp.Or(diag.Suggest(name, names), "`starter schedule list` lists them")}
	}
	if errors.Is(err, secret.ErrWrongKey) || errors.Is(err, ledger.ErrDamaged) {
		err = unreadable{diag.Problem{Cause: fmt.Sprintf("schedule %q is damaged, or was sealed with another key", name), Remedy: "run `starter schedule delete " + name + "`, and create it again"}}
	}
	return schedule, err
}

// Delete removes a schedule from both Temporal and the store, even if only one has it.
// A run that it has started goes on.
func Delete(ctx context.Context, inst installation.Installation, temporal client.Client, name string) error {
	if err := checkScheduleName(name); err != nil {
		return err
	}
	err := temporal.ScheduleClient().GetHandle(ctx, scheduleID(name)).Delete(ctx)
	if server.NotFound(err) {
		if _, err = load(inst, name); errors.As(err, new(unreadable)) {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(inst.Ledger.Store.Delete(scheduleFolder(name)), os.RemoveAll(mirrorOf(inst, name)))
}

// find returns a schedule as the store has it, with Temporal's handle and description of it.
func find(ctx context.Context, inst installation.Installation, temporal client.Client, name string) (storedSchedule, client.ScheduleHandle, *client.ScheduleDescription, error) {
	stored, err := load(inst, name)
	if err != nil {
		return stored, nil, nil, err
	}
	handle := temporal.ScheduleClient().GetHandle(ctx, scheduleID(name))
	description, err := handle.Describe(ctx)
	if server.NotFound(err) {
		err = lost(name)
	}
	return stored, handle, description, err
}

// Pause stops a schedule from firing by itself, or lets it again. One that Temporal has lost is put back first.
func Pause(ctx context.Context, inst installation.Installation, temporal client.Client, name string, paused bool) error {
	stored, handle, _, err := find(ctx, inst, temporal, name)
	if errors.Is(err, lost(name)) {
		handle, err = register(ctx, inst, temporal, stored)
	}
	switch {
	case err != nil:
		return err
	case paused:
		return handle.Pause(ctx, client.SchedulePauseOptions{Note: "paused with starter"})
	}
	return handle.Unpause(ctx, client.ScheduleUnpauseOptions{Note: "unpaused with starter"})
}

// Trigger fires a schedule now, even if it is paused, and returns the id of its run once that has begun.
func Trigger(ctx context.Context, inst installation.Installation, temporal client.Client, name string) (string, error) {
	stored, handle, before, err := find(ctx, inst, temporal, name)
	if err != nil {
		return "", err
	}
	if err := handle.Trigger(ctx, client.ScheduleTriggerOptions{Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP}); err != nil {
		return "", err
	}
	for deadline := time.Now().Add(job.Patience); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		now, err := handle.Describe(ctx)
		if err != nil {
			return "", err
		}
		fired, recent := now.Info.NumActions-before.Info.NumActions, now.Info.RecentActions
		if fired == 0 && now.Info.NumActionsSkippedOverlap > before.Info.NumActionsSkippedOverlap {
			return "", diag.Problem{Cause: fmt.Sprintf("the last firing of %s is still going", name), Remedy: "see `starter schedule show " + name + "`"}
		}
		if fired == 0 || len(recent) == 0 {
			continue
		}
		if stored.Job.Request.Check { // which has no run
			return "", nil
		}
		switch firing, err := describeFiring(ctx, inst, temporal, recent[max(0, len(recent)-fired)]); {
		case err != nil || firing.Run != "":
			return firing.Run, err
		case firing.Status != outline.Pending:
			return "", diag.Problem{Cause: firing.Reason}
		}
	}
	return "", fmt.Errorf("no worker took the firing for %s; one that comes within the schedule's --catch-up still starts it", job.Patience)
}
