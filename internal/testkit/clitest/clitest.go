// Package clitest runs the real starter binary in tests, as a user would.
package clitest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// Root returns the top of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

// binary is $STARTER_TEST_BINARY, or else bin/starter, brought up to date.
var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("STARTER_TEST_BINARY"); path != "" {
		return path, nil
	}
	// The tests of several packages start together, and would each link the program.
	lock := flock.New(filepath.Join(Root(), "Makefile"), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if output, err := exec.Command("make", "-C", Root(), "build").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return filepath.Join(Root(), "bin", "starter"), nil
})

// Environment is that of this process, less all that would aim a test at the developer's own cluster,
// hosts, secrets or state.
func Environment() []string {
	return slices.DeleteFunc(os.Environ(), personal.MatchString)
}

var personal = regexp.MustCompile(`^(TEMPORAL_|GITHUB_|GITLAB_|OTEL_|TRACEPARENT=|BOLT_|VAULT_|XDG_STATE_HOME=|SSH_AUTH_SOCK=|STARTER_(HOME|STORE|KEY_FILE|UI|LEASE)=)`)

// User is someone with a project folder, a home folder and a state folder of their own.
type User struct {
	t      testing.TB
	Binary string
	Dir    string // where commands run
	Home   string // $HOME
	State  string // $STARTER_HOME
	// Env is added to the environment of each command; later entries win.
	Env []string
}

// NewUser returns a user whose daemon is stopped when the test ends.
func NewUser(t testing.TB) *User {
	t.Helper()
	path, err := binary()
	if err != nil {
		t.Fatal(err)
	}
	// Under nohup, starter would inherit the ignored hangup. A signal that is caught is not inherited.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	u := &User{t: t, Binary: path, Dir: t.TempDir(), Home: t.TempDir(), State: filepath.Join(t.TempDir(), "state")}
	state := u.State
	t.Cleanup(func() {
		_ = u.Command("server", "stop").Run()
		// A command on localhost outlives starter, and may still be writing its journal here.
		for try := 0; os.RemoveAll(state) != nil && try < 50; try++ {
			time.Sleep(100 * time.Millisecond)
		}
	})
	return u
}

// Write puts a file in the project folder. One that starts with "#!" is executable.
func (u *User) Write(name, content string) {
	u.t.Helper()
	path, mode := filepath.Join(u.Dir, name), os.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), mode)); err != nil {
		u.t.Fatal(err)
	}
}

// Read returns a file in the project folder, or "" if there is none.
func (u *User) Read(name string) string {
	content, _ := os.ReadFile(filepath.Join(u.Dir, name))
	return string(content)
}

// Command prepares `starter args...`.
func (u *User) Command(args ...string) *exec.Cmd {
	command := exec.Command(u.Binary, args...)
	command.Dir = u.Dir
	command.Env = slices.Concat(Environment(), []string{"HOME=" + u.Home, "STARTER_HOME=" + u.State, "STARTER_NOTICES=" + u.Home}, u.Env)
	return command
}

// Process is a command that has been started.
type Process struct {
	*os.Process
	t              testing.TB
	stdout, stderr bytes.Buffer
	command        *exec.Cmd
	// Done is closed when the process has ended.
	Done chan struct{}
}

// Start starts `starter args...`, and kills it if it is still there when the test ends.
func (u *User) Start(args ...string) *Process {
	u.t.Helper()
	p := &Process{t: u.t, command: u.Command(args...), Done: make(chan struct{})}
	p.command.Stdout, p.command.Stderr = &p.stdout, &p.stderr
	if err := p.command.Start(); err != nil {
		u.t.Fatal(err)
	}
	p.Process = p.command.Process
	go func() {
		_ = p.command.Wait()
		close(p.Done)
	}()
	u.t.Cleanup(func() { _ = p.Kill() })
	return p
}

// Wait returns how the process ended.
func (p *Process) Wait() Outcome {
	<-p.Done
	return Outcome{p.t, strings.Join(p.command.Args[1:], " "), p.command.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

// Await waits until holds returns true, for as long as the process runs.
func (p *Process) Await(what string, holds func() bool) {
	p.t.Helper()
	for !holds() {
		select {
		case <-p.Done:
			p.t.Fatalf("it ended before %s: %v", what, p.Wait())
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// Run runs `starter args...` to its end.
func (u *User) Run(args ...string) Outcome {
	u.t.Helper()
	return u.Start(args...).Wait()
}

// Eventually waits until holds returns true.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
