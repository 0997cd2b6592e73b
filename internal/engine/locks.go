package engine

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"starter/internal/ledger"
	"starter/internal/memo"
)

// reservationWait is how long a lock waits for the step that held it before a resume.
const reservationWait = time.Minute

var errHalted = errors.New("the run was cancelled")

// locks are the run's named locks. A command that outlived an earlier execution still holds its
// locks: they are reserved until its step comes to collect it.
type locks struct {
	slots    memo.Table[string, chan struct{}]
	reserved memo.Table[string, string] // lock to holder
	byHolder map[string][]string        // the reserved locks; never changes

	mu sync.Mutex
	// blocked holds each step that waits for a lock while the steps round it hold others.
	blocked map[*waiter]bool
}

type waiter struct {
	name string
	// held maps each lock to its holder, as in a step.
	held  map[string]string
	wants string
}

func reserveLocks(run *ledger.Run) *locks {
	l := &locks{byHolder: map[string][]string{}, blocked: map[*waiter]bool{}}
	for _, work := range run.Work {
		if !work.Open() {
			continue
		}
		for name, holder := range work.Attempt.Locks {
			l.reserved.Obtain(name, func() string {
				l.slot(name) <- struct{}{}
				l.byHolder[holder] = append(l.byHolder[holder], name)
				return holder
			})
		}
	}
	return l
}

func (l *locks) slot(name string) chan struct{} {
	return l.slots.Obtain(name, func() chan struct{} { return make(chan struct{}, 1) })
}

// adopt ends the reservation of a lock, if it is holder's. The lock stays taken.
func (l *locks) adopt(name, holder string) bool {
	if l.reserved.Get(name) != holder {
		return false
	}
	l.reserved.Remove(name)
	return true
}

// abandon frees whatever is still reserved for a holder that has ended.
func (l *locks) abandon(holder string) {
	for _, name := range l.byHolder[holder] {
		if l.adopt(name, holder) {
			<-l.slot(name)
		}
	}
}

// acquire takes the named lock, if there is a name, and returns all the locks that are then held.
func (s *Step) acquire(name, holder string) (held map[string]string, release func(), err error) {
	if name == "" || s.Execution.DryRun {
		return s.held, func() {}, nil
	}
	// Inside a step that holds the lock, those that ask for it take turns among themselves.
	name = s.Execution.Key.Fingerprint(name)
	for s.held[name] != "" {
		name += "+"
	}
	held = map[string]string{name: holder}
	maps.Copy(held, s.held)
	l := s.Execution.locks
	slot := l.slot(name)
	release = func() { <-slot }
	if l.adopt(name, holder) {
		return held, release, nil
	}
	select {
	case slot <- struct{}{}: // a free lock is taken even after a cancel, to walk what an earlier execution left
		return held, release, nil
	default:
	}
	if err := s.queue(name, holder); err != nil {
		return nil, nil, err
	}
	return held, release, nil
}

// queue waits for a lock that is taken.
func (s *Step) queue(name, holder string) error {
	s.working()
	l, w := s.Execution.locks, &waiter{name: holder, held: s.held, wants: name}
	if len(s.held) > 0 {
		if other := l.block(w); other != nil {
			return fmt.Errorf("it and %s each wait for a lock that a step round the other holds; nest locks in the same order everywhere", other.name)
		}
		defer l.unblock(w)
	}
	for expiry := s.expiry(); ; {
		select {
		case l.slot(name) <- struct{}{}:
			return nil
		case <-s.halt.Done():
			return errHalted
		case <-expiry:
			return fmt.Errorf("%w, while it waited for its lock", errOverdue)
		case <-time.After(reservationWait):
			if other := l.reserved.Get(name); other != "" {
				return fmt.Errorf("its lock is held by %s, which may still be running and which this resume has not reached; settle that step first", other)
			}
		}
	}
}

// block notes that w waits. If that would close a circle, it returns another in the circle instead.
func (l *locks) block(w *waiter) *waiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	seen := map[string]bool{w.wants: true}
	for wanted := []string{w.wants}; len(wanted) > 0; wanted = wanted[1:] {
		for other := range l.blocked {
			switch {
			case other.held[wanted[0]] == "" || seen[other.wants]:
			case w.held[other.wants] != "":
				return other
			default:
				seen[other.wants], wanted = true, append(wanted, other.wants)
			}
		}
	}
	l.blocked[w] = true
	return nil
}

func (l *locks) unblock(w *waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.blocked, w)
}
