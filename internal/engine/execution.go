// Package engine carries out one execution of a run. It decides, from the ledger, what each step
// still has to do on each machine, and records what comes of it. It starts no work until the
// workflow asks for that step.
//
// Work belongs to the Execution, not to whoever asks for it. Asking for a step again joins the
// work that is under way, and a caller that goes away stops nothing. So Temporal may retry any
// activity at any time.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"starter/internal/base/home"
	"starter/internal/base/memo"
	"starter/internal/base/value"
	"starter/internal/engine/debt"
	"starter/internal/engine/lock"
	"starter/internal/engine/resume"
	"starter/internal/engine/secrets"
	"starter/internal/host"
	"starter/internal/inventory"
	"starter/internal/plan"
	"starter/internal/plan/outline"
	"starter/internal/plan/partial"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
	"starter/internal/steps/kind"
)

// Operator is the person at the terminal.
type Operator interface {
	Confirm(ctx context.Context, question string) (bool, error)
	Ask(ctx context.Context, prompt string) (string, error)
	// Secret reads an answer without showing it.
	Secret(ctx context.Context, prompt string) (string, error)
}

// Config is what an execution works with.
type Config struct {
	kind.Setting
	Plan       *plan.Plan
	Inventory  *inventory.Inventory
	Parameters value.Fields // bound
	Home       home.Dir
	Ledger     ledger.Ledger
	Writer     *ledger.Writer // has begun the execution
	Key        *secret.Key
	// Operator is nil if there is nobody to ask.
	Operator Operator
	// ApprovedBy, if set, names who has approved in a browser a question that the operator is being asked, or gives "".
	ApprovedBy  func(ledger.Question) string
	AutoApprove bool
	// DryRun works out what would be done, and does none of it.
	DryRun bool
	// Check makes a dry run compare the hosts with the plan. Diff has results hold the diffs of files.
	Check, Diff bool
	// Concurrency is the most hosts that one step works on at once.
	Concurrency int
	// NewPool gives the hosts, and NewFinder the way to look them up in Terraform's state.
	NewPool   func(host.Options) host.Pool
	NewFinder func(*kind.Run) inventory.Finder
}

// Execution is one start or resume of a run. It is safe for concurrent use.
type Execution struct {
	Config
	*secrets.Keeper
	// Run is what the kinds of step see of the execution.
	Run *kind.Run

	header ledger.Header
	// began is the execution's place in the ledger. asked is the same, except in a takeover.
	began, asked ledger.Seq
	decisions    ledger.Decisions
	shape        []outline.Step
	hooks        inventory.Hooks
	// part is empty unless the run is partial.
	part      partial.Part
	hostLimit hostLimit
	cancellation

	machines  *machines
	states    *states
	sources   sources
	gatherer  gatherer
	debts     debts
	root      *Step
	steps     memo.Table[outline.Path, *Step]
	itemSlots chan struct{}

	earlierWork
	strays strays
	// findings is nil unless the execution is a review.
	findings *findings
	inquiry  inquiry
	// unreached holds each host and user that a check could not log in as.
	unreached memo.Table[[2]string, bool]

	finish   func() conclusion
	finished signal
}

// earlierWork is how an execution accounts for what earlier ones did.
type earlierWork struct {
	accounts *resume.Accounts
	moves    atomic.Int64
	// batches has each host's batch in each roll, and interrupted the parts that were left running or drained.
	batches     func() map[ledger.Unit]outline.Path
	interrupted func() map[ledger.Unit]ledger.Seq
	// finishedSince is resume.FinishedSince.
	finishedSince func() map[ledger.Unit]ledger.Seq
}

// cancellation is the ways in which an execution is cut short.
type cancellation struct {
	// halted ends when nothing new may start, and forced when running work must stop too.
	halted, forced context.Context
	halt, force    context.CancelCauseFunc
	// detach lets go of remote work, and stops none.
	detach context.CancelFunc
}

var errHalted = errors.New("the run was cancelled")

// New prepares an execution. It touches no host.
func New(config Config) (_ *Execution, err error) {
	e := &Execution{Config: config}
	e.Key = e.Key.Normalising(e.AsStarted)
	run := ledger.Look(e.Writer, func(run *ledger.Run) ledger.Run { return *run })
	e.header, e.began, e.asked, e.decisions = run.Header, run.Seq, run.Asked, run.Decisions
	if e.part, err = partial.Choose(e.Plan, e.header.Selection); err != nil {
		return nil, err
	}
	if e.Keeper, err = secrets.Open(e.Ledger, e.Writer, e.Key, e.DryRun); err != nil {
		return nil, err
	}
	if e.Check {
		e.UseStandIns()
	}
	attached, detach := context.WithCancel(context.Background())
	e.forced, e.force = context.WithCancelCause(context.Background())
	e.halted, e.halt = context.WithCancelCause(e.forced)
	e.detach = detach
	options := host.Options{Pins: e.Ledger, LocalJournal: e.Home.Path("journal"), MakeNoJournal: e.DryRun}
	var hooks inventory.Hooks
	if e.Operator != nil {
		hooks.Prompt = func(_ context.Context, message string) (string, error) { return e.Operator.Secret(e.halted, message) }
		options.Passphrase = func(keyFile string) (string, error) { return e.Operator.Secret(e.halted, "Passphrase for "+keyFile) }
		options.Terminal, _ = e.Operator.(host.Terminal)
	}
	e.machines = &machines{pool: e.NewPool(options), key: e.Key, writer: e.Writer, attached: attached}
	e.assemble(hooks, lock.Reserve(run.Work, e.strays.outlast))
	e.recordParameters(makesSecretsOfParameters(e.Plan.Steps))
	return e, nil
}

// assemble makes the plan's own step, and what all steps share.
func (e *Execution) assemble(hooks inventory.Hooks, locks lock.Chain) {
	e.hooks, e.accounts = hooks, ledger.Look(e.Writer, func(run *ledger.Run) *resume.Accounts {
		e.shape = run.Begin.Outline
		return resume.Open(run, e.isKnown)
	})
	e.batches = sync.OnceValue(func() map[ledger.Unit]outline.Path { return ledger.Look(e.Writer, resume.EarlierBatches) })
	e.interrupted = sync.OnceValue(func() map[ledger.Unit]ledger.Seq { return ledger.Look(e.Writer, resume.Interrupted) })
	e.finishedSince = sync.OnceValue(func() map[ledger.Unit]ledger.Seq { return ledger.Look(e.Writer, resume.FinishedSince) })
	e.itemSlots = make(chan struct{}, maxItemsUnderWay)
	e.debts = debts{execution: e, planned: sync.OnceValue(func() []debt.Traits { return findTriggers(e.Plan) })}
	e.states = &states{execution: e, planned: maps.Collect(outline.All(e.shape))}
	e.Run = &kind.Run{
		Setting: e.Setting, ID: e.header.ID, Environment: e.header.Environment, Folder: e.Tree.Path(e.Move.Forward(e.header.Folder)), Home: e.Home, Key: e.Key, AutoApprove: e.AutoApprove, Check: e.Check,
		Secrets: e.Keeper, Inventory: e.Inventory, Hosts: e.machines.pool, Attached: e.machines.attached, Sight: e.states.sight,
		Memory: &memory{execution: e, own: map[string]bool{}},
		Standing: func(step, target string) (outline.Status, string) {
			return e.Writer.Work(ledger.Unit{Step: outline.Path(step), Target: target}).Standing()
		},
	}
	e.gatherer.execution, e.strays.execution, e.inquiry.execution = e, e, e
	e.hostLimit = hostLimit{execution: e, named: map[string]map[string]bool{}, unmatched: map[string]error{}, narrowed: map[outline.Path]bool{}}
	e.Run.Describe = e.gatherer.describeAll
	e.Run.Fleet = e.Inventory.OpenWith(e.NewFinder(e.Run), hooks)
	e.root = &Step{Step: &plan.Step{Kind: outline.KindSubPlan, Action: &plan.SubPlan{Plan: e.Plan}}, Execution: e}
	e.root.limits, e.root.locks = limits{halt: e.halted, stop: e.forced}, locks
	e.root.block = newBlock(e.root)
	e.steps.Obtain("", func() *Step { return e.root })
	e.root.block.bind(e.Plan, e.Parameters)
	e.finish = sync.OnceValue(e.end)
}

// Step returns the step at path. What encloses it must have been opened.
func (e *Execution) Step(path outline.Path) (Handle, error) {
	if s := e.steps.Get(path); s != nil {
		return Handle{s}, nil
	}
	return Handle{}, fmt.Errorf("the plan has no step %s", path)
}

// Interrupt lets running work end, and starts nothing new but `always` steps. With force it
// also stops running commands and interrupts Terraform.
func (e *Execution) Interrupt(force bool) {
	switch {
	case force && e.forced.Err() == nil:
		e.force(errHalted)
		e.Notify("Stopping running commands and interrupting Terraform.")
	case e.halted.Err() == nil:
		e.halt(errHalted)
		e.Notify("Cancelling: nothing new starts, and running work is left to end.")
	}
}

// Notify tells whoever follows the run something that belongs to no step.
func (e *Execution) Notify(text string) { e.Writer.Add(ledger.Record{Notice: e.Mask(text)}) }

// Close lets go of the hosts. Commands and Terraform go on, for a later execution to reattach.
func (e *Execution) Close() {
	_ = e.Writer.Close() // first, so that letting go is not recorded as a failure of the work
	e.detach()
	_ = e.machines.pool.Close()
}

// unforeseeable reports whether err only says that a dry run can see no further.
func (e *Execution) unforeseeable(err error) bool { return e.DryRun && errors.Is(err, kind.ErrNotYet) }

// recorded returns the ledger's latest word on a step.
func (e *Execution) recorded(path outline.Path) ledger.Step {
	return ledger.Look(e.Writer, func(run *ledger.Run) ledger.Step { return *cmp.Or(run.Steps[path], &ledger.Step{}) })
}
