package engine

import (
	"slices"
	"sync/atomic"

	"starter/internal/base/memo"
	"starter/internal/base/value"
	"starter/internal/plan"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// Step is one step of the plan, or one part of a step that repeats, in one execution.
type Step struct {
	*plan.Step
	Execution *Execution
	Path      outline.Path
	// key is Path without its batches: the name of the step's work in the ledger.
	key    outline.Path
	parent *Step
	isPart bool
	// needs holds the steps of the same list that this one follows.
	needs []*Step
	// before is what earlier executions left of the step.
	before ledger.Step
	inheritance

	// A step has a block if it holds other steps, and a crew once it has tasks.
	block  *Block
	crew   atomic.Pointer[crew]
	pauses pauses
	watch  watch
	seat   seat
	// narrowed is set if --limit has taken some of the step's own targets away.
	narrowed bool
	groups   memo.Once[string, value.Value]

	// A step is started when it begins to be evaluated, wanted once its `when` holds, and requested when the workflow asks for it.
	// It is busy once it is known to have work, which waits for that request. It is opened when its
	// inside can be walked or it has ended.
	started, wanted, requested, busy, opened, ended signal
	// early is raised if StartEarly has started it.
	early signal
	ending
}

// add makes a step inside s.
func (s *Step) add(step *plan.Step, path, key outline.Path, isPart bool) *Step {
	e := s.Execution
	child := &Step{Step: step, Execution: e, Path: path, key: key, parent: s, isPart: isPart, before: e.recorded(path), inheritance: s.inheritance}
	if child.repeats() || step.Kind == outline.KindGroup || step.Kind == outline.KindSubPlan {
		child.block = newBlock(child)
	}
	return e.steps.Obtain(path, func() *Step { return child })
}

func (s *Step) repeats() bool { return !s.isPart && (s.ForEach.IsSet() || s.Batch.IsSet()) }

func (s *Step) isBatch() bool { return s.isPart && s.Batch.IsSet() }

// enclosing returns the group or plan in whose list the step is written.
func (s *Step) enclosing() *Block {
	if s.isPart {
		return s.parent.parent.block
	}
	return s.parent.block
}

func (s *Step) needsAreClear() bool {
	return !slices.ContainsFunc(s.needs, func(need *Step) bool { return !need.ended.isRaised() || !need.clear })
}

// decisions returns the operator's decisions on the step's work for a target.
func (s *Step) decisions(target string) ledger.Decided {
	return s.Execution.decisions.On(target, func(named outline.Path) bool { return named.Covers(s.Path) || named.Covers(s.key) })
}

func (s *Step) record(event ledger.StepEvent) {
	event.Path, event.Kind, event.Message = s.Path, s.Kind, s.Execution.Mask(event.Message)
	s.Execution.Writer.Add(ledger.Record{Step: &event})
}
