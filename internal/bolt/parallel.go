package bolt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"starter/internal/engine"
	"starter/internal/puppet"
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
		define("wait", futures+", Numeric[0] $seconds, "+waitOptions, "The same, with a time limit. A block that is late makes no further call.", wait),
		define("wait", waitOptions, "The same, for every future that this plan has started.", wait),
		define("wait", "Numeric[0] $seconds, "+waitOptions, "The same, with a time limit.", wait),
	}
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
		futures[i] = l.newFuture(puppet.Literal(item))
		l.start(c.Ctx, futures[i], lambda, item)
	}
	l.beside.Add(-1)
	return collect(futures, false)
}

func background(l line, c *call) (val, error) {
	f := l.newFuture(c.Str(0))
	ctx, fate, err := l.fateOf(c.Ctx, f)
	if err != nil {
		return nil, err
	}
	// What catches errors round this call is no guide, since whoever waits for it may be anywhere.
	if f.fate, l.fates, l.catches = fate, append(slices.Clip(l.fates), fate), nil; fate.caught {
		l = l.catching(anyKind)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.futures, *l.started = append(l.futures, f), append(*l.started, f)
	l.start(ctx, f, c.Lambda.Detach())
	return f, nil
}

func wait(l line, c *call) (val, error) {
	futures := l.awaited(c.Args[0])
	catch := puppet.Truthy(c.Hash(len(c.Args) - 1).Get(optionCatch))
	handled := catch || l.handles(parallelFailure)
	patience := context.Background()
	seconds, limited := puppet.AsFloat(c.Arg(max(0, len(c.Args)-2)))
	if limited {
		var cancel context.CancelFunc
		patience, cancel = context.WithTimeout(patience, duration(seconds))
		defer cancel()
	}
	for _, f := range futures {
		if settled, _ := f.fate.verdict(); settled {
			continue
		}
		select {
		case <-f.done:
		case <-patience.Done():
		}
		// A failure or a timeout that ends the plan does not last, so that a resume tries again.
		late, lasts := !f.hasEnded(), handled || l.fates != nil
		switch {
		case late:
		case f.err == nil:
			lasts = limited
		case engine.Stops(f.err):
			lasts = false
		}
		if err := f.fate.settle(late, handled, lasts); err != nil {
			return nil, err
		}
	}
	return collect(futures, catch)
}

// awaited returns the futures that wait is given, or else all that this plan has started on this line of work.
func (l line) awaited(given val) (futures []*future) {
	switch given.(type) {
	case *future, array:
		for _, item := range puppet.Flatten(array{given}) {
			futures = append(futures, item.(*future))
		}
		return futures
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(*l.started), func(f *future) bool { return !strings.HasPrefix(f.branch, l.branch+"/") })
}

// collect gives the values of the futures. With catch, that of one which has failed is its error.
func collect(futures []*future, catch bool) (val, error) {
	values, failed := make(array, len(futures)), array{}
	var stopped, first error
	for i, f := range futures {
		var err error
		switch values[i], err = f.outcome(); {
		case engine.Stops(err):
			stopped = err
		case err != nil:
			values[i], failed, first = asError(err), append(failed, puppet.Int(i)), cmp.Or(first, err)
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
