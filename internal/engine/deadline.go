package engine

import (
	"context"
	"errors"
	"time"
)

var errOverdue = errors.New("the timeout of an enclosing step has passed")

// limit gives the steps inside s this long from now, unless an enclosing step gives them less.
func (s *Step) limit(timeout time.Duration) {
	s.deadline = s.deadlineIn(timeout)
	if timeout > 0 && (s.allowance == 0 || timeout < s.allowance) {
		s.allowance = timeout
	}
}

// deadlineIn returns when work that starts now must end. No timeout and no deadline are zero.
func (s *Step) deadlineIn(timeout time.Duration) time.Time {
	own := time.Now().UTC().Add(timeout)
	if timeout == 0 || !s.deadline.IsZero() && s.deadline.Before(own) {
		return s.deadline
	}
	return own
}

// overdueIn reports whether the deadline of an enclosing step will have passed after wait.
func (s *Step) overdueIn(wait time.Duration) bool {
	return !s.deadline.IsZero() && time.Until(s.deadline) < wait
}

// expiry delivers when the deadline of an enclosing step passes, or never.
func (s *Step) expiry() <-chan time.Time {
	if s.deadline.IsZero() {
		return nil
	}
	return time.After(time.Until(s.deadline))
}

func (s *Step) bounded(deadline time.Time) (context.Context, context.CancelFunc) {
	if deadline.IsZero() {
		return context.WithCancel(s.stop)
	}
	return context.WithDeadline(s.stop, deadline)
}

// sleep reports whether the whole time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
