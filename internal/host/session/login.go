package session

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/transport"
)

const (
	// The doubled space keeps the signal from matching an error that quotes the command.
	announce    = "echo starter-shell  is ready"
	readySignal = "starter-shell is ready\n"
	sudoPrompt  = "[starter-sudo-password]"

	// sh, csh and fish all read this alike.
	plainShell = announce + "; exec /bin/sh"
	// Behind pipes and in a session of its own, the shell survives the terminal's hang-up. Only tee
	// passes bytes on at once everywhere: BusyBox's cat keeps the pipe locked while it waits for the terminal.
	shellOnTerminal = transport.RawTerminal + "; " + announce + "; tee | { setsid /bin/sh 2>&1 | tee; kill $$; }"

	// shellTimeout allows for slow profiles, and for a sudo that waits on DNS or a directory.
	shellTimeout = time.Minute
)

var errNeedsTerminal = errors.New("sudo requires a terminal")

func (h *Host) sudoPassword() string { return cmp.Or(h.Endpoint.SudoPassword, h.Endpoint.Password) }

// escalation gives the words that run a command as another user.
func (h *Host) escalation(runAs string) []string {
	if len(h.Endpoint.RunAsCommand) > 0 {
		return append(slices.Clone(h.Endpoint.RunAsCommand), runAs)
	}
	sudo := cmp.Or(h.Endpoint.SudoExecutable, "sudo")
	if h.sudoPassword() == "" {
		return []string{sudo, "-n", "-H", "-u", runAs, "--"}
	}
	return []string{sudo, "-S", "-p", sudoPrompt, "-H", "-u", runAs, "--"}
}

func (h *Host) login(ctx context.Context, a *account, terminal bool) (*Session, error) {
	var escalation []string
	request := transport.Request{Script: plainShell, Terminal: terminal, Epoch: h.epoch.Load(), Escalation: func(loginUser string) []string {
		if a.runAs != "" && a.runAs != loginUser {
			escalation = h.escalation(a.runAs)
		}
		return escalation
	}}
	if terminal {
		request.Script = shellOnTerminal
	}
	p, err := h.transport.Start(ctx, request)
	if err != nil {
		return nil, err
	}
	greeted := make(chan struct{})
	s := h.newSession(a, p, greeted)
	ctx, cancel := context.WithTimeoutCause(ctx, shellTimeout, host.Unreachable(fmt.Errorf(
		"logged in, but no shell started within %s; a profile or sudo may be waiting for input", shellTimeout)))
	defer cancel()
	defer context.AfterFunc(ctx, func() { s.close(context.Cause(ctx)) })()

	g := &greeting{session: s, password: h.sudoPassword(), distrust: p.Distrust}
	heardAll := make(chan struct{})
	go func() {
		defer close(heardAll)
		stderr := bufio.NewReaderSize(p.Stderr, 256)
		_ = g.listen(stderr)
		_, _ = stderr.Discard(math.MaxInt)
	}()
	if err := g.listen(s.output); err != nil {
		select {
		case <-heardAll:
		case <-s.life.Done():
		}
		err = g.explain(escalation, a.runAs, terminal || !p.CanGetTerminal)
		s.close(err)
		return nil, err
	}
	g.finish()
	close(greeted)
	setup := "_chosen=" + shell.Quote(p.Journal)
	if escalation != nil {
		setup = "_become " + shell.Quote(a.runAs)
	}
	if err := s.introduce(ctx, setup, !h.group.options.MakeNoJournal); err != nil {
		s.close(err)
		return nil, err
	}
	return s, nil
}

// replyBuffer is small, since thousands of hosts may each hold two.
const replyBuffer = 4 << 10

// newSession puts a pipe behind the process, because reading an SSH channel cannot be interrupted.
func (h *Host) newSession(a *account, p *transport.Process, greeted <-chan struct{}) *Session {
	output, replies := io.Pipe()
	s := &Session{account: a, input: p.Stdin, Near: p.Near, output: bufio.NewReaderSize(output, replyBuffer), Contact: host.Contact{HostKey: p.HostKey, BootID: p.Started}}
	s.life, s.close = context.WithCancelCause(p.Life)
	context.AfterFunc(s.life, func() {
		_ = output.Close()
		p.HangUp()
	})
	go func() {
		_, err := io.CopyBuffer(replies, hearing{p.Stdout, &h.heard}, make([]byte, replyBuffer))
		_ = replies.CloseWithError(err)
		// A shell that ends while idle has no reader to notice. Before its greeting, login explains the end.
		select {
		case <-greeted:
			_ = s.lost(cmp.Or(err, io.EOF))
		case <-s.life.Done():
		}
	}()
	return s
}
