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
	slices.SortFunc(i.doubts, func(a, b ledger.Query) int { return cmp.Compare(a.Unit.String(), b.Unit.String()) })
	return slices.Concat(*cmp.Or(i.queries.Load(), new([]ledger.Query)), i.doubts)
}

var errQuestions = errors.New("the resume has questions")

// prepare readies an execution for its walk. It fails with errQuestions if it has to stop for the operator first.
func (e *Execution) prepare() error {
	if _, err := e.withinLimit(nil); err != nil {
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
	r, err := e.reviewFully(!resumed && e.HasNone())
	if e.leftOpen = ledger.Look(e.Writer, openCommands); err != nil || e.halted.Err() != nil {
		return err
	}
	if keepsSecrets {
		if err := e.checkEstate(r); err != nil {
			return err
		}
	}
	e.inquiry.unsure = r.findings.unsure.Load()
	queries := e.dropped(r, false)
	if !e.DryRun { // which goes on, and shows each step's own question
		queries = append(r.questions(), queries...)
	}
	if len(queries) == 0 {
		return nil
	}
	if e.inquiry.queries.Store(&queries); e.DryRun {
		return nil
	}
	return errQuestions
}

// reviewFully acts on what a review has found, and has another made where that bears on steps which it had passed.
func (e *Execution) reviewFully(statesStay bool) (*Execution, error) {
	r, err := e.review(statesStay)
	if err == nil && (e.carryOut(r, false) || len(r.findings.moves) > 0) {
		if r, err = e.review(false); err == nil {
			e.carryOut(r, false)
		}
	}
	if err == nil && len(r.findings.needed) > 0 {
		e.inquiry.needed = r.findings.needed
		if r, err = e.review(false); err == nil {
			e.carryOut(r, false)
			maps.Copy(e.inquiry.needed, r.findings.needed)
		}
	}
	return r, err
}

// dropped returns the questions on work that the walk of an execution, or of its review, has not come to.
func (e *Execution) dropped(walked *Execution, over bool) []ledger.Query {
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
func (e *Execution) reviewBefore(s *Step) error {
	if !e.inquiry.unsure || len(s.undoneBy) == 0 {
		return nil
	}
	asks, err := e.inquiry.again.Do(s.Path.Plain(), func() (bool, error) {
		r, err := e.review(false)
		if err != nil {
			return false, err
		}
		queries := append(r.questions(), e.dropped(r, false)...)
		if len(queries) > 0 {
			e.inquiry.queries.Store(&queries)
		}
		return len(queries) > 0, nil
	})
	if asks {
		return errQuestions
	}
	return err
}
