package resume

import (
	"slices"
	"strings"

	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// Batches divides hosts into batches of at most size. Hosts that an earlier execution had in one batch
// stay together, whoever has come or gone since. earlier names a host's batch then, or is "".
func Batches[H any](hosts []H, size int, earlier func(H) outline.Path) (batches [][]H) {
	filling := map[outline.Path]int{}
	for _, host := range hosts {
		was := earlier(host)
		if at, found := filling[was]; found && len(batches[at]) < size {
			batches[at] = append(batches[at], host)
		} else {
			filling[was], batches = len(batches), append(batches, []H{host})
		}
	}
	return batches
}

// Precedes reports whether a step has to end before another, later one can start.
func Precedes(steps []outline.Step, first, later outline.Path) bool {
	ours, theirs := strings.Split(string(first), "/"), strings.Split(string(later), "/")
	for i := range min(len(ours), len(theirs)) {
		name, _, _ := strings.Cut(ours[i], "[")
		other, _, _ := strings.Cut(theirs[i], "[")
		at := slices.IndexFunc(steps, func(step outline.Step) bool { return step.Name == name })
		switch {
		case at < 0:
			return false
		case name != other:
			after := map[string]bool{name: true}
			for _, step := range steps[at+1:] {
				after[step.Name] = slices.ContainsFunc(step.Needs, func(need string) bool { return after[need] })
			}
			return after[other]
		case ours[i] != theirs[i]:
			return false
		}
		steps = steps[at].Steps
	}
	return false
}

// rollOf returns the key of the step, or of its item, that has this batch and holds the work. A key leaves out
// the labels of outer batches, which change with their hosts. For a path that ends in no part it is "".
func rollOf(batch outline.Path, work ledger.Unit) outline.Path {
	roll, _, label := batch.Split()
	if label == "" {
		return ""
	}
	key, depth := strings.Split(string(work.Step), "/"), strings.Count(string(batch), "/")
	if depth < len(key) && !strings.HasPrefix(string(work.Step), string(batch)) {
		return outline.Path(strings.Join(key[:depth+1], "/"))
	}
	// The work is known by its path, so that is all there is to go by.
	if item, _, found := strings.Cut(label, ","); found {
		return roll.Part(item)
	}
	return roll
}

// EarlierBatches returns the batch in which each host last was. It is indexed by the host and rollOf.
func EarlierBatches(run *ledger.Run) map[ledger.Unit]outline.Path {
	batches, when := map[ledger.Unit]outline.Path{}, map[ledger.Unit]int{}
	for unit, listing := range run.Listed {
		for path := listing.Path; path != "" && unit.Step != listing.Path; path, _, _ = path.Split() {
			if host := (ledger.Unit{Step: rollOf(path, unit), Target: unit.Target}); host.Step != "" && (when[host] < listing.Execution || when[host] == listing.Execution && path < batches[host]) {
				batches[host], when[host] = path, listing.Execution
			}
		}
	}
	return batches
}

// FinishedSince returns, for each step and host, the place from which all the work on record inside it is finished, or 0.
func FinishedSince(run *ledger.Run) map[ledger.Unit]ledger.Seq {
	finished := map[ledger.Unit]ledger.Seq{}
	for unit, work := range run.Work {
		since := work.DoneSince()
		if !work.Finished() {
			since = 0
		}
		for ; unit.Step != "" && work.Tried(); unit.Step, _, _ = unit.Step.Split() {
			if earliest, found := finished[unit]; !found || since < earliest {
				finished[unit] = since
			}
		}
	}
	return finished
}

// Interrupted returns the steps and parts, at every depth, that were left with a command running or
// with a step still owed. Each is there with no target, and with each host for which that is so,
// and with the place of the latest such work.
func Interrupted(run *ledger.Run) map[ledger.Unit]ledger.Seq {
	interrupted := map[ledger.Unit]ledger.Seq{}
	add := func(unit ledger.Unit, within outline.Path) {
		for path := run.Listed[unit].Path; path != ""; path, _, _ = path.Split() {
			if strings.Count(string(path), "/") < strings.Count(string(within), "/") || within == "" {
				if step := run.Steps[path]; within != "" && step != nil && step.Status.Done() {
					return // the run has gone on past the failure of what is owed
				}
				for _, left := range []ledger.Unit{{Step: path}, {Step: path, Target: unit.Target}, {Step: rollOf(path, unit), Target: unit.Target}} {
					interrupted[left] = max(interrupted[left], run.Work[unit].Began)
				}
			}
		}
	}
	for _, debt := range run.Debts() {
		add(debt.Unit, debt.Owed)
	}
	for unit, work := range run.Work {
		if work.Open() {
			add(unit, "")
		}
	}
	return interrupted
}
