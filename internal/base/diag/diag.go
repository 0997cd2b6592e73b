// Package diag describes mistakes in users' files: where each is, its cause and its remedy.
package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Pos is a place in a file. Line and Column count from 1; zero means not known.
type Pos struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Pos) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Problem is one mistake in the input. A warning does not stop a run.
type Problem struct {
	Pos
	Cause   string `json:"cause"`
	Remedy  string `json:"remedy,omitempty"`
	Warning bool   `json:"warning,omitempty"`
}

func (p Problem) Error() string {
	text := p.Cause
	if p.Warning {
		text = "warning: " + text
	}
	if place := p.String(); place != "" {
		text = place + ": " + text
	}
	if p.Remedy != "" {
		text += "\n  " + p.Remedy
	}
	return text
}

// Problems collects mistakes so that all are reported at once. The nil value is ready to use.
type Problems []Problem

// Add records a mistake.
func (ps *Problems) Add(pos Pos, cause, remedy string) {
	*ps = append(*ps, Problem{Pos: pos, Cause: cause, Remedy: remedy})
}

// Warn records something that is allowed but probably not meant.
func (ps *Problems) Warn(pos Pos, cause, remedy string) {
	*ps = append(*ps, Problem{Pos: pos, Cause: cause, Remedy: remedy, Warning: true})
}

// AddError records err, if there is one. Whatever in it has no place of its own is put at pos.
func (ps *Problems) AddError(pos Pos, err error) {
	if err == nil {
		return
	}
	found, ok := errors.AsType[Problems](err)
	if !ok {
		one, ok := errors.AsType[Problem](err)
		if !ok {
			one = Problem{Cause: err.Error()}
		}
		found = Problems{one}
	}
	for _, p := range found {
		if p.File == "" {
			p.Pos = pos
		}
		*ps = append(*ps, p)
	}
}

// Err returns the problems as an error, or nil if there are only warnings.
func (ps Problems) Err() error {
	if slices.ContainsFunc(ps, func(p Problem) bool { return !p.Warning }) {
		return ps
	}
	return nil
}

// Sorted returns the problems in file order, each once.
func (ps Problems) Sorted() Problems {
	sorted := slices.Clone(ps)
	slices.SortStableFunc(sorted, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Cause, b.Cause))
	})
	return slices.Compact(sorted)
}

func (ps Problems) Error() string {
	var lines []string
	for _, p := range ps.Sorted() {
		lines = append(lines, p.Error())
	}
	return strings.Join(lines, "\n")
}

// Of returns the problems in err. An error of any other kind is one problem, with no place.
func Of(err error) (ps Problems) {
	ps.AddError(Pos{}, err)
	return ps
}

// At places err at pos, unless it already has a place. It returns nil for nil.
func At(pos Pos, err error) error {
	var ps Problems
	ps.AddError(pos, err)
	return ps.Err()
}

// Is reports whether err is a mistake in the input, rather than a failure.
func Is(err error) bool {
	return errors.As(err, new(Problem)) || errors.As(err, new(Problems))
}
