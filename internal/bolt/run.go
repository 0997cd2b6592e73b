package bolt

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"starter/internal/engine"
	"starter/internal/plan"
	"starter/internal/puppet"
	"starter/internal/puppet/library"
	"starter/internal/value"
)

// The package says these names on almost every line.
type (
	call  = puppet.Call
	val   = puppet.Value
	array = puppet.Array
	hash  = puppet.Hash
	str   = puppet.String
)

func planFunctions() []puppet.Function {
	return slices.Concat(
		actionFunctions(), transferFunctions(), applyFunctions(), flowFunctions(), parallelFunctions(),
		targetFunctions(), outputFunctions(), controllerFunctions(),
	)
}

func classes() []puppet.Class {
	return []puppet.Class{targetClass(), resultClass(), applyResultClass(), resultSetClass(), futureClass()}
}

func addBolts(registry *puppet.Registry) *puppet.Registry {
	registry.Add(planFunctions()...)
	for _, class := range classes() {
		registry.AddClass(class)
	}
	registry.AddAlias("TargetSpec", "Variant[String[1], Target, Array[TargetSpec]]")
	registry.AddAlias("Boltlib::TargetSpec", "TargetSpec")
	registry.AddAlias("PlanResult", "Variant[Boolean, Numeric, String, Undef, Error, Result, ResultSet, Target, Array[PlanResult], Hash[String, PlanResult]]")
	registry.AddAlias("Boltlib::PlanResult", "PlanResult")
	return registry
}

func newRegistry() *puppet.Registry { return addBolts(library.New()) }

// Reference lists Bolt's functions and methods as a Markdown table, for the manual.
func Reference() string {
	language := puppet.NewRegistry().Functions()
	return library.Reference(slices.DeleteFunc(addBolts(puppet.NewRegistry()).Functions(), func(f puppet.Function) bool {
		return slices.ContainsFunc(language, func(own puppet.Function) bool { return own.Name == f.Name })
	}))
}

// define makes a function that works on the line of work that calls it.
func define(name, params, doc string, do func(line, *call) (val, error)) puppet.Function {
	return puppet.Function{Name: name, Params: params, Doc: doc, Run: func(c *call) (val, error) { return do(lineOf(c.Ctx), c) }}
}

func withLambda(f puppet.Function) puppet.Function {
	f.Lambda = puppet.NeedsLambda
	return f
}

// run is one evaluation of a plan, with the Bolt plans that it calls.
type run struct {
	*Loader
	host        *engine.Program
	execution   *engine.Execution
	interpreter *puppet.Interpreter
	// beside counts the branches that are under way, and calls the steps that have been asked for.
	beside, calls atomic.Int64
	// slots holds all the branches together to the concurrency of the run.
	slots       *semaphore.Weighted
	moduleWords func() map[string]bool

	mu      sync.Mutex
	futures []*future
	// vars holds what set_var has given each target, as it was given. prepared holds the targets whose facts apply_prep has gathered.
	vars     map[string]*hash
	prepared map[string]bool
}

func newRun(l *Loader, host *engine.Program) *run {
	r := &run{Loader: l, host: host, execution: host.Step.Execution, vars: map[string]*hash{}, prepared: map[string]bool{}}
	r.slots = semaphore.NewWeighted(int64(r.execution.Concurrency))
	r.moduleWords = sync.OnceValue(l.variablesInModules)
	r.interpreter = puppet.New(puppet.Config{
		Registry: newRegistry(), Modules: l.Modules, World: r, HieraConfig: l.Apply.HieraConfig,
		Log:   func(ctx context.Context, level, message string) { lineOf(ctx).log(level, message) },
		Hide:  r.hide,
		Apply: applyBlock,
	})
	return r
}

func (r *run) hide(secret val) { r.execution.HideValue(r.data(secret)) }

// data converts a value that is to leave the plan. What was Sensitive in it is masked from now on.
func (r *run) data(v val) value.Value {
	revealed, secrets := puppet.Reveal(v)
	r.execution.HideValue(puppet.ToData(secrets))
	return puppet.ToData(revealed)
}

// Observe implements puppet.World. Hiera data and templates are part of the plan's text, so a
// resume reads them as they now stand.
func (r *run) Observe(ctx context.Context, kind, subject string, read func() (value.Value, error)) (value.Value, error) {
	if kind == "hiera" || kind == "glob" || kind == "file" && strings.HasSuffix(subject, ".epp") {
		return read()
	}
	return r.host.Observe(engine.Observation{Branch: lineOf(ctx).branch, Kind: kind, Subject: subject, Editable: kind != "time" && kind != "random"}, read)
}

// line is a line of work: all that a call takes from the code round it. It travels in the context.
type line struct {
	*run
	program *program
	// started holds the futures of this invocation of the plan.
	started *[]*future
	branch  string
	runAs   string
	// prefix starts the names of the steps of a plan that another has called.
	prefix string
	// catches holds the kinds of error that the code round it handles, or anyKind.
	catches []string
}

const anyKind = "*"

type lineKey struct{}

func lineOf(ctx context.Context) line { return ctx.Value(lineKey{}).(line) }

func (l line) in(ctx context.Context) context.Context { return context.WithValue(ctx, lineKey{}, l) }

func (l line) catching(kinds ...string) line {
	l.catches = slices.Concat(l.catches, kinds)
	return l
}

func (l line) handles(kind string) bool {
	return slices.Contains(l.catches, anyKind) || slices.Contains(l.catches, kind)
}

func (l line) evaluate(ctx context.Context, p *program, arguments *hash) (val, error) {
	l.program, l.started = p, new([]*future)
	return l.interpreter.RunPlan(l.in(ctx), p.Definition, arguments)
}

// do makes a step of a call, and answers for each of its targets.
func (l line) do(c *call, wanted engine.Call) ([]engine.Answer, error) {
	hosts := int64(min(len(wanted.Targets), l.execution.Concurrency))
	if hosts > 0 {
		if err := l.slots.Acquire(c.Ctx, hosts); err != nil {
			return nil, err
		}
		defer l.slots.Release(hosts)
	}
	l.calls.Add(1)
	wanted.Step.Name, wanted.Step.Pos = l.prefix+cmp.Or(l.program.labels[c.Pos], wanted.Step.Name), c.Pos
	wanted.Signature = append([]string{c.Name}, wanted.Signature...)
	wanted.Origin, wanted.Branch, wanted.Alone = l.program.origins[c.Pos], l.branch, l.beside.Load() == 0
	return l.host.Call(wanted)
}

// pass makes a step that changes nothing, and which a resume may therefore drop.
func (l line) pass(c *call, kind, subject string, does plan.Action) error {
	_, err := l.do(c, engine.Call{Step: plan.Step{Name: kind, Kind: kind, Action: does}, Signature: []string{subject}, Pause: true})
	return err
}
