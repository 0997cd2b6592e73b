package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"starter/internal/base/diag"
	"starter/internal/run/estate"
	"starter/internal/run/installation"
	"starter/internal/run/request"
	"starter/internal/server"
	"starter/internal/state/ledger"
	"starter/workflows"
)

const (
	// Patience is how long a job may wait for a worker. Later it would surprise whoever asked for it.
	Patience     = 10 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Submitted is an execution that another process carries out.
type Submitted struct {
	prepared *request.Prepared
	temporal client.Client
	hosting  workflows.Hosting
	workflow client.WorkflowRun
	// files is the key of the job's snapshot.
	files string

	// outcome and err are set before closed is closed.
	closed  chan struct{}
	outcome workflows.Outcome
	err     error
}

// Submit hands a frozen request, with the snapshot of its files, to the daemon or to a cluster's workers.
func Submit(ctx context.Context, temporal client.Client, p *request.Prepared, j request.Job, packed []byte) (_ *Submitted, err error) {
	s := &Submitted{prepared: p, temporal: temporal, closed: make(chan struct{})}
	summary := "run " + p.Header.ID
	if s.hosting.Run = p.Header.ID; j.Request.DryRun {
		s.hosting.Run, summary = ledger.NewID(), "a dry run" // which must not pass for the run's owner
	}
	s.hosting.Job, j.Expires = ledger.JobKey(s.hosting.Run, j.Executions, ledger.NewID()), time.Now().Add(Patience)
	if s.files, err = Put(p.Installation, s.hosting, j, packed); err != nil {
		return nil, err
	}
	s.workflow, err = temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: workflows.HostID(s.hosting.Run), TaskQueue: p.Installation.Queue(), WorkflowTaskTimeout: workflows.TaskTimeout,
		WorkflowExecutionErrorWhenAlreadyStarted: true, StaticSummary: "finds a worker for " + summary,
	}, workflows.HostWorkflow, s.hosting)
	if errors.As(err, new(*serviceerror.WorkflowExecutionAlreadyStarted)) {
		return nil, cmp.Or(p.Installation.Ledger.Store.Delete(s.hosting.Job), estate.Taken(p))
	} else if err != nil {
		return nil, err
	}
	go func() {
		defer close(s.closed)
		s.outcome, s.err = workflows.OutcomeOf(func(into any) error { return server.AwaitWorkflow(context.WithoutCancel(ctx), s.workflow, into) })
	}()
	return s, nil
}

// AwaitBegin returns once a worker has begun the execution, or a dry run has ended. If ctx ends
// before any worker has the job, it is withdrawn.
func (s *Submitted) AwaitBegin(ctx context.Context) (begin ledger.Begin, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Patience, fmt.Errorf("no worker took the job for %s", Patience))
	defer cancel()
	var reader *ledger.Reader
	for ended := false; ; {
		if reader == nil {
			reader, err = s.prepared.Installation.Ledger.Follow(s.hosting.Run)
		}
		if err == nil {
			err = reader.Read(func(record ledger.Record) {
				if record.Begin != nil && record.Begin.Job == s.hosting.Job && begin.Job == "" {
					begin = *record.Begin
				}
			})
		}
		switch {
		case begin.Job != "" || err != nil && !errors.Is(err, fs.ErrNotExist):
			return begin, err
		case ended:
			return begin, s.refusal()
		case ctx.Err() != nil && s.withdraw(s.isDryRun() && errors.Is(ctx.Err(), context.Canceled)):
			return begin, errors.Join(fmt.Errorf("%w, and nothing was started", context.Cause(ctx)), s.discard())
		}
		select {
		case <-s.closed:
			ended = true
		case <-time.After(pollInterval):
		}
	}
}

// refusal says why a job has ended with no execution. It is nil for a dry run that was carried out.
func (s *Submitted) refusal() error {
	if s.outcome.Refused {
		return cmp.Or[error](s.discard(), diag.Problem{Cause: s.outcome.Reason})
	}
	if s.err == nil && s.isDryRun() && s.outcome.Run == "" {
		return nil
	}
	return cmp.Or(s.err, errors.New(s.outcome.Reason))
}

func (s *Submitted) isDryRun() bool { return s.hosting.Run != s.prepared.Header.ID }

// withdraw ends the job, and reports whether it did. Without force, it leaves one that a worker has.
func (s *Submitted) withdraw(force bool) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	description, _ := s.temporal.DescribeWorkflowExecution(ctx, s.workflow.GetID(), s.workflow.GetRunID())
	for _, activity := range description.GetPendingActivities() {
		if activity.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED && !force {
			return false
		}
	}
	// Should Temporal be out of reach, a worker that comes later finds that the job is gone.
	return !server.NotFound(s.temporal.TerminateWorkflow(ctx, s.workflow.GetID(), s.workflow.GetRunID(), "withdrawn before a worker took it"))
}

// discard removes a job that has no execution, and with it a run that has none.
func (s *Submitted) discard() error {
	inst := s.prepared.Installation
	if removed, err := RemoveIfNeverCreated(inst, s.hosting.Run, s.files); removed {
		return err
	}
	return inst.Ledger.Store.Delete(s.hosting.Job)
}

// Wait returns the run once it has ended, however many workers that takes.
func (s *Submitted) Wait(ctx context.Context) (*ledger.Run, error) {
	select {
	case <-s.closed:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	p := s.prepared
	if s.isDryRun() {
		records, err := installation.Load[[]ledger.Record](p.Installation, s.hosting.Job+request.DryRunBlob)
		for _, record := range records {
			p.Stored.Apply(record)
		}
		return p.Stored, errors.Join(err, s.discard())
	}
	run, err := p.Installation.Ledger.Load(p.Header.ID)
	if err == nil && run.End == nil {
		err = cmp.Or(s.err, errors.New(s.outcome.Reason))
	}
	return run, err
}
