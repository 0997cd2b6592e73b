package debt

import (
	"context"
	"slices"
)

// Handler is a step that asks what it owes to one of its triggers.
type Handler struct {
	// User keeps its receipts.
	User    User
	Trigger Trigger
	// Planned has all the triggers of its plan.
	Planned []Traits
	// Fits is the most that a recorded trigger's Target and Items let the handler claim.
	Fits func(recorded Trigger) Claim
	// Step is the Digest of the handler as it is written, and Name that of this repetition of it.
	Step, Name string
	// Steps has the Step of each of the trigger's handlers. Loops is set if one of them repeats.
	Steps []string
	Loops bool
}

// Debt is changes of one trigger that a handler has not paid for.
type Debt struct {
	// Changes has a text for each that no other change has.
	Changes []string
	// Foreign is set on a doubt that rests on another user's notice.
	Foreign bool

	book     *Book
	handler  Handler
	recorded Trigger
	claim    Claim
	// answer names the mark that settles a doubt.
	answer string
}

// Owed returns what a handler owes, and the doubts: changes that are still posted, and that may or may not be its trigger's.
func (b *Book) Owed(h Handler) (debts, doubts []Debt) {
	b.mu.Lock()
	defer b.mu.Unlock()
	seen := map[Trigger]bool{}
	for _, name := range b.names(changePrefix) {
		recorded, ok := parseTrigger(name)
		if !ok {
			continue
		}
		m, d := b.marks[name], Debt{book: b, handler: h, recorded: recorded, claim: h.Trigger.claim(recorded.Traits, h.Planned)}
		if d.claim != Unrelated {
			d.claim = min(d.claim, h.Fits(recorded))
		}
		switch {
		case d.claim >= Likely && !m.foreign:
			if !seen[recorded] {
				seen[recorded], d.Changes = true, b.changesOf(recorded)
				if !d.isPaidBy(h.Name) {
					debts = append(debts, d)
				}
			}
		case d.claim != Unrelated && m.posted():
			about := name
			if d.claim == Doubtful && recorded.Plan != h.Trigger.Plan { // another plan's trigger is asked about only once
				about = recorded.changes()
			}
			d.Changes, d.Foreign, d.answer = []string{name}, m.foreign, answerPrefix+Digest(about, h.Name, h.Trigger.Items, h.Trigger.Target)
			if b.marks[d.answer].text == "" {
				doubts = append(doubts, d)
			}
		}
	}
	return debts, doubts
}

func (b *Book) changesOf(t Trigger) (changes []string) {
	for _, name := range b.trusted(t.changes()) {
		changes = append(changes, name+" "+b.marks[name].version())
	}
	return changes
}

func (d Debt) isPaidBy(handler string) bool {
	return d.book.marks[d.recorded.receipts()+handler].text == Digest(d.Changes...)
}

// isOwn reports whether the change was made by this use of this plan. Otherwise another may be owed it too.
func (d Debt) isOwn() bool {
	return d.recorded.Setting == d.handler.Trigger.Setting && (d.claim == Sole || d.recorded.Plan == d.handler.Trigger.Plan)
}

// Pay says that the handler has succeeded. The last of a trigger's handlers removes the marks, unless one
// repeats or they may be another trigger's. Any other leaves a receipt.
func (d Debt) Pay(ctx context.Context) error {
	b, h := d.book, d.handler
	b.mu.Lock()
	defer b.mu.Unlock()
	if d.answer != "" {
		return b.set(ctx, h.User, d.answer, "1")
	}
	changes := b.changesOf(d.recorded)
	if len(changes) == 0 {
		return nil
	}
	if !slices.Contains(b.paid[d.recorded], h.Step) {
		b.paid[d.recorded] = append(b.paid[d.recorded], h.Step)
	}
	owes := func(step string) bool {
		return step != h.Step && !d.isPaidBy(step) && (!h.Loops || !slices.Contains(b.paid[d.recorded], step))
	}
	if d.isOwn() && slices.Equal(changes, d.Changes) && !slices.ContainsFunc(h.Steps, owes) {
		names := b.trusted(d.recorded.changes())
		if d.claim == Sole && !h.Loops {
			// The changes go first, so a removal that is cut short makes no other handler owe them again.
			return b.remove(ctx, append(names, b.names(d.recorded.receipts())...))
		}
		b.finished = append(b.finished, names...)
	}
	return b.set(ctx, h.User, d.recorded.receipts()+h.Name, Digest(d.Changes...))
}

// Answered says that the operator has decided on a doubt. If it is of this plan's making, Close ends it for later handlers too.
func (d Debt) Answered() {
	d.book.mu.Lock()
	defer d.book.mu.Unlock()
	if d.isOwn() {
		d.book.finished = append(d.book.finished, d.Changes...)
	}
}
