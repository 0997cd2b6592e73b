package engine

import (
	"context"
	"strings"
	"unicode"

	"starter/internal/host"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// This file has what a task can ask of its attempt. kind.Control says what each method does.

func (a *attempt) Job() host.Job {
	job := a.step.Execution.job(a.record)
	job.AttachOnly, job.Fresh, job.Deadline, job.Stop = a.resumed, !a.resumed, a.given.Deadline, a.step.stop.Done()
	job.Stdout, job.Stderr, job.Notice = a.given.Stdout, a.given.Stderr, a.Notice
	a.AfterRecording(func() { a.given.Host.Forget(job) })
	return job
}

func (a *attempt) AfterRecording(clean func()) { a.recorded = clean }

func (a *attempt) Notice(text string) { a.mark(outline.Running, text) }

func (a *attempt) Connect(site *kind.Site, patience kind.Patience) (host.Contact, error) {
	return a.connect(a.step.stop, site, patience)
}

func (a *attempt) connect(ctx context.Context, site *kind.Site, patience kind.Patience) (host.Contact, error) {
	said := map[string]bool{}
	return a.step.Execution.machines.connect(ctx, site, patience, a.step.deadline, func(cause error) {
		// Each try has a port of its own, which its error may name.
		if words := strings.Join(strings.FieldsFunc(cause.Error(), unicode.IsDigit), ""); !said[words] && !patience.Quiet {
			said[words] = true
			a.Notice("waiting to connect: " + cause.Error())
		}
	})
}

func (a *attempt) Approve(question string) (approved bool, otherwise kind.Report) {
	s, e := a.step, a.step.Execution
	if e.AutoApprove {
		e.Writer.Add(ledger.Record{Approval: &ledger.Approval{Unit: a.Unit, Question: e.Mask(question), Automatic: true}})
		return true, kind.Report{}
	}
	if a.work().Approved && !a.given.Outdated {
		return a.proceed()
	}
	cancelled := kind.Report{Status: outline.Cancelled, Message: "cancelled before it was approved"}
	if s.halt.Err() != nil {
		return false, cancelled
	}
	e.Writer.Add(ledger.Record{Mark: &ledger.Mark{Unit: a.Unit, Status: outline.Waiting, Message: e.Mask(question), Question: true}})
	if e.Operator == nil {
		return false, kind.Report{Status: outline.Waiting}
	}
	yes, by, err := a.confirm()
	switch {
	case s.halt.Err() != nil:
		return false, cancelled
	case err != nil:
		return false, kind.Report{Status: outline.Waiting}
	case !yes:
		return false, kind.Report{Status: outline.Failed, Message: "not approved"}
	}
	e.Writer.Add(ledger.Record{Approval: &ledger.Approval{Unit: a.Unit, Question: e.Mask(question), By: by}})
	return a.proceed()
}

// proceed starts the attempt's timeout again, since the wait for a person was none of its work.
func (a *attempt) proceed() (approved bool, otherwise kind.Report) {
	s := a.step
	timeout, err := s.Timeout.Eval(a.site.Scope)
	if err == nil {
		a.given.Deadline = s.deadlineIn(timeout)
		s.Execution.Writer.Add(ledger.Record{Mark: &ledger.Mark{Unit: a.Unit, Status: outline.Running, Message: "approved", Deadline: a.given.Deadline}})
		err = s.Execution.Writer.Sync()
	}
	if err != nil {
		return false, kind.Report{Status: outline.Failed, Message: err.Error()}
	}
	return true, kind.Report{}
}
