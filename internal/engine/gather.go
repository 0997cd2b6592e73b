package engine

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"starter/internal/base/memo"
	"starter/internal/base/value"
	"starter/internal/inventory"
	"starter/internal/inventory/facts"
	"starter/internal/steps/kind"
)

// A host's facts are gathered when an expression first needs one, and are kept in the ledger for that
// machine. So a resume gives every step the input that it had, and asks only a new machine again.

const (
	gatherTimeout = time.Minute
	gatherAtOnce  = 32
)

// gatherer is an execution's knowledge of hosts' facts.
type gatherer struct {
	execution *Execution
	// hosts is by endpoint key.
	hosts memo.Retrying[string, value.Value]
}

// errNotGathered is what a dry run meets, since it runs nothing on a host.
var errNotGathered = fmt.Errorf("the host's facts have yet to be gathered, so %w", kind.ErrNotYet)

// describe returns what expressions see of a host. asked, if set, hears each time that its facts are needed.
func (g *gatherer) describe(target *inventory.Target, asked func()) value.Value {
	fields := target.Value().Map() // which is new, and so ours to change
	fields["facts"] = value.Partial(target.Facts, &value.Rest{Keys: facts.Keys, Whole: func() (value.Value, error) {
		if asked != nil {
			asked()
		}
		gathered, err := g.factsOf(g.execution.halted, target)
		if err != nil && !g.execution.unforeseeable(err) {
			err = fmt.Errorf("cannot gather the facts of %s: %w", target.Name, err)
		}
		return value.Merge(gathered, value.Map(target.Facts)), err
	}})
	return value.Map(fields)
}

// knows reports whether the host's facts have been gathered.
func (g *gatherer) knows(target *inventory.Target) bool { return g.hosts.Has(target.Endpoint.Key()) }

// describeAll returns a list of hosts. An expression that needs the facts of two is probably going through
// them all, so the others are then asked together, and not one after another.
func (g *gatherer) describeAll(targets []*inventory.Target) value.Value {
	var first atomic.Pointer[inventory.Target]
	var together sync.Once
	return value.ListOf(targets, func(target *inventory.Target) value.Value {
		return g.describe(target, func() {
			if first.CompareAndSwap(nil, target); first.Load() != target {
				together.Do(func() { go g.gatherAhead(targets) })
			}
		})
	})
}

// gatherAhead gives each host one try. Its failure is left to whoever needs that host's facts.
func (g *gatherer) gatherAhead(targets []*inventory.Target) {
	noWaiting, cancel := context.WithCancel(context.Background())
	cancel()
	inParallel(targets, gatherAtOnce, func(target *inventory.Target) { _, _ = g.factsOf(noWaiting, target) })
}

// factsOf waits for a host that does not answer only until waiting ends. It does not keep a failure.
func (g *gatherer) factsOf(waiting context.Context, target *inventory.Target) (value.Value, error) {
	return g.hosts.Do(target.Endpoint.Key(), func() (value.Value, error) { return g.recallOrGather(waiting, target) })
}

func (g *gatherer) recallOrGather(waiting context.Context, target *inventory.Target) (value.Value, error) {
	e, name := g.execution, "facts of "+identityOf(target.Endpoint)
	if target.Err != nil {
		return value.Value{}, target.Err
	}
	site := &kind.Site{Target: target, On: target, Host: e.Run.Hosts.Host(target.Endpoint)}
	switch kept, err := e.Run.Memory.Inherited(name); {
	case err != nil:
		return value.Value{}, err
	case kept != nil && e.machines.same(site, kept["machine"]):
		return value.ParseJSON([]byte(kept["facts"]))
	case e.DryRun && !e.Check:
		return value.Value{}, errNotGathered
	}
	contact, err := e.machines.connect(waiting, site, kind.Patience{}, time.Time{}, func(error) {})
	if err != nil {
		return value.Value{}, err
	}
	ctx, cancel := context.WithTimeout(e.Run.Attached, gatherTimeout)
	defer cancel()
	gathered, err := facts.Gather(ctx, site.Host)
	if err != nil {
		return value.Value{}, err
	}
	return gathered, e.Run.Memory.Remember(name, map[string]string{"machine": e.machines.identify(site, contact.HostKey), "facts": gathered.Text()})
}
