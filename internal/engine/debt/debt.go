// Package debt keeps, on a host, the changes that on_change steps have yet to react to. They are marks beside
// the journal, so every run finds them, whichever store it has. docs/internals/journal.md specifies them.
//
// A step that may change a host is a trigger, and one that reacts to it a handler. Where the two
// conflict, a handler runs once too often rather than not at all.
package debt

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"starter/internal/base/checksum"
	"starter/internal/host"
)

// Digest stands for texts in a mark. It takes no key, so it is the same from every state folder.
func Digest(texts ...string) string { return checksum.Of([]byte(strings.Join(texts, "\x00")))[:10] }

// Trigger says which step has made a change. Each field is a Digest.
type Trigger struct {
	// Plan is the plan's name, Path the step's, and Subject what the step works on.
	Plan, Path, Subject string
	// Items are those of the loops round the step, and Target the host that its work was for.
	Items, Target string
	// Setting tells apart the uses of one plan that share a host.
	Setting string
}

// Is reports whether a recorded trigger is the step that is now t. Any one of the plan's name, the step's path
// and its subject may have been edited since. planned has the paths of the plan's present triggers.
func (t Trigger) Is(recorded Trigger, planned map[string]bool) bool {
	samePlan, samePath, sameSubject := t.Plan == recorded.Plan, t.Path == recorded.Path, t.Subject == recorded.Subject
	return t.Items == recorded.Items && (samePath && (samePlan || sameSubject) || samePlan && sameSubject && !planned[recorded.Path])
}

const changePrefix, receiptPrefix = "change_", "paid_"

// changes is how the names of the marks of its changes start.
func (t Trigger) changes() string {
	return changePrefix + strings.Join([]string{t.Plan, t.Path, t.Subject, t.Items, t.Target, t.Setting}, "-") + "_"
}

// receipts is how the names of the receipts for its changes start.
func (t Trigger) receipts() string { return receiptPrefix + Digest(t.changes()) + "_" }

func parseTrigger(mark string) (Trigger, bool) {
	rest, isChange := strings.CutPrefix(mark, changePrefix)
	rest, _, _ = strings.Cut(rest, "_")
	if f := strings.Split(rest, "-"); isChange && len(f) == 6 {
		return Trigger{f[0], f[1], f[2], f[3], f[4], f[5]}, true
	}
	return Trigger{}, false
}

// Change is one attempt by a trigger. Run and Attempt are Digests.
type Change struct {
	Trigger
	Run, Attempt string
}

func (c Change) mark() string { return c.changes() + c.Run + "-" + c.Attempt }

// Book is the marks of one user on one host. It is safe for concurrent use.
type Book struct {
	host  host.Host
	runAs string
	mu    sync.Mutex
	marks map[string]string
}

// Open starts from the marks that a connection has found.
func Open(on host.Host, runAs string, contact host.Contact) *Book {
	b := &Book{host: on, runAs: runAs, marks: map[string]string{}}
	maps.Copy(b.marks, contact.Marks)
	return b
}

func (b *Book) set(ctx context.Context, name, text string) error {
	if b.marks[name] == text {
		return nil
	}
	if err := b.host.SetMark(ctx, b.runAs, name, text); err != nil {
		return err
	}
	if b.marks[name] = text; text == "" {
		delete(b.marks, name)
	}
	return nil
}

func (b *Book) remove(ctx context.Context, chosen func(name string) bool) error {
	for _, name := range slices.Sorted(maps.Keys(b.marks)) {
		if chosen(name) {
			if err := b.set(ctx, name, ""); err != nil {
				return err
			}
		}
	}
	return nil
}

// Record notes a change that is about to be made. With another version, one that was paid for is owed again.
func (b *Book) Record(ctx context.Context, c Change, version string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.set(ctx, c.mark(), version)
}

// Withdraw takes back the record of an attempt that has changed nothing.
func (b *Book) Withdraw(ctx context.Context, c Change) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.set(ctx, c.mark(), "")
}

// Confirm says that a recorded change stands. It takes the place of its trigger's changes in other
// runs, so that marks do not pile up where no handler runs.
func (b *Book) Confirm(ctx context.Context, c Change) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.remove(ctx, func(name string) bool {
		return strings.HasPrefix(name, c.changes()) && !strings.HasPrefix(name, c.changes()+c.Run)
	})
}

// Debt is the changes of one trigger that a handler has not paid for.
type Debt struct {
	Trigger
	// Changes has a text for each that no other change has.
	Changes []string
	book    *Book
	handler string
}

// Owed returns what a handler, which is a Digest, owes to the chosen triggers.
func (b *Book) Owed(handler string, chosen func(Trigger) bool) (debts []Debt) {
	b.mu.Lock()
	defer b.mu.Unlock()
	seen := map[Trigger]bool{}
	for name := range b.marks {
		t, ok := parseTrigger(name)
		if !ok || seen[t] {
			continue
		}
		seen[t] = true
		if changes := b.changesOf(t); b.marks[t.receipts()+handler] != Digest(changes...) && chosen(t) {
			debts = append(debts, Debt{t, changes, b, handler})
		}
	}
	return debts
}

func (b *Book) changesOf(t Trigger) (changes []string) {
	for name, version := range b.marks {
		if strings.HasPrefix(name, t.changes()) {
			changes = append(changes, name+" "+version)
		}
	}
	slices.Sort(changes)
	return changes
}

// Pay says that the handler has succeeded. If handlers lists all that the trigger has, and they have all
// paid, the marks are removed. Otherwise the handler leaves a receipt.
func (d Debt) Pay(ctx context.Context, handlers []string) error {
	b := d.book
	b.mu.Lock()
	defer b.mu.Unlock()
	receipt, changes := Digest(d.Changes...), b.changesOf(d.Trigger)
	if len(changes) == 0 {
		return nil
	}
	owes := func(handler string) bool { return handler != d.handler && b.marks[d.receipts()+handler] != receipt }
	if len(handlers) == 0 || slices.ContainsFunc(handlers, owes) || !slices.Equal(changes, d.Changes) {
		return b.set(ctx, d.receipts()+d.handler, receipt)
	}
	// The changes sort before the receipts, so a removal that is cut short makes no other handler owe them again.
	return b.remove(ctx, func(name string) bool {
		return strings.HasPrefix(name, d.changes()) || strings.HasPrefix(name, d.receipts())
	})
}
