package resume

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// Newcomer is a unit of which the ledger has nothing.
type Newcomer struct {
	ledger.Unit
	// Place is its machine, without the host key. Input is what it would be given, or "" if that is not known yet.
	Place, Input string
	// Doubtful is set if equal work under another label may well have been for something else. That is so
	// where other steps of its part have had work to do, or where it serves a whole batch.
	Doubtful bool
}

// Kinship is how earlier work is related to a newcomer.
type Kinship int

// The values of Kinship.
const (
	Unrelated Kinship = iota
	// Same is the newcomer's own work, under an old name.
	Same
	// Displaced is work that has had an effect, and of which the newcomer may be an edit.
	Displaced
)

// Predecessor looks among the work that is gone from the plan, on the same machine, for what the
// newcomer was before. It claims work that is the same.
func (a *Accounts) Predecessor(n Newcomer) (Leftover, Kinship) {
	a.mu.Lock()
	defer a.mu.Unlock()
	candidates := a.leftoversOn(n.Place)
	for i, old := range candidates {
		if old.Target != n.Target && a.isWithin(old.Step, isProgram) && a.isWithin(n.Step, isProgram) && !a.hosts[old.Target] && !a.isKnown(old.Target) {
			candidates[i].Gone = HostGone
		}
	}
	candidates = slices.DeleteFunc(candidates, func(old Leftover) bool { return old.Gone == NothingGone })
	sameInput := func(old Leftover) bool { return inputOf(old.Work) == n.Input }
	inPlace := func(old Leftover) bool {
		return a.mayMatter(old) && old.Gone == StepGone && !isOtherItem(old, n) && a.standsInPlaceOf(n.Step, old.Step)
	}
	for _, rule := range []struct {
		Kinship
		fits func(Leftover) bool
	}{
		{Same, func(old Leftover) bool { return isRenamedHost(old, n) }},
		{Same, func(old Leftover) bool { return sameInput(old) && labelsOf(old.Step) == labelsOf(n.Step) }},
		{Same, func(old Leftover) bool { return sameInput(old) && !n.Doubtful }},
		{Displaced, func(old Leftover) bool { return a.mayMatter(old) && sameInput(old) }},
		{Same, func(old Leftover) bool { // which is tried again, so nothing need be asked
			return old.Work.Result != nil && old.Work.Result.Status == outline.Failed && old.Gone == StepGone && IsNamesake(old.Step, n.Step) && a.standsInPlaceOf(n.Step, old.Step)
		}},
		{Displaced, func(old Leftover) bool { return inPlace(old) && IsNamesake(old.Step, n.Step) }},
		{Displaced, func(old Leftover) bool { return inPlace(old) && !a.hasHeir(old.Step) }},
	} {
		if at := slices.IndexFunc(candidates, rule.fits); at >= 0 {
			if rule.Kinship == Same {
				delete(a.unclaimed[n.Place], candidates[at].Unit)
			}
			return candidates[at], rule.Kinship
		}
		if n.Input == "" { // the other rules need it
			break
		}
	}
	return Leftover{}, Unrelated
}

// IsNamesake reports whether two paths end in the same step name, within the same items.
func IsNamesake(a, b outline.Path) bool {
	_, ours, _ := a.Plain().Split()
	_, theirs, _ := b.Plain().Split()
	return ours == theirs && labelsOf(a) == labelsOf(b)
}

func inputOf(work ledger.Work) string {
	if work.Result != nil {
		return work.Result.Input
	}
	return work.Attempt.Input
}

// isRenamedHost reports whether two units differ only in the name of their host, which may also label an item.
func isRenamedHost(old Leftover, n Newcomer) bool {
	return old.Target != n.Target && strings.ReplaceAll(string(old.Step), "["+old.Target+"]", "["+n.Target+"]") == string(n.Step)
}

// hasHeir reports whether a new step has both the name and the place of one that is gone. Its work is left for that
// step, which may not have come to it yet.
func (a *Accounts) hasHeir(gone outline.Path) bool {
	_, name, _ := gone.Plain().Split()
	return slices.ContainsFunc(a.named[name], func(path outline.Path) bool { return a.standsInPlaceOf(path, gone) })
}

// isOtherItem reports whether two units are for different items of a loop.
func isOtherItem(old Leftover, n Newcomer) bool {
	was, is := labelsOf(outline.Path(strings.ReplaceAll(string(old.Step), "["+old.Target+"]", "["+n.Target+"]"))), labelsOf(n.Step)
	return was != is && strings.Count(was, "[") == strings.Count(is, "[")
}

var outsideLabels = regexp.MustCompile(`(^|\])[^\[]*`)

func labelsOf(path outline.Path) string { return outsideLabels.ReplaceAllString(string(path), "") }

// mayMatter reports whether work has had an effect that the operator has not waved away.
func (a *Accounts) mayMatter(old Leftover) bool {
	result := old.Work.Result
	return (old.Work.Open() || result != nil && (result.Status == outline.Succeeded || result.Status == outline.Unknown)) && !a.decisions.Of(old.Unit).Skipped()
}

// places numbers the gaps between the steps that two outlines share. It has the gap of each step that only one of them has.
type places struct{ gone, added map[outline.Path]outline.Path }

// standsInPlaceOf reports whether a new step is between the same two steps that an old one was.
func (a *Accounts) standsInPlaceOf(added, gone outline.Path) bool {
	present := a.outlines[len(a.outlines)-1]
	for i, earlier := range slices.Backward(a.outlines) {
		p := a.places.Obtain(i, func() places { return places{gaps(earlier, present), gaps(present, earlier)} })
		if was, found := p.gone[gone.Plain()]; found {
			is, isNew := p.added[added.Plain()]
			return isNew && is == was
		}
	}
	return false
}

// gaps gives, for each step that only the first outline has, the nearest step before it that both have.
func gaps(steps, others []outline.Step) map[outline.Path]outline.Path {
	other, found := maps.Collect(outline.All(others)), map[outline.Path]outline.Path{}
	var last outline.Path
	for path, step := range outline.All(steps) {
		switch twin, shared := other[path]; {
		case len(step.Steps) > 0:
		case shared && len(twin.Steps) == 0:
			last = path
		default:
			found[path] = last
		}
	}
	return found
}
