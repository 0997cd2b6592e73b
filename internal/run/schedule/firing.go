package schedule

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"

	"starter/internal/plan/outline"
	"starter/internal/run/installation"
	"starter/internal/run/job"
	"starter/internal/state/ledger"
	"starter/internal/state/store"
	"starter/workflows"
)

// Enlist makes a firing's job. Its snapshot outlasts the schedule.
// It makes none for a firing that only the clocks going back have caused.
func Enlist(ctx context.Context, inst installation.Installation, name string) (hosting workflows.Hosting, err error) {
	schedule, err := load(inst, name)
	if err != nil {
		return hosting, err
	}
	info := activity.GetInfo(ctx)
	// Temporal ends the id of a firing's workflow with the time that it was due.
	if due, err := time.Parse(time.RFC3339, strings.TrimPrefix(info.WorkflowExecution.ID, scheduleID(name)+"-")); err == nil && schedule.nearClockChange(due) {
		description, err := activity.GetClient(ctx).ScheduleClient().GetHandle(ctx, scheduleID(name)).Describe(ctx)
		if err != nil || clockOf(description.Schedule.Spec).spurious(due) {
			return hosting, err
		}
	}
	packed, err := inst.GetSealed(schedule.Job.Files)
	if err != nil {
		return hosting, err
	}
	j, packed, err := schedule.current(ctx, inst, packed)
	if err != nil {
		return hosting, err
	}
	hosting.Run = ledger.DerivedID(info.WorkflowExecution.RunID) // so that asking twice makes one run
	hosting.Job = ledger.JobKey(hosting.Run, 0, name)
	j.Request.Frozen.ID, j.Expires = hosting.Run, info.ScheduledTime.Add(schedule.CatchUp)
	_, err = job.Put(inst, hosting, j, packed)
	return hosting, err
}

// notification is what a webhook is sent. Chat services show Text.
type notification struct {
	Schedule    string                 `json:"schedule"`
	Plan        string                 `json:"plan"`
	Estate      string                 `json:"estate"`
	Run         string                 `json:"run,omitempty"`
	Status      outline.Status         `json:"status"`
	Reason      string                 `json:"reason"`
	Text        string                 `json:"text"`
	Differences []workflows.Difference `json:"differences,omitempty"`
}

// Notify tells the schedule's webhook, if it has one. Its errors go into history, so they leave out the URL.
func Notify(ctx context.Context, inst installation.Installation, alarm workflows.Alarm) error {
	schedule, err := installation.Load[storedSchedule](inst, scheduleFolder(alarm.Schedule)+installation.ScheduleBlob)
	if err != nil || schedule.Notify == "" {
		return store.UnlessMissing(err)
	}
	text := fmt.Sprintf("Schedule %s started no run: %s", alarm.Schedule, alarm.Reason)
	switch {
	case alarm.Status == workflows.Differs:
		text = fmt.Sprintf("Schedule %s: the estate differs from the plan: %s", alarm.Schedule, alarm.Reason)
	case schedule.Job.Request.Check:
		alarm.Run, text = "", fmt.Sprintf("Schedule %s: the check failed: %s", alarm.Schedule, alarm.Reason)
	case alarm.Run != "":
		text = fmt.Sprintf("Schedule %s: run %s is %s: %s\n`starter status %[2]s` says how to carry on.", alarm.Schedule, alarm.Run, alarm.Status, alarm.Reason)
	}
	// A host's last line of output is in the text, and must not become a chat service's mention or link.
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
	body, err := json.Marshal(notification{alarm.Schedule, schedule.Plan, schedule.Job.Request.Frozen.Estate, alarm.Run, alarm.Status, alarm.Reason, text, alarm.Differences})
	if err != nil {
		return err
	}
	err = post(ctx, schedule.Notify, schedule.Proxy, body)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

func post(ctx context.Context, address, proxy string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	web := http.Client{Timeout: 20 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if through, err := url.Parse(proxy); err == nil && proxy != "" {
		web.Transport = &http.Transport{Proxy: http.ProxyURL(through), DisableKeepAlives: true}
	}
	response, err := web.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
