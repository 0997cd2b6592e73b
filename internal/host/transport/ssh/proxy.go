package ssh

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"starter/internal/host"
	"starter/internal/host/transport"
	"starter/internal/host/transport/ssh/sshconfig"
)

// A proxyConn is the input and output of a ProxyCommand.
//
// The command has a process group of its own, so that it does not get the Ctrl-C after which running
// work is to end in peace. The system therefore stops it if it turns to the terminal, which is how we
// learn that it has a question.
type proxyConn struct {
	net.Conn
	command  *exec.Cmd
	relaying chan struct{} // closed once its output has begun or ended
	silent   chan struct{} // closed once its stderr has ended
	asked    bool

	mu     sync.Mutex
	said   []byte    // the start of its stderr
	screen io.Writer // gets its stderr while it has the terminal
}

func startProxy(text string) (net.Conn, error) {
	ours, theirs := net.Pipe()
	command := sshconfig.ShellCommand("exec " + text)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	stderr, errErr := command.StderrPipe()
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	proxy := &proxyConn{Conn: ours, command: command, relaying: make(chan struct{}), silent: make(chan struct{})}
	go func() {
		_, _ = io.Copy(stdin, theirs)
		_ = stdin.Close()
	}()
	go func() {
		_, _ = io.Copy(stderrOf{proxy}, stderr)
		close(proxy.silent)
	}()
	go func() {
		output := bufio.NewReader(stdout)
		_, _ = output.Peek(1)
		close(proxy.relaying)
		_, _ = io.Copy(theirs, output)
		_ = theirs.Close()
		<-proxy.silent
		_ = command.Wait()
	}()
	return proxy, nil
}

type stderrOf struct{ *proxyConn }

func (c stderrOf) Write(data []byte) (int, error) {
	const kept = 4 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	c.said = append(c.said, data[:min(len(data), kept-len(c.said))]...)
	if c.screen != nil {
		_, _ = c.screen.Write(data)
	}
	return len(data), nil
}

func (c *proxyConn) show(screen io.Writer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.screen = screen; screen != nil {
		_, _ = screen.Write(c.said)
	}
}

// attend lends the command the terminal if it asks for it, until it relays the host's first byte.
// Commands that ask at the same time get it in turn.
func (c *proxyConn) attend(ctx context.Context, terminal host.Terminal, clock *clock) error {
	group := c.command.Process.Pid
	for stopped := false; !stopped; {
		select {
		case <-c.relaying:
			return nil
		case <-ctx.Done():
			return nil
		case <-time.After(50 * time.Millisecond):
			var status syscall.WaitStatus
			changed, _ := syscall.Wait4(group, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
			stopped = changed == group && status.Stopped()
		}
	}
	c.asked = true
	if terminal == nil {
		return errors.New("ProxyCommand has a question, and there is no terminal on which to ask it")
	}
	defer clock.pause()()
	err := terminal.Lend(ctx, group, func(screen io.Writer) {
		c.show(screen)
		defer c.show(nil)
		_ = syscall.Kill(-group, syscall.SIGCONT)
		select {
		case <-c.relaying:
		case <-ctx.Done():
		}
	})
	if err != nil {
		return fmt.Errorf("ProxyCommand has a question, and cannot be given the terminal: %w", err)
	}
	return nil
}

// Close hangs the command up, as ssh does. A signal fails only if it has ended.
func (c *proxyConn) Close() error {
	_ = c.command.Process.Signal(syscall.SIGHUP)
	_ = c.command.Process.Signal(syscall.SIGCONT)
	return c.Conn.Close()
}

// explain adds what the command wrote to its stderr. A failure after a question is final, so that a
// person who has declined is not asked again.
func (c *proxyConn) explain(err error) error {
	select {
	case <-c.silent:
	case <-time.After(time.Second):
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if said := transport.Excerpt(string(c.said)); said != "" {
		err = fmt.Errorf("%w; ProxyCommand said: %s", err, said)
	}
	if c.asked {
		return errors.New(err.Error())
	}
	return err
}
