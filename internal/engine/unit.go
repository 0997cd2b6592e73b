package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"sync/atomic"
	"time"

	"starter/internal/expr"
	"starter/internal/inventory"
	"starter/internal/ledger"
	"starter/internal/outline"
	"starter/internal/plan"
)

// maxMishaps bounds the attempts that follow from no failure of the work itself: it never
// started, its link was cut, or its outcome is unknown but it is safe to repeat.
const maxMishaps = 5

// unit is a step's work for one target, in this execution. One goroutine drives it.
type unit struct {
	ledger.Unit
	step   *Step
	target *inventory.Target // nil for a step with no hosts

	site           *Site
	task           Task
	input          string
	tries, mishaps int
	settled        atomic.Bool
}

func (u *unit) work() ledger.Work { return u.step.Execution.Writer.Work(u.Unit) }

func (u *unit) holder() string { return string(u.Step) + "@" + u.Target }

func (u *unit) mark(status outline.Status, message string) {
	e := u.step.Execution
	e.Writer.Add(ledger.Record{Mark: &ledger.Mark{Unit: u.Unit, Status: status, Message: e.masker.Mask(message)}})
}

// settle takes the unit as far as it can go, and leaves where it stands in the ledger.
func (u *unit) settle(scope expr.Scope, prepare Prepare) {
	e := u.step.Execution
	err := u.pursue(scope, prepare)
	switch {
	case err == nil:
	case e.unforeseeable(err) && u.work().Result != nil && u.work().Result.Status.Done():
		u.mark(outline.Pending, "kept if its input stays the same, but "+errNotYet.Error())
	case e.unforeseeable(err):
		u.mark(outline.Pending, "would run; "+errNotYet.Error())
	case u.work().Open():
		u.mark(outline.Unknown, fmt.Sprintf("it may still be running, and a resume collects it: %v", err))
	case errors.Is(err, errHalted):
		u.mark(outline.Cancelled, "not started")
	default:
		u.mark(outline.Failed, err.Error())
	}
	e.locks.abandon(u.holder())
	u.site, u.task = nil, Task{} // thousands of units outlast their work
	u.settled.Store(true)
}

func (u *unit) pursue(scope expr.Scope, prepare Prepare) error {
	s, e := u.step, u.step.Execution
	if u.target != nil {
		scope.Target = u.target.Value()
	}
	if reason, err := u.exemption(scope); err != nil || reason != "" {
		// Finished work keeps its result, whatever has been decided since.
		if result := u.work().Result; err == nil && (result == nil || !result.Status.Done()) {
			u.mark(outline.Skipped, reason)
		}
		return err
	}
	var err error
	if u.site, err = s.siteFor(u.target, scope); err != nil {
		return err
	}
	// A program that went on to act on this machine may itself have removed, or written anew, a file that it had sent.
	before := u.work()
	overtaken := before.Result != nil && before.Result.Status.Done() && before.Began < s.localAt
	if u.task, err = prepare(u.site); overtaken && errors.Is(err, fs.ErrNotExist) && s.decided(ledger.Redo, u.Target) < before.Began && e.sameMachine(u.site, before.Result.Machine) {
		return nil
	} else if err != nil {
		return err
	}
	if _, uploads := s.Action.(*plan.Upload); uploads && overtaken {
		u.task.Repeatable = false
	}
	u.task.Repeatable = u.task.Repeatable || s.Idempotent
	u.input = e.Key.Fingerprint(append([]string{s.Kind, u.site.RunAs}, u.task.Input...)...)
	u.sweep()

	again, err := u.inherit()
	for again && err == nil {
		work := u.work()
		switch course, reason := u.judge(work); {
		case course == stand:
			return nil
		case course == adopt:
			adopted := *work.Result
			adopted.Input = u.input
			e.Writer.Add(ledger.Record{Result: &adopted})
			return nil
		case course == ask:
			s.working()
			u.mark(outline.Waiting, reason)
			return nil
		case course == attempt && s.halt.Err() != nil:
			if work.Ended > e.began && work.Result.Status != outline.Pending {
				return nil // what has just been collected says more than "not started"
			}
			return errHalted
		case e.DryRun:
			return u.rehearse(reason)
		default:
			again, err = u.advance(course == reattach)
		}
	}
	return err
}

// inherit takes up a failure that a lost worker recorded, and reports whether the unit is to be
// judged. Nobody asked for a takeover, so it tries again only where the step's `retry` would have.
func (u *unit) inherit() (again bool, err error) {
	work := u.work()
	if work.Failures == 0 {
		return true, nil
	}
	u.tries = work.Failures
	if work.Result == nil || work.Result.Status != outline.Failed || work.Result.Input != u.input || u.step.decided(ledger.Redo, u.Target) > work.Began {
		return true, nil
	}
	return u.awaitRetry(work.Result)
}

// exemption says why the unit is left out, if it is.
func (u *unit) exemption(scope expr.Scope) (string, error) {
	s := u.step
	switch {
	case s.skipped(u.Target):
		return skipMessage, nil
	case u.work().Open():
		return "", nil
	case !s.Always && s.tolerance.dropped(u.Target):
		return "an earlier step failed on this host", nil
	case s.nothingToUndo(u.Target):
		return "there is nothing to undo", nil
	case s.WhenPerHost:
		if wanted, err := s.When.Bool(scope); err != nil || !wanted {
			return "its `when` is false", err
		}
	}
	return "", nil
}

// sweep removes output that an earlier execution recorded, but may have died before removing.
func (u *unit) sweep() {
	if work := u.work(); work.Result != nil && work.Attempt.Number > 0 && u.task.Reattaches && u.site.Host != nil && !u.step.Execution.DryRun {
		u.site.Host.Forget(u.job(work.Attempt))
	}
}

func (u *unit) rehearse(reason string) error {
	s, e := u.step, u.step.Execution
	s.working()
	if err := e.checkLogin(u.site); err != nil {
		return err
	}
	intent := "would run"
	if s.Unless.IsSet() {
		intent += ", if its `unless` fails"
	}
	if u.task.Rehearse != nil {
		var err error
		if intent, err = u.task.Rehearse(); err != nil {
			return err
		}
	}
	if s.before.Execution > 0 {
		intent += " (" + reason + ")"
	}
	// The attempt is not stored. It lets the steps that would follow from this one see that they would.
	e.Writer.Add(ledger.Record{Attempt: &ledger.Attempt{Unit: u.Unit, Number: u.work().Attempt.Number + 1}})
	u.mark(outline.Pending, intent)
	return nil
}

// advance makes or collects one attempt, and reports whether the unit is to be judged again.
func (u *unit) advance(resumed bool) (again bool, err error) {
	s := u.step
	s.working()
	result, err := u.try(resumed)
	if err != nil || result == nil {
		return false, err
	}
	switch result.Status {
	case outline.Cancelled:
		return false, nil
	case outline.Pending, outline.Unknown:
		if u.mishaps++; u.mishaps < maxMishaps {
			return true, nil
		}
		if result.Status == outline.Pending {
			err = fmt.Errorf("gave up after %d tries: %s", maxMishaps, result.Message)
		}
		return false, err
	case outline.Failed:
		u.tries++
		if resumed && (result.Input != u.input || s.decided(ledger.Redo, u.Target) > u.work().Began) {
			return true, nil // what failed is not what the operator is asking for now
		}
		return u.awaitRetry(result)
	default:
		u.tries++
		return resumed, nil
	}
}

func (u *unit) awaitRetry(result *ledger.Result) (again bool, err error) {
	s, retry := u.step, u.step.Retry
	if retry == nil || u.tries >= retry.Attempts || s.halt.Err() != nil || !s.deadline.IsZero() && time.Now().After(s.deadline) {
		return false, nil
	}
	if retry.When != nil {
		if wanted, err := retry.When.Bool(u.resultScope(result)); err != nil || !wanted {
			return false, err
		}
	}
	const longestDelay = 24 * time.Hour
	delay := time.Duration(min(float64(retry.Delay)*math.Pow(retry.Backoff, float64(u.tries-1)), float64(longestDelay)))
	u.mark(outline.Running, fmt.Sprintf("%s; try %d of %d in %s", result.Message, u.tries+1, retry.Attempts, delay))
	if !sleep(s.halt, delay) {
		u.mark(outline.Cancelled, result.Message+"; cancelled before the next try")
		return false, nil
	}
	return true, nil
}
