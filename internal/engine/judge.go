package engine

import (
	"starter/internal/ledger"
	"starter/internal/outline"
)

// course is what a unit does next.
type course int

const (
	// stand: the result on record stands.
	stand course = iota
	// reattach: collect the attempt that is open.
	reattach
	// attempt: make a new attempt.
	attempt
	// adopt: the result stands, and now counts as that of the new input.
	adopt
	// ask: only the operator can say whether to keep or redo the work.
	ask
)

// judge is the rule of resume. It picks a unit's course from what the ledger has of it, and says why.
func (u *unit) judge(work ledger.Work) (course, string) {
	s, result := u.step, work.Result
	switch {
	case work.Open() && !s.Execution.sameMachine(u.site, work.Attempt.Machine):
		return attempt, "the machine has been replaced"
	case work.Open():
		return reattach, "it was started, and its result is still to be collected"
	case result == nil || result.Status == outline.Pending:
		return attempt, "it has not run"
	case work.Ended < s.Execution.began && !s.Execution.sameMachine(u.site, result.Machine):
		return attempt, "the machine has been replaced"
	}

	since := work.Began
	if result.Status == outline.Skipped {
		since = work.Ended // its `unless` held, and there was no attempt
	}
	if s.decided(ledger.Redo, u.Target) > since {
		return attempt, "--redo asks for it"
	}
	switch {
	case result.Status == outline.Unknown && (u.task.Repeatable || s.redoOnResume || s.Unless.IsSet()):
		return attempt, "its outcome is unknown, and it is safe to try again"
	case result.Status == outline.Unknown:
		return stand, ""
	case result.Status == outline.Failed && !s.redoOnResume && (s.tolerated && work.Ended < s.Execution.began || work.Ended < s.passedAt):
		return stand, ""
	case !result.Status.Done():
		return attempt, "its last attempt did not succeed"
	}

	if reason := u.staleness(since); reason != "" {
		return attempt, reason
	}
	switch {
	case result.Input == u.input:
		return stand, ""
	case s.decided(ledger.Keep, u.Target) == s.Execution.asked:
		return adopt, ""
	case u.task.Repeatable || result.Status == outline.Skipped:
		return attempt, "its input has changed"
	}
	return ask, "it has finished, but its input has changed since"
}

// staleness says what, if anything, has overtaken finished work that began at since.
func (u *unit) staleness(since ledger.Seq) string {
	s := u.step
	if s.redoOnResume && since < s.Execution.began {
		return "the plan says redo_on_resume"
	}
	if since < max(s.staleBefore, u.task.StaleBefore) {
		return "a step that it follows has run again"
	}
	for _, leader := range s.leaders {
		if since < leader.ranFor(u.Target) {
			return string(leader.Path) + " has run again"
		}
	}
	for _, undoer := range s.undoers {
		if undoer.undoneFor(u.Target, since, s.tolerated) {
			return string(undoer.step.Path) + " has undone it"
		}
	}
	return ""
}
