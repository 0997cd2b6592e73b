// Package ssh is the transport over SSH. A host gets one connection, which all its shells share.
package ssh

import (
	"cmp"
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"starter/internal/base/memo"
	"starter/internal/host"
	"starter/internal/host/transport"
	"starter/internal/host/transport/ssh/hostkeys"
	"starter/internal/host/transport/ssh/sshconfig"
)

const (
	// maxHandshakes keeps a large fleet from starving its own handshakes of processor time.
	maxHandshakes = 128
	// maxHandshakesPerServer stays below the 10 at which sshd's MaxStartups drops connections.
	maxHandshakesPerServer = 8
)

// A Pool holds what the connections of one run share: configuration, keys and jump hosts.
type Pool struct {
	options    host.Options
	config     func() (*sshconfig.Config, error)
	keys       keyring
	handshakes transport.Gate

	hosts       memo.Table[string, *Host]
	servers     memo.Table[string, *server]
	knownHosts  memo.Once[string, *hostkeys.Database]
	revocations memo.Once[string, *hostkeys.Revocations]

	life context.Context
}

// NewPool does no I/O. Its connections end with life.
func NewPool(life context.Context, options host.Options) *Pool {
	options.KeepAlive = cmp.Or(options.KeepAlive, 5*time.Second)
	p := &Pool{options: options, config: sync.OnceValues(sshconfig.Load), handshakes: make(transport.Gate, maxHandshakes), life: life}
	p.keys.life, p.keys.ask = life, options.Passphrase
	return p
}

// Host does no I/O. Endpoints that differ only in Name share one Host.
func (p *Pool) Host(endpoint host.Endpoint) *Host {
	return p.hosts.Obtain(endpoint.Key(), func() *Host { return &Host{pool: p, endpoint: endpoint, dialing: make(transport.Gate, 1)} })
}

// A Host is the transport.Connection to one endpoint.
type Host struct {
	pool     *Pool
	endpoint host.Endpoint
	forwards atomic.Bool

	dialing   transport.Gate // guards the three fields below, and the opening of links and sessions
	epoch     int32          // the highest that a request has had
	dialError error
	failedAt  time.Time

	mu    sync.Mutex
	links []*link // more than one only once sshd's MaxSessions is used up, or in a new epoch
}

// Forwards implements transport.Connection.
func (h *Host) Forwards() bool { return h.forwards.Load() }

// Drop implements transport.Connection.
func (h *Host) Drop() {
	for _, l := range h.liveLinks() {
		l.close(host.Unreachable(errors.New("the connection was dropped")))
	}
}

// Dial opens a connection from the host, through its sshd.
func (h *Host) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	l, err := h.anyLink(ctx)
	if err != nil {
		return nil, err
	}
	return l.dial(ctx, network, address)
}
