package engine

import (
	"cmp"
	"slices"
	"sync/atomic"

	"starter/internal/base/memo"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// states tracks which Terraform states a run's steps change. To the engine a state is only a name.
type states struct {
	execution *Execution
	planned   map[outline.Path]outline.Step
	// versions counts, for each state, the steps on it that are behind us.
	versions memo.Table[string, *atomic.Int64]
	// In a dry run: the states that a step would change, and whether there are any.
	changing   memo.Table[string, bool]
	unforeseen atomic.Bool
}

// anyState is the name of the state that a program's call may change, such as a command that runs Terraform.
const anyState = "*"

func (s *states) version(state string) *atomic.Int64 {
	return s.versions.Obtain(state, func() *atomic.Int64 { return &atomic.Int64{} })
}

// passed says that a step on the state is behind us, so that later lookups read it again.
func (s *states) passed(state string) {
	s.version(state).Add(1)
	s.execution.Run.Fleet.Refresh()
}

// wouldChange tells a dry run that what the state holds now says nothing of later steps.
func (s *states) wouldChange(state string) {
	s.changing.Obtain(state, func() bool { return true })
	s.unforeseen.Store(true)
}

// seesAllHosts reports whether groups have the hosts that they will have when the run comes to them.
func (s *states) seesAllHosts() bool { return !s.execution.DryRun || !s.unforeseen.Load() }

// foreseeable fails in a dry run that has passed a step which would change the state.
func (s *states) foreseeable(state string) error {
	if s.changing.Get(state) {
		return kind.ErrNotYet
	}
	return nil
}

func (e *Execution) sightings(query string) []ledger.Sequenced[ledger.Sighting] {
	return ledger.Look(e.Writer, func(run *ledger.Run) []ledger.Sequenced[ledger.Sighting] { return run.Sightings[query] })
}

// sight implements kind.Run.Sight. The steps before one that has started on the state must go on
// seeing the machines that they worked on.
func (s *states) sight(state, query string, read func(version int) ([]byte, error)) ([]byte, error) {
	e := s.execution
	if err := s.foreseeable(state); err != nil {
		return nil, err
	}
	sightings := e.sightings(query)
	_, next := s.changes(state)
	for _, sighting := range slices.Backward(sightings) {
		if sighting.Seq < next {
			return e.Key.Open(sighting.Item.Found)
		}
	}
	found, err := read(int(s.version(state).Load() + s.version(anyState).Load()))
	if digest := e.Key.Fingerprint(string(found)); err == nil && (len(sightings) == 0 || sightings[len(sightings)-1].Item.Digest != digest) {
		e.Writer.Add(ledger.Record{Sighting: &ledger.Sighting{Query: query, Digest: digest, Found: e.Key.Seal(found)}})
	}
	return found, err
}

// changes returns the place of the latest attempt to change the state by a step that this
// execution has reached, and of the first after that by a step that is still ahead. None is 0.
func (s *states) changes(state string) (last, next ledger.Seq) {
	changes := ledger.Look(s.execution.Writer, func(run *ledger.Run) []ledger.Sequenced[outline.Path] {
		return slices.Concat(run.StateChanges[state], run.StateChanges[anyState])
	})
	slices.SortFunc(changes, func(a, b ledger.Sequenced[outline.Path]) int { return cmp.Compare(a.Seq, b.Seq) })
	for _, change := range changes {
		if !s.ahead(change.Item) {
			last, next = change.Seq, 0
		} else if next == 0 {
			next = change.Seq
		}
	}
	return last, next
}

// ahead reports whether this execution may yet come to the step at path.
func (s *states) ahead(path outline.Path) bool {
	planned := false
	for enclosing := path; enclosing != ""; enclosing, _, _ = enclosing.Split() {
		step, found := s.planned[enclosing.Plain()]
		planned = planned || found && (enclosing == path || step.Program)
	}
	for enclosing := path; enclosing != ""; enclosing, _, _ = enclosing.Split() {
		if step := s.execution.steps.Get(enclosing); step != nil && step.started.isRaised() {
			return planned && enclosing != path && !step.ended.isRaised()
		}
	}
	return planned
}
