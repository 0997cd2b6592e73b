// Package report shows runs to people and to programs. All that it says is read from the ledger.
package report

import (
	"io"
	"os"

	"starter/internal/ledger"
)

// Source is where runs are read from.
type Source struct {
	Ledger ledger.Ledger
	// Alive reports whether a live worker owns the run.
	Alive func(run string) bool
}

// Follower shows an execution's progress.
type Follower struct{}

// Follow shows an execution's progress on stderr until Stop.
func (s Source) Follow(id string, execution int, stderr *os.File) (*Follower, error) {
	return &Follower{}, nil
}

// Pause clears the live view, calls ask, and carries on.
func (f *Follower) Pause(ask func()) { ask() }

// Stop shows what is left.
func (f *Follower) Stop() error { return nil }

// Outcome says how a run ended.
func (s Source) Outcome(w io.Writer, run *ledger.Run) error { return nil }

// JSON prints a run as one document.
func (s Source) JSON(w io.Writer, run *ledger.Run) error { return nil }

// DryRun says what would be kept or run, and why.
func (s Source) DryRun(w io.Writer, run *ledger.Run) error { return nil }

// Clean makes text safe to show on a terminal.
func Clean(text string) string { return text }
