package ssh

import (
	"context"
	"errors"
	"strings"

	"golang.org/x/crypto/ssh"

	"starter/internal/base/lists"
	"starter/internal/host"
	"starter/internal/host/transport"
)

// Start implements transport.Transport. sshd gives the text to the user's login shell.
func (h *Host) Start(ctx context.Context, request transport.Request) (*transport.Process, error) {
	l, channel, err := h.openChannel(ctx, request.Epoch)
	if err != nil {
		return nil, err
	}
	p := &transport.Process{
		Stdin: channel, Stdout: channel, Stderr: channel.Stderr(), HangUp: func() { _ = channel.Close() },
		Life: l.life, HostKey: l.hostKey, Distrust: l.distrust, CanGetTerminal: true, Near: isNear(l.conn.Conn),
	}
	text, terminal := request.Script, request.Terminal
	if request.Escalation(l.user) != nil || terminal {
		text = "exec " + forLoginShell(request.Words(l.user))
	}
	ctx, done := l.during(ctx)
	defer done()
	accepted, err := transport.Await(ctx, func() (bool, error) {
		if terminal {
			text = transport.RawTerminal + "; " + text
			if granted, err := channel.SendRequest("pty-req", true, ssh.Marshal(terminalRequest{Kind: "dumb", Modes: "\x00"})); !granted {
				return false, err
			}
		}
		return channel.SendRequest("exec", true, ssh.Marshal(struct{ Command string }{text}))
	})
	if accepted {
		return p, nil
	}
	go p.HangUp()
	switch {
	case err != nil:
		return nil, host.Unreachable(err)
	case terminal:
		return nil, errors.New("sudo requires a terminal (requiretty) and sshd gives none (PermitTTY, or no-pty on the key); lift one of the two")
	}
	return nil, errors.New("sshd refused to run a command for this user")
}

// terminalRequest is the body of a pty-req (RFC 4254, section 6.2).
type terminalRequest struct {
	Kind                         string
	Columns, Rows, Width, Height uint32
	Modes                        string
}

var loginEscapes = strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`, `!`, `'\!'`)

// forLoginShell quotes words so that sh, csh and fish all read them alike. Within single quotes csh
// still expands "!" and fish still reads "\", so those go outside.
func forLoginShell(words []string) string {
	return strings.Join(lists.Map(words, func(word string) string { return "'" + loginEscapes.Replace(word) + "'" }), " ")
}
