package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"starter/internal/host"
)

const (
	// retryWait is how long Connect waits for a host that has not answered within the last failureMemory.
	retryWait     = 2 * time.Second
	failureMemory = time.Minute
	// silentSeconds is how long a host may say nothing once its work is overdue.
	silentSeconds = 5
)

// A failure is a host's latest failure to answer in time.
type failure struct {
	err error
	at  time.Time
}

// Connect implements host.Host. If the host has just failed to answer, Connect waits only a moment
// for it. The try goes on meanwhile, so a host that is back is found however slow its login is.
func (h *Host) Connect(ctx context.Context, runAs string) (host.Contact, error) {
	a := h.account(runAs)
	if contact, found := a.contact(h.epoch.Load()); found {
		return contact, nil
	}
	if last := h.failure.Load(); last != nil && time.Since(last.at) < failureMemory {
		select {
		case tried := <-h.retries.DoChan(runAs, func() (any, error) { return h.connect(h.group.life, a) }):
			contact, _ := tried.Val.(host.Contact)
			return contact, tried.Err
		case <-time.After(retryWait):
			return host.Contact{}, last.err
		case <-ctx.Done():
			return host.Contact{}, context.Cause(ctx)
		}
	}
	return h.connect(ctx, a)
}

func (h *Host) connect(ctx context.Context, a *account) (contact host.Contact, err error) {
	err = h.Use(ctx, a.runAs, func(s *Session) error {
		a.mu.Lock()
		defer a.mu.Unlock()
		contact = s.Contact
		return nil
	})
	return contact, err
}

// open starts a shell. A try that failed because this process was suspended says nothing about the
// host, and is made again.
func (h *Host) open(ctx context.Context, a *account) (*Session, error) {
	for {
		began := time.Now()
		var seconds atomic.Int64
		stop := eachSecond(func() { seconds.Add(1) })
		s, err := h.login(ctx, a, false)
		if errors.Is(err, errNeedsTerminal) {
			s, err = h.login(ctx, a, true)
		}
		stop()
		switch took := time.Since(began); {
		case ctx.Err() != nil:
		case !host.Retryable(err, false):
			h.failure.Store(nil)
		case took > time.Duration(seconds.Load()+3)*time.Second:
			continue
		case took > retryWait:
			h.failure.Store(&failure{err, time.Now()})
		}
		return s, err
	}
}

// eachSecond calls tick until stop is called. Time in which this process is suspended gives one tick at most.
func eachSecond(tick func()) (stop func()) {
	ticker, stopped := time.NewTicker(time.Second), make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				tick()
			case <-stopped:
				return
			}
		}
	}()
	return func() { close(stopped) }
}

// UnlessSilent gives a context that ends if the host says nothing for a few seconds while overdue
// reports true. The connection is then dropped, so that later work does not wait on it either.
func (h *Host) UnlessSilent(ctx context.Context, overdue func() bool) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var heard int64
	silent := 0
	stop := eachSecond(func() {
		if silent++; !overdue() || h.heard.Load() != heard {
			silent, heard = 0, h.heard.Load()
		}
		if silent == silentSeconds {
			err := host.Unreachable(fmt.Errorf("%s has stopped answering, and the command is past its timeout or was told to stop", h.Name()))
			h.failure.Store(&failure{host.Unreachable(fmt.Errorf("%s has stopped answering", h.Name())), time.Now()})
			h.Drop()
			cancel(err)
		}
	})
	return ctx, func() { stop(); cancel(nil) }
}

// hearing counts the bytes that are read through it.
type hearing struct {
	io.Reader
	count *atomic.Int64
}

func (r hearing) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}
