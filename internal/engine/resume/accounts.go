package resume

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"starter/internal/base/memo"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// Accounts matches the work in a ledger with the plan and the hosts as they now are. An execution tells
// it of each step's parts and hosts as it finds them. It is safe for concurrent use.
type Accounts struct {
	outlines [][]outline.Step
	planned  map[outline.Path]outline.Step
	// named has the paths of the planned steps, by their own names.
	named     map[string][]outline.Path
	decisions ledger.Decisions
	// isKnown reports whether a host's name is in the inventory, or has been looked up.
	isKnown func(host string) bool
	// places says which steps of an earlier outline have given way to which new ones.
	places memo.Table[int, places]

	mu sync.Mutex
	// unclaimed holds, by machine, the earlier work that no step of this execution has taken for its own.
	unclaimed map[string]map[ledger.Unit]ledger.Work
	// labels holds the parts of each step that repeats, and rosters the hosts of each step that has any.
	labels, rosters map[outline.Path]map[string]bool
	// hosts holds those that any step has had.
	hosts map[string]bool
}

// Open starts the accounts of the execution that run has just begun.
func Open(run *ledger.Run, isKnown func(host string) bool) *Accounts {
	a := &Accounts{
		outlines: run.Outlines, planned: maps.Collect(outline.All(run.Begin.Outline)), decisions: run.Decisions, isKnown: isKnown,
		unclaimed: map[string]map[ledger.Unit]ledger.Work{}, labels: map[outline.Path]map[string]bool{}, rosters: map[outline.Path]map[string]bool{},
		hosts: map[string]bool{}, named: map[string][]outline.Path{},
	}
	for path, step := range a.planned {
		a.named[step.Name] = append(a.named[step.Name], path)
	}
	for unit, work := range run.Work {
		a.Expect(unit, *work)
	}
	return a
}

// Expect adds earlier work that a step has yet to claim.
func (a *Accounts) Expect(unit ledger.Unit, work ledger.Work) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if place := placeOf(work); work.Tried() || work.Setback.Seq > 0 {
		if a.unclaimed[place] == nil {
			a.unclaimed[place] = map[ledger.Unit]ledger.Work{}
		}
		a.unclaimed[place][unit] = work
	}
}

// placeOf names the machine of some work, without its host key.
func placeOf(work ledger.Work) string {
	machine := work.Machine()
	if !work.Tried() && work.Setback.Seq > 0 {
		machine = work.Setback.Item.Machine
	}
	place, _, _ := strings.Cut(machine, ledger.HostKeySeparator)
	return place
}

func note(sets map[outline.Path]map[string]bool, key outline.Path, names []string) {
	if sets[key] == nil {
		sets[key] = make(map[string]bool, len(names))
	}
	for _, name := range names {
		sets[key][name] = true
	}
}

// Divided says that the step with this key or path has these parts. "" stands for work under no label.
func (a *Accounts) Divided(key outline.Path, labels []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	note(a.labels, key, labels)
}

// Staffed says that the step with this key has these hosts. If it runs in batches, roll has those of every batch.
func (a *Accounts) Staffed(key outline.Path, hosts, roll []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.rosters[key] == nil {
		note(a.rosters, key, roll)
	}
	note(a.rosters, key, hosts)
}

// Claim says that a step has taken a unit, with this work, for its own.
func (a *Accounts) Claim(unit ledger.Unit, work ledger.Work) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.unclaimed[placeOf(work)], unit)
	a.hosts[unit.Target] = true
}

// Leftover is earlier work that no step has claimed.
type Leftover struct {
	ledger.Unit
	Work ledger.Work
	Gone Gone
}

// Gone says what the plan or the inventory has lost of a unit.
type Gone int

// The values of Gone.
const (
	// NothingGone is also the answer for as long as it is too early to tell.
	NothingGone Gone = iota
	StepGone
	PartGone
	HostGone
)

// Leftovers returns the earlier work that is unclaimed so far, oldest first.
func (a *Accounts) Leftovers() []Leftover {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.leftoversOn(slices.Collect(maps.Keys(a.unclaimed))...)
}

func (a *Accounts) leftoversOn(places ...string) (all []Leftover) {
	for _, place := range places {
		for unit, work := range a.unclaimed[place] {
			all = append(all, Leftover{unit, work, a.gone(unit)})
		}
	}
	slices.SortFunc(all, func(a, b Leftover) int {
		return cmp.Or(cmp.Compare(a.Work.DoneSince(), b.Work.DoneSince()), cmp.Compare(a.Step, b.Step), cmp.Compare(a.Target, b.Target))
	})
	return all
}

func (a *Accounts) gone(unit ledger.Unit) Gone {
	var key, plain outline.Path
	for segment := range strings.SplitSeq(string(unit.Step), "/") {
		name, label, _ := strings.Cut(strings.TrimSuffix(segment, "]"), "[")
		plain = plain.Child(name)
		step, planned := a.planned[plain]
		switch labels := a.labels[key.Child(name)]; {
		case !planned:
			return StepGone
		case label != "" && !step.Repeats, labels != nil && !labels[label]:
			return PartGone
		case step.Program:
			return NothingGone // a program accounts for its own calls
		}
		key = key.Child(segment)
	}
	switch roster := a.rosters[key]; {
	case len(a.planned[plain].Steps) > 0:
		return StepGone // a group has taken its name
	case roster != nil && !roster[unit.Target]:
		return HostGone
	}
	return NothingGone
}

// isWithin reports whether a step, or one round it, fits as it is planned.
func (a *Accounts) isWithin(step outline.Path, fits func(outline.Step) bool) bool {
	for path := step.Plain(); path != ""; path, _, _ = path.Split() {
		if fits(a.planned[path]) {
			return true
		}
	}
	return false
}

func isProgram(step outline.Step) bool { return step.Program }
