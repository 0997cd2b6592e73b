package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"
)

// A process is a program on a host, before it is known to be a working shell.
type process struct {
	stdin          io.Writer
	stdout, stderr io.Reader
	hangUp         func()          // ends its input, and kills nothing
	life           context.Context // of what carries it
	hostKey        string
	near           bool
}

// A commandLine gives sh text and the words that escalate it, once the login user is known.
type commandLine func(loginUser string) (escalation []string, script string)

func inSh(escalation []string, script string) []string {
	return append(escalation, "/bin/sh", "-c", script)
}

func (h *Host) startProcess(ctx context.Context, command commandLine, terminal bool) (*process, error) {
	if h.endpoint.Local {
		return startLocally(h.pool.life, command)
	}
	l, channel, err := h.openChannel(ctx)
	if err != nil {
		return nil, err
	}
	p := &process{stdin: channel, stdout: channel, stderr: channel.Stderr(), life: l.life, hostKey: l.hostKey, near: isNear(l.conn.Conn)}
	p.hangUp = func() { _ = channel.Close() }
	escalation, text := command(l.user)
	if escalation != nil || terminal {
		text = "exec " + forLoginShell(inSh(escalation, text))
	}
	ctx, done := l.during(ctx)
	defer done()
	accepted, err := await(ctx, func() (bool, error) {
		if terminal {
			text = rawTerminal + "; " + text
			if granted, err := channel.SendRequest("pty-req", true, ssh.Marshal(terminalRequest{Kind: "dumb", Modes: "\x00"})); !granted {
				return false, err
			}
		}
		return channel.SendRequest("exec", true, ssh.Marshal(struct{ Command string }{text}))
	})
	if accepted {
		return p, nil
	}
	go p.hangUp()
	switch {
	case err != nil:
		return nil, unreachable(err)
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
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + loginEscapes.Replace(word) + "'"
	}
	return strings.Join(quoted, " ")
}

// startLocally gives the process a session of its own, so that it outlives us and our terminal.
func startLocally(life context.Context, command commandLine) (*process, error) {
	words := inSh(command(localUser()))
	child := exec.Command(words[0], words[1:]...)
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, inErr := child.StdinPipe()
	stdout, outErr := child.StdoutPipe()
	stderr, errErr := child.StderrPipe()
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, err
	}
	return &process{stdin: stdin, stdout: stdout, stderr: stderr, life: life, hangUp: func() {
		_, _, _ = stdin.Close(), stdout.Close(), stderr.Close()
		_ = child.Wait()
	}}, nil
}

func localUser() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return os.Getenv("USER")
}
