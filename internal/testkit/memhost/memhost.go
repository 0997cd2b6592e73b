// Package memhost has hosts that live in memory, for testing what is built on host.Host. They keep the
// journal's promises, which one conformance suite checks on them and on real hosts alike.
//
// They start no process and wait only on channels, so they also work under testing/synctest. Where a
// real host would be waited for, an unreachable one fails at once.
package memhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"strings"
	"sync"
	"sync/atomic"

	"starter/internal/base/memo"
	"starter/internal/host"
)

// A Command is one start of a job, or of a script given to Exec.
type Command struct {
	Machine *Machine
	// Job has no Run or Key for Exec. Its Stdout and Stderr take the command's output.
	host.Job
}

// A Handler plays every command, each in a goroutine of its own. It may block, also past the closing of
// a pool. It must return soon after ctx ends, which means that the command has been killed.
type Handler func(ctx context.Context, command Command) (exitCode int)

// A Fleet is the machines, which outlive the pools that reach them.
type Fleet struct {
	handler  Handler
	machines memo.Table[string, *Machine]
	serial   atomic.Int64
	commands sync.WaitGroup
}

// NewFleet has a machine at every address.
func NewFleet(handler Handler) *Fleet { return &Fleet{handler: handler} }

// Machine returns the machine at the endpoint's address.
func (f *Fleet) Machine(endpoint host.Endpoint) *Machine {
	return f.machines.Obtain(endpoint.Address(), func() *Machine {
		m := &Machine{Address: endpoint.Address(), fleet: f, changed: make(chan struct{})}
		m.Replace()
		return m
	})
}

// Wait returns once no command is running. None may be started meanwhile.
func (f *Fleet) Wait() { f.commands.Wait() }

// Close kills every command, and waits for them.
func (f *Fleet) Close() {
	for _, m := range f.machines.Values() {
		m.Reboot()
	}
	f.Wait()
}

func (f *Fleet) newID(kind string) string { return fmt.Sprint(kind, "-", f.serial.Add(1)) }

// NewPool is what one execution would be given.
func (f *Fleet) NewPool() host.Pool { return &pool{fleet: f, closed: make(chan struct{})} }

type pool struct {
	fleet   *Fleet
	clients memo.Table[string, *client]
	closed  chan struct{}
	closing sync.Once
}

func (p *pool) Host(endpoint host.Endpoint) host.Host {
	return p.clients.Obtain(endpoint.Key(), func() *client { return &client{p, p.fleet.Machine(endpoint), endpoint} })
}

func (p *pool) Close() error {
	p.closing.Do(func() { close(p.closed) })
	return nil
}

// A client is one pool's view of a machine.
type client struct {
	pool     *pool
	machine  *Machine
	endpoint host.Endpoint
}

// reach calls work with the machine locked, if it can be reached.
func (c *client) reach(ctx context.Context, work func(m *Machine) error) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.pool.closed:
		return host.ErrClosed
	default:
	}
	m := c.machine
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.unreachable {
		return host.Unreachable(fmt.Errorf("cannot connect to %s: no answer", m.Address))
	}
	return work(m)
}

func (c *client) user(runAs string) string { return cmp.Or(runAs, c.endpoint.User, "root") }

func (c *client) Connect(ctx context.Context, runAs string) (contact host.Contact, err error) {
	err = c.reach(ctx, func(m *Machine) error {
		j := m.journal(c.user(runAs))
		if contact = (host.Contact{BootID: m.bootID, Journal: j.identity, Marks: maps.Clone(j.marks)}); !c.endpoint.IsLocal() {
			contact.HostKey = m.hostKey
		}
		for name, poster := range m.notices {
			if contact.Notices == nil {
				contact.Notices = map[string]bool{}
			}
			contact.Notices[name] = poster == c.user(runAs)
		}
		return nil
	})
	return contact, err
}

func (c *client) SetMark(ctx context.Context, runAs, name, text string) error {
	if err := host.CheckMark(name, text); err != nil {
		return err
	}
	return c.reach(ctx, func(m *Machine) error {
		marks := m.journal(c.user(runAs)).marks
		if marks[name] = text; text == "" {
			delete(marks, name)
		}
		if user := c.user(runAs); strings.HasSuffix(text, host.Posted) {
			m.notices[name] = cmp.Or(m.notices[name], user)
		} else if user == m.notices[name] || user == "root" {
			delete(m.notices, name)
		}
		return nil
	})
}

func (c *client) Drop() {}

func (c *client) CheckCredentials() error { return nil }

func (c *client) Dial(context.Context, string, string) (net.Conn, error) {
	return nil, errors.New("a host in memory has no network")
}
