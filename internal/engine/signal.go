package engine

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// signal is something that happens once, and can be waited for. The zero value has not happened.
type signal struct {
	mu      sync.Mutex
	channel chan struct{}
	raised  atomic.Bool
}

// raise reports whether this call was the first.
func (s *signal) raise() bool {
	if s.raised.Swap(true) {
		return false
	}
	close(s.done())
	return true
}

func (s *signal) isRaised() bool { return s.raised.Load() }

func (s *signal) done() chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.channel == nil {
		s.channel = make(chan struct{})
	}
	return s.channel
}

func (s *signal) await(ctx context.Context) error {
	select {
	case <-s.done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// surviving calls work, and turns a panic into its error. So a fault in starter fails one step, and
// the `always` steps still run.
func surviving(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("starter has a bug; please report this: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// inParallel calls work for each item, at most limit at a time, and returns once all have ended.
func inParallel[T any](items []T, limit int, work func(T)) {
	if len(items) == 1 { // growing a new goroutine's stack would be much of the cost of a step that is kept
		work(items[0])
		return
	}
	var group errgroup.Group
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error {
			work(item)
			return nil
		})
	}
	_ = group.Wait() // none fails
}
