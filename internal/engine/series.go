package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"starter/internal/base/memo"
	"starter/internal/base/value"
	"starter/internal/inventory"
	"starter/internal/plan/expr"
	"starter/internal/steps/kind"
)

const (
	// A series may be twice as long as the one before it was of use, so a plan whose steps keep changing wastes little.
	firstSeries, shortestSeries, longestSeries = 32, 4, 256
	// seriesLife is how long answers count, should a step be kept waiting by a slow host.
	seriesLife = time.Minute
)

// A series is steps that follow one another on the same hosts. When the first is due, each host is asked
// about them all at once. The answers for a step count only if no step before it has done any work, on any host.
type series struct {
	members []member
	began   time.Time
	// worked is the place of the first step that has done work, and reached that of the last to use the series.
	worked, reached atomic.Int64
	looks           memo.Table[string, *look]
}

type member struct {
	*Step
	prepare kind.Prepare
}

// seat is a step's place in a series. Its series is nil if it is in none.
type seat struct {
	*series
	place int64
}

// errNotAhead keeps an expression that is evaluated early from anything that is yet to be done or looked up.
var errNotAhead = errors.New("it is not known yet")

// joinSeries seats a step that is about to work on its hosts, in the series of the step before it or in a new one.
func joinSeries(s *Step) {
	b := s.parent.block
	if s.isPart || b.program != nil || s.Execution.DryRun && !s.Execution.Check || !fitsSeries(s) {
		return
	}
	length := firstSeries
	if len(s.needs) == 1 {
		last := s.needs[0]
		for last.ended.isRaised() && !last.wanted.isRaised() && len(last.needs) == 1 { // its `when` is false
			last = last.needs[0]
		}
		if last.ended.isRaised() && last.seat.series != nil {
			at := last.seat
			place := slices.IndexFunc(at.members, func(m member) bool { return m.Step == s })
			if place > 0 && int64(place) <= at.worked.Load() && time.Since(at.began) < seriesLife {
				s.seat = seat{at.series, int64(place)}
				at.reached.Store(int64(place))
				return
			}
			length = min(max(2*int(at.reached.Load()+1), shortestSeries), longestSeries)
		}
		if last.ended.isRaised() && last.outcome.changed && !s.Execution.Check { // then this one probably changes something too
			return
		}
	}
	if members := seriesFrom(s, length); len(members) > 1 {
		s.seat = seat{series: &series{members: members, began: time.Now()}}
		s.seat.worked.Store(int64(len(members)))
	}
}

// fitsSeries reports whether a host can say, before the step is due, that it has nothing to do.
func fitsSeries(s *Step) bool {
	action, foreseeable := s.Action.(kind.Foreseeable)
	return foreseeable && (action.SendsFiles() || s.Unless.IsSet()) && s.block == nil && s.before.Execution == 0 &&
		!s.Always && s.Undoes == "" && len(s.OnChange) == 0 && !s.Lock.IsSet() && !s.RunOn.IsSet() &&
		!s.Execution.part.LeftOut[s.Path.Plain()]
}

// seriesFrom returns s and the steps after it that need only the one before, and have its hosts and user.
func seriesFrom(s *Step, length int) (members []member) {
	l, scope := s.parent.block.list(), scopeAhead(s, nil)
	setting := func(step *Step) ([]string, error) {
		words, wordsErr := step.Targets.Eval(scope)
		runAs, runAsErr := step.RunAs.Eval(scope)
		return slices.Concat(words, []string{runAs}), cmp.Or(wordsErr, runAsErr)
	}
	first, _ := setting(s) // whose error the loop meets again
	for _, step := range l.steps[l.place[s]:min(l.place[s]+length, len(l.steps))] {
		follows := step == s || slices.Equal(step.needs, []*Step{members[len(members)-1].Step})
		if own, err := setting(step); !follows || !fitsSeries(step) || err != nil || !slices.Equal(own, first) {
			break
		}
		files := &sources{} // the step's own reading must come when it is due
		work, err := step.Action.(kind.Action).Work(kind.Step{
			Run: s.Execution.Run, Scope: scope, Ahead: true,
			Remember: func(name string, read func() ([]byte, error)) ([]byte, error) {
				return files.remember(step, name, read)
			},
		})
		if err != nil {
			break
		}
		members = append(members, member{step, work.OnHosts})
	}
	return members
}

// scopeAhead is the scope of the steps after s, as far as it is known. Nothing in it reaches a host or a state.
func scopeAhead(s *Step, target *inventory.Target) expr.Scope {
	scope, unknown := s.scope(), value.Unavailable(errNotAhead)
	scope.Target, scope.Targets = unknown, unknown
	scope.Group = func(string) (value.Value, error) { return value.Value{}, errNotAhead }
	scope.Step = func(name string) (value.Value, error) {
		if step := s.enclosing().visible(name); step != nil && step.ended.isRaised() {
			return step.Value(), nil
		}
		return value.Value{}, errNotAhead
	}
	if target != nil {
		scope.Target = s.Execution.gatherer.describe(target, nil)
		if !s.Execution.gatherer.knows(target) {
			fields := maps.Clone(scope.Target.Map())
			fields["facts"] = unknown
			scope.Target = value.Map(fields)
		}
	}
	return scope
}

// answersNext reports whether the series still has answers for the step after this one.
func (at seat) answersNext() bool {
	return at.series != nil && at.place < at.worked.Load() && int(at.place)+1 < len(at.members)
}

// noteWork makes the answers for the later steps stale.
func (at seat) noteWork() {
	for at.series != nil {
		if worked := at.worked.Load(); worked <= at.place || at.worked.CompareAndSwap(worked, at.place) {
			return
		}
	}
}
