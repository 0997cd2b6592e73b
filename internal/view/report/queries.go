package report

import (
	"cmp"
	"slices"

	"starter/internal/base/lists"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// addQueries shows the questions that an execution stopped for, each at its step. A step that is gone
// from the plan is added at the end.
func (v *view) addQueries() {
	if v.End == nil || len(v.End.Queries) == 0 {
		return
	}
	byPath := map[outline.Path]*step{}
	for _, s := range v.steps {
		byPath[s.path] = s
	}
	for _, query := range v.End.Queries {
		s := cmp.Or(byPath[query.Step], byPath[query.Step.Plain()])
		if s == nil {
			s = &step{path: query.Step, kind: cmp.Or(v.Steps[v.Listed[query.Unit].Path], &ledger.Step{}).Kind}
			byPath[s.path], v.steps = s, append(v.steps, s)
		}
		u := unit{Unit: query.Unit, status: outline.Waiting, message: query.Reason, skip: query.Skip}
		if query.Unknown {
			u.status = outline.Unknown
		}
		u.work = *cmp.Or(v.Work[query.Unit], &ledger.Work{})
		u.work.Mark = &ledger.Mark{Unit: query.Unit, Status: u.status, Message: query.Reason}
		s.units = append(slices.DeleteFunc(s.units, func(other unit) bool { return other.Unit == u.Unit }), u)
		for ; s != nil; s = s.parent {
			s.status, s.kept, s.doneEarlier = outline.Worst(s.status, u.status), false, false
		}
	}
}

// debt is the hosts that are still owed one `always` or `undoes` step.
type debt struct {
	Step    outline.Path `json:"step"`
	Targets []string     `json:"targets"`
}

// debts is empty for a run that is still going on.
func (v *view) debts() (debts []debt) {
	if v.status == outline.Running || v.status == outline.Pending {
		return nil
	}
	for _, group := range groupBy(v.Debts(), func(d ledger.Debt) outline.Path { return d.Owed }) {
		targets := slices.DeleteFunc(lists.Map(group, func(d ledger.Debt) string { return d.Target }), func(name string) bool { return name == "" })
		debts = append(debts, debt{group[0].Owed, slices.Compact(targets)})
	}
	return debts
}

func (v *view) writeDebts(p page) {
	debts := v.debts()
	for _, d := range debts[:min(len(debts), stepsShown)] {
		p.linef("%s %s%s", p.as(outline.Waiting, "Still owed:"), oneLine(d.Step), onHosts(d.Targets))
	}
	if more := len(debts) - stepsShown; more > 0 {
		p.linef("%s %s", p.as(outline.Waiting, "Still owed:"), Count(more, "more step"))
	}
}
