package engine

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"
)

// reservationWait is how long a lock waits for the step that held it before a resume.
const reservationWait = time.Minute

var errHalted = errors.New("the run was cancelled")

// claimLock returns holder's claim on the named lock, and all the locks that it holds once that is granted.
func (s *Step) claimLock(name, holder string) (*claim, map[string]string) {
	// Inside a step that holds the lock, those that ask for it take turns among themselves.
	name = s.Execution.Key.Fingerprint(name)
	for s.held[name] != "" {
		name += "+"
	}
	held := map[string]string{name: holder}
	maps.Copy(held, s.held)
	return &claim{name, holder, s.held}, held
}

// acquire takes the named lock, if there is a name, and returns all the locks that are then held.
func (s *Step) acquire(name, holder string) (held map[string]string, release func(), err error) {
	if err := s.takeOwedLocks(); err != nil || name == "" {
		return s.held, func() {}, err
	}
	c, held := s.claimLock(name, holder)
	release, err = s.take(c)
	return held, release, err
}

// hold takes the named lock, if there is a name, for the steps inside s. One that was finished
// or is skipped takes it only if one of them has work: the lock may be reserved for a step that comes later.
func (s *Step) hold(name string) error {
	if name == "" || s.Execution.DryRun {
		return nil
	}
	c, held := s.claimLock(name, string(s.Path))
	takeOuter := s.takeOwedLocks
	s.held, s.takeOwedLocks = held, sync.OnceValue(func() error {
		if err := takeOuter(); err != nil {
			return err
		}
		release, err := s.take(c)
		if err == nil {
			s.unlock = release
		}
		return err
	})
	if s.before.WasDone || s.skipped("") {
		return nil
	}
	return s.takeOwedLocks()
}

func (s *Step) take(c *claim) (release func(), err error) {
	l := s.Execution.locks
	slot := l.slot(c.name)
	release = func() { <-slot }
	if l.adopt(c.name, c.holder) {
		return release, nil
	}
	select {
	case slot <- struct{}{}: // a free lock is taken even after a cancel, to walk what an earlier execution left
		return release, nil
	default:
		return release, s.queue(c)
	}
}

// queue waits for a lock that is taken.
func (s *Step) queue(c *claim) error {
	s.working()
	l := s.Execution.locks
	if len(c.around) > 0 {
		if other := l.block(c); other != nil {
			return fmt.Errorf("it and %s each wait for a lock that a step round the other holds; nest locks in the same order everywhere", other.holder)
		}
		defer l.unblock(c)
	}
	for expiry := s.expiry(); ; {
		select {
		case l.slot(c.name) <- struct{}{}:
			return nil
		case <-s.halt.Done():
			return errHalted
		case <-expiry:
			return fmt.Errorf("%w, while it waited for its lock", errOverdue)
		case <-time.After(reservationWait):
			if other := l.reserved.Get(c.name); other != "" {
				return fmt.Errorf("its lock is held by %s, which may still be running and which this resume has not reached; "+
					"if that comes later in the plan, --skip this step to collect it, and --redo this step afterwards", other)
			}
		}
	}
}
