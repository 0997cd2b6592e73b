package engine

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"starter/internal/engine/resume"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// maxVoids bounds the attempts that follow from no failure of the work itself: it never
// started, its link was cut, or its outcome is unknown but it is safe to repeat.
const maxVoids = 5

const cancelledBetweenTries = "; cancelled before the next try"

// inherit takes up a failure that a lost worker recorded, and reports whether the unit is to be
// judged. Nobody asked for a takeover, so it tries again only where the step's `retry` would have.
func (u *unit) inherit() (again bool, err error) {
	work := u.work()
	u.tries = work.Failures
	if work.Failures == 0 || work.Result == nil || work.Result.Status != outline.Failed || u.isOverruled(work) {
		return true, nil
	}
	return u.awaitRetry(work)
}

// isOverruled reports whether what failed is not what the operator is asking for now.
func (u *unit) isOverruled(work ledger.Work) bool {
	return work.Result.Input != u.input || u.step.decisions(u.Target).Redo > work.Began
}

// advance makes or collects one attempt, and reports whether the unit is to be judged again.
func (u *unit) advance(resumed bool) (again bool, err error) {
	u.logInEarly()
	if err := u.step.awaitTurn(); err != nil {
		return false, err
	}
	e := u.step.Execution
	if !resumed {
		if err := e.inquiry.reviewBefore(u.step); err != nil {
			return false, err
		}
		e.strays.awaitLater(u.step)
	}
	if u.task.OnDisk || u.site.On != nil && u.site.On.Endpoint.IsLocal() {
		defer e.sources.localWork.Add(1)
	}
	if err := try(u, resumed); err != nil {
		return false, err
	}
	switch work := u.work(); {
	case work.Result == nil || work.Result.Status == outline.Cancelled:
		return false, nil
	case work.Result.Status == outline.Pending || work.Result.Status == outline.Unknown:
		if u.voids++; u.voids == maxVoids && work.Result.Status == outline.Pending {
			err = fmt.Errorf("gave up after %d tries: %s", maxVoids, work.Result.Message)
		}
		return u.voids < maxVoids, err
	case work.Result.Status == outline.Failed && (!resumed || !u.isOverruled(work)):
		u.tries++
		return u.awaitRetry(work)
	}
	u.tries++
	return resumed, nil
}

// awaitRetry reports whether a failure is to be tried again, once it is time for that.
func (u *unit) awaitRetry(work ledger.Work) (again bool, err error) {
	s, retry := u.step, u.step.Retry
	if retry == nil || u.tries >= retry.Attempts || s.halt.Err() != nil || s.Execution.DryRun && !s.Execution.Check {
		return false, nil
	}
	if retry.When != nil {
		if wanted, err := retry.When.Bool(u.resultScope(work.Result)); err != nil || !wanted {
			return false, err
		}
	}
	const longestDelay = 24 * time.Hour
	delay := time.Duration(min(float64(retry.Delay)*math.Pow(retry.Backoff, float64(u.tries-1)), float64(longestDelay)))
	if s.overdueIn(delay) {
		return false, nil
	}
	s.markBusy()
	u.mark(outline.Running, fmt.Sprintf("%s; try %d of %d in %s", work.Result.Message, u.tries+1, retry.Attempts, delay))
	waiting, cancel := context.WithCancel(s.halt)
	defer cancel()
	defer context.AfterFunc(s.Execution.Run.Attached, cancel)()
	if again = s.pauses.wait(waiting, delay, s.Execution.oneLine(u.cause(work, work.Result.Message))) == nil; !again {
		u.mark(outline.Cancelled, work.Result.Message+cancelledBetweenTries)
	}
	return again, nil
}

// rehearse is advance for a dry run: it says what would be done, and why.
func (u *unit) rehearse(course resume.Course, reason string) error {
	s, e := u.step, u.step.Execution
	if err := cmp.Or(s.awaitTurn(), e.states.foreseeable(u.task.State)); err != nil {
		return err
	}
	if e.Unattended && u.site.Host != nil {
		if err := e.machines.checkLogin(u.site); err != nil {
			return err
		}
	}
	var intent []string
	switch {
	case e.findings != nil:
		if u.task.ChangesState && !e.findings.statesStay {
			e.states.wouldChange(u.task.State)
		}
	case u.task.Preview != nil:
		preview, err := u.task.Preview()
		if u.task.ChangesState && (err != nil || preview.Changes) {
			e.states.wouldChange(u.task.State)
		}
		if err != nil {
			return err
		}
		intent = []string{preview.Summary}
	case course == resume.Reattach:
		intent = []string{"would reattach"}
	case s.Unless.IsSet():
		intent = []string{"if its `unless` fails"}
	}
	if s.before.Execution > 0 {
		intent = append(intent, reason)
	}
	// The attempt is not stored. It lets the steps that would follow from this one see that they would.
	e.Writer.Add(ledger.Record{Attempt: &ledger.Attempt{Unit: u.Unit, Number: u.work().NextAttempt()}})
	u.mark(outline.Pending, strings.Join(intent, "; "))
	return nil
}
