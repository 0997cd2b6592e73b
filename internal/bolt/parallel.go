package bolt

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"starter/internal/engine"
	"starter/internal/puppet"
	"starter/internal/value"
)

const (
	parallelFailure = "bolt/parallel-failure"
	futureTimeout   = "bolt/future-timeout-error"
)

func parallelFunctions() []puppet.Function {
	const waitOptions = "Struct[{_catch_errors => Optional[Boolean]}] $options = {}"
	const futures = "Variant[Future, Array[Future]] $futures"
	return []puppet.Function{
		withLambda(define("parallelize", "Array $items", "Runs the lambda for all the items at once, and gives the values in order.", parallelize)),
		withLambda(define("background", "Optional[String] $name = undef", "Starts the lambda, and gives a Future.", background)),
		define("wait", futures+", "+waitOptions, "The values of the futures, once all have ended.", wait),
		define("wait", futures+", Numeric[0] $seconds, "+waitOptions, "The same, with a time limit.", wait),
		define("wait", waitOptions, "The same, for every future that this plan has started.", wait),
		define("wait", "Numeric[0] $seconds, "+waitOptions, "The same, with a time limit.", wait),
	}
}

// future is a lambda that runs beside the code that started it.
type future struct {
	branch, name string
	// value and err are set before done is closed.
	value val
	err   error
	done  chan struct{}
	// heard is set once the plan has been told how it ended.
	heard atomic.Bool
}

func (*future) TypeName() string   { return "Future" }
func (f *future) String() string   { return "Future '" + f.name + "'" }
func (f *future) Identity() string { return f.branch }
func (f *future) Data() val        { return str(f.String()) }

func futureClass() puppet.Class { return puppet.Class{Name: "Future"} }

// start runs a lambda as a branch. A resume knows the branch by subject.
func (l line) start(ctx context.Context, lambda *puppet.Lambda, subject string, arguments ...val) *future {
	l.branch = l.host.Branch(l.branch, subject)
	f := &future{branch: l.branch, name: subject, done: make(chan struct{})}
	l.beside.Add(1)
	go func() {
		defer close(f.done)
		defer l.beside.Add(-1)
		f.value, f.err = lambda.Call(l.in(ctx), arguments...)
	}()
	return f
}

func parallelize(l line, c *call) (val, error) {
	if l.handles(parallelFailure) {
		l = l.catching(anyKind)
	} else {
		l.catches = nil
	}
	lambda, futures := c.Lambda.Detach(), make([]*future, len(c.Array(0)))
	// Until all have been started, none may take itself for the only line of work.
	l.beside.Add(1)
	for i, item := range c.Array(0) {
		futures[i] = l.start(c.Ctx, lambda, puppet.Literal(item), item)
	}
	l.beside.Add(-1)
	return collect(futures, nil, false)
}

func background(l line, c *call) (val, error) {
	l.catches = nil // whoever waits for it may be anywhere
	f := l.start(c.Ctx, c.Lambda.Detach(), c.Str(0))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.futures, *l.started = append(l.futures, f), append(*l.started, f)
	return f, nil
}

func wait(l line, c *call) (val, error) {
	var futures []*future
	switch c.Args[0].(type) {
	case *future, array:
		for _, item := range puppet.Flatten(c.Args[:1]) {
			futures = append(futures, item.(*future))
		}
	default:
		l.mu.Lock()
		futures = slices.DeleteFunc(slices.Clone(*l.started), func(f *future) bool { return !isBelow(f.branch, l.branch) })
		l.mu.Unlock()
	}
	var late []value.Value
	if seconds, limited := puppet.AsFloat(c.Arg(max(0, len(c.Args)-2))); limited {
		// Which were late is recorded, since on a resume they would all be quick.
		seen, err := l.host.Observe(engine.Observation{Branch: l.branch, Kind: "wait", Editable: true}, func() (value.Value, error) {
			return lateAfter(futures, duration(seconds)), nil
		})
		if err != nil {
			return nil, err
		}
		late = seen.List()
	}
	return collect(futures, late, puppet.Truthy(c.Hash(len(c.Args)-1).Get(optionCatch)))
}

func isBelow(branch, parent string) bool {
	return len(branch) > len(parent) && branch[:len(parent)] == parent
}

// lateAfter says of each future whether it is still under way after a time.
func lateAfter(futures []*future, limit time.Duration) value.Value {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return value.ListOf(futures, func(f *future) value.Value {
		select {
		case <-f.done:
		case <-ctx.Done():
		}
		select {
		case <-f.done:
			return value.Bool(false)
		default:
			return value.Bool(true)
		}
	})
}

// collect waits for the futures that are not late, and gives their values.
func collect(futures []*future, late []value.Value, catch bool) (val, error) {
	values, failed := make(array, len(futures)), array{}
	var stopped, first error
	for i, f := range futures {
		var err error
		if i < len(late) && late[i].Bool() {
			err = &puppet.Error{Kind: futureTimeout, Msg: f.String() + " has not ended in time"}
		} else {
			<-f.done
			f.heard.Store(true)
			values[i], err = f.value, f.err
		}
		switch {
		case engine.Stops(err):
			stopped = err
		case err != nil:
			if values[i], failed = asError(err), append(failed, puppet.Int(i)); first == nil {
				first = err
			}
		}
	}
	if stopped != nil || len(failed) == 0 || catch {
		return values, stopped
	}
	return nil, &puppet.Error{
		Kind: parallelFailure, Msg: fmt.Sprintf("%d of %d parallel blocks failed, the first with: %v", len(failed), len(futures), first),
		Details: puppet.HashOf(puppet.Variables{"action": str("parallelize"), "failed_indices": failed, "results": values}),
	}
}

// awaitStragglers waits for the futures that the plan has left running. As in Bolt, their failures are only warnings.
func (r *run) awaitStragglers() (stopped error) {
	for i := 0; ; i++ {
		r.mu.Lock()
		rest := r.futures[i:]
		r.mu.Unlock()
		if len(rest) == 0 {
			return stopped
		}
		f := rest[0]
		switch <-f.done; {
		case f.err == nil || f.heard.Load():
		case engine.Stops(f.err):
			stopped = f.err
		default:
			r.execution.Notify(fmt.Sprintf("warning: a background block that the plan did not wait for has failed: %v", f.err))
		}
	}
}
