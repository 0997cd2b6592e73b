package session

import (
	"container/list"
	"context"
	"math"
	"slices"
	"sync"
	"syscall"

	"starter/internal/host/transport"
)

// connectionLimit leaves room in the open-file limit for output files, Terraform and the rest.
func connectionLimit() int {
	files := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files) // fails only on a bad argument
	return int(min(files.Cur-min(files.Cur/2, 1024), math.MaxInt32))
}

// A room holds the hosts that have shells open, so that a fleet may be larger than the open-file limit.
type room struct {
	mu    sync.Mutex
	order list.List // of *Host; the one that has gone unused for longest is first
}

// use notes that h is wanted now. If that makes more than limit, it returns an idle host to close,
// with its leaving lock held.
func (r *room) use(h *Host, limit int) (evicted *Host) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if h.place != nil {
		r.order.MoveToBack(h.place)
		return nil
	}
	for place := r.order.Front(); place != nil && r.order.Len() >= limit; place = place.Next() {
		if other := place.Value.(*Host); other.idle() && other.leaving.TryLock() {
			r.order.Remove(place)
			evicted, other.place = other, nil
			break
		}
	}
	h.place = r.order.PushBack(h)
	return evicted
}

// idle reports whether nobody is using the host's connection.
func (h *Host) idle() bool {
	if connection, ok := h.transport.(transport.Connection); ok && connection.Forwards() {
		return false
	}
	return h.opening.Load() == 0 && !slices.ContainsFunc(h.accounts.Values(), func(a *account) bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		return slices.ContainsFunc(a.all, func(s *Session) bool { return !s.closed() && !slices.Contains(a.idle, s) })
	})
}

// makeRoom closes another host's connection if there are too many. It also waits
// while h is itself being closed, so that no work starts on a connection that is about to go.
func (h *Host) makeRoom(ctx context.Context) {
	if evicted := h.group.room.use(h, h.group.options.MaxConnections); evicted != nil {
		ctx, cancel := context.WithTimeout(ctx, CloseTimeout)
		defer cancel()
		evicted.closeShells(ctx)
		evicted.Drop()
		evicted.leaving.Unlock()
	}
	h.leaving.RLock()
	defer h.leaving.RUnlock()
}
