package engine

import (
	"cmp"
	"errors"
	"slices"

	"starter/internal/engine/debt"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// This file has what a handler does about a change that it can neither claim nor rule out.

// errUndecided has a handler wait until the operator has said whether it is to run.
var errUndecided = errors.New("starter cannot tell whether its `on_change` is due")

// resolveDoubts has a handler that is about to run anyway pay for the doubtful changes too. Any other needs a --redo or a --keep.
func (d *due) resolveDoubts(h *Step, target string) error {
	e := h.Execution
	work, _ := workOf(h, target)
	if d.seq > 0 && !work.Finished() && !work.Open() && (h.block == nil || h.before.Execution == 0) {
		d.owe(e, d.doubts)
		return nil
	}
	cause := "by another plan, or by a step that has been edited since"
	if !slices.ContainsFunc(d.doubts, func(doubt debt.Debt) bool { return !doubt.Foreign }) {
		cause = "as another user"
	}
	if cause = "a change that no `on_change` step has followed yet was made " + cause; e.Check {
		return cannotTell("a run would ask whether it is due: " + cause)
	}
	// A decision from before the question was about something else.
	asked, decided := e.firstSeen("doubt "+string(h.Path.Plain())), h.decisions(target)
	if decided.Answered() < asked {
		h.markBusy()
		e.inquiry.mu.Lock()
		defer e.inquiry.mu.Unlock()
		e.inquiry.doubts = append(e.inquiry.doubts, ledger.Query{
			Unit: ledger.Unit{Step: h.key, Target: target}, Reason: "it may be due: " + cause + "; --redo runs it, and --keep goes on without it",
		})
		return errUndecided
	}
	var err error
	for _, doubt := range d.doubts {
		if doubt.Answered(); decided.Keep > decided.Redo && !e.DryRun {
			err = cmp.Or(err, doubt.Pay(e.Run.Attached))
		}
	}
	if decided.Redo >= decided.Keep {
		d.owe(e, d.doubts)
	}
	return err
}

// close follows a run that has succeeded. If it has left nothing out, no handler owes what it has dealt with.
func (d *debts) close() {
	e, books := d.execution, d.books.Values()
	if len(books) == 0 || !e.header.Selection.IsZero() || ledger.Look(e.Writer, leavesWorkUndone) {
		return
	}
	inParallel(books, e.Concurrency, func(book *debt.Book) { book.Close(e.Run.Attached) })
}

func leavesWorkUndone(run *ledger.Run) bool {
	for _, work := range run.Work {
		if status, _ := work.Standing(); !status.Done() {
			return true
		}
	}
	for _, step := range run.Steps {
		if step.Caught || step.Status == outline.Failed {
			return true
		}
	}
	return slices.ContainsFunc(run.Decisions, func(d ledger.Sequenced[ledger.Decision]) bool { return d.Item.Verb == ledger.Skip })
}
