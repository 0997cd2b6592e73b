package ssh

import (
	"context"
	"strings"
	"sync"
	"time"

	"starter/internal/base/backoff"
	"starter/internal/host"
	"starter/internal/host/transport"
)

// failurePenalty is the default of sshd's PerSourcePenalties for a failed login. Penalties add up and
// run down in real time. Once 15 seconds are owed, sshd drops every connection from that address, the
// operator's own included.
const failurePenalty = 5 * time.Second

// A server limits the handshakes with one sshd, and spaces out logins after failed ones so that
// retries never owe it more than two penalties.
type server struct {
	handshakes transport.Gate

	mu            sync.Mutex
	penaltyEndsAt time.Time
}

func newServer() *server { return &server{handshakes: make(transport.Gate, maxHandshakesPerServer)} }

// enter waits until a login may be tried.
func (s *server) enter(ctx context.Context) error {
	s.mu.Lock()
	wait := time.Until(s.penaltyEndsAt.Add(-failurePenalty))
	s.mu.Unlock()
	if err := backoff.Sleep(ctx, wait); err != nil {
		return err
	}
	return s.handshakes.Enter(ctx)
}

// leave takes the outcome of the login.
func (s *server) leave(outcome error) {
	defer s.handshakes.Leave()
	refused := host.Retryable(outcome, true) && !host.Retryable(outcome, false)
	if outcome == nil || !refused && !strings.Contains(outcome.Error(), transport.BootingNotice) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.penaltyEndsAt = time.Now().Add(max(0, time.Until(s.penaltyEndsAt)) + failurePenalty)
}
