package ledger

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"starter/internal/state/store"
)

// TakeSecrets gives an estate the secrets of another. One of its own that has the same name is kept under a new name.
func (l Ledger) TakeSecrets(estate, from string) error {
	theirs, err := l.Secrets(from)
	if err != nil {
		return err
	}
	for name, sealed := range theirs {
		given, err := l.IsGiven(from, name)
		if err == nil {
			err = l.ReplaceSecret(estate, name, sealed, given)
		}
		if err != nil {
			return err
		}
	}
	return l.SetUnproven(estate, false)
}

const retiredSeparator = ", until "

// ReplaceSecret stores a secret. The value that it had is kept, under a name that Retired reads.
func (l Ledger) ReplaceSecret(estate, name string, sealed []byte, given bool) error {
	old, found, err := l.recall(secretKey(estate, name))
	if err != nil || bytes.Equal(old.Sealed, sealed) {
		return err
	}
	if found {
		if _, err := l.KeepSecret(estate, name+retiredSeparator+time.Now().UTC().Format(time.RFC3339Nano), old.Sealed); err != nil {
			return err
		}
	}
	return put(l, secretKey(estate, name), kept{Format: Format, Name: name, Sealed: sealed, Given: given})
}

// Retired says which secret's former value a stored name is for, and when that was replaced. For any other name, until is zero.
func Retired(stored string) (name string, until time.Time) {
	if at := strings.LastIndex(stored, retiredSeparator); at >= 0 {
		if until, err := time.Parse(time.RFC3339Nano, stored[at+len(retiredSeparator):]); err == nil {
			return stored[:at], until
		}
	}
	return "", until
}

// IsGiven returns what ReplaceSecret was last told of a secret.
func (l Ledger) IsGiven(estate, name string) (bool, error) {
	entry, _, err := l.recall(secretKey(estate, name))
	return entry.Given, err
}

func unprovenKey(estate string) string { return estateFolder(estate) + "/unproven" }

// SetUnproven records whether an estate's secrets were made with none before them, and nothing has yet
// shown that the estate itself was new.
func (l Ledger) SetUnproven(estate string, unproven bool) error {
	if unproven {
		return l.Store.Put(unprovenKey(estate), nil)
	}
	return l.Store.Delete(unprovenKey(estate))
}

// Unproven returns what SetUnproven was last given.
func (l Ledger) Unproven(estate string) (bool, error) {
	_, err := store.Get(l.Store, unprovenKey(estate))
	return err == nil, store.UnlessMissing(err)
}

// LatestOfEachPlan returns the newest run of each plan and estate, newest first.
func (l Ledger) LatestOfEachPlan() ([]Entry, error) {
	entries, err := l.Entries()
	seen := map[string]bool{}
	return slices.DeleteFunc(entries, func(entry Entry) bool {
		repeated := seen[entry.plan]
		seen[entry.plan] = true
		return repeated
	}), err
}
