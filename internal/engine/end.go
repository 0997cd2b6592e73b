package engine

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"starter/internal/base/value"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// outcome is what a step has come to.
type outcome struct {
	// status is succeeded if left empty.
	status  outline.Status
	message string
	changed bool
	// fields gives what later steps can read besides status, ok, changed and error. It may be
	// nil, and is called only if one of them asks.
	fields func() value.Fields
	// cause is why a step failed, where its hosts or inner steps have recorded that already.
	cause string
	hosts string
}

func valued(v value.Value) func() value.Fields {
	return func() value.Fields { return value.Fields{"value": v} }
}

// ending is how a step has ended. Other steps may read it once the step's ended is raised.
type ending struct {
	verdict outline.Verdict
	outcome outcome
	err     error
	// status is the one in the ledger, which differs from that of the verdict in a dry run.
	status outline.Status
	value  func() value.Value
	// clear is set if the step and all that it follows are done.
	clear bool
	// ranSeq is the place of the step's latest attempt, and followsSeq that of the latest among all that it follows.
	ranSeq, followsSeq ledger.Seq
	// changedSeq is the place of its latest attempt that changed something.
	changedSeq ledger.Seq
	// passesOn gives the triggers that went into its value.
	passesOn func() []trigger
	// tried is set if the step has made an attempt or found its work done, in any execution.
	tried     bool
	unapplied unapplied
	startedAt time.Time
}

func (s *Step) end(result outcome, err error) {
	e := s.Execution
	if s.parent == nil { // Finish records how the plan itself has ended
		s.err, s.verdict.Status = err, outline.Pending
		s.ended.raise()
		return
	}
	s.locks.Release(string(s.Path))
	if err != nil {
		result = outcomeOf(s, err)
	}
	result.status = cmp.Or(result.status, outline.Succeeded)
	s.outcome, s.err, s.value = result, err, sync.OnceValue(func() value.Value { return valueOf(s) })
	s.passesOn = sync.OnceValue(func() []trigger { return passedOn(s) })

	event := ledger.StepEvent{Status: result.status, Message: result.message}
	if s.CatchErrors && !s.isBatch() && result.status == outline.Failed { // a batch that fails ends the roll
		event.Status, event.Caught = outline.Succeeded, true
	}
	if e.Check {
		noteUnapplied(s)
		event.WouldChange = result.changed && s.block == nil && s.crew.Load() == nil
	}
	event.Kept = event.Status.Done() && s.before.WasDone && !s.busy.isRaised()
	if event.Status != outline.Pending || event.Message != "" || e.recorded(s.Path).Status == outline.Running {
		s.record(event)
	}
	s.status = event.Status
	s.verdict = outline.Verdict{Status: event.Status, Kept: event.Kept, Ahead: s.seat.answersNext(), Hosts: result.hosts, Message: e.oneLine(cmp.Or(result.message, result.cause))}
	if s.started.isRaised() {
		s.verdict.Milliseconds = time.Since(s.startedAt).Milliseconds()
	}
	if e.DryRun && (event.Status == outline.Pending || event.Status == outline.Waiting) || e.Check && event.Status == outline.Failed && goesOnAfterFailure(s) {
		s.verdict.Status = outline.Skipped // so that the steps after it are looked at too
	}
	s.clear = s.verdict.Status.Done() && s.needsAreClear()
	if s.before.WasDone && s.halt.Err() != nil && !s.verdict.Status.Done() {
		s.verdict.Status = outline.Skipped // so that what was left running after it is collected, or stopped
	}
	s.ended.raise()
}

// outcomeOf says what an error means for a step.
func outcomeOf(s *Step, err error) outcome {
	switch {
	case s.Execution.Check && s.Execution.unforeseeable(err):
		return outcome{status: outline.Pending, message: causeOfDoubt(err)}
	case s.Execution.unforeseeable(err) && s.before.WasDone:
		return outcome{status: outline.Pending, message: keptUnlessChanged}
	case s.Execution.unforeseeable(err):
		return outcome{status: outline.Pending, message: "would be reached; " + kind.ErrNotYet.Error()}
	case errors.Is(err, errUndecided):
		return outcome{status: outline.Waiting, message: err.Error()}
	case errors.Is(err, errHalted):
		return outcome{status: outline.Cancelled}
	case s.decisions("").Skipped():
		return outcome{status: outline.Skipped, message: skipMessage}
	case s.Always && !s.needsAreClear() && s.nothingToUndo(""):
		return outcome{status: outline.Pending}
	case s.Always && !s.needsAreClear():
		return outcome{status: outline.Pending, message: "cannot run without the steps before it: " + err.Error()}
	case excuseOwn(s, err) != "":
		return outcome{status: outline.Pending, message: excuseOwn(s, err)}
	}
	return outcome{status: outline.Failed, message: err.Error()}
}

const (
	skipMessage       = "left out by --skip"
	keptUnlessChanged = "kept if its input stays the same, but it depends on steps that have not run yet"
)

// oneLine returns text as one short, masked line, which may go into a workflow's history.
func (e *Execution) oneLine(text string) string {
	const longest = 600
	line := strings.Join(strings.Fields(e.Mask(text)), " ")
	if len(line) > longest {
		line = line[:longest] + "…"
	}
	return strings.ToValidUTF8(line, "")
}

// blame names the innermost step that kept s from succeeding, and says why.
func blame(s *Step) string {
	if s.block != nil && s.outcome.message == "" {
		return s.verdict.Message
	}
	return fmt.Sprintf("step %s: %s", s.Path, cmp.Or(s.verdict.Message, string(s.verdict.Status)))
}
