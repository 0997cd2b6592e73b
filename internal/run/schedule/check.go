package schedule

import (
	"context"
	"errors"

	"go.temporal.io/sdk/client"

	"starter/internal/plan/outline"
	"starter/internal/run/installation"
	"starter/workflows"
)

// CheckAll returns an error for each stored schedule that cannot fire.
func CheckAll(ctx context.Context, inst installation.Installation, temporal client.Client) error {
	names, err := Names(inst)
	for _, name := range names {
		_, _, _, broken := find(ctx, inst, temporal, name)
		err = errors.Join(err, broken)
	}
	return err
}

// Maintain readies a schedule for the coming changes of its clock. If Temporal has lost the schedule, it
// says so, and with alarm it also tells the webhook. It does not put the schedule back unasked, since only
// Temporal knew whether it was paused.
func Maintain(ctx context.Context, inst installation.Installation, temporal client.Client, name string, alarm bool) error {
	_, handle, _, err := find(ctx, inst, temporal, name)
	if err == nil {
		return adjustForClocks(ctx, handle)
	}
	if alarm && errors.Is(err, lost(name)) {
		outcome := workflows.Outcome{Status: outline.Failed, Reason: err.Error()}
		err = errors.Join(err, Notify(ctx, inst, workflows.Alarm{Schedule: name, Outcome: outcome}))
	}
	return err
}
