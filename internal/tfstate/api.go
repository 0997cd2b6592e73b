// Package tfstate finds machines in Terraform state.
package tfstate

import (
	"errors"

	"starter/internal/value"
)

// State is a parsed state. A nil *State means that nothing was applied yet.
type State struct{}

// Query selects machines and says how to turn each into a target.
type Query struct {
	Address    string
	Pattern    string
	Mapping    value.Value
	Identity   string
	AllowEmpty bool
}

// Found is one machine.
type Found struct {
	Target  value.Value
	Machine string
	Secrets []string
}

// Parse reads a state.
func Parse(name string, data []byte) (*State, error) { return nil, errors.ErrUnsupported }

// Find returns the machines that q selects.
func (s *State) Find(q Query) ([]Found, error) { return nil, errors.ErrUnsupported }
