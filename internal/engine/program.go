package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"starter/internal/diag"
	"starter/internal/inventory"
	"starter/internal/ledger"
	"starter/internal/outline"
	"starter/internal/plan"
	"starter/internal/value"
)

// Interpreter evaluates a plan that is a program: one whose steps are known only as it runs.
type Interpreter interface {
	// Run evaluates the plan from its first line, and returns its result.
	Run(program *Program, parameters value.Fields) (value.Value, error)
	// Has reports whether the code that a Call's Origin describes is still in the plan.
	Has(origin string) bool
	// Resembling returns the origins in the plan that may be an edit of this one, each with how alike they are.
	Resembling(origin string) map[string]float64
}

// Described is an error with which a program has ended, and which has a form as data.
type Described interface {
	error
	Value() value.Value
}

// ErrStopped is how a call ends when the run has stopped for a decision or a cancel, or is a dry
// run that can see no further. The program must end with it, and not let the plan catch it.
var ErrStopped = errors.New("the run has stopped")

// Stops reports whether err ends a program without being a failure of the plan.
func Stops(err error) bool {
	return errors.Is(err, ErrStopped) || errors.Is(err, errNotYet) || errors.Is(err, context.Canceled)
}

// Program is a plan that is being evaluated. Each effect that it has is a step, and a resume
// evaluates it again with finished steps answered from the ledger. It is safe for concurrent use.
type Program struct {
	Step *Step

	mu      sync.Mutex
	earlier *earlierCalls
	steps   []*Step
	// asked holds the steps that the workflow is to start. news is closed, and replaced, when
	// there is another or the program has ended.
	asked  []*Step
	alone  bool // of the last
	news   chan struct{}
	ended  bool
	result value.Value
	err    error
	// questioned is set once the program has stopped for a decision on calls that it no longer makes.
	questioned bool
	// counts numbers equal observations and branches, and retrying holds the branches whose last call was tried again.
	counts   map[string]int
	retrying map[string]bool
}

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
}

func (c Call) isLocal() bool {
	return slices.ContainsFunc(c.Targets, func(target *inventory.Target) bool { return target.Endpoint.Local })
}

// Answer is how a call ended on one target.
type Answer struct {
	// Step is the one that served the target. A step that holds others has no Work.
	Step *Step
	ledger.Work
}

func (s *Step) startProgram(interpreter Interpreter) error {
	p := &Program{Step: s, news: make(chan struct{}), counts: map[string]int{}, retrying: map[string]bool{}}
	var err error
	if p.earlier, err = recallCalls(s, interpreter); err != nil {
		return err
	}
	s.program = p
	go func() {
		result, err := interpreter.Run(p, s.innerParameters)
		p.mu.Lock()
		defer p.mu.Unlock()
		if err == nil {
			err = p.askAbout(p.earlier.unmade())
		}
		p.ended, p.result, p.err = true, result, err
		close(p.news)
	}()
	return nil
}

// Halted ends when the run is cancelled.
func (p *Program) Halted() context.Context { return p.Step.halt }

// Fleet is the run's view of the inventory.
func (p *Program) Fleet() *inventory.Fleet { return p.Step.Execution.fleet }

// Select looks hosts up now. A group with no hosts is an error that matches inventory.ErrNoHosts.
func (p *Program) Select(words []string) ([]*inventory.Target, error) {
	return p.Step.Execution.selectTargets(words)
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
		select {
		case <-step.ended:
		case <-e.ctx.Done():
			return nil, ErrStopped
		}
		if !step.recorded.Done() && step.recorded != outline.Failed {
			err = ErrStopped
		}
		retried = retried || closed(step.busy) && step.before.Execution > 0
	}
	p.mu.Lock()
	p.retrying[call.Branch] = retried
	p.mu.Unlock()
	// Anything that runs here may have run Terraform, whether or not it looks as if it would.
	if call.ChangesState || call.isLocal() {
		e.anyStatePassed()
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
	if step.before.WasDone && !step.holdsSteps() {
		select {
		case <-step.Start():
			return
		case <-step.busy:
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		p.asked, p.alone = append(p.asked, step), alone
		close(p.news)
		p.news = make(chan struct{})
	}
}

// Next waits until the program has steps for the workflow to start beyond the first from, or has ended.
func (s *Step) Next(ctx context.Context, from int) (outline.Calls, error) {
	const mostAtOnce = 1000
	p := s.program
	for {
		p.mu.Lock()
		asked, alone, ended, news := p.asked, p.alone, p.ended, p.news
		p.mu.Unlock()
		calls := outline.Calls{Next: from}
		for ; calls.Next < len(asked) && len(calls.Steps) < mostAtOnce; calls.Next++ {
			if step := asked[calls.Next]; !closed(step.ended) {
				calls.Steps = append(calls.Steps, step.shape)
			}
		}
		calls.Alone = alone && calls.Next == len(asked) && len(calls.Steps) == 1
		if calls.Ended = ended && calls.Next == len(asked); calls.Ended || len(calls.Steps) > 0 {
			return calls, nil
		}
		select {
		case <-news:
		case <-ctx.Done():
			return calls, ctx.Err()
		}
	}
}

// conclude turns the sum of a program's steps into its outcome. Only the program can say whether
// their failures matter.
func (p *Program) conclude(sum Outcome) (Outcome, error) {
	switch {
	case p.err == nil:
		outcome := Valued(p.result)
		outcome.Changed = sum.Changed
		return outcome, nil
	case errors.Is(p.err, ErrStopped) && !sum.Status.Done():
		return sum, nil
	case p.Step.halt.Err() != nil:
		return sum, errHalted
	}
	var kept []string
	for _, step := range p.steps {
		if step.outcome.Status == outline.Failed && step.CatchErrors && !closed(step.busy) && step.before.Execution > 0 {
			kept = append(kept, string(step.Path))
		}
	}
	if len(kept) > 0 {
		return sum, fmt.Errorf("%w\nThese failures were kept, since the plan had gone on past them; --redo tries one again: %s", p.err, diag.Abridge(kept, hostsNamed))
	}
	if last := p.lastKept(); last != nil {
		return sum, fmt.Errorf("%w\nThe plan was given the recorded results of its calls. To ask the hosts again, name a call: --redo %s", p.err, last.Path)
	}
	return sum, p.err
}

// lastKept returns the program's last step on hosts, if that was answered from the ledger.
func (p *Program) lastKept() *Step {
	for _, step := range slices.Backward(p.steps) {
		if step.hasTargets && step.verdict.Kept {
			return step
		} else if step.hasTargets || !step.recorded.Done() {
			break
		}
	}
	return nil
}
