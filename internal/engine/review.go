package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"starter/internal/engine/lock"
	"starter/internal/engine/resume"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// A review goes over the whole plan before a resume changes any host. It is a dry run on a copy of the
// ledger that asks hosts only who they are. It finds the work that has a new name, the commands that no
// step will collect, and the questions for the operator.

// findings is what a review has come across. It is safe for concurrent use.
type findings struct {
	// statesStay has lookups read Terraform's states as they are, though steps would change them.
	statesStay bool
	// blind is set once hosts cannot be foreseen, and unsure once some finished work could not be compared with the plan.
	blind, unsure atomic.Bool

	mu      sync.Mutex
	moves   []ledger.Move
	queries []query
	// needed holds the work that has been undone, and has to be done again for the steps that follow it.
	needed map[ledger.Unit]bool
	// sites holds one for each host and user.
	sites map[[2]string]*kind.Site
}

// query is a question for the operator. It lapses if some step claims the work that it is about.
type query struct {
	ledger.Query
	about ledger.Unit
}

func (f *findings) add(add func()) {
	if f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
		add()
	}
}

// review returns the execution that has gone over the plan.
func (e *Execution) review(statesStay bool) (_ *Execution, err error) {
	r := &Execution{Config: e.Config, header: e.header, began: e.began, asked: e.asked, decisions: e.decisions, machines: e.machines, part: e.part}
	r.DryRun, r.Check, r.Unattended, r.Writer = true, false, false, e.Writer.Fork()
	r.findings = &findings{statesStay: statesStay, needed: map[ledger.Unit]bool{}, sites: map[[2]string]*kind.Site{}}
	if r.Keeper, err = e.ForReview(r.Writer); err != nil {
		return nil, err
	}
	r.inquiry.needed = e.inquiry.needed
	r.halted, r.forced = context.Background(), context.Background()
	r.assemble(e.hooks, lock.Reserve(nil, nil))
	r.Run.Fleet.TakeAnswers(e.Run.Fleet)
	defer e.Run.Fleet.TakeAnswers(r.Run.Fleet)
	for _, s := range r.root.block.members() {
		if err := foresee(s); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// foresee evaluates a step of a review, with all inside it, if a run would come to it.
func foresee(s *Step) error {
	if !s.needsAreClear() && (!s.Always || s.isPart) {
		return nil
	}
	s.requested.raise()
	s.start()
	if err := s.opened.await(s.Execution.Run.Attached); err != nil {
		return err
	}
	if !s.ended.isRaised() {
		for _, member := range s.block.members() {
			if err := foresee(member); err != nil {
				return err
			}
		}
		s.block.Close()
	}
	if f := s.Execution.findings; s.status == outline.Pending && s.Execution.unforeseeable(s.err) {
		f.unsure.Store(f.unsure.Load() || s.before.Execution > 0)
		f.blind.Store(f.blind.Load() || s.ChangesHosts())
		for _, target := range s.targets {
			if work, _ := workOf(s, target.Name); !s.before.WasDone && !work.Finished() && !s.decisions(target.Name).Skipped() {
				needsPreparing(s, target.Name)
			}
		}
	}
	return nil
}

// questions returns what a review has to ask the operator.
func (e *Execution) questions() (queries []ledger.Query) {
	leftovers := e.accounts.Leftovers()
	for _, q := range e.findings.queries {
		if q.about == (ledger.Unit{}) || slices.ContainsFunc(leftovers, func(old resume.Leftover) bool { return old.Unit == q.about }) {
			queries = append(queries, q.Query)
		}
	}
	return queries
}
