package engine

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"starter/internal/base/memo"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// inquiry is what keeps an execution from changing hosts, or from succeeding. It is safe for concurrent use.
type inquiry struct {
	execution *Execution
	// unsure is set if the review could not compare all the finished work with the plan.
	unsure bool
	// needed is that of the review's findings.
	needed map[ledger.Unit]bool
	// again holds, for each step as it is written, whether a further review before it found questions.
	again memo.Once[outline.Path, bool]
	// queries is what the execution ends with.
	queries atomic.Pointer[[]ledger.Query]
	// doubts has the questions of handlers, which only the walk comes to.
	mu     sync.Mutex
	doubts []ledger.Query
}

// all returns the questions that the execution ends with.
func (i *inquiry) all() []ledger.Query {
	i.mu.Lock()
	defer i.mu.Unlock()
	slices.SortFunc(i.doubts, func(a, b ledger.Query) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Concat(*cmp.Or(i.queries.Load(), new([]ledger.Query)), i.doubts)
}

var errQuestions = errors.New("the resume has questions")

// prepare readies an execution for its walk. It fails with errQuestions if it has to stop for the operator first.
func (i *inquiry) prepare() error {
	e := i.execution
	if _, err := e.hostLimit.within(nil); err != nil {
		return err
	}
	resumed := ledger.Look(e.Writer, func(run *ledger.Run) bool { return len(run.Work) > 0 })
	keepsSecrets := e.Plan.KeepsSecrets() && (!e.DryRun || e.Check) // a mere dry run asks no host for its marks
	if !resumed && !keepsSecrets {
		return nil
	}
	if err := e.ObeyPolicy(); err != nil {
		return err
	}
	r, err := i.reviewFully(!resumed && e.HasNone())
	if e.strays.leftOpen = ledger.Look(e.Writer, openCommands); err != nil || e.halted.Err() != nil {
		return err
	}
	if keepsSecrets {
		if err := i.checkEstate(r); err != nil {
			return err
		}
	}
	i.unsure = r.findings.unsure.Load()
	queries := i.dropped(r, false)
	if !e.DryRun { // which goes on, and shows each step's own question
		queries = append(r.questions(), queries...)
	}
	if len(queries) == 0 {
		return nil
	}
	if i.queries.Store(&queries); e.DryRun {
		return nil
	}
	return errQuestions
}

// reviewFully acts on what a review has found, and has another made where that bears on steps which it had passed.
func (i *inquiry) reviewFully(statesStay bool) (*Execution, error) {
	e := i.execution
	r, err := e.review(statesStay)
	if err == nil && (e.strays.carryOut(r, false) || len(r.findings.moves) > 0) {
		if r, err = e.review(false); err == nil {
			e.strays.carryOut(r, false)
		}
	}
	if err == nil && len(r.findings.needed) > 0 {
		i.needed = r.findings.needed
		if r, err = e.review(false); err == nil {
			e.strays.carryOut(r, false)
			maps.Copy(i.needed, r.findings.needed)
		}
	}
	return r, err
}

// dropped returns the questions on work that the walk of an execution, or of its review, has not come to.
func (i *inquiry) dropped(walked *Execution, over bool) []ledger.Query {
	e := i.execution
	leftovers := walked.accounts.Leftovers()
	if len(leftovers) == 0 {
		return nil
	}
	var redone ledger.Seq
	debts := ledger.Look(e.Writer, func(run *ledger.Run) []ledger.Debt {
		for i, old := range leftovers {
			leftovers[i].Work = *run.Work[old.Unit]
		}
		redone = run.Redone
		return run.Debts()
	})
	return walked.accounts.Dropped(leftovers, debts, redone, over)
}

// reviewBefore has the plan reviewed again before a step that is later undone, such as a drain, if
// the first review could not see all that the finished steps will be given.
func (i *inquiry) reviewBefore(s *Step) error {
	e := i.execution
	if !i.unsure || len(s.undoneBy) == 0 {
		return nil
	}
	asks, err := i.again.Do(s.Path.Plain(), func() (bool, error) {
		r, err := e.review(false)
		if err != nil {
			return false, err
		}
		queries := append(r.questions(), i.dropped(r, false)...)
		if len(queries) > 0 {
			i.queries.Store(&queries)
		}
		return len(queries) > 0, nil
	})
	if asks {
		return errQuestions
	}
	return err
}
