// Package remote runs commands and moves files on hosts, over SSH or on this machine.
package remote

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"time"
)

var errPending = errors.New("remote: not built yet")

// Endpoint says how to reach a host.
type Endpoint struct {
	Name                                                 string
	Local                                                bool
	Host, User, Password, PrivateKey, KeyData, ProxyJump string
	Port                                                 int
	HostKeyCheck                                         *bool
	SkipSSHConfig                                        bool
	ConnectTimeout                                       time.Duration
	SudoPassword, SudoExecutable, TmpDir                 string
	RunAsCommand                                         []string
	Machine                                              string
}

// Pins remembers the host key of each machine.
type Pins interface {
	Pin(machine string) (key string, found bool, err error)
	SetPin(machine, key string) error
}

// Options configures a Pool.
type Options struct {
	Pins         Pins
	Passphrase   func(keyFile string) (string, error)
	LocalJournal string
}

type Pool struct{}
type Host struct{}
type Contact struct{ BootID, HostKey string }
type Program struct {
	Name      string
	Content   []byte
	Arguments []string
}
type Job struct {
	Run, Key, RunAs, BootID string
	Script                  string
	Program                 *Program
	Env                     map[string]string
	Stdin                   []byte
	Dir                     string
	AttachOnly              bool
	Deadline                time.Time
	Stop                    <-chan struct{}
	Stdout, Stderr          io.Writer
	Notice                  func(string)
}
type State int

const (
	Exited State = iota + 1
	TimedOut
	Stopped
	Unknown
	NeverStarted
)

type Outcome struct {
	State    State
	ExitCode int
	Reason   string
}
type Source interface{ Digest() (string, error) }
type Placement struct {
	Destination, Owner string
	Mode               fs.FileMode
	Purge              bool
}

func NewPool(Options) *Pool                     { return &Pool{} }
func (*Pool) Host(Endpoint) *Host               { return &Host{} }
func (*Pool) Close() error                      { return nil }
func Retryable(err error, newMachine bool) bool { return false }
func LocalPath(path string) (Source, error)     { return nil, errPending }
func Bytes(content []byte) Source               { return nil }
func (*Host) Connect(ctx context.Context, runAs string) (Contact, error) {
	return Contact{}, errPending
}
func (*Host) Drop()                                              {}
func (*Host) Run(ctx context.Context, job Job) (Outcome, error)  { return Outcome{}, errPending }
func (*Host) Forget(Job)                                         {}
func (*Host) Prune(ctx context.Context, runAs, run string) error { return errPending }
func (*Host) Exec(ctx context.Context, runAs, script string, output io.Writer) (int, error) {
	return 0, errPending
}
func (*Host) Upload(ctx context.Context, runAs string, s Source, p Placement) (bool, error) {
	return false, errPending
}
func (*Host) Download(ctx context.Context, runAs, path, localFolder string) (string, error) {
	return "", errPending
}
func (*Host) Copy(ctx context.Context, runAs string, from *Host, fromRunAs, path string, p Placement) (bool, error) {
	return false, errPending
}
func (*Host) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return nil, errPending
}
