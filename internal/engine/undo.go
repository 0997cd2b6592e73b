package engine

import (
	"slices"

	"starter/internal/ledger"
	"starter/internal/outline"
)

// undoer is a step that `undoes` another, with the steps that run in between.
type undoer struct {
	step    *Step
	between []*Step
}

func (s *Step) findUndoers() (undoers []undoer) {
	for _, step := range s.parent.undoerOf[s.Name] {
		// Steps come after what they need, so one pass each way finds those on a path between the two.
		siblings := s.parent.Inner()
		after, before := map[string]bool{s.Name: true}, map[string]bool{step.Name: true}
		for _, sibling := range siblings {
			if slices.ContainsFunc(sibling.Needs, func(need string) bool { return after[need] }) {
				after[sibling.Name] = true
			}
		}
		found := undoer{step: s.parent.child(step.Name)}
		for _, sibling := range slices.Backward(siblings) {
			if !before[sibling.Name] {
				continue
			}
			for _, need := range sibling.Needs {
				before[need] = true
			}
			if after[sibling.Name] && sibling != step && sibling != s.Step {
				found.between = append(found.between, s.parent.child(sibling.Name))
			}
		}
		undoers = append(undoers, found)
	}
	return undoers
}

// workFor returns the step's own work for target, or its work on no host.
func (s *Step) workFor(target string) (work ledger.Work, found bool) {
	for _, unit := range []ledger.Unit{{Step: s.key, Target: target}, {Step: s.Path}} {
		if work = s.Execution.Writer.Work(unit); work.Attempt.Number > 0 || work.Result != nil {
			return work, true
		}
	}
	return work, false
}

// ranFor returns the place of the step's latest attempt for target or, if it has no work of its
// own there, of its latest anywhere.
func (s *Step) ranFor(target string) ledger.Seq {
	if work, found := s.workFor(target); found {
		return work.Began
	}
	if closed(s.ended) {
		return s.ranAt
	}
	return 0
}

// undoneFor reports whether work that began at since has been undone on target, and is needed
// again because something in between is still to do. Where all is finished, or its failures
// have been tolerated, it stays so.
func (u undoer) undoneFor(target string, since ledger.Seq, tolerated bool) bool {
	e := u.step.Execution
	undoneAt := u.step.ranFor(target)
	if u.step.holdsSteps() && u.step.before.Execution > 0 {
		undoneAt = max(undoneAt, u.step.before.Order)
	}
	return undoneAt > since && slices.ContainsFunc(u.between, func(step *Step) bool {
		redoAt := e.latestDecision(ledger.Redo, target, func(decided outline.Path) bool {
			return decided.Covers(step.Path) || step.Path.Plain().Covers(decided)
		})
		work, _ := step.workFor(target)
		finished := tolerated || step.before.WasDone || work.Finished() || step.skipped(target)
		return redoAt > undoneAt || !finished
	})
}

// nothingToUndo reports whether s undoes a step that was never tried on target.
func (s *Step) nothingToUndo(target string) bool {
	if s.Undoes == "" {
		return false
	}
	undone := s.block().child(s.Undoes)
	if _, tried := undone.workFor(target); tried {
		return false
	}
	if !closed(undone.ended) {
		return undone.before.Execution == 0
	}
	// A step that lists this target had no work there. Any other is undone if it did anything at all.
	return undone.ranAt == 0 || slices.Contains(s.Execution.lastWord(undone.Path).Targets, target)
}
