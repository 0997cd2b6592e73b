package resume

import (
	"fmt"
	"strings"

	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// Dropped returns a question for each host, or other work, that the run would leave failed, drained or
// running without a word, because the plan no longer comes to it. Until the walk is over, that is only
// work which is known to be gone.
func (a *Accounts) Dropped(leftovers []Leftover, debts []ledger.Debt, redone ledger.Seq, over bool) (queries []ledger.Query) {
	owed := map[ledger.Unit][]ledger.Debt{}
	for _, debt := range debts {
		owed[debt.Unit] = append(owed[debt.Unit], debt)
	}
	asked := map[ledger.Decision]bool{}
	for _, old := range leftovers {
		reason, skip := a.whyDropped(old, owed[old.Unit], redone, over)
		if reason != "" && !asked[skip] && !a.decisions.Of(old.Unit).Skipped() {
			asked[skip] = true
			queries = append(queries, ledger.Query{Unit: old.Unit, Reason: reason, Skip: &skip})
		}
	}
	return queries
}

func (a *Accounts) whyDropped(old Leftover, debts []ledger.Debt, redone ledger.Seq, over bool) (reason string, skip ledger.Decision) {
	a.mu.Lock()
	visited, passedOver := a.hosts[old.Target], old.Gone == StepGone && hasFailed(old.Work) && a.successorLacks(old.Unit)
	a.mu.Unlock()
	vanished := func() bool { return over && old.Target != "" && !visited && !a.isKnown(old.Target) }
	left := old.Target != "" && (old.Gone == HostGone || passedOver || old.Gone == PartGone && strings.Contains(string(old.Step), "["+old.Target+"]")) || vanished()
	fate, skip := "the plan no longer comes to it", ledger.Decision{Verb: ledger.Skip, Step: old.Step, Target: old.Target}
	if left {
		fate, skip.Step = "it has left its group or the state", ""
	}
	if old.Work.Open() && (old.Work.Attempt.BootID != "" || old.Work.Attempt.State != "") && (over || old.Gone != NothingGone) {
		return "it may still be running and cannot be collected, and " + fate, skip
	}
	for _, debt := range debts {
		if _, planned := a.planned[debt.Owed.Plain()]; left || debt.Undoes && (over || !planned || old.Gone == PartGone) {
			if !left {
				skip.Step = debt.Owed
			}
			return fmt.Sprintf("it is still owed the step %s, but %s", debt.Owed, fate), skip
		}
	}
	// A plan may pick its hosts by a check. If finished work has been done again, that may be why a host is no longer picked.
	failed := max(old.Work.Ended, old.Work.Setback.Seq)
	if left && hasFailed(old.Work) && (redone < failed || !a.isWithin(old.Step, picksHosts) || !a.isKnown(old.Target)) {
		return "it failed there, and " + fate, skip
	}
	return "", skip
}

// picksHosts reports whether an expression gives the hosts of a step.
func picksHosts(step outline.Step) bool { return strings.Contains(step.Targets, "${{") }

// successorLacks reports whether new steps stand in the place of a unit's own, and none of them has its host.
func (a *Accounts) successorLacks(unit ledger.Unit) (lacks bool) {
	for key, roster := range a.rosters {
		if a.standsInPlaceOf(key, unit.Step) {
			if lacks = true; roster[unit.Target] {
				return false
			}
		}
	}
	return lacks
}

func hasFailed(work ledger.Work) bool {
	// An attempt that never started leaves things as the one before it did.
	return work.Setback.Seq > 0 || work.Result != nil && !work.Finished() && (work.Result.Status != outline.Pending || work.Attempt.Number > 1)
}
