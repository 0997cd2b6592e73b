package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"starter/internal/base/lists"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// Choice is a command that carries a run on.
type Choice struct{ Purpose, Command string }

// asks reports whether the unit waits at a question that `approve` answers.
func (u unit) asks() bool { return u.work.Mark != nil && u.work.Mark.Question }

// choices returns what the operator can do next.
func (v *view) choices() []Choice {
	if v.supersededBy != "" || v.status.Done() || v.status == outline.Pending {
		return nil
	}
	if v.Damage != "" && v.Summary().HoldsEstate() {
		return []Choice{{"To give it up and free its estate", "starter cancel --force " + v.ID}}
	} else if v.Damage != "" {
		return nil
	}
	resume := "starter resume " + v.ID
	answers := []Choice{{"To go ahead", "starter approve " + v.ID}, {"To refuse", "starter cancel " + v.ID}}
	var unknown, changed []ledger.Unit
	var drops []string
	asked := false
	for _, s := range v.steps {
		for _, u := range s.units {
			switch {
			case u.unfollowed || !stopsRun(u.status) || s.tolerated():
			case u.skip != nil:
				drops = append(drops, " --skip "+shellWord(ledger.Unit{Step: cmp.Or(u.skip.Step, "*"), Target: u.skip.Target}.String()))
			case u.status == outline.Unknown && !u.work.Open():
				unknown = append(unknown, u.Unit)
			case u.status == outline.Waiting && u.asks():
				asked = true
			case u.status == outline.Waiting:
				changed = append(changed, u.Unit)
			}
		}
	}
	switch {
	case v.lost:
		return []Choice{{"To reattach and carry on", resume}}
	case v.status == outline.Running && asked:
		return answers
	case v.status == outline.Running:
		return []Choice{{"To follow its output", "starter logs -f " + v.ID}}
	}
	var choices []Choice
	if len(unknown) > 0 {
		choices = append(choices,
			Choice{"To run again what has an unknown outcome", resume + v.flags(ledger.Redo, unknown)},
			Choice{"To carry on without it", resume + v.flags(ledger.Skip, unknown)})
	}
	if len(changed) > 0 {
		choices = append(choices,
			Choice{"To run again what has changed", resume + v.flags(ledger.Redo, changed)},
			Choice{"To keep what was done", resume + v.flags(ledger.Keep, changed)})
	}
	if len(drops) > 0 {
		choices = append(choices,
			Choice{"Once it is back in the plan or the inventory", resume}, Choice{"To go on without it", resume + strings.Join(drops, "")})
	}
	if asked {
		choices = append(choices, answers...)
	}
	if len(choices) == 0 {
		return []Choice{{"To carry on from there", resume}}
	}
	return choices
}

// flags returns the flags for a decision about exactly these units. A step stands for its hosts only if that
// includes no other work: a wider --redo would repeat what has finished.
func (v *view) flags(verb ledger.Verb, units []ledger.Unit) string {
	all := lists.Set(slices.Collect(maps.Keys(v.Work)))
	for _, s := range v.steps {
		for _, u := range s.units {
			all[u.Unit] = true
		}
	}
	hosts := map[outline.Path]int{}
	for unit := range all {
		hosts[unit.Step]++
	}
	var flags strings.Builder
	for _, group := range groupBy(units, func(u ledger.Unit) outline.Path { return u.Step }) {
		if step := group[0].Step; len(group) > namesShown && len(group) == hosts[step] {
			group = []ledger.Unit{{Step: step}}
		}
		for _, unit := range group {
			flags.WriteString(" --" + string(verb) + " " + shellWord(unit.String()))
		}
	}
	return flags.String()
}
