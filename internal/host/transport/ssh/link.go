package ssh

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"starter/internal/host"
	"starter/internal/host/transport"
)

const (
	// silentPeriods is how many keepalive periods without a byte mean that a link is dead.
	silentPeriods = 4
	// loginPeriods takes its place until sshd first answers a request. It answers none while PAM opens
	// the user's session, which takes 25 seconds where logind is stuck, and longer on a busy host.
	loginPeriods = 24
)

// A link is one authenticated SSH connection.
type link struct {
	client   *ssh.Client
	conn     *watchedConn
	user     string
	hostKey  string
	distrust error // why the host must be sent no password
	epoch    int32 // the host's, when it was dialled

	life  context.Context         // its cause says why the link ended
	close context.CancelCauseFunc // does not wait for the connection to close

	answered atomic.Bool // sshd has answered a request since the login
	sessions atomic.Int32
	retired  atomic.Bool // it is to end with its last session
	capacity int32       // how many sessions were open when sshd refused another; guarded by Host.dialing
}

// A watchedConn notes that bytes have arrived. Any byte proves life, since on a slow link a
// keepalive's reply may queue behind much data.
type watchedConn struct {
	net.Conn
	heard atomic.Bool
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.heard.Store(true)
		acknowledge(c.Conn)
	}
	return n, err
}

func (l *link) closed() bool { return l.life.Err() != nil }

func (l *link) closeIfSpent() {
	if l.retired.Load() && l.sessions.Load() == 0 {
		l.close(host.Unreachable(errors.New("the connection was replaced by a new login")))
	}
}

// watch closes the link when it ends or falls silent.
func (l *link) watch(period time.Duration) {
	l.probeAfter(period, 0)
	l.close(host.Unreachable(fmt.Errorf("the connection closed: %w", l.client.Wait())))
}

// probeAfter uses a timer, since a goroutine for each of thousands of idle links would cost memory.
func (l *link) probeAfter(period time.Duration, silent int) {
	time.AfterFunc(period, func() {
		if silent++; l.conn.heard.Swap(false) {
			silent = 0
		}
		if silent >= loginPeriods || silent >= silentPeriods && l.answered.Load() {
			l.close(host.Unreachable(fmt.Errorf("the host has been silent for %s", time.Duration(silent)*period)))
		}
		if l.closed() {
			return
		}
		if l.probeAfter(period, silent); silent == 1 {
			_, _, _ = l.client.SendRequest("keepalive@openssh.com", true, nil)
		}
	})
}

// during gives a context that also ends with the link.
func (l *link) during(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(l.life, func() { cancel(context.Cause(l.life)) })
	return ctx, func() { stop(); cancel(nil) }
}

func (l *link) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, done := l.during(ctx)
	defer done()
	conn, err := l.client.DialContext(ctx, network, address)
	switch refusal, refused := errors.AsType[*ssh.OpenChannelError](err); {
	case err == nil:
		l.answered.Store(true)
		return conn, nil
	case refused && refusal.Reason == ssh.Prohibited:
		return nil, fmt.Errorf("sshd does not forward connections to %s; see AllowTcpForwarding and PermitOpen in its sshd_config", address)
	case refused:
		err = fmt.Errorf("sshd cannot connect to %s: %s", address, transport.Excerpt(refusal.Message))
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	}
	return nil, host.Unreachable(err)
}

func (h *Host) liveLinks() []*link {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.links = slices.DeleteFunc(h.links, (*link).closed)
	return slices.Clone(h.links)
}

// addLink dials, unless a try has failed since the caller began to wait: all who waited share that
// failure, so that a hundred hosts behind a dead jump host do not time out one after another.
// The caller holds h.dialing.
func (h *Host) addLink(ctx context.Context, waitingSince time.Time) (*link, error) {
	if h.failedAt.After(waitingSince) {
		return nil, h.dialError
	}
	l, err := h.pool.connect(ctx, h.endpoint)
	if err != nil {
		if ctx.Err() == nil {
			h.dialError, h.failedAt = err, time.Now()
		}
		return nil, err
	}
	l.epoch = h.epoch
	go l.watch(h.pool.options.KeepAlive)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.links = append(h.links, l)
	return l, nil
}

// anyLink gives a link to forward connections through.
func (h *Host) anyLink(ctx context.Context) (*link, error) {
	h.forwards.Store(true)
	since := time.Now()
	if err := h.dialing.Enter(ctx); err != nil {
		return nil, err
	}
	defer h.dialing.Leave()
	if links := h.liveLinks(); len(links) > 0 {
		return links[len(links)-1], nil
	}
	return h.addLink(ctx, since)
}

// openChannel opens a session on a link that has room for one, or else on a new link.
func (h *Host) openChannel(ctx context.Context, epoch int32) (*link, ssh.Channel, error) {
	since := time.Now()
	if err := h.dialing.Enter(ctx); err != nil {
		return nil, nil, err
	}
	defer h.dialing.Leave()
	h.epoch = max(h.epoch, epoch)
	for _, l := range h.liveLinks() {
		if l.epoch < h.epoch {
			l.retired.Store(!h.forwards.Load())
			l.closeIfSpent()
			continue
		}
		if l.sessions.Load() >= l.capacity {
			continue
		}
		if channel, err := l.openChannel(ctx); err == nil || ctx.Err() != nil {
			return l, channel, err
		}
	}
	l, err := h.addLink(ctx, since)
	if err != nil {
		return nil, nil, err
	}
	channel, err := l.openChannel(ctx)
	if err != nil {
		l.close(err)
	}
	return l, channel, err
}

func (l *link) openChannel(ctx context.Context) (ssh.Channel, error) {
	ctx, done := l.during(ctx)
	defer done()
	channel, err := transport.Await(ctx, func() (ssh.Channel, error) {
		channel, requests, err := l.client.OpenChannel("session", nil)
		if err != nil {
			return nil, err
		}
		l.answered.Store(true)
		l.sessions.Add(1)
		go func() {
			ssh.DiscardRequests(requests)
			l.sessions.Add(-1)
			l.closeIfSpent()
		}()
		return channel, nil
	})
	if refusal, refused := errors.AsType[*ssh.OpenChannelError](err); refused {
		l.capacity = l.sessions.Load()
		return nil, fmt.Errorf("sshd allows no session (%s); see MaxSessions in its sshd_config", transport.Excerpt(refusal.Message))
	}
	if err != nil {
		return nil, host.Unreachable(err)
	}
	return channel, nil
}
