// Package pool gives real hosts. It picks each one's transport, and puts the journal and file
// transfer on top.
package pool

import (
	"context"
	"errors"
	"fmt"
	"net"

	"starter/internal/base/lists"
	"starter/internal/base/memo"
	"starter/internal/host"
	"starter/internal/host/journal"
	"starter/internal/host/session"
	"starter/internal/host/transfer"
	"starter/internal/host/transport"
	"starter/internal/host/transport/container"
	"starter/internal/host/transport/local"
	"starter/internal/host/transport/ssh"
)

type pool struct {
	options host.Options
	ssh     *ssh.Pool
	group   *session.Group
	hosts   memo.Table[string, *realHost]

	life context.Context
	end  context.CancelCauseFunc
}

// New does no I/O.
func New(options host.Options) host.Pool {
	p := &pool{options: options}
	p.life, p.end = context.WithCancelCause(context.Background())
	p.ssh, p.group = ssh.NewPool(p.life, options), session.NewGroup(p.life, options)
	return p
}

// transport is the one place that knows every transport.
func (p *pool) transport(endpoint host.Endpoint) transport.Transport {
	switch endpoint.Transport {
	case host.Local:
		return local.Transport{Life: p.life, Journal: p.options.LocalJournal}
	case host.Docker, host.Podman, host.LXD:
		return container.Transport{Life: p.life, Endpoint: endpoint}
	}
	return p.ssh.Host(endpoint)
}

func (p *pool) Host(endpoint host.Endpoint) host.Host {
	return p.hosts.Obtain(endpoint.Key(), func() *realHost {
		through := p.transport(endpoint)
		shells := p.group.NewHost(endpoint, through)
		journaled := &commands{Host: shells}
		return &realHost{shells, journaled, &files{Host: shells, Execute: journaled.Exec}, through}
	})
}

func (p *pool) Close() error {
	hosts := lists.Map(p.hosts.Values(), func(h *realHost) *session.Host { return h.Host })
	defer p.end(host.ErrClosed)
	return p.group.Leave(hosts)
}

type (
	commands = journal.Host
	files    = transfer.Host
)

// A realHost gets most of host.Host from its three parts.
type realHost struct {
	*session.Host
	*commands
	*files
	transport transport.Transport
}

func (h *realHost) Copy(ctx context.Context, runAs string, from host.Host, fromRunAs, name string, p host.Placement) (bool, error) {
	source, ok := from.(*realHost)
	if !ok {
		return false, errors.New("the two hosts of a copy must come from one pool")
	}
	return h.files.Copy(ctx, runAs, source.files, fromRunAs, name, p)
}

func (h *realHost) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if dialer, ok := h.transport.(transport.Dialer); ok {
		return dialer.Dial(ctx, network, address)
	}
	return nil, fmt.Errorf("the %s transport cannot open a network connection from %s", h.Endpoint.Transport, h.Name())
}

func (h *realHost) CheckCredentials() error {
	if connection, ok := h.transport.(transport.Connection); ok {
		return connection.CheckCredentials()
	}
	return nil
}
