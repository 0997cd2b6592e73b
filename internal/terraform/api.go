// Package terraform runs Terraform or OpenTofu.
package terraform

import (
	"context"
	"errors"
	"io"

	"starter/internal/tfstate"
	"starter/internal/value"
)

var (
	ErrKilled  = errors.New("terraform was killed")
	ErrStale   = errors.New("the saved plan is stale")
	ErrStopped = errors.New("terraform was interrupted")
)

type Source struct {
	Dir, State, Workspace string
	BackendConfig         map[string]string
}

func (s Source) Key() string { return "" }

func ReadState(ctx context.Context, s Source) (*tfstate.State, error) { return nil, errors.ErrUnsupported }

type Config struct {
	Source
	Vars              value.Fields
	VarFiles, Replace []string
	Destroy           bool
}

func (c Config) Digest() (string, error) { return "", errors.ErrUnsupported }

type Cipher interface {
	Seal([]byte) []byte
	Open([]byte) ([]byte, error)
	Key() []byte
}

type Job struct {
	Config
	Folder   string
	Cipher   Cipher
	Progress io.Writer
	Stop     <-chan struct{}
	Secret   func(string)
}

type Resource struct {
	Address string
	Replace bool
}

type Changes struct {
	Add, Change, Destroy int
	Deletes              []Resource
}

func (c Changes) Any() bool                              { return false }
func (c Changes) Unallowed(patterns []string) []Resource { return c.Deletes }
func (j Job) Plan(ctx context.Context) (Changes, error)  { return Changes{}, errors.ErrUnsupported }
func (j Job) Applying() bool                             { return false }
func (j Job) Apply(ctx context.Context) error            { return errors.ErrUnsupported }
func (j Job) Discard() error                             { return errors.ErrUnsupported }

func Outputs(ctx context.Context, s Source) (outputs value.Fields, sensitive []string, err error) {
	return nil, nil, errors.ErrUnsupported
}

func Main() (handled bool) { return false }
