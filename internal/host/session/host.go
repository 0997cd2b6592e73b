package session

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"starter/internal/base/memo"
	"starter/internal/host"
	"starter/internal/host/transport"
)

// A Host is one endpoint's shells, opened when they are first needed.
type Host struct {
	Endpoint  host.Endpoint
	transport transport.Transport
	group     *Group
	accounts  memo.Table[string, *account]

	heard   atomic.Int64 // how many bytes its shells have sent
	failure atomic.Pointer[failure]
	retries singleflight.Group // by user

	opening atomic.Int32  // how many callers are getting a shell
	leaving sync.RWMutex  // held while the connection is closed to make room
	place   *list.Element // in the group's room, whose mu guards it; nil if the host is not there

	// epoch counts the steps that have changed what a login gets. New work uses no shell of an
	// earlier epoch. Tidying does, and so works even if the last command has locked us out.
	epoch, sweptEpoch atomic.Int32
}

// LogInAgain has later work use a new login, since a step has changed what a login gets.
func (h *Host) LogInAgain() { h.epoch.Add(1) }

// Drop implements host.Host.
func (h *Host) Drop() {
	if connection, ok := h.transport.(transport.Connection); ok {
		connection.Drop()
	}
	for _, a := range h.accounts.Values() {
		a.mu.Lock()
		for _, s := range a.all {
			s.close(host.Unreachable(errors.New("the connection was dropped")))
		}
		a.mu.Unlock()
	}
}

func (h *Host) account(runAs string) *account {
	return h.accounts.Obtain(runAs, func() *account { return &account{runAs: runAs} })
}

// Acquire gives the caller sole use of a shell, until Release.
func (h *Host) Acquire(ctx context.Context, runAs string) (*Session, error) {
	if err := cmp.Or(context.Cause(ctx), context.Cause(h.group.life)); err != nil {
		return nil, err
	}
	h.opening.Add(1)
	defer h.opening.Add(-1)
	h.makeRoom(ctx)
	a := h.account(runAs)
	epoch := h.epoch.Load()
	if h.sweptEpoch.Swap(epoch) != epoch {
		h.closeShells(ctx)
	}
	s, err := a.await(ctx)
	for ; s != nil && s.epoch < epoch; s, err = a.await(ctx) {
		s.close(host.ErrClosed)
	}
	if s != nil || err != nil {
		return s, err
	}
	if s, err = h.open(ctx, a); err == nil {
		s.epoch = epoch
	}
	a.started(s)
	return s, err
}

// Use has a shell of the user to itself while work runs.
func (h *Host) Use(ctx context.Context, runAs string, work func(*Session) error) error {
	s, err := h.Acquire(ctx, runAs)
	if err != nil {
		return err
	}
	defer s.Release()
	return work(s)
}

// Do runs a request in any shell of the user. See Session.Call.
func (h *Host) Do(ctx context.Context, runAs, request string) error {
	return h.Use(ctx, runAs, func(s *Session) error {
		_, err := s.Call(ctx, request)
		return err
	})
}

// Name is for messages.
func (h *Host) Name() string { return cmp.Or(h.Endpoint.Name, h.Endpoint.Host) }
