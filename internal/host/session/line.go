package session

import (
	"context"
	"slices"
	"time"
)

// Starting a shell costs as much as several quick commands. So when many callers want one at once,
// they wait in line for those that come back, for as long as some do. New pumps cost as much as
// the command itself, so a long line also waits until a shell can empty its spool and use it again.
const (
	// linePatience is how long the line waits with no shell coming back, before each caller starts its own.
	linePatience = 100 * time.Millisecond
	// loginPatience takes its place until the first shell has started.
	loginPatience = time.Second
)

// A line holds the callers that wait for one account's shells. The account's mu guards it.
type line struct {
	// waiting has a channel for each caller, in order. A send tells the caller to look again.
	waiting []chan struct{}
	// starting counts the shells that are being started.
	starting int
	// movedAt is when a shell last came back, the first one started, or the line formed.
	movedAt time.Time
}

func (l *line) isLong() bool { return len(l.waiting) > maxIdleShells }

func (l *line) wakeFirst() {
	if len(l.waiting) > 0 {
		select {
		case l.waiting[0] <- struct{}{}:
		default:
		}
	}
}

// await returns an idle shell. If it returns none and no error, the caller is to start one and call started.
func (a *account) await(ctx context.Context) (*Session, error) {
	wake := make(chan struct{}, 1)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.waiting = append(a.waiting, wake); len(a.waiting) == 1 {
		a.movedAt = time.Now()
	}
	defer func() {
		a.waiting = slices.DeleteFunc(a.waiting, func(other chan struct{}) bool { return other == wake })
		a.wakeFirst()
	}()
	for ctx.Err() == nil {
		var impatient <-chan time.Time
		if a.waiting[0] == wake {
			patience := linePatience
			if a.all = slices.DeleteFunc(a.all, (*Session).closed); len(a.all) == 0 {
				patience = loginPatience
			}
			left := patience - time.Since(a.movedAt)
			if s := a.popIdle(a.isLong() && left > 0); s != nil {
				return s, nil
			}
			if a.starting == 0 || len(a.all)+a.starting < maxIdleShells || left <= 0 {
				a.starting++
				return nil, nil
			}
			impatient = time.After(left)
		}
		a.mu.Unlock()
		select {
		case <-wake:
		case <-impatient:
		case <-ctx.Done():
		}
		a.mu.Lock()
	}
	return nil, context.Cause(ctx)
}

// started ends the start of a shell. s is nil if that failed.
func (a *account) started(s *Session) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.starting--; s != nil {
		if a.all = append(a.all, s); len(a.all) == 1 {
			a.movedAt = time.Now()
		}
		a.reached.Store(true)
	}
	a.wakeFirst()
}

// Occupy notes that the shell's spool holds the output of this job.
func (s *Session) Occupy(name string) {
	s.account.mu.Lock()
	defer s.account.mu.Unlock()
	s.occupant = name
}

// takeForgotten returns the jobs whose output the shell is to remove. While the line is long, it
// leaves each other shell its occupant: only that shell can empty the spool and keep it.
func (s *Session) takeForgotten() (names []string) {
	a := s.account
	a.mu.Lock()
	defer a.mu.Unlock()
	a.forgotten = slices.DeleteFunc(a.forgotten, func(name string) bool {
		if at := slices.IndexFunc(a.all, func(other *Session) bool { return other.occupant == name }); at >= 0 {
			if a.all[at] != s && a.isLong() {
				return false
			}
			a.all[at].occupant = ""
		}
		names = append(names, name)
		return true
	})
	return names
}
