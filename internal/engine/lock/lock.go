// Package lock has a run's named locks. A command that outlived an earlier execution still holds its
// locks: they are reserved until its step comes to collect it, or it has ended.
package lock

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"starter/internal/base/memo"
)

// table is what all the chains of one execution share.
type table struct {
	slots memo.Table[string, chan struct{}]
	// reserved is by lock, and never changes.
	reserved map[string]*reservation
	outlast  Outlast

	mu sync.Mutex
	// blocked holds each claim that waits while the steps that enclose it hold other locks.
	blocked map[*claim]bool
}

// claim is one holder's wish for a lock.
type claim struct {
	name, holder string
	outer        *claim
	// tried is set by the first to take the lock for the holder. The others wait until settled is closed, and share err.
	// A sync.Once would stop the simulator's clock while they wait.
	tried, taken atomic.Bool
	settled      chan struct{}
	err          error
}

// Chain is the locks that a step and those that enclose it need, innermost first. It never changes.
type Chain struct {
	table *table
	last  *claim
}

// With adds a lock that is yet to be taken. Inside a step that holds a lock, those that ask for the
// same one take turns among themselves.
func (c Chain) With(name, holder string) Chain {
	for c.last.holds(name) {
		name += "+"
	}
	return Chain{c.table, &claim{name: name, holder: holder, outer: c.last, settled: make(chan struct{})}}
}

func (c *claim) holds(name string) bool { return c != nil && (c.name == name || c.outer.holds(name)) }

// Held maps each lock of the chain to its holder.
func (c Chain) Held() map[string]string {
	held := map[string]string{}
	for link := c.last; link != nil; link = link.outer {
		held[link.name] = link.holder
	}
	return held
}

// Take takes those locks of the chain that are not taken yet, outermost first. It calls waiting before any wait.
func (c Chain) Take(ctx context.Context, waiting func()) error {
	wanted := c.last
	if wanted == nil {
		return nil
	}
	if !wanted.tried.Swap(true) {
		if wanted.err = (Chain{c.table, wanted.outer}).Take(ctx, waiting); wanted.err == nil {
			wanted.err = c.table.take(ctx, wanted, waiting)
			wanted.taken.Store(wanted.err == nil)
		}
		close(wanted.settled)
	}
	<-wanted.settled
	return wanted.err
}

// Release frees the chain's innermost lock if it is this holder's, and whatever is still reserved for that holder.
func (c Chain) Release(holder string) {
	if c.last != nil && c.last.holder == holder && c.last.taken.Swap(false) {
		<-c.table.slot(c.last.name)
	}
	for name, r := range c.table.reserved {
		if r.adopt(holder) {
			<-c.table.slot(name)
		}
	}
}

func (t *table) slot(name string) chan struct{} {
	return t.slots.Obtain(name, func() chan struct{} { return make(chan struct{}, 1) })
}

func (t *table) take(ctx context.Context, c *claim, waiting func()) error {
	if t.reserved[c.name].adopt(c.holder) {
		return nil
	}
	select {
	case t.slot(c.name) <- struct{}{}: // a free lock is taken even after a cancel, to walk what an earlier execution left
		return nil
	default:
		waiting()
	}
	if c.outer != nil {
		if other := t.block(c); other != nil {
			return fmt.Errorf("deadlock: this step and %s each need a lock that the other's group holds; nest locks in the same order everywhere", other.holder)
		}
		defer t.unblock(c)
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	if r := t.reserved[c.name]; r != nil {
		go func() {
			if err := t.reclaim(ctx, c.name, r); err != nil {
				giveUp(err)
			}
		}()
	}
	select {
	case t.slot(c.name) <- struct{}{}:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%w, while it waited for its lock", context.Cause(ctx))
	}
}

// block notes that c waits. If that would be a deadlock, it returns another claim in the cycle instead.
func (t *table) block(c *claim) *claim {
	t.mu.Lock()
	defer t.mu.Unlock()
	seen := map[string]bool{c.name: true}
	for wanted := []string{c.name}; len(wanted) > 0; wanted = wanted[1:] {
		for other := range t.blocked {
			switch {
			case !other.outer.holds(wanted[0]) || seen[other.name]:
			case c.outer.holds(other.name):
				return other
			default:
				seen[other.name], wanted = true, append(wanted, other.name)
			}
		}
	}
	t.blocked[c] = true
	return nil
}

func (t *table) unblock(c *claim) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.blocked, c)
}
