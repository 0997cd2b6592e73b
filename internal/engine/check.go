package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"starter/internal/base/value"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// A check is a dry run that makes attempts, but only at tasks that compare or only read. Each unit ends
// as succeeded, and changed if a run would change its host; as pending, if the check cannot tell; or as failed.

// cannotTell is kind.ErrNotYet with a cause of its own.
type cannotTell string

func (c cannotTell) Error() string      { return string(c) }
func (cannotTell) Is(target error) bool { return target == kind.ErrNotYet }

// causeOfDoubt says why a check can see no further.
func causeOfDoubt(err error) string {
	if cause, found := errors.AsType[cannotTell](err); found {
		return string(cause)
	}
	return "it depends on what a run would do before it"
}

// checkedUnit is a unit as a check sees it.
type checkedUnit struct{ *unit }

// compare is advance for a check.
func (u checkedUnit) compare() (again bool, err error) {
	s, e := u.step, u.step.Execution
	if err := cmp.Or(s.awaitTurn(), e.states.foreseeable(u.task.State)); err != nil {
		return false, err
	}
	if u.site.Host != nil && e.unreached.Get(loginOf(u.site)) {
		return false, cannotTell("an earlier step could not reach the host")
	}
	voids := u.voids
	if err = try(u.unit, false); err == nil && u.voids > voids {
		return true, nil
	}
	work := u.work()
	if u.task.ChangesState && (!work.Finished() || work.Result.Changed) {
		e.states.wouldChange(u.task.State)
	}
	if err != nil || work.Result == nil || work.Result.Status != outline.Failed {
		return false, err
	}
	u.tries++
	return u.awaitRetry(work)
}

// loginOf names the host and user that do a site's work.
func loginOf(site *kind.Site) [2]string { return [2]string{site.On.Name, site.RunAs} }

// onlyReads reports whether the unit's task changes nothing. The step's word outranks its kind's.
func (u checkedUnit) onlyReads() bool { return *cmp.Or(u.step.ReadOnly, &u.task.ReadOnly) }

// leftOut says why a check does not call the unit's task, if it does not.
func (u checkedUnit) leftOut() string {
	switch s := u.step; {
	case len(s.undoneBy) > 0:
		return "a check passes over it, since " + s.undoneBy[0].undoer.Name + " undoes it"
	case u.task.Compares || u.onlyReads():
		return ""
	}
	return "a check does not run it"
}

// judge turns the result of a check's attempt into its answer.
func (u checkedUnit) judge(result *ledger.Result, report kind.Report) {
	s := u.step
	u.hasRun = u.onlyReads()
	switch {
	case result.Status == outline.Cancelled:
	case (result.Status == outline.Pending || result.Status == outline.Unknown) && u.voids+1 < maxVoids:
		u.voids++ // it was cut off or never started, and is harmless to try again
		result.Status = outline.Pending
	case !result.Status.Done():
		result.Status = outline.Failed
		if said := excuse(s, u.cause(ledger.Work{Result: result}, result.Message), u.Target); said != "" {
			result.Status, result.Message = outline.Pending, said
		}
	case report.CannotTell == "" && (u.reaction.own == nil || result.Changed): // a handler that is due counts as a change
	case len(s.undoneBy) == 0 && u.unlessMayHold() != "":
		result.Status, result.Changed, result.Message = outline.Pending, false, u.unlessMayHold()
	case len(s.undoneBy) == 0 && u.dueBecause() != "":
		result.Changed, result.Message = true, "it would run, since "+u.dueBecause()
	default:
		result.Status, result.Changed, result.Message = outline.Pending, false, report.CannotTell
	}
}

// doubtfulTrigger fails if a check cannot tell whether some trigger of the handler h would change the host.
func doubtfulTrigger(h *Step, host string) error {
	for _, name := range h.OnChange {
		trigger := h.enclosing().visible(name)
		visits := trigger.watch.on(host)
		if slices.ContainsFunc(visits, visit.isUndecided) || len(visits) == 0 && trigger.ended.isRaised() && trigger.outcome.status == outline.Pending {
			return cannotTell("it depends on " + string(trigger.Path))
		}
	}
	return nil
}

// unlessMayHold says why an `unless` that fails now may hold by the time a run comes to it, or is "".
func (u checkedUnit) unlessMayHold() string {
	if !u.step.Unless.IsSet() || u.site.On == nil {
		return ""
	}
	if earlier := changeBefore(u.step, u.site.On.Name); earlier != "" {
		return "its `unless` fails now, but " + string(earlier) + " would change the host first"
	}
	return ""
}

// dueBecause says what shows that a unit which has not been skipped has something to change, or is "".
func (u checkedUnit) dueBecause() string {
	s := u.step
	switch {
	case s.undoes != nil && !s.Unless.IsSet(): // it only follows the step that it undoes
		return ""
	case u.reaction.seq > 0:
		return "its `on_change` is due"
	case s.Unless.IsSet():
		return "its `unless` fails"
	case s.Changed != nil && s.Changed.Source() == "true":
		return "nothing skips it, and its `changed` is true"
	}
	for reader := s; reader.parent != nil; reader = reader.parent {
		for _, t := range triggersOf(reader) {
			if t.sure && t.step.outcome.changed {
				return string(t.step.Path) + " would change"
			}
		}
	}
	return ""
}

// withoutOutput takes from a result's fields what only doing the work would give.
func (u checkedUnit) withoutOutput(fields value.Fields) {
	unknown := value.Unavailable(cannotTell("it needs the output of " + string(u.step.Path) + ", which would change"))
	for name := range fields {
		if name != "changes" { // Terraform's count, which is that of its plan
			fields[name] = unknown
		}
	}
}

// goesOnAfterFailure reports whether a check compares the steps after this one, which has failed. One
// host that is down then hides nothing of the others. A failure that the plan handles takes its usual course.
func goesOnAfterFailure(s *Step) bool {
	for outer := s; outer.parent != nil; outer = outer.parent {
		if outer.CatchErrors || outer.parent.block.program != nil {
			return false
		}
	}
	if s.block == nil || s.err != nil {
		c := s.crew.Load()
		return c != nil && c.units[0].target != nil
	}
	return !slices.ContainsFunc(s.block.members(), func(member *Step) bool { return !member.ended.isRaised() || !member.verdict.Status.Done() })
}

// tidyCheck removes what a check's commands have left in the hosts' journals, since no `prune` will know of them.
func (e *Execution) tidyCheck() {
	footholds, err := Footprint(ledger.Look(e.Writer, func(run *ledger.Run) *ledger.Run { return &ledger.Run{Footholds: run.Footholds} }), e.Key)
	var hosts errgroup.Group
	hosts.SetLimit(e.Concurrency)
	for _, at := range footholds {
		hosts.Go(func() error { return e.machines.pool.Host(at.Endpoint).Prune(e.Run.Attached, at.RunAs, e.header.ID) })
	}
	if err = errors.Join(err, hosts.Wait(), kind.RemoveScratch(e.Home, e.header.ID)); err != nil {
		e.Notify("Some of the check's own files could not be removed: " + strings.TrimSpace(err.Error()))
	}
}
