package report

import (
	"cmp"
	"slices"
	"time"

	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// step is a step of the plan, or one part of a step that repeats.
type step struct {
	path           outline.Path
	kind           string
	status         outline.Status
	message        string
	kept, caught   bool
	started, ended time.Time
	units          []unit
	parts          []string
	parent         *step
	inner          []*step
	// doneEarlier is set on a pending step that an earlier execution finished.
	doneEarlier bool
	// reached is set if the present execution has come to the step.
	reached bool
	// wouldChange is that of the step's event.
	wouldChange bool
}

// unit is a step's work for one target.
type unit struct {
	ledger.Unit
	work    ledger.Work
	status  outline.Status
	message string
	kept    bool
	// unfollowed is set where the status is unknown only because no worker follows the work any more.
	unfollowed bool
	// skip is set on work that the plan no longer comes to. It is the decision that lets the run go on.
	skip *ledger.Decision
}

// unitsOf returns where each of a step's units stands.
func unitsOf(run *ledger.Run, recorded *ledger.Step) []unit {
	units := make([]unit, len(recorded.Targets))
	for i, target := range recorded.Targets {
		u := &units[i]
		u.Unit = ledger.Unit{Step: recorded.Key, Target: target}
		if work := run.Work[u.Unit]; work != nil {
			u.work = *work
		}
		u.status, u.message = u.work.Standing()
		if earlier := u.work.Mark == nil && u.work.Result != nil && (u.work.Ended < recorded.Order || u.work.Adopted); !earlier {
			continue
		}
		u.kept = u.status.Done()
		// An earlier execution's failure is not this one's: the step has yet to come to that host.
		if !u.kept && recorded.Status == outline.Running {
			u.status, u.message = outline.Pending, ""
		}
	}
	return units
}

// stopsRun reports whether status is one that stops a run.
func stopsRun(status outline.Status) bool {
	return status == outline.Failed || status == outline.Unknown || status == outline.Waiting || status == outline.Cancelled
}

// tolerated reports whether the step, or one that contains it, succeeded whatever failed inside.
func (s *step) tolerated() bool {
	return s != nil && (s.status == outline.Succeeded || s.parent.tolerated())
}

// hosts returns the units that have a target.
func (s *step) hosts() []unit {
	if _, hostless := s.own(); hostless {
		return nil
	}
	return s.units
}

// own returns the one unit of a step that has no hosts.
func (s *step) own() (unit, bool) {
	if len(s.units) == 1 && s.units[0].Target == "" {
		return s.units[0], true
	}
	return unit{}, false
}

// note returns what the step says of itself.
func (s *step) note() string {
	own, _ := s.own()
	return cmp.Or(s.message, own.message)
}

func (v *view) layOut() {
	var add func(*step, outline.Path, outline.Step)
	add = func(parent *step, path outline.Path, planned outline.Step) {
		s := &step{path: path, kind: planned.Kind, parent: parent}
		if v.fill(s); planned.LeftOut && s.status == outline.Pending {
			s.status, s.message = outline.Skipped, outline.LeftOutMessage
		}
		v.steps = append(v.steps, s)
		if parent != nil {
			parent.inner = append(parent.inner, s)
		}
		for _, part := range s.parts {
			add(s, path.Part(part), planned)
		}
		if len(s.parts) > 0 {
			return
		}
		for _, inner := range v.Inside(path, planned) {
			add(s, path.Child(inner.Name), inner)
		}
	}
	for _, planned := range v.Begin.Outline {
		add(nil, outline.Path(planned.Name), planned)
	}
}

// fill gives s what the ledger says of it.
func (v *view) fill(s *step) {
	recorded := v.Steps[s.path]
	present := recorded != nil && recorded.Execution == v.Begin.Execution
	s.status, s.reached = outline.Pending, present
	if !present && s.parent != nil && s.parent.status == outline.Skipped {
		s.status = outline.Skipped
		return
	}
	if recorded == nil {
		return
	}
	units := unitsOf(v.Run, recorded)
	done := recorded.WasDone && !slices.ContainsFunc(units, func(u unit) bool { return !u.status.Done() })
	// An execution that has not ended may simply not have come to the step yet.
	stands := done && (v.End == nil || s.parent != nil && s.parent.kept)
	if !present && !stands {
		s.doneEarlier = done
		return
	}
	s.status, s.message, s.kept, s.units = recorded.Status, recorded.Message, recorded.Kept || !present, units
	s.started, s.ended, s.caught, s.parts = recorded.Started, recorded.Ended, recorded.Caught, recorded.Parts
	s.wouldChange = recorded.WouldChange
	switch {
	case s.status != outline.Running || present && v.status == outline.Running:
	case !present || stands && len(units) > 0:
		s.status, s.kept = outline.Succeeded, true
	default:
		s.status = outline.Unknown
	}
	for i := range units {
		if units[i].status == outline.Running && v.status != outline.Running {
			units[i].status, units[i].message = outline.Unknown, "nobody is following it; a resume collects its outcome"
			units[i].unfollowed = true
		}
	}
}
