// Package debt keeps, on a host, the changes that on_change steps have yet to react to. Each is a mark in the
// journal of the user who made it, and is posted for all other users to see. So every run finds it, whichever
// store it has and whoever it logs in as. docs/internals/journal.md specifies the marks.
//
// A step that may change a host is a trigger, and one that reacts to it a handler. Where the two
// conflict, a handler runs once too often rather than not at all.
package debt

import (
	"context"
	"slices"
	"strings"
	"sync"

	"starter/internal/host"
)

// A User can write one journal of a host.
type User struct {
	Host  host.Host
	RunAs string
}

// A mark has no text once it has been removed. It stays in the book, since a login that is older may still list it.
type mark struct {
	text   string
	holder User
	// noticed is set if only its notice has been seen, and foreign if another user has posted that.
	noticed, foreign bool
}

func (m mark) posted() bool    { return strings.HasSuffix(m.text, host.Posted) }
func (m mark) version() string { return strings.TrimSuffix(m.text, host.Posted) }

// Book is the marks of one machine, as far as its users have been asked. It is safe for concurrent use.
type Book struct {
	mu    sync.Mutex
	marks map[string]mark
	// paid has the handlers that have paid for each trigger in this execution. finished has the changes that Close takes down.
	paid     map[Trigger][]string
	finished []string
}

// NewBook returns an empty book.
func NewBook() *Book { return &Book{marks: map[string]mark{}, paid: map[Trigger][]string{}} }

// Add takes in what a user's login has found.
func (b *Book) Add(user User, contact host.Contact) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for name, text := range contact.Marks {
		if old, known := b.marks[name]; !known || old.noticed {
			b.marks[name] = mark{text: text, holder: user}
		}
	}
	for name, own := range contact.Notices {
		if old, known := b.marks[name]; strings.HasPrefix(name, changePrefix) && (!known || old.foreign && own) {
			b.marks[name] = mark{text: "0" + host.Posted, holder: user, noticed: true, foreign: !own}
		}
	}
}

// set writes a mark where it is already, or else in the user's journal.
func (b *Book) set(ctx context.Context, user User, name, text string) error {
	old := b.marks[name]
	if old.text == text && !old.noticed {
		return nil
	}
	if old.text != "" && !old.foreign || user.Host == nil {
		user = old.holder
	}
	err := user.Host.SetMark(ctx, user.RunAs, name, text)
	if err == nil {
		b.marks[name] = mark{text: text, holder: user}
	}
	return err
}

// names returns those of the marks that start with prefix, in order.
func (b *Book) names(prefix string) (names []string) {
	for name, m := range b.marks {
		if strings.HasPrefix(name, prefix) && m.text != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// trusted is names without other users' notices, which anybody on the host can forge.
func (b *Book) trusted(prefix string) []string {
	return slices.DeleteFunc(b.names(prefix), func(name string) bool { return b.marks[name].foreign })
}

func (b *Book) remove(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := b.set(ctx, User{}, name, ""); err != nil {
			return err
		}
	}
	return nil
}

// Record notes a change that the user is about to make. With another version, one that was paid for is owed again.
func (b *Book) Record(ctx context.Context, user User, c Change, version string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.set(ctx, user, c.mark(), version+host.Posted)
}

// Withdraw takes back the record of an attempt that has changed nothing.
func (b *Book) Withdraw(ctx context.Context, c Change) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.set(ctx, User{}, c.mark(), "")
}

// Confirm says that a recorded change stands. It takes the place of its trigger's changes in other
// runs, so that marks do not pile up where no handler runs.
func (b *Book) Confirm(ctx context.Context, c Change) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.remove(ctx, slices.DeleteFunc(b.trusted(c.changes()), func(name string) bool { return strings.HasPrefix(name, c.changes()+c.Run) }))
}

// Close is for a run that has done all of its plan. It takes down the notices of the changes which that run
// has dealt with but could not remove, so that they raise no doubt again. Their handlers still find the marks.
func (b *Book) Close(ctx context.Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, name := range b.finished {
		// A notice that stays up costs a question at most.
		if m := b.marks[name]; m.foreign {
			_ = b.set(ctx, User{}, name, "")
		} else if m.posted() {
			_ = b.set(ctx, User{}, name, m.version())
		}
	}
}
