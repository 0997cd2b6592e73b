package engine

import (
	"slices"

	"starter/internal/base/lists"
	"starter/internal/state/ledger"
)

// ties is how a step's finished work depends on that of other steps.
type ties struct {
	// Finished work is redone if it began before staleBefore, or before the work of a leader.
	staleBefore ledger.Seq
	leaders     []*Step
	// undoes is the step that this one undoes. undoneBy holds the reversals of this one, and
	// amid those between whose two steps it stands.
	undoes         *Step
	undoneBy, amid []*reversal
}

// ownLeaders returns the steps that the redo_with of s names.
func ownLeaders(s *Step) []*Step {
	leaders := lists.Map(s.RedoWith, func(name string) *Step { return s.enclosing().visible(name) })
	return lists.Filter(leaders, func(leader *Step) bool { return leader != nil })
}

// workOf returns the own work of s for target, or its work on no host.
func workOf(s *Step, target string) (work ledger.Work, found bool) {
	for _, unit := range []ledger.Unit{{Step: s.key, Target: target}, {Step: s.Path, Target: target}, {Step: s.Path}} {
		if work = s.Execution.Writer.Work(unit); work.Tried() {
			return work, true
		}
	}
	return work, false
}

// lastRan returns the place of the latest attempt of s for target or, if it has no work of its
// own there, of its latest anywhere.
func lastRan(s *Step, target string) ledger.Seq {
	if work, found := workOf(s, target); found {
		return work.Began
	}
	if s.ended.isRaised() {
		return s.ranSeq
	}
	return 0
}

const nothingToUndoMessage = "there is nothing to undo"

// nothingToUndo reports whether the step, or one round it, undoes one that was never tried on target.
func (t ties) nothingToUndo(target string) bool {
	undone := t.undoes
	if undone == nil {
		return false
	}
	if _, tried := workOf(undone, target); tried {
		return false
	}
	if !undone.ended.isRaised() {
		return undone.before.Execution == 0
	}
	// A step that lists this target had no work there. Any other is undone if it did anything at all.
	return !undone.tried || slices.Contains(undone.Execution.recorded(undone.Path).Targets, target)
}
