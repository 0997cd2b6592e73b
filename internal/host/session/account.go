package session

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"starter/internal/host"
)

// maxIdleShells is how many shells of one user are kept after steps have overlapped.
const maxIdleShells = 4

// An account holds one user's shells on a host.
type account struct {
	runAs   string
	reached atomic.Bool

	mu        sync.Mutex
	idle      []*Session
	all       []*Session
	forgotten []string // names of jobs whose output is yet to be removed
	line
}

func (a *account) takeIdle() *Session {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.popIdle(false)
}

// popIdle is called with a.mu held. With onlyVacant, it passes over shells whose spool is still in use.
func (a *account) popIdle(onlyVacant bool) *Session {
	a.idle = slices.DeleteFunc(a.idle, (*Session).closed)
	for i, s := range slices.Backward(a.idle) {
		if !onlyVacant || s.occupant == "" || slices.Contains(a.forgotten, s.occupant) {
			a.idle = slices.Delete(a.idle, i, i+1)
			return s
		}
	}
	return nil
}

// Release ends the use that Acquire gave.
func (s *Session) Release() {
	a := s.account
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.idle) < maxIdleShells+len(a.waiting) {
		a.idle, a.movedAt = append(a.idle, s), time.Now()
		a.wakeFirst()
	} else {
		s.close(host.ErrClosed)
	}
}

func (a *account) forget(names ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.forgotten = append(a.forgotten, names...)
	a.wakeFirst()
}

// hasNoShellToForget reports whether output is yet to be removed, and no shell is idle to do it.
func (a *account) hasNoShellToForget() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.forgotten) > 0 && len(a.idle) == 0
}

func (a *account) takeForgotten() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	names := a.forgotten
	a.forgotten = nil
	return names
}

// contact is that of an open shell of the epoch, if there is one.
func (a *account) contact(epoch int32) (_ host.Contact, found bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, s := range a.all {
		if !s.closed() && s.epoch == epoch {
			return s.Contact, true
		}
	}
	return host.Contact{}, false
}
