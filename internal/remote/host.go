package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"starter/internal/memo"
)

// maxIdleShells is how many shells of one user are kept after steps have overlapped.
const maxIdleShells = 4

// A Host is one endpoint's connection and shells, opened when they are first needed.
type Host struct {
	pool     *Pool
	endpoint Endpoint
	accounts memo.Table[string, *account]

	opening  atomic.Int32 // how many callers are getting a shell
	leaving  sync.RWMutex // held while the connection is closed to make room
	forwards atomic.Bool  // other connections may run through this one

	dialing   gate // guards the two fields below, and the opening of links and sessions
	dialError error
	failedAt  time.Time

	mu    sync.Mutex
	links []*link // more than one only once sshd's MaxSessions is used up
}

// Contact identifies the machine and boot that answered.
type Contact struct {
	BootID  string
	HostKey string // the key's SHA256 fingerprint; empty for localhost
}

// An account holds one user's shells on a host.
type account struct {
	runAs    string
	watching gate // all running jobs are watched through one shell
	reached  atomic.Bool

	mu        sync.Mutex
	idle      []*session
	all       []*session
	forgotten []string // names of jobs whose output is yet to be removed
}

func (h *Host) account(runAs string) *account {
	return h.accounts.Obtain(runAs, func() *account { return &account{runAs: runAs, watching: make(gate, 1)} })
}

// Connect makes one try at getting a shell as runAs, or as the login user if that is empty.
// It costs nothing if there is one already. See Retryable for its errors.
func (h *Host) Connect(ctx context.Context, runAs string) (Contact, error) {
	a := h.account(runAs)
	a.mu.Lock()
	a.all = slices.DeleteFunc(a.all, (*session).closed)
	open := slices.Clone(a.all)
	a.mu.Unlock()
	if len(open) > 0 {
		return open[0].contact, nil
	}
	s, err := h.acquire(ctx, runAs)
	if err != nil {
		return Contact{}, err
	}
	defer s.release()
	return s.contact, nil
}

// Drop closes the connection, so that the next call dials again. Running jobs reattach.
func (h *Host) Drop() {
	dropped := unreachable(errors.New("the connection was dropped"))
	h.mu.Lock()
	links := h.links
	h.links = nil
	h.mu.Unlock()
	for _, l := range links {
		l.close(dropped)
	}
	for _, a := range h.accounts.Values() {
		a.mu.Lock()
		for _, s := range a.all {
			s.close(dropped)
		}
		a.mu.Unlock()
	}
}

// Dial opens a connection from the host, through its sshd.
func (h *Host) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if h.endpoint.Local {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	l, err := h.anyLink(ctx)
	if err != nil {
		return nil, err
	}
	return l.dial(ctx, network, address)
}

// acquire gives the caller sole use of a shell, until release.
func (h *Host) acquire(ctx context.Context, runAs string) (*session, error) {
	for _, ended := range []context.Context{ctx, h.pool.life} {
		if ended.Err() != nil {
			return nil, context.Cause(ended)
		}
	}
	h.opening.Add(1)
	defer h.opening.Add(-1)
	h.makeRoom(ctx)
	a := h.account(runAs)
	if s := a.takeIdle(); s != nil {
		return s, nil
	}
	s, err := h.openSession(ctx, a)
	if err != nil {
		return nil, err
	}
	a.reached.Store(true)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.all = append(slices.DeleteFunc(a.all, (*session).closed), s)
	return s, nil
}

func (a *account) takeIdle() *session {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.idle = slices.DeleteFunc(a.idle, (*session).closed)
	if len(a.idle) == 0 {
		return nil
	}
	s := a.idle[len(a.idle)-1]
	a.idle = a.idle[:len(a.idle)-1]
	return s
}

func (s *session) release() {
	a := s.account
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.idle) < maxIdleShells {
		a.idle = append(a.idle, s)
	} else {
		s.close(errClosed)
	}
}

// call runs a request in any shell of the user. See session.call.
func (h *Host) call(ctx context.Context, runAs, request string) (string, error) {
	s, err := h.acquire(ctx, runAs)
	if err != nil {
		return "", err
	}
	defer s.release()
	return s.call(ctx, request)
}

// Forget says that the job's result is recorded. Its output is removed with the next request to the
// host, or by Close. The claim stays, so the job can never start again.
func (h *Host) Forget(job Job) {
	if name, err := job.name(); err == nil {
		h.account(job.RunAs).forget(name)
	}
}

func (a *account) forget(names ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.forgotten = append(a.forgotten, names...)
}

func (a *account) takeForgotten() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	names := a.forgotten
	a.forgotten = nil
	return names
}

// Prune removes all that a run left in the user's journal. The run must never be resumed after it.
func (h *Host) Prune(ctx context.Context, runAs, run string) error {
	if err := checkName(run); err != nil {
		return err
	}
	_, err := h.call(ctx, runAs, "_prune "+run)
	return err
}

// closeShells has the idle shells remove their files now, which they would otherwise do after we have gone.
func (h *Host) closeShells(ctx context.Context) {
	for _, a := range h.accounts.Values() {
		for s := a.takeIdle(); s != nil; s = a.takeIdle() {
			if s.journaled {
				_, _ = s.call(ctx, "_stop_pumps") // what a failure leaves undone, tidy tries again
			}
			s.close(errClosed)
		}
	}
}

// tidy removes the output of every forgotten job.
func (h *Host) tidy(ctx context.Context) error {
	h.closeShells(ctx)
	var errs []error
	for _, a := range h.accounts.Values() {
		// A host that this run never reached is not dialled just for this.
		if names := a.takeForgotten(); len(names) > 0 && a.reached.Load() {
			if _, err := h.call(ctx, a.runAs, "_forget "+strings.Join(names, " ")+"; _stop_pumps"); err != nil {
				errs = append(errs, fmt.Errorf("output is left in the journal on %s: %w", h.name(), err))
			}
		}
	}
	return errors.Join(errs...)
}

func (h *Host) name() string {
	if h.endpoint.Name != "" {
		return h.endpoint.Name
	}
	return h.endpoint.Host
}
