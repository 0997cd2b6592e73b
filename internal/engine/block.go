package engine

import (
	"cmp"
	"sync"

	"starter/internal/base/value"
	"starter/internal/inventory"
	"starter/internal/plan"
	"starter/internal/plan/expr"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// Block is the inside of a step that holds others: the steps of a group or a plan, the parts of a
// step that repeats, or the calls of a program.
type Block struct {
	step *Step
	// written makes, once, the steps that the plan lists here.
	written func() *list
	// parameters are those of a plan.
	parameters value.Fields
	// parts is in the order of the plan. They start in that of queue, with the interrupted ones first.
	parts, interrupted []*Step
	queue              *list
	program            *Program
	dues               groupDues
	closing            sync.Once
	// running is raised once runItems has been called.
	running signal
}

// list is steps in the order in which they may start.
type list struct {
	steps []*Step
	named map[string]*Step
	place map[*Step]int
}

func (l *list) add(s *Step) {
	if l.place == nil {
		l.named, l.place = map[string]*Step{}, map[*Step]int{}
	}
	l.named[s.Name], l.place[s], l.steps = s, len(l.steps), append(l.steps, s)
}

func newBlock(s *Step) *Block {
	b := &Block{step: s}
	b.written = sync.OnceValue(func() *list {
		l := &list{}
		for _, inner := range s.Inner() {
			child := s.add(inner, s.Path.Child(inner.Name), s.key.Child(inner.Name), false)
			for _, name := range inner.Needs {
				child.needs = append(child.needs, l.named[name])
			}
			if b.subPlan() != nil {
				child.parameters, child.item = b.parameters, value.Value{}
			}
			l.add(child)
		}
		tieReversals(l)
		return l
	})
	return b
}

func (b *Block) subPlan() *plan.SubPlan {
	sub, _ := b.step.Action.(*plan.SubPlan)
	return sub
}

func (b *Block) list() *list {
	if b.step.repeats() {
		return cmp.Or(b.queue, &list{})
	}
	return b.written()
}

// members returns the steps inside. Those of a program may be read only once it has ended.
func (b *Block) members() []*Step {
	if b.program != nil {
		return b.program.steps
	}
	return b.list().steps
}

// plan returns the block of the plan in which b is written.
func (b *Block) plan() *Block {
	for b.subPlan() == nil {
		b = b.step.enclosing()
	}
	return b
}

// visible returns the nearest step of this name in the block or round it, within one plan.
func (b *Block) visible(name string) *Step {
	for ; ; b = b.step.enclosing() {
		if found := b.written().named[name]; found != nil || b.subPlan() != nil {
			return found
		}
	}
}

// open readies the block. The workflow then walks it, and calls Close.
func (b *Block) open() (outcome, error) {
	s, running := b.step, outcome{status: outline.Running}
	if s.repeats() {
		labels, err := b.divide()
		if err == nil && len(labels) == 0 && s.narrowed {
			return s.withoutHosts(), nil
		}
		if err == nil {
			s.record(ledger.StepEvent{Status: outline.Running, Parts: labels})
		}
		return running, err
	}
	scope := s.scope()
	if err := s.takeHosts(scope); err != nil {
		return running, err
	}
	if s.Targets.IsSet() && len(s.targets) == 0 {
		return s.withoutHosts(), nil
	}
	runAs, runAsErr := s.RunAs.Eval(scope)
	lockName, lockErr := s.Lock.Eval(scope)
	timeout, timeoutErr := s.Timeout.Eval(scope)
	if err := cmp.Or(runAsErr, b.takeParameters(scope), lockErr, timeoutErr); err != nil {
		return running, err
	}
	s.runAs = cmp.Or(runAs, s.runAs)
	if s.isHandler() {
		if walk, err := b.findDues(); err != nil || !walk {
			return outcome{status: outline.Skipped, message: notDueMessage}, err
		}
	}
	if err := b.hold(lockName); err != nil {
		return running, err
	}
	s.limit(timeout)
	s.record(ledger.StepEvent{Status: outline.Running})
	if sub := b.subPlan(); sub != nil {
		if interpreter, ok := sub.Plan.Program.(Interpreter); ok {
			if s.Execution.findings != nil {
				return running, kind.ErrNotYet // a program asks its own questions, before it has any effect
			}
			return running, startProgram(b, interpreter)
		}
	}
	return running, nil
}

// hold takes the named lock, if there is a name, for the steps inside. A step that was finished or is
// skipped takes it only if one of them has work, since the lock may be reserved for a step that comes later.
func (b *Block) hold(name string) error {
	s := b.step
	if name == "" || s.Execution.DryRun {
		return nil
	}
	s.locks = s.locks.With(s.Execution.Key.Fingerprint(name), string(s.Path))
	if s.before.WasDone || s.decisions("").Skipped() {
		return nil
	}
	ctx, cancel := s.waiting()
	defer cancel()
	// A part that was interrupted, and may have a host drained, gets its lock back before any other.
	for _, other := range s.parent.block.interrupted {
		if other == s {
			break
		}
		_ = other.opened.await(ctx) // Take reports a cancel
	}
	return s.locks.Take(ctx, s.markBusy)
}

func (b *Block) takeParameters(scope expr.Scope) error {
	s, sub := b.step, b.subPlan()
	if sub == nil {
		return nil
	}
	given, err := sub.Parameters.Eval(scope)
	if err != nil {
		return err
	}
	if name := sub.Plan.TargetsParameter(); sub.Plan.Program != nil && name != "" && s.hasTargets && given[name].IsZero() {
		hosts := value.ListOf(s.targets, func(target *inventory.Target) value.Value { return value.String(target.Name) })
		given = value.Merge(value.Map(given), value.Map(value.Fields{name: hosts})).Map()
	}
	bound, err := sub.Plan.Bind(given)
	b.bind(sub.Plan, bound)
	return err
}

func (b *Block) bind(p *plan.Plan, bound value.Fields) {
	b.parameters = bound
	for _, parameter := range p.Parameters {
		if parameter.Sensitive {
			b.step.Execution.HideValue(bound[parameter.Name])
		}
	}
}

// Close ends the step, once the steps inside have been walked.
func (b *Block) Close() outline.Verdict {
	s := b.step
	b.closing.Do(func() {
		if s.ended.isRaised() {
			return
		}
		for _, member := range b.members() {
			if member.ended.isRaised() {
				s.ranSeq, s.changedSeq, s.tried = max(s.ranSeq, member.ranSeq), max(s.changedSeq, member.changedSeq), s.tried || member.tried
			}
		}
		sum, err := b.sum()
		if err == nil && sum.status.Done() {
			b.payDues()
		}
		s.end(sum, err)
	})
	return s.verdict
}

// sum returns what the steps inside come to.
func (b *Block) sum() (outcome, error) {
	s, members := b.step, b.members()
	sum := outcome{status: outline.Skipped}
	for _, member := range members {
		status := outline.Pending
		if member.ended.isRaised() {
			status, sum.changed = member.status, sum.changed || member.outcome.changed
		}
		if worst := outline.Worst(sum.status, status); worst != sum.status {
			if sum.status = worst; !status.Done() && status != outline.Pending {
				sum.cause = blame(member)
			}
		}
	}
	if sum.status == outline.Pending && s.halt.Err() != nil {
		sum.status = outline.Cancelled
	}
	switch sub := b.subPlan(); {
	case s.repeats():
		sum.fields = func() value.Fields { return partFields(s, b.parts) }
	case b.program != nil:
		return b.program.conclude(sum)
	case sub == nil:
		sum.fields = func() value.Fields { return groupFields(members) }
	case sum.status.Done():
		returned, err := sub.Plan.Return.Eval(s.scopeIn(b, b.parameters))
		if err != nil && !s.Execution.part.IsZero() { // it may use steps or hosts that are left out
			if returned = (value.Value{}); s.parent != nil {
				returned = value.Unavailable(err)
			}
			err = nil
		}
		if s.sensitive {
			s.Execution.HideValue(returned)
		}
		sum.fields = valued(returned)
		return sum, err
	}
	return sum, nil
}
