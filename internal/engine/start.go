package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"starter/internal/ledger"
	"starter/internal/outline"
	"starter/internal/value"
)

// Start sets the step going, unless it already is. The channel is closed when Opening has an answer.
func (s *Step) Start() <-chan struct{} {
	s.start.Do(func() {
		s.startedAt = time.Now()
		close(s.started)
		go s.run()
	})
	return s.opened
}

// Opening returns the step's verdict if it has ended, and otherwise what is inside it.
func (s *Step) Opening() outline.Opening {
	if closed(s.ended) {
		return outline.Opening{Verdict: s.verdict}
	}
	opening := outline.Opening{Verdict: outline.Verdict{Status: outline.Running}, Rolling: s.rolling}
	for _, part := range s.parts {
		if !closed(part.ended) {
			_, _, label := part.Path.Split()
			opening.Parts = append(opening.Parts, label)
		} else if s.rolling && !part.verdict.Status.Done() {
			break
		}
	}
	return opening
}

func (s *Step) run() {
	defer close(s.opened)
	s.takeSetting()
	// After a cancel, a step that an earlier execution started is still walked, so that whatever
	// it left running is collected.
	if s.halt.Err() != nil && s.before.Execution == 0 {
		s.end(Outcome{Status: outline.Pending}, nil)
		return
	}
	outcome, err := s.perform()
	if err != nil || outcome.Status != outline.Running {
		s.end(outcome, err)
	}
}

// errLater is what `when` runs into if it needs an item or a host that is not chosen yet.
var errLater = errors.New("target and item are not known here")

func (s *Step) perform() (Outcome, error) {
	scope := s.Scope()
	if s.When != nil {
		early := scope
		early.Target = value.Unavailable(errLater)
		if s.repeats() && s.ForEach.IsSet() {
			early.Item = early.Target
		}
		if wanted, err := s.When.Bool(early); err != nil && !errors.Is(err, errLater) {
			return Outcome{}, err
		} else if err == nil && !wanted {
			return Outcome{Status: outline.Skipped, Message: "its `when` is false"}, nil
		}
	}
	if s.holdsSteps() {
		return s.open()
	}
	return s.Execution.Perform(s)
}

// takeSetting adds the step's own constant keys to what it has inherited.
func (s *Step) takeSetting() {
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

func (s *Step) needsAreClear() bool {
	return s.isPart || !slices.ContainsFunc(s.Needs, func(name string) bool {
		need := s.parent.child(name)
		return !closed(need.ended) || !need.clear
	})
}

// working notes that the step does, or waits for, something real.
func (s *Step) working() {
	for step := s; step != nil; step = step.parent {
		step.beginWork.Do(func() { close(step.busy) })
	}
}

func (s *Step) record(event ledger.StepEvent) {
	event.Path, event.Kind, event.Message = s.Path, s.Kind, s.Execution.masker.Mask(event.Message)
	s.Execution.Writer.Add(ledger.Record{Step: &event})
}
