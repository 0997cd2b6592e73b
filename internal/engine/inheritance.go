package engine

import (
	"context"
	"slices"
	"time"

	"starter/internal/inventory"
	"starter/internal/ledger"
	"starter/internal/value"
)

// inheritance is what a step takes from the steps that enclose it, and passes on to those inside.
type inheritance struct {
	parameters value.Fields
	item       value.Value
	targets    []*inventory.Target
	hasTargets bool
	runAs      string
	deadline   time.Time
	sensitive  bool
	// halt ends when nothing new may start, and stop when running work must stop.
	halt, stop context.Context
	// tolerated is set inside a step that has ended well in spite of failures, which then stand.
	tolerated bool
	// passedAt is the same for a program: a failure from before it stands.
	passedAt  ledger.Seq
	tolerance *tolerance
	held      map[string]string // lock to holder
	// redoOnResume is set if the work of earlier executions does not count.
	redoOnResume bool
	// Finished work is redone if it began before staleBefore, or before the work of a leader.
	staleBefore ledger.Seq
	leaders     []*Step
	undoers     []undoer
}

// takeOwnKeys adds the step's own constant keys to what it has inherited.
func (s *Step) takeOwnKeys() {
	s.sensitive = s.sensitive || s.Sensitive
	s.redoOnResume = s.redoOnResume || s.RedoOnResume
	s.tolerated = s.tolerated || s.parent.program == nil && s.before.WasDone && (s.CatchErrors || s.MaxFailures.IsSet())
	if s.isPart {
		return
	}
	for _, name := range s.Needs {
		s.followsAt = max(s.followsAt, s.parent.child(name).latestUpstream(map[*Step]bool{}))
	}
	if s.Always {
		s.halt = context.Background()
		if s.stop.Err() != nil {
			s.stop = s.halt
		}
		if s.Undoes == "" {
			s.staleBefore = max(s.staleBefore, s.followsAt)
		}
	}
	for _, name := range slices.Concat(s.RedoWith, []string{s.Undoes}) {
		if leader := s.block().visible(name); leader != nil {
			s.leaders = append(slices.Clip(s.leaders), leader)
		}
	}
	s.undoers = slices.Concat(s.undoers, s.findUndoers())
}

// latestUpstream returns the place of the latest attempt by the step or by anything it follows.
// It also sees through steps that were passed over after a failure.
func (s *Step) latestUpstream(seen map[*Step]bool) (latest ledger.Seq) {
	if closed(s.ended) {
		return max(s.ranAt, s.followsAt)
	}
	for _, name := range s.Needs {
		if need := s.parent.child(name); !seen[need] {
			seen[need] = true
			latest = max(latest, need.latestUpstream(seen))
		}
	}
	return latest
}

// deadlineIn returns when work that starts now must end. No timeout and no deadline are zero.
func (s *Step) deadlineIn(timeout time.Duration) time.Time {
	own := time.Now().UTC().Add(timeout)
	if timeout == 0 || !s.deadline.IsZero() && s.deadline.Before(own) {
		return s.deadline
	}
	return own
}

func (s *Step) bounded(deadline time.Time) (context.Context, context.CancelFunc) {
	if deadline.IsZero() {
		return context.WithCancel(s.stop)
	}
	return context.WithDeadline(s.stop, deadline)
}
