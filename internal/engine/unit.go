package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"

	"starter/internal/engine/resume"
	"starter/internal/inventory"
	"starter/internal/plan/expr"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// unit is a step's work for one target, in this execution. One goroutine drives it.
type unit struct {
	ledger.Unit
	step   *Step
	target *inventory.Target // nil for a step with no hosts

	site  *kind.Site
	task  kind.Task
	input string
	// displaced is work that is gone from the plan, and of which this may be an edit.
	displaced *resume.Leftover
	reaction  reaction
	// tries counts the attempts that came to a result, and voids those that did not.
	tries, voids int
	// hasRun is set if a check has done the task itself, since it only reads.
	hasRun  bool
	settled atomic.Bool
}

func (u *unit) work() ledger.Work { return u.step.Execution.Writer.Work(u.Unit) }

// holder names the unit as the holder of a lock.
func (u *unit) holder() string { return string(u.Step) + "@" + u.Target }

func (u *unit) mark(status outline.Status, message string) {
	e := u.step.Execution
	e.Writer.Add(ledger.Record{Mark: &ledger.Mark{Unit: u.Unit, Status: status, Message: e.Mask(message)}})
}

// settle takes the unit as far as it can go, and leaves where it stands in the ledger.
func (u *unit) settle(scope expr.Scope, prepare kind.Prepare) {
	e := u.step.Execution
	err := surviving(func() error { return u.pursue(scope, prepare) })
	if e.unforeseeable(err) && u.input == "" && u.site != nil {
		u.findPredecessor() // or the work of a renamed host would seem to be dropped
	}
	switch {
	case err == nil:
		// A cancel may come just as a wait for the next try ends. The step never ends while a unit counts as running.
		if work := u.work(); work.Result != nil && work.Mark != nil && work.Mark.Status == outline.Running {
			u.mark(outline.Cancelled, work.Result.Message+cancelledBetweenTries)
		}
	case e.Check && e.unforeseeable(err):
		u.mark(outline.Pending, causeOfDoubt(err))
	case e.Check && errors.Is(err, fs.ErrNotExist) && excuse(u.step, err.Error(), "") != "":
		u.mark(outline.Pending, excuse(u.step, err.Error(), ""))
	case e.unforeseeable(err) && u.work().Finished():
		u.mark(outline.Pending, keptUnlessChanged)
		e.findings.add(func() { e.findings.unsure.Store(true) })
	case e.unforeseeable(err), errors.Is(err, errQuestions):
		if u.mark(outline.Pending, err.Error()); !u.work().Open() {
			needsPreparing(u.step, u.Target)
		}
	case u.work().Open():
		u.mark(outline.Unknown, fmt.Sprintf("it may still be running, and a resume collects it: %v", err))
	case errors.Is(err, errUndecided):
		u.mark(outline.Waiting, err.Error())
	case errors.Is(err, errHalted):
		u.mark(outline.Cancelled, "not started")
	default: // a failure that came before any attempt, such as that to reach the host
		e.Writer.Add(ledger.Record{Mark: &ledger.Mark{Unit: u.Unit, Status: outline.Failed, Message: e.Mask(err.Error()), Machine: e.machines.identify(u.site, "")}})
	}
	if u.task.State != "" {
		e.states.passed(u.task.State)
	}
	u.noteVisit()
	u.concludeReaction()
	u.step.locks.Release(u.holder())
	u.site, u.task = nil, kind.Task{} // thousands of units outlast their work
	u.settled.Store(true)
}

func (u *unit) pursue(scope expr.Scope, prepare kind.Prepare) error {
	s, e := u.step, u.step.Execution
	if u.target != nil {
		scope.Target = e.gatherer.describe(u.target, nil)
	}
	if reason, err := u.exemption(scope); err != nil || reason != "" {
		// Finished work keeps its result, whatever has been decided since.
		if err == nil && !u.work().Finished() {
			u.mark(outline.Skipped, reason)
		}
		return err
	}
	if awaits, err := u.awaitsChange(); err != nil {
		u.site, _ = siteFor(s, u.target, scope) // so that the failure is known to be this machine's
		return err
	} else if awaits {
		u.mark(outline.Skipped, notDueMessage)
		return nil
	}
	if stands, err := u.takeTask(scope, prepare); stands || err != nil {
		return err
	}
	u.findPredecessor()
	if work := u.work(); work.Result != nil && work.Attempt.Number > 0 && !work.Tidied && u.task.Reattaches && u.site.Host != nil && !e.DryRun {
		u.site.Host.Forget(e.job(work.Attempt)) // an earlier execution may have died before removing the output
	}
	again, err := u.inherit()
	for again && err == nil {
		work := u.work()
		facts := u.facts(work)
		switch course, reason := resume.Judge(facts); {
		case course == resume.Stand:
			// If the run would drain the host only to stop here, it asks first.
			if work.Result.Status == outline.Unknown && slices.ContainsFunc(s.amid, func(r *reversal) bool { return r.done.busy.isRaised() }) {
				u.ask(work.Result.Message, true)
			}
			return nil
		case course == resume.Adopt:
			adopted := *work.Result
			adopted.Unit, adopted.Input = u.Unit, u.input
			e.Writer.Add(ledger.Record{Result: &adopted})
			return nil
		case course == resume.StandAside:
			u.mark(outline.Failed, work.Setback.Item.Message)
			return nil
		case course != resume.Reattach && s.halt.Err() != nil:
			return u.halted(work)
		case course == resume.Ask:
			s.markBusy()
			u.mark(outline.Waiting, reason)
			u.ask(reason, false)
			return nil
		case e.Check:
			again, err = checkedUnit{u}.compare()
		case e.DryRun:
			if course == resume.Attempt && (!work.Finished() || facts.Elsewhere || facts.NeededAgain != "") {
				needsPreparing(s, u.Target)
			}
			return u.rehearse(course, reason)
		default:
			again, err = u.advance(course == resume.Reattach)
		}
	}
	return err
}

// halted leaves work that is due, after a cancel. What has just been collected says more than "not started".
func (u *unit) halted(work ledger.Work) error {
	if work.Ended < u.step.Execution.began || work.Finished() || work.Result.Status == outline.Pending {
		return errHalted
	}
	if work.Result.Status == outline.Unknown { // which needs no decision, since the work is due again
		u.mark(outline.Cancelled, work.Result.Message)
	}
	return nil
}

// exemption says why the unit is left out, if it is.
func (u *unit) exemption(scope expr.Scope) (string, error) {
	s := u.step
	switch {
	case s.decisions(u.Target).Skipped():
		return skipMessage, nil
	case u.work().Open():
		return "", nil
	case s.tolerance.dropped(u.Target, s.forgivenSeq):
		return "an earlier step failed on this host", nil
	case s.nothingToUndo(u.Target):
		return nothingToUndoMessage, nil
	case s.WhenPerHost:
		if wanted, err := s.When.Bool(scope); err != nil || !wanted {
			return "its `when` is false", err
		}
	}
	return "", nil
}

// takeTask works out the unit's site, task and input. It reports whether finished work stands
// with no task to compare it with.
func (u *unit) takeTask(scope expr.Scope, prepare kind.Prepare) (stands bool, err error) {
	s, e := u.step, u.step.Execution
	if u.site, err = siteFor(s, u.target, scope); err != nil {
		return false, err
	}
	if u.site.Host != nil {
		e.findings.add(func() { e.findings.sites[loginOf(u.site)] = u.site })
	}
	// A program that went on to act on this machine may itself have removed, or written anew, a file that it had sent.
	before, program := u.work(), s.parent.block.program
	overtaken := before.Finished() && program != nil && before.Began < program.earlier.LocalSeq
	if u.task, err = prepare(u.site); err != nil {
		if overtaken && errors.Is(err, fs.ErrNotExist) && s.decisions(u.Target).Redo < before.Began && e.machines.same(u.site, before.Result.Machine) {
			return true, nil
		}
		return false, err
	}
	u.task.Repeatable = s.Idempotent || s.ReadOnly != nil && *s.ReadOnly || u.task.Repeatable && (!overtaken || !u.task.SendsFile)
	u.input = inputOf(s, u.site, u.task)
	return false, nil
}

// inputOf returns the fingerprint by which the ledger knows what a task does.
func inputOf(s *Step, site *kind.Site, task kind.Task) string {
	return s.Execution.Key.Fingerprint(append([]string{s.Kind, site.RunAs}, task.Input...)...)
}

// cause says on one line why the unit is not done.
func (u *unit) cause(work ledger.Work, message string) string {
	const lastLineLength = 200
	if work.Mark == nil && work.Result != nil && work.Result.ExitCode != nil {
		tail, _ := u.step.Execution.Ledger.Tail(complaint(work.Result), lastLineLength) // the message stands without it
		if tail = strings.TrimSpace(tail); tail != "" {
			message += ": " + tail[strings.LastIndexByte(tail, '\n')+1:]
		}
	}
	if u.Target == "" {
		return message
	}
	return u.Target + ": " + message
}
