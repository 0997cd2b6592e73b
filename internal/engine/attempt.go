package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// attempt is one try at a unit's task. It implements kind.Control.
type attempt struct {
	*unit
	// resumed is set if an earlier execution recorded the attempt.
	resumed bool
	record  ledger.Attempt
	// before is the unit's work before this try.
	before ledger.Work
	// given is what the task sees.
	given *kind.Attempt
	// recorded is called once the result is durable.
	recorded func()
	// debts is what the attempt has put on record for on_change steps, and compared how its host differed before it.
	debts    []entry
	compared *kind.Report
}

// job returns an attempt's entry in a host's journal. Only a recorded outcome moves its number on.
func (e *Execution) job(a ledger.Attempt) host.Job {
	key := fmt.Sprintf("%s-%d", e.Key.Fingerprint(string(a.Step), a.Target, a.Machine), a.Number-a.Offset)
	return host.Job{Run: e.header.ID, Key: key, RunAs: a.RunAs, BootID: a.BootID, Journal: a.Journal, Deadline: a.Deadline}
}

// try makes a new attempt or collects the open one, and records its result unless it stays open.
func try(u *unit, resumed bool) error {
	a := &attempt{unit: u, resumed: resumed, recorded: func() {}}
	s, e := a.step, a.step.Execution
	name, err := s.Lock.Eval(a.site.Scope)
	if err != nil {
		return err
	}
	locks := s.locks
	if name != "" {
		locks = locks.With(e.Key.Fingerprint(name), a.holder())
		defer locks.Release(a.holder())
	}
	waiting, cancel := s.waiting()
	defer cancel()
	if err := locks.Take(waiting, s.markBusy); err != nil {
		return err
	}
	a.before = a.work()
	if a.record = a.before.Attempt; a.resumed {
		if err := a.incur(); err != nil {
			return err
		}
		return a.dispatch()
	}
	if err := a.draft(locks.Held()); err != nil {
		return err
	}
	if done, err := a.alreadyDone(); err != nil {
		return err
	} else if done {
		return a.conclude(&ledger.Result{
			Unit: a.Unit, Attempt: a.before.Attempt.Number, Machine: a.record.Machine, Input: a.input, Status: outline.Skipped, Message: "its `unless` holds",
		}, true)
	}
	if a.foreseeFile(); s.halt.Err() != nil {
		return errHalted
	}
	if a.record.Idle { // it will ask nothing of the host, so nothing need be durable first
		e.Writer.Add(ledger.Record{Attempt: &a.record})
		return a.dispatch()
	}
	if err := a.incur(); err != nil {
		return err
	}
	if a.site.Host != nil && a.task.Reattaches && (!e.Check || checkedUnit{a.unit}.leftOut() == "") {
		e.machines.recordFoothold(Foothold{a.site.On.Endpoint, a.record.RunAs})
	}
	e.Writer.Add(ledger.Record{Attempt: &a.record})
	if err := e.Writer.Sync(); err != nil {
		return err
	}
	return a.dispatch()
}

// draft reaches the host and describes the next attempt.
func (a *attempt) draft(locks map[string]string) error {
	s, e, site := a.step, a.step.Execution, a.site
	a.record = ledger.Attempt{Unit: a.Unit, Number: a.before.NextAttempt(), Unjournaled: !a.task.Reattaches, Input: a.input, RunAs: site.RunAs, Locks: locks}
	if a.task.OnDisk || site.On != nil && site.On.Endpoint.IsLocal() {
		a.record.Worker = e.Worker
	}
	switch {
	case e.Check:
	case a.task.ChangesState:
		a.record.State = a.task.State
	case s.MayChangeState:
		a.record.State = anyState
	}
	timeout, err := s.Timeout.Eval(site.Scope)
	if err != nil {
		return err
	}
	if s.overdueIn(0) {
		return errOverdue
	}
	if site.Host != nil {
		var patience kind.Patience
		if a.task.Boots && !e.Check {
			patience = kind.Patience{Booting: true, Until: s.deadlineIn(timeout)}
		} else if s.ConnectOnce && !e.machines.isNew(site) {
			patience.Until = time.Now()
		}
		contact, err := a.connect(s.halt, site, patience)
		if err == nil {
			err = a.guardSecrets(contact)
		} else if e.Check {
			e.unreached.Obtain(loginOf(site), func() bool { return true })
		}
		if err != nil {
			return err
		}
		a.record.Machine, a.record.On = e.machines.identify(site, contact.HostKey), proxyOf(site)
		a.record.BootID, a.record.Journal = contact.BootID, contact.Journal
		a.record.Offset = a.before.NextOffset(a.record.Machine)
	}
	a.record.Deadline = s.deadlineIn(timeout)
	return nil
}

// bounded ends at the attempt's deadline, or when its step is stopped.
func (a *attempt) bounded() (context.Context, context.CancelFunc) {
	return (&kind.Attempt{Stop: a.step.stop, Deadline: a.record.Deadline}).Bounded()
}

// guardOf returns the step's `unless` with the task's environment, or "" if it has none.
func guardOf(s *Step, site *kind.Site, task kind.Task) (string, error) {
	if !s.Unless.IsSet() {
		return "", nil
	}
	var exports strings.Builder
	for _, name := range slices.Sorted(maps.Keys(task.Env)) {
		exports.WriteString("export " + name + "=" + shell.Quote(task.Env[name]) + "\n")
	}
	check, err := s.Unless.Eval(site.Scope)
	return exports.String() + check, err
}

// alreadyDone runs the step's `unless`.
func (a *attempt) alreadyDone() (bool, error) {
	if !a.step.Unless.IsSet() {
		return false, nil
	}
	check, err := guardOf(a.step, a.site, a.task)
	if err != nil {
		return false, err
	}
	ctx, cancel := a.bounded()
	defer cancel()
	if holds, known := a.foreseen(ctx, check); known {
		return holds, nil
	}
	switch exitCode, err := a.site.Host.Exec(ctx, a.record.RunAs, check, nil); {
	case err == nil:
		return exitCode == 0, nil
	case a.step.stop.Err() != nil:
		return false, errHalted
	case ctx.Err() != nil:
		return false, errors.New("its `unless` timed out")
	default:
		return false, fmt.Errorf("its `unless` could not run: %w", err)
	}
}

func (a *attempt) dispatch() error {
	s, e, record := a.step, a.step.Execution, a.record
	if !record.Idle && !e.Check {
		s.seat.noteWork()
	}
	secrecy := e.Secrecy(s.sensitive && !a.task.OwnOutput)
	stdout := e.Writer.Capture(ledger.Stream{Unit: a.Unit, Attempt: record.Number}, secrecy)
	stderr := e.Writer.Capture(ledger.Stream{Unit: a.Unit, Attempt: record.Number, Stderr: true}, secrecy)
	a.given = &kind.Attempt{
		Site: a.site, Control: a, Name: e.job(record).Key, User: record.RunAs, BootID: record.BootID, Began: a.work().BeganAt, Deadline: record.Deadline,
		Resumed: a.resumed, Outdated: record.Input != a.input, Stdout: stdout, Stderr: stderr, Halt: s.halt, Stop: s.stop, Attached: e.Run.Attached,
		Check: e.Check, Diff: e.Diff,
	}
	report, err := a.do()
	result := &ledger.Result{
		Unit: a.Unit, Attempt: record.Number, Machine: record.Machine, Input: record.Input,
		ExitCode: report.ExitCode, Stdout: stdout.Close(), Stderr: stderr.Close(),
	}
	if err != nil || report.Status == outline.Waiting {
		if err == nil && report.Portable {
			e.Writer.Add(ledger.Record{Handover: &ledger.Handover{Unit: a.Unit}})
		}
		return err
	}
	if a.assess(result, report); e.Check {
		checkedUnit{a.unit}.judge(result, report)
	}
	a.settleDebts(result)
	return a.conclude(result, record.Idle || a.site.Host != nil && a.task.Reattaches)
}

const lostWorkerMessage = "its worker was lost while it ran"

// do calls the task. It returns an error only if the attempt stays open.
func (a *attempt) do() (kind.Report, error) {
	if reason := (checkedUnit{a.unit}).leftOut(); a.given.Check && reason != "" {
		return kind.CannotTell(reason), nil
	}
	if a.resumed && !a.task.Reattaches {
		return kind.Report{Status: outline.Unknown, Message: lostWorkerMessage}, nil
	}
	if a.record.Idle && a.compared != nil {
		return *a.compared, nil
	}
	if worker := a.record.Worker; worker != "" && worker != a.step.Execution.Worker {
		return kind.Report{Status: outline.Unknown, Message: "it was started on the machine of worker " + worker + ", which is not answering; it may still be running there"}, nil
	}
	if e := a.step.Execution; a.task.OnDisk && a.record.Worker != e.Worker { // it was portable, and is now tied to this disk
		e.Writer.Add(ledger.Record{Handover: &ledger.Handover{Unit: a.Unit, Worker: e.Worker}})
		if err := e.Writer.Sync(); err != nil {
			return kind.Report{}, err
		}
	}
	report, err := a.task.Do(a.given)
	switch deadline := a.given.Deadline; {
	case err == nil || a.task.Reattaches && !a.given.Check:
		return report, err
	case a.step.stop.Err() != nil || !deadline.IsZero() && time.Now().After(deadline):
		return a.given.Interrupted(), nil
	case a.task.Repeatable && a.site.Host != nil && host.Retryable(err, false):
		return kind.Report{Status: outline.Unknown, Message: err.Error()}, nil
	}
	return kind.Report{Status: outline.Failed, Message: err.Error()}, nil
}

// conclude records a result. If a resume could get it again from the host, nothing need wait for it to be durable here.
func (a *attempt) conclude(result *ledger.Result, recoverable bool) error {
	e := a.step.Execution
	// A change stays one for the rest of the run, or a step that reacts to it could miss it on a
	// resume. An attempt whose outcome is not known may have made one.
	result.Changed = result.Changed || result.Status == outline.Unknown && !a.record.Idle
	if earlier := a.before.Result; earlier != nil && earlier.Machine == result.Machine && earlier.Changed {
		result.Changed, result.Carried = true, !result.Changed
	}
	result.Message = e.Mask(result.Message)
	if recoverable {
		e.Writer.AddThen(ledger.Record{Result: result}, a.recorded)
		return e.Writer.Err()
	}
	e.Writer.Add(ledger.Record{Result: result})
	if err := e.Writer.Sync(); err != nil {
		return err
	}
	a.recorded()
	return nil
}
