package debt

import (
	"slices"
	"strings"

	"starter/internal/base/checksum"
)

// Digest stands for texts in a mark. It takes no key, so it is the same from every state folder.
func Digest(texts ...string) string { return checksum.Of([]byte(strings.Join(texts, "\x00")))[:10] }

// Traits are what a trigger is recognised by, in a plan that may have been edited. Each is a Digest.
type Traits struct {
	// Plan is the plan's name and Path the step's. Subject is what the step works on, and Reaction what its handlers do.
	Plan, Path, Subject, Reaction string
}

// shared counts the traits that agree.
func (t Traits) shared(other Traits) (count int) {
	for _, same := range []bool{t.Plan == other.Plan, t.Path == other.Path, t.Subject == other.Subject, t.Reaction == other.Reaction} {
		if same {
			count++
		}
	}
	return count
}

// A Claim says whether a recorded change is a trigger's.
type Claim int

// The claims, weakest first. Only a Sole claim may remove the record.
const (
	Unrelated Claim = iota
	Doubtful
	Likely
	Sole
)

// claim compares a recorded trigger with t, and with all the triggers of t's plan. Every record that shares
// a trait with one of them is at least Doubtful for one of them.
func (t Traits) claim(recorded Traits, planned []Traits) Claim {
	const enough = 2
	own, best := t.shared(recorded), 0
	for _, other := range planned {
		if other.Path == t.Path {
			continue
		}
		if other.Path == recorded.Path && other.Subject == recorded.Subject {
			return Unrelated
		}
		best = max(best, other.shared(recorded))
	}
	switch {
	case own == 0 || own < enough && best >= enough:
		return Unrelated
	case own < enough || own < best:
		return Doubtful
	case t.Subject == recorded.Subject && own > enough && (own > best || t.Path == recorded.Path):
		return Sole
	}
	return Likely
}

// Trigger says which step has made a change, and for what.
type Trigger struct {
	Traits
	// Target is the Digest of the host that its work was for. Setting is one that tells apart the uses of a plan on one host.
	Target, Setting string
	// Items has a Digest for the item of each loop round the step, outermost first, with ItemSeparator between them.
	Items string
}

// ItemSeparator is for Trigger.Items.
const ItemSeparator = "-"

const changePrefix, receiptPrefix, answerPrefix = "change_", "paid_", "answered_"

// changes is how the names of the marks of its changes start.
func (t Trigger) changes() string {
	return changePrefix + strings.Join([]string{t.Plan, t.Path, t.Subject, t.Reaction, t.Target, t.Setting, t.Items}, "-") + "_"
}

// receipts is how the names of the receipts for its changes start.
func (t Trigger) receipts() string { return receiptPrefix + Digest(t.changes()) + "_" }

func parseTrigger(mark string) (Trigger, bool) {
	rest, isChange := strings.CutPrefix(mark, changePrefix)
	rest, _, _ = strings.Cut(rest, "_")
	if f := strings.SplitN(rest, "-", 7); isChange && len(f) == 7 && !slices.Contains(f[:6], "") {
		return Trigger{Traits{f[0], f[1], f[2], f[3]}, f[4], f[5], f[6]}, true
	}
	return Trigger{}, false
}

// Change is one attempt by a trigger. Run and Attempt are Digests.
type Change struct {
	Trigger
	Run, Attempt string
}

func (c Change) mark() string { return c.changes() + c.Run + "-" + c.Attempt }
