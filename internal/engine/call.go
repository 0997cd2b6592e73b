package engine

import (
	"cmp"
	"context"
	"slices"

	"starter/internal/base/lists"
	"starter/internal/inventory"
	"starter/internal/plan"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// Call is one effect of a program.
type Call struct {
	// Step is what to do. Its Name is a readable label, which need not be unique.
	Step plan.Step
	// Targets is nil for a call that has no hosts.
	Targets []*inventory.Target
	// Signature is the function and its arguments, without the targets. With a target and the
	// number of equal calls before it, it is what a resume knows the call by.
	Signature []string
	// Origin describes the code that makes the call, in a way that survives edits elsewhere.
	Origin string
	// Branch is from Program.Branch, or "" for the program's own line of work.
	Branch string
	// Pause says that the call only lets time pass. It is no progress, and a resume may drop it unasked.
	Pause bool
	// Caught says that the program handles a failure. A resume then keeps that failure if the
	// program went on to do more, so that it takes the same way again.
	Caught bool
	// ChangesState says that the call may change any Terraform state.
	ChangesState bool
	// AsWorker keeps the call from the run_as of the step that the program is in.
	AsWorker bool
	// Alone says that the program can ask for nothing else until the call has ended.
	Alone bool
	// Unused says that the program reads nothing of the answers but their failures, so a check that cannot tell may go on.
	Unused bool
}

func (c Call) isLocal() bool {
	return slices.ContainsFunc(c.Targets, func(target *inventory.Target) bool { return target.Endpoint.IsLocal() })
}

// Answer is how a call ended on one target.
type Answer struct {
	// Step is the one that served the target. A step that holds others has no Work.
	Step *Step
	ledger.Work
}

// Untold reports whether a check has passed over the call.
func (a Answer) Untold() bool {
	status, _ := a.Standing()
	return a.Step.status == outline.Pending && status == outline.Pending
}

// Call does what a call has left to do, and answers for each of its targets in order, or once if
// it has none. A failure is an answer, not an error.
func (p *Program) Call(call Call) ([]Answer, error) {
	steps, err := p.admit(call)
	if err != nil {
		return nil, err
	}
	distinct := slices.Compact(slices.SortedFunc(slices.Values(steps), func(a, b *Step) int { return cmp.Compare(a.Path, b.Path) }))
	for _, step := range distinct {
		p.launch(step, call.Alone && len(distinct) == 1)
	}
	e, retried := p.Step.Execution, false
	for _, step := range distinct {
		if step.ended.await(e.Run.Attached) != nil {
			return nil, ErrStopped
		}
		if !step.status.Done() && step.status != outline.Failed && (!e.Check || !call.Unused || step.halt.Err() != nil) {
			err = ErrStopped
		}
		retried = retried || step.busy.isRaised() && step.before.Execution > 0
	}
	p.mu.Lock()
	p.retrying[call.Branch] = retried
	p.mu.Unlock()
	// Anything that runs here may have run Terraform, whether or not it looks as if it would.
	if call.ChangesState || call.isLocal() {
		e.states.passed(anyState)
	}
	answers := make([]Answer, len(steps))
	for i, step := range steps {
		unit := ledger.Unit{Step: step.key}
		if call.Targets != nil {
			unit.Target = call.Targets[i].Name
		}
		answers[i] = Answer{step, e.Writer.Work(unit)}
	}
	return answers, err
}

// launch has the workflow start a step, unless the ledger settles it: so a resume costs no
// activity for a finished call.
func (p *Program) launch(step *Step, alone bool) {
	if step.before.WasDone && step.block == nil {
		step.start()
		select {
		case <-step.ended.done():
			return
		case <-step.busy.done():
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		p.asked, p.lastCallAlone = append(p.asked, step), alone
		p.news.raise()
		p.news = &signal{}
	}
}

// page waits until the program has steps for the workflow to start beyond the first from, or has ended.
func (p *Program) page(ctx context.Context, from int) (*outline.Page, error) {
	for {
		p.mu.Lock()
		asked, alone, ended, news := p.asked[from:], p.lastCallAlone, p.ended, p.news
		p.mu.Unlock()
		if len(asked) > 0 || ended {
			items := lists.Map(asked[:min(len(asked), pageItems)], itemOf)
			return &outline.Page{Items: items, More: !ended || len(asked) > pageItems, Wait: alone && len(asked) == 1}, nil
		}
		if err := news.await(ctx); err != nil {
			return nil, err
		}
	}
}
