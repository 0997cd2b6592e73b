package schedule

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"starter/internal/base/diag"
	"starter/internal/plan/outline"
	"starter/internal/run/estate"
	"starter/internal/run/installation"
	"starter/internal/run/job"
	"starter/internal/run/request"
	"starter/internal/state/ledger"
	"starter/workflows"
)

// FailedDryRun is the refusal of a schedule whose plan would not run unattended.
type FailedDryRun struct{ Run *ledger.Run }

func (FailedDryRun) Error() string { return "the plan would not run unattended" }

// Create makes a schedule of the request, once a dry run in the setting that it will have has gone well.
func Create(ctx context.Context, connection client.Client, p *request.Prepared, table Timetable) (err error) {
	if _, err := load(p.Installation, table.Name); err == nil {
		return exists(table.Name)
	}
	stored, packed, err := draft(ctx, p, table)
	if err != nil {
		return err
	}
	handle, err := register(ctx, p.Installation, connection, stored)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, Delete(context.WithoutCancel(ctx), p.Installation, connection, table.Name))
		}
	}()
	if err := stored.tryOut(ctx, connection, p, packed); err != nil {
		return err
	}
	if err := stored.save(p.Installation, packed); err != nil {
		return err
	}
	if err := handle.Unpause(ctx, client.ScheduleUnpauseOptions{Note: "made by starter"}); err != nil {
		return err
	}
	return checkComesRound(ctx, handle)
}

// draft returns the schedule that a request makes, and its snapshot.
func draft(ctx context.Context, p *request.Prepared, table Timetable) (stored storedSchedule, packed []byte, err error) {
	j, packed, err := p.Freeze()
	if err != nil {
		return stored, nil, err
	}
	j.Request.Answers = nil // each firing resolves its own references
	j.Env, j.Request.Frozen.Schedule = map[string]string{}, table.Name
	if p.Installation.Cluster() == nil {
		j.Env["PATH"] = os.Getenv("PATH")
	}
	maps.Copy(j.Env, table.Env)
	// The name is new each time, so that an update replaces the settings and the files in one write.
	j.Files = scheduleFolder(table.Name) + "/files-" + ledger.NewID()

	stored = storedSchedule{Timetable: table, Plan: p.Header.Plan, PlanFile: p.Header.PlanFile, Created: time.Now().UTC(), Job: j}
	if hook, err := url.Parse(table.Notify); err == nil && table.Notify != "" && p.Installation.Cluster() == nil {
		if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: hook}); proxy != nil {
			stored.Proxy = proxy.String()
		}
	}
	if table.Branch != "" {
		stored.Follows, packed, err = follow(ctx, p, table.Branch, packed)
	}
	return stored, packed, err
}

func (s storedSchedule) save(inst installation.Installation, packed []byte) error {
	if err := inst.PutSealed(s.Job.Files, packed); err != nil {
		return err
	}
	return installation.Save(inst, scheduleFolder(s.Name)+installation.ScheduleBlob, s)
}

func checkComesRound(ctx context.Context, handle client.ScheduleHandle) error {
	description, err := handle.Describe(ctx)
	if err == nil && len(description.Info.NextActionTimes) == 0 {
		return diag.Problem{Cause: "the schedule's time never comes round"}
	}
	return err
}

func exists(name string) error {
	return diag.Problem{Cause: fmt.Sprintf("there is a schedule %q already", name), Remedy: "`starter schedule update " + name + "` changes it"}
}

// register gives a schedule to Temporal, paused. Temporal checks its times, and reserves its name.
func register(ctx context.Context, inst installation.Installation, connection client.Client, stored storedSchedule) (client.ScheduleHandle, error) {
	table := stored.Timetable
	handle, err := connection.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: scheduleID(table.Name), Spec: table.spec(stored.Created), Paused: true, Note: "being checked",
		Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP, CatchupWindow: table.CatchUp,
		Action: stored.action(inst),
	})
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return nil, exists(table.Name)
	} else if err != nil {
		return nil, table.explain(err)
	}
	return handle, adjustForClocks(ctx, handle)
}

func (s storedSchedule) action(inst installation.Installation) client.ScheduleAction {
	return &client.ScheduleWorkflowAction{
		ID: scheduleID(s.Name), Workflow: workflows.FiringWorkflow, TaskQueue: inst.Queue(), WorkflowTaskTimeout: workflows.TaskTimeout,
		Args:          []any{workflows.Schedule{Name: s.Name, CatchUp: s.CatchUp}},
		StaticSummary: "schedule " + estate.Code(s.Name),
		StaticDetails: "- Plan: " + estate.Code(s.Plan) + "\n- Estate: " + estate.Code(s.Job.Request.Frozen.Estate) + "\n- Firings: " + estate.Code("starter schedule show "+s.Name),
	}
}

// explain words Temporal's refusal of the times.
func (t Timetable) explain(err error) error {
	if invalid, ok := errors.AsType[*serviceerror.InvalidArgument](err); ok {
		return diag.Problem{Cause: fmt.Sprintf("%q is not a cron expression: %s", t.Cron, strings.TrimPrefix(invalid.Message, "Invalid schedule spec: ")), Remedy: cronForm}
	}
	return err
}

// tryOut makes a dry run of the schedule, with nobody there to answer.
func (s storedSchedule) tryOut(ctx context.Context, connection client.Client, p *request.Prepared, packed []byte) error {
	j, packed, err := s.current(ctx, p.Installation, packed)
	if err != nil {
		return err
	}
	j.Request.DryRun, j.Request.Frozen.Unattended = true, true
	j.Request.Check, j.Request.AutoApprove = false, p.AutoApprove || p.Check // a check never waits for an approval
	submitted, err := job.Submit(ctx, connection, p, j, packed)
	if err != nil {
		return err
	}
	if _, err := submitted.AwaitBegin(ctx); err != nil {
		return err
	}
	run, err := submitted.Wait(ctx)
	switch {
	case err != nil:
		return err
	case !run.End.Status.Done() && run.End.Status != outline.Pending:
		return FailedDryRun{run}
	case j.Request.AutoApprove:
		return nil
	}
	return p.CheckApprovals(run)
}
