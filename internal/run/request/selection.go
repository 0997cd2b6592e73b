package request

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/inventory"
	"starter/internal/plan/partial"
	"starter/internal/state/ledger"
)

// choosePart checks the selection of a partial run against the plan, and leaves it with whole paths. A resume has that of its run.
func (p *Prepared) choosePart() error {
	if p.Run != "" {
		p.Selection = p.Stored.Selection
	}
	part, err := partial.Choose(p.Project.Plan, p.Selection)
	part.Mark("", p.Begin.Outline)
	problems := diag.Of(err)
	if p.Run == "" {
		p.Selection = part.Selection
		return cmp.Or(problems.Err(), p.checkLimit())
	}
	for i := range problems {
		problems[i].Remedy = fmt.Sprintf("a resume keeps the selection of its run: undo that edit of the plan, or give the run up with `starter cancel --force %s`", p.Run)
	}
	for _, decision := range p.Begin.Decisions {
		if decision.Verb == ledger.Redo && part.LeftOut[decision.Step.Plain()] {
			problems.Add(diag.Pos{}, fmt.Sprintf("--redo %s: the run is partial, and leaves this step out", decision.Step), "start a new run that includes it")
		}
	}
	return problems.Err()
}

// checkLimit refuses a word that names no host, where that is known before the run. The engine refuses any other.
func (p *Prepared) checkLimit() error {
	hosts := p.Project.Inventory
	if len(p.Selection.Limit) == 0 || !hosts.IsFixed() {
		return nil
	}
	// A step may name hosts that the inventory lacks.
	var written []string
	computes := false
	for _, step := range p.Project.Plan.All() {
		if step.FillsGroup {
			return nil
		}
		words, known := step.Targets.Known()
		written = append(written, lists.Map(words, inventory.WithoutPassword)...)
		computes = computes || step.Targets.IsSet() && !known
	}
	var problems diag.Problems
	for _, word := range p.Selection.Limit {
		name := strings.TrimPrefix(word, "!")
		targets, err := hosts.Open(inventory.FindInState).Select(context.Background(), []string{name})
		if err == nil && len(targets) == 1 && targets[0].AdHoc && !computes && !slices.Contains(written, name) {
			err = diag.Problem{Cause: "neither the inventory nor any step has this host", Remedy: diag.Suggest(name, slices.Concat(hosts.GroupNames(), hosts.Names(), written))}
		}
		for _, problem := range diag.Of(err) {
			problems.Add(diag.Pos{}, "--limit "+word+": "+problem.Cause, problem.Remedy)
		}
	}
	return problems.Err()
}
