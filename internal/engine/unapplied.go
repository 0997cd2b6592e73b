package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starter/internal/plan"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// unapplied names steps that a check has passed without doing their work: one that would change
// something, and one of which it cannot tell. Later steps find the estate without that work.
type unapplied struct{ change, doubt outline.Path }

func (u unapplied) with(steps []*Step) unapplied {
	for _, s := range steps {
		if s.ended.isRaised() {
			u = unapplied{cmp.Or(u.change, s.unapplied.change), cmp.Or(u.doubt, s.unapplied.doubt)}
		}
	}
	return u
}

// noteUnapplied sums up a step that is ending, with all inside it and all that it follows.
func noteUnapplied(s *Step) {
	if s.block != nil && s.started.isRaised() {
		s.unapplied = s.unapplied.with(s.block.members())
	}
	if s.outcome.changed {
		s.unapplied.change = cmp.Or(s.unapplied.change, s.Path)
	}
	if s.outcome.status == outline.Pending {
		s.unapplied.doubt = cmp.Or(s.unapplied.doubt, s.Path)
	}
	s.unapplied = s.unapplied.with(s.needs)
}

// unappliedBefore returns what a run would have done before it came to the step.
func unappliedBefore(s *Step) (before unapplied) {
	for step := s; step != nil; step = step.parent {
		if before = before.with(step.needs); step.block != nil && step.block.program != nil {
			p := step.block.program
			p.mu.Lock()
			before = before.with(p.steps)
			p.mu.Unlock()
		}
	}
	return before
}

// changeBefore names a step that would change a host before a run came to s, or is "".
func changeBefore(s *Step, host string) (found outline.Path) {
	seen := map[*Step]bool{}
	var search func(steps []*Step)
	search = func(steps []*Step) {
		for _, step := range steps {
			if seen[step] || !step.ended.isRaised() || step.unapplied.change == "" {
				continue
			}
			seen[step] = true
			if search(step.needs); found == "" && step.block != nil && step.outcome.changed {
				search(step.block.members())
			}
			if found == "" && wouldChange(step, host) {
				found = step.Path.Plain()
			}
			if found != "" {
				return
			}
		}
	}
	for step := s; step != nil && found == ""; step = step.parent {
		search(step.needs)
	}
	return found
}

// wouldChange reports whether a task of s would change a host, for that host or on another's behalf.
func wouldChange(s *Step, host string) bool {
	changes := func(work ledger.Work) bool {
		return work.Result != nil && work.Result.Changed && cmp.Or(work.Attempt.On, work.Result.Target) == host
	}
	c := s.crew.Load()
	if c == nil || !s.outcome.changed {
		return false
	}
	if !s.RunOn.IsSet() {
		work, _ := workOf(s, host)
		return changes(work)
	}
	return slices.ContainsFunc(c.units, func(u *unit) bool { return changes(u.work()) })
}

// excuse returns what a check says in place of a failure that a run might not meet, or "" if the failure stands.
// A command that was not run excuses little, or any plan that has one could never fail its check.
func excuse(s *Step, cause, target string) string {
	before := unappliedBefore(s)
	if cause = strings.TrimPrefix(cause, target+": "); before.change != "" {
		return fmt.Sprintf("it fails now, but %s would change first: %s", before.change, cause)
	}
	if before.doubt != "" && (len(s.amid) > 0 || strings.Contains(strings.ToLower(cause), "no such file or directory")) {
		return fmt.Sprintf("it fails now, but %s would run first: %s", before.doubt, cause)
	}
	return ""
}

// excuseOwn is excuse for an error of the step itself, such as a guard's. Only one that rests on other steps has any.
func excuseOwn(s *Step, err error) string {
	readsSteps := slices.ContainsFunc(s.Reads, func(r plan.Reading) bool { return r.Parameter == "" })
	if !s.Execution.Check || !readsSteps && (s.block == nil || s.block.program == nil) {
		return ""
	}
	return excuse(s, err.Error(), "")
}
