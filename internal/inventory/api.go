// Package inventory reads Bolt's inventory.yaml.
package inventory

import (
	"context"
	"errors"
	"strings"

	"starter/internal/diag"
	"starter/internal/remote"
	"starter/internal/terraform"
	"starter/internal/tfstate"
	"starter/internal/value"
)

type Inventory struct{}

func Load(path string) (*Inventory, diag.Problems) { return &Inventory{}, nil }
func (inv *Inventory) Names() []string             { return nil }
func (inv *Inventory) GroupNames() []string        { return nil }
func IsAddress(word string) bool                   { return strings.ContainsAny(word, ".@:") }

type Finder func(context.Context, terraform.Source, tfstate.Query) ([]tfstate.Found, error)

type Fleet struct{}

func (inv *Inventory) Open(find Finder) *Fleet { return &Fleet{} }
func (f *Fleet) Fill(group, by string, found []tfstate.Found, config value.Value) ([]*Target, error) {
	return nil, errors.ErrUnsupported
}
func (f *Fleet) Refresh() {}
func (f *Fleet) Select(ctx context.Context, words []string) ([]*Target, error) {
	return nil, errors.ErrUnsupported
}

type Target struct {
	Name, URI, RunAs string
	Vars, Facts      value.Fields
	Endpoint         remote.Endpoint
	Secrets          []string
	Err              error
}

func (t *Target) Value() value.Value { return value.Value{} }
