package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/engine/program"
	"starter/internal/inventory"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// Interpreter evaluates a plan that is a program: one whose steps are known only as it runs.
type Interpreter interface {
	// Run evaluates the plan from its first line, and returns its result.
	Run(p *Program, parameters value.Fields) (value.Value, error)
	program.Code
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
	return errors.Is(err, ErrStopped) || errors.Is(err, kind.ErrNotYet) || errors.Is(err, context.Canceled)
}

// Program is a plan that is being evaluated. Each effect that it has is a step, and a resume
// evaluates it again with finished steps answered from the ledger. It is safe for concurrent use.
type Program struct {
	Step *Step

	mu      sync.Mutex
	earlier *program.Earlier
	steps   []*Step
	// asked holds the steps that the workflow is to start. news is raised, and replaced, when
	// there is another or the program has ended.
	asked []*Step
	news  *signal
	// lastCallAlone is set if nothing can follow the last of them until it has ended.
	lastCallAlone bool
	ended         bool
	result        value.Value
	err           error
	// questioned is set once the program has stopped for a decision on calls that it no longer makes.
	questioned bool
	// counts numbers equal observations and branches, and retrying holds the branches whose last call was tried again.
	counts   map[string]int
	retrying map[string]bool
}

func startProgram(b *Block, interpreter Interpreter) (err error) {
	s, e := b.step, b.step.Execution
	p := &Program{Step: s, news: &signal{}, counts: map[string]int{}, retrying: map[string]bool{}}
	ofOtherBatch := otherBatches(s)
	err = ledger.Look(e.Writer, func(run *ledger.Run) (err error) {
		p.earlier, err = program.Recall(run, s.key, e.Key, interpreter, ofOtherBatch)
		return err
	})
	if err != nil {
		return err
	}
	b.program = p
	go func() {
		var result value.Value
		err := surviving(func() (err error) {
			result, err = interpreter.Run(p, b.parameters)
			return err
		})
		p.mu.Lock()
		defer p.mu.Unlock()
		if err == nil {
			err = p.askAbout(p.earlier.Unmade())
		}
		p.ended, p.result, p.err = true, result, err
		p.news.raise()
	}()
	return nil
}

// otherBatches tells the calls that belong to other batches of a program, which all have one key.
// Where hosts have fallen into new batches, each takes its calls along.
func otherBatches(s *Step) func(program outline.Path, target string) bool {
	batch := s
	for batch != nil && !batch.isBatch() {
		batch = batch.parent
	}
	if batch == nil {
		return func(outline.Path, string) bool { return false }
	}
	inside, hosts := s.Path[len(batch.Path):], lists.Set(namesOf(batch.targets))
	programs := lists.Set(lists.Map(batch.parent.block.members(), func(part *Step) outline.Path { return part.Path + inside }))
	return func(program outline.Path, target string) bool {
		return program != s.Path && (programs[program] || !hosts[target])
	}
}

// Branch names a line of work that runs beside parent, which is "" for the program's own. The name
// is the same in every execution, so that equal calls in two branches keep their own results.
func (p *Program) Branch(parent, subject string) string {
	key := p.Step.Execution.Key
	name := key.Fingerprint(key.Fingerprint(parent, subject), strconv.Itoa(p.count("branch", parent, subject)))
	branch := parent + "/" + name[:12]
	p.mu.Lock()
	defer p.mu.Unlock()
	p.earlier.Enter(branch)
	return branch
}

// count returns how often it has been called with these parts, this time included.
func (p *Program) count(parts ...string) int {
	name := p.Step.Execution.Key.Fingerprint(parts...)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.counts[name]++
	return p.counts[name]
}

// Halted ends when the run is cancelled.
func (p *Program) Halted() context.Context { return p.Step.halt }

// Fleet is the run's view of the inventory.
func (p *Program) Fleet() *inventory.Fleet { return p.Step.Execution.Run.Fleet }

// Select looks hosts up now. A group with no hosts is an error that matches inventory.ErrNoHosts.
func (p *Program) Select(words []string) ([]*inventory.Target, error) {
	return p.Step.Execution.Select(words)
}

// conclude turns the sum of a program's steps into its outcome. Only the program can say whether
// their failures matter.
func (p *Program) conclude(sum outcome) (outcome, error) {
	switch {
	case p.err == nil:
		return outcome{changed: sum.changed, fields: valued(p.result)}, nil
	case p.Step.Execution.Check && Stops(p.err) && p.Step.halt.Err() == nil:
		return sum, cannotTell("the rest of the plan is not checked, since it depends on what a check does not do")
	case errors.Is(p.err, ErrStopped) && !sum.status.Done():
		return sum, nil
	case p.Step.halt.Err() != nil:
		return sum, errHalted
	}
	var kept []string
	for _, step := range p.steps {
		if step.outcome.status == outline.Failed && step.CatchErrors && !step.busy.isRaised() && step.before.Execution > 0 {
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
		} else if step.hasTargets || !step.status.Done() {
			break
		}
	}
	return nil
}
