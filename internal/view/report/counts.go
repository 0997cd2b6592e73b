package report

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// counts says how the steps of a run have gone on one host. One whose `unless` held is unchanged.
type counts struct {
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
	Skipped   int `json:"skipped"`
	Failed    int `json:"failed"`
	// Unfinished counts the steps that were begun and have no outcome. In a check, CannotTell does.
	Unfinished int `json:"unfinished,omitempty"`
	CannotTell int `json:"cannot_tell,omitempty"`
}

// hostCounts is the hosts that have the same counts.
type hostCounts struct {
	Targets []string `json:"targets"`
	counts
}

// countByHost includes the work that a resume has kept, so that it speaks for the whole run.
func (v *view) countByHost() []hostCounts {
	byHost, seen := map[string]counts{}, map[ledger.Unit]bool{}
	for _, s := range v.steps {
		for _, u := range s.hosts() {
			c := byHost[u.Target]
			switch {
			case seen[u.Unit]:
			case u.changed():
				c.Changed++
			case u.finding() == Same:
				c.Unchanged++
			case u.status == outline.Skipped:
				c.Skipped++
			case u.status == outline.Failed:
				c.Failed++
			case v.Begin.Check:
				c.CannotTell++
			default:
				c.Unfinished++
			}
			byHost[u.Target], seen[u.Unit] = c, true
		}
	}
	all := []hostCounts{}
	for _, targets := range groupBy(slices.Sorted(maps.Keys(byHost)), func(target string) counts { return byHost[target] }) {
		all = append(all, hostCounts{targets, byHost[targets[0]]})
	}
	return all
}

// countTable lays the counts out. It is "" for a run that has worked on no host.
func (v *view) countTable() string {
	all := v.countByHost()
	if len(all) == 0 {
		return ""
	}
	rows := [][]string{{"HOSTS", "CHANGED", "UNCHANGED", "SKIPPED", "FAILED"}}
	if v.Begin.Check {
		rows[0] = []string{"HOSTS", "WOULD CHANGE", "SAME", "SKIPPED", "FAILED", "CANNOT TELL"}
	} else if slices.ContainsFunc(all, func(c hostCounts) bool { return c.Unfinished > 0 }) {
		rows[0] = append(rows[0], "UNFINISHED")
	}
	for _, c := range all {
		row := []string{names(c.Targets)}
		for shown := namesShown - 1; shown > 0 && len(row[0]) > widestCell; shown-- {
			row[0] = oneLine(diag.Abridge(c.Targets, shown))
		}
		for _, count := range []int{c.Changed, c.Unchanged, c.Skipped, c.Failed, c.Unfinished + c.CannotTell} {
			row = append(row, strconv.Itoa(count))
		}
		rows = append(rows, row[:len(rows[0])])
	}
	return Table(rows)
}

// sayCounts closes the progress of an execution.
func (p *progress) sayCounts() {
	if table := viewOf(p.run).countTable(); table != "" {
		p.flush()
		p.lines = append(p.lines, strings.Split("\n"+table, "\n")...)
	}
}
