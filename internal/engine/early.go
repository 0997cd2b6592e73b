package engine

import "starter/internal/plan/outline"

// StartEarly evaluates the first step of a new run while Temporal is still starting the workflow, so
// that the logins to its hosts overlap with that. The step's work still waits for the workflow's request.
func (e *Execution) StartEarly() {
	if e.DryRun || e.began > 1 {
		return
	}
	for s := e.root; ; s.early.raise() {
		if s.start(); s.block == nil || s.opened.await(e.Run.Attached) != nil || s.ended.isRaised() || s.block.program != nil || len(s.block.members()) == 0 {
			return
		}
		s = s.block.members()[0]
		isPlainGroup := s.Kind == outline.KindGroup && !s.repeats() && !s.Lock.IsSet() && !s.Timeout.IsSet()
		isOnHosts := s.block == nil && (s.Targets.IsSet() || s.hasTargets && s.TakesHosts)
		if s.When != nil || len(s.needs) > 0 || !isPlainGroup && !isOnHosts {
			return
		}
	}
}

// logInEarly makes the unit's first try at reaching its host, if its step was started early. A failure is
// kept for the attempt, so that a wrong password is not sent one more time.
func (u *unit) logInEarly() {
	if s, m := u.step, u.step.Execution.machines; s.early.isRaised() && !s.requested.isRaised() && u.site.Host != nil {
		if _, err := u.site.Host.Connect(m.attached, u.site.RunAs); err != nil {
			_ = m.failedEarly.Obtain(u.site, func() error { return err })
		}
	}
}
