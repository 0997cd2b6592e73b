// Package changes turns what a task has compared into what may be stored and shown: short summaries,
// and unified diffs that hold no secret and nothing that a terminal would act on.
package changes

import (
	"bytes"
	"fmt"

	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

const (
	// maxListed and maxDiffBytes bound what one step shows for one host.
	maxListed    = 200
	maxDiffBytes = 64 << 10
)

// Secrets is what a run knows of its secrets.
type Secrets interface {
	Mask(text string) string
	// FoundIn reports whether text holds a secret, of this run or of a recent one.
	FoundIn(text []byte) bool
}

// Policy says what may be shown of one step's changes.
type Policy struct {
	Secrets Secrets
	// Diffs is set if the operator has asked for them, and Sensitive if the step is marked so.
	Diffs, Sensitive bool
}

// Show returns the changes as the ledger keeps them.
func (p Policy) Show(changes []kind.Change) (shown []ledger.Change) {
	room := maxDiffBytes
	for _, change := range changes[:min(len(changes), maxListed)] {
		entry := ledger.Change{Subject: printable(p.Secrets.Mask(change.Subject)), Summary: printable(p.Secrets.Mask(change.Summary))}
		if content := change.Content; content != nil && p.Diffs {
			if entry.Withheld = p.objection(content, room); entry.Withheld == "" {
				entry.Diff = unified(content)
				room -= len(entry.Diff)
			}
		}
		shown = append(shown, entry)
	}
	if rest := len(changes) - len(shown); rest > 0 {
		shown = append(shown, ledger.Change{Subject: fmt.Sprintf("and %d more", rest)})
	}
	return shown
}

// objection says why the content gets no diff, if it does not. Masking a secret is not enough: the line
// that it replaces has the value from before, which this run may not know.
func (p Policy) objection(c *kind.Content, room int) string {
	either := func(holds func([]byte) bool) bool { return holds(c.Before) || holds(c.After) }
	switch {
	case p.Sensitive:
		return "the step is sensitive"
	case c.Private:
		return "other users may not read the file"
	case c.Unread != "":
		return printable(p.Secrets.Mask(c.Unread))
	case max(len(c.Before), len(c.After)) > kind.MaxDiffSize:
		return "the file is too large"
	case either(func(text []byte) bool { return bytes.IndexByte(text, 0) >= 0 }):
		return "the file is binary"
	case room <= 0:
		return "the step has too many changes"
	case either(privateKey.Match) || either(p.Secrets.FoundIn) || p.Secrets.FoundIn([]byte(c.Line)):
		return "the file holds a secret"
	}
	return ""
}
