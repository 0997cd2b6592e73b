package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"starter/internal/host"
	"starter/internal/host/transport"
)

// connect makes one try at an authenticated connection.
func (p *Pool) connect(ctx context.Context, endpoint host.Endpoint) (_ *link, err error) {
	r, err := p.resolve(endpoint, 0)
	if err != nil {
		return nil, err
	}
	server := p.servers.Obtain(r.address(), newServer)
	if err := server.enter(ctx); err != nil {
		return nil, err
	}
	defer func() { server.leave(err) }()
	trust, err := p.trustFor(ctx, r)
	if err != nil {
		return nil, err
	}
	l, err := p.connectOnce(ctx, r, trust)
	if errors.Is(err, errOtherKeyKnown) {
		l, err = p.connectOnce(ctx, r, trust)
	}
	if err != nil {
		return nil, err
	}
	if err := trust.remember(); err != nil {
		l.close(err)
		return nil, err
	}
	return l, nil
}

func (p *Pool) connectOnce(ctx context.Context, r *route, trust *trust) (*link, error) {
	// An agent may be waiting for a person, on behalf of another login.
	credentials, err := transport.Await(ctx, func() (*credentials, error) { return p.keys.credentialsFor(r) })
	if err != nil {
		return nil, err
	}
	conn, err := p.open(ctx, r)
	if err != nil {
		return nil, err
	}
	l := &link{conn: &watchedConn{Conn: conn}, user: r.settings.User, capacity: math.MaxInt32}
	l.life, l.close = context.WithCancelCause(p.life)
	// Behind a jump host, closing is a write, which a dead link can block.
	context.AfterFunc(l.life, func() { _ = conn.Close() })
	if err := p.handshakes.Enter(ctx); err != nil {
		l.close(err)
		return nil, err
	}
	defer p.handshakes.Leave()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	clock := &clock{limit: r.timeout, timer: time.AfterFunc(r.timeout, func() {
		cancel(host.Unreachable(fmt.Errorf("%s accepted the connection, but no SSH login came about within %s", r.address(), r.timeout)))
	})}
	defer clock.timer.Stop()
	proxy, isProxy := conn.(*proxyConn)
	if isProxy {
		if err := proxy.attend(ctx, p.options.Terminal, clock); err != nil {
			cancel(err)
		}
	}
	login := &authentication{credentials: credentials, trust: trust, clock: clock}
	l.client, err = transport.Await(ctx, func() (*ssh.Client, error) { return handshake(l.conn, login) })
	if err != nil {
		l.close(err)
		if isProxy && (host.Retryable(err, false) || ctx.Err() != nil) {
			err = proxy.explain(err)
		}
		return nil, err
	}
	l.hostKey, l.distrust = ssh.FingerprintSHA256(trust.accepted), trust.distrust
	return l, nil
}

// A clock limits the time that a login takes.
type clock struct {
	timer *time.Timer
	limit time.Duration
}

// pause stops the clock while a person may be asked. It starts from the beginning when it is resumed.
func (c *clock) pause() (resume func()) {
	c.timer.Stop()
	return func() { c.timer.Reset(c.limit) }
}

func handshake(conn *watchedConn, login *authentication) (*ssh.Client, error) {
	r, trust := login.route, login.trust
	var banner string
	config := &ssh.ClientConfig{
		User:            r.settings.User,
		AuthCallback:    login.next,
		HostKeyCallback: trust.verify,
		BannerCallback:  func(message string) error { banner = message; return nil },
	}
	if err := chooseAlgorithms(config, &r.settings, trust.algorithms); err != nil {
		return nil, err
	}
	client, channels, requests, err := ssh.NewClientConn(conn, r.address(), config)
	switch disagreement, disagrees := errors.AsType[*ssh.AlgorithmNegotiationError](err); {
	case err == nil:
		return ssh.NewClient(client, channels, requests), nil
	case trust.refusal != nil:
		return nil, trust.refusal
	case disagrees:
		return nil, fmt.Errorf("%s offers only algorithms that are unsafe, unknown here or ruled out by the SSH configuration: %w", r.address(), disagreement)
	case strings.Contains(banner, transport.BootingNotice):
		return nil, host.Unreachable(fmt.Errorf("%s: %s", r.address(), transport.Excerpt(banner)))
	}
	return nil, cmp.Or(login.explain(err), host.Unreachable(fmt.Errorf("%s did not complete an SSH handshake: %w", r.address(), err)))
}

// open gives a byte stream to the route's sshd.
func (p *Pool) open(ctx context.Context, r *route) (net.Conn, error) {
	dialer := new(net.Dialer)
	dial, network, through := dialer.DialContext, r.settings.Network, ""
	switch {
	case r.jump != nil:
		jump, err := p.Host(*r.jump).anyLink(ctx)
		if err != nil {
			return nil, fmt.Errorf("jump host %s: %w", r.jump.Host, err)
		}
		dial, network, through = jump.dial, "tcp", " through "+r.jump.Host
	case r.settings.ProxyCommand != "":
		return startProxy(r.settings.ProxyCommand)
	case r.settings.BindAddress != "":
		var err error
		if dialer.LocalAddr, err = net.ResolveTCPAddr(network, net.JoinHostPort(r.settings.BindAddress, "0")); err != nil {
			return nil, fmt.Errorf("cannot use the BindAddress of the SSH configuration: %w", err)
		}
	}
	limited, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	conn, err := dial(limited, network, r.address())
	switch lookup, unresolved := errors.AsType[*net.DNSError](err); {
	case err == nil:
		return conn, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case unresolved:
		err = host.Unreachable(fmt.Errorf("the name does not resolve (%s); %s", lookup.Err, cmp.Or(r.Suggestion, "check the target's uri")))
	case limited.Err() != nil:
		err = host.Unreachable(fmt.Errorf("no answer within %s; the host may be down or behind a firewall", r.timeout))
	case errors.Is(err, syscall.ECONNREFUSED):
		err = host.Unreachable(errors.New("connection refused; check that sshd is running on that port"))
	case r.jump == nil:
		err = host.Unreachable(err)
	}
	return nil, fmt.Errorf("cannot connect to %s%s: %w", r.address(), through, err)
}
