// Package partial works out which steps a partial run does, and refuses a choice that would be unsafe.
package partial

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/plan"
	"starter/internal/plan/outline"
)

// Part is what a selection comes to in a plan. Its paths name no items or batches.
type Part struct {
	// Selection has the whole path of each step that it names.
	outline.Selection
	LeftOut map[outline.Path]bool
	// Companions and Gathers are set under a limit on hosts. Companions has the steps with `targets` of their
	// own that belong with a step, and Gathers those whose results for all hosts go into a step's work.
	Companions map[outline.Path][]Companion
	Gathers    map[outline.Path][]outline.Path
}

// Companion is a drain, the step that undoes it, or an `always` step.
type Companion struct {
	*plan.Step
	Path outline.Path
}

type chooser struct {
	Part
	root     *node
	problems diag.Problems
	// passed has the steps in which guards and lookups have been looked for, and told those that a problem asks for.
	passed, told map[*node]bool
	// wouldAccept reports whether the selection is sound with one more step skipped. It is nil while that is being tried.
	wouldAccept func(skipped outline.Path) bool
}

// Choose applies a selection to a plan.
func Choose(p *plan.Plan, selection outline.Selection) (Part, error) {
	return apply(p, selection, func(skipped outline.Path) bool {
		wider := selection
		wider.Skip = append(slices.Clip(selection.Skip), string(skipped))
		_, err := apply(p, wider, nil)
		return err == nil
	})
}

func apply(p *plan.Plan, selection outline.Selection, wouldAccept func(outline.Path) bool) (Part, error) {
	if selection.IsZero() {
		return Part{}, nil
	}
	if p.Program != nil {
		return Part{}, diag.Problem{Cause: "a Bolt plan cannot be run in part, since its steps and hosts are known only as it runs", Remedy: "give it fewer hosts, with --targets or a parameter"}
	}
	c := &chooser{
		Part: Part{LeftOut: map[outline.Path]bool{}, Companions: map[outline.Path][]Companion{}, Gathers: map[outline.Path][]outline.Path{}},
		root: newTree(&plan.Step{Action: &plan.SubPlan{Plan: p}}, "", nil), passed: map[*node]bool{}, told: map[*node]bool{},
		wouldAccept: wouldAccept,
	}
	chosen := c.choose(selection, p.Outline())
	if len(c.problems) > 0 {
		return c.Part, c.problems
	}
	for _, n := range chosen {
		n.runs = true
	}
	for _, n := range chosen {
		c.provide(n)
	}
	for n := range c.root.all() {
		if n.runs {
			c.checkCompanions(n)
			c.noteLimit(n)
		} else {
			c.LeftOut[n.path] = true
			c.checkReaction(n)
		}
	}
	return c.Part, c.problems.Err()
}

// choose returns the steps that the selection asks for, of those that hold no others.
func (c *chooser) choose(selection outline.Selection, shape []outline.Step) (chosen []*node) {
	resolve := func(flag string, words ...string) (paths []string) {
		for _, word := range words {
			path, err := outline.Resolve(shape, word)
			if strings.ContainsAny(word, "[@") {
				err = diag.Problem{Cause: "it takes a whole step, and no item or host", Remedy: "choose hosts with --limit; --limit '!HOST' leaves one out"}
			}
			for _, problem := range diag.Of(err) {
				c.problems.Add(diag.Pos{}, fmt.Sprintf("--%s %s: %s", flag, word, problem.Cause), problem.Remedy)
			}
			paths = append(paths, string(path))
		}
		return paths
	}
	c.Selection = outline.Selection{Limit: selection.Limit, Only: resolve("only", selection.Only...), Skip: resolve("skip", selection.Skip...)}
	if selection.From != "" {
		c.From = resolve("from", selection.From)[0]
	}
	reached := c.From == "" && len(c.Only) == 0
	for n := range c.root.all() {
		covers := func(path string) bool { return outline.Path(path).Covers(n.path) }
		reached, n.skipped = reached || c.From != "" && c.From == string(n.path), slices.Contains(c.Skip, string(n.path))
		if len(n.inner) == 0 && (reached || slices.ContainsFunc(c.Only, covers)) && !slices.ContainsFunc(c.Skip, covers) {
			chosen = append(chosen, n)
		}
	}
	if len(chosen) == 0 && len(c.problems) == 0 {
		c.problems.Add(diag.Pos{}, "--skip leaves no step to run", "skip fewer steps, or choose more")
	}
	return chosen
}

// include has a step run, because another needs it.
func (c *chooser) include(n *node) {
	if !n.runs {
		n.runs = true
		c.provide(n)
	}
}

// provide includes all that a step needs, and reports what cannot be included unasked.
func (c *chooser) provide(n *node) {
	if n.parent == nil {
		return
	}
	c.include(n.parent)
	c.provideReadings(n, n.parent, n.Reads)
	for _, before := range n.upstream(c.passed) {
		// A guard among a group's own work is about that work.
		onlyChecks := before.leaf((*node).works) == nil
		for inner := range before.all() {
			if !inner.skipped && (inner.FillsGroup || inner.isGuard() && onlyChecks) {
				c.include(inner)
			}
		}
	}
}

// provideReadings includes the steps whose output is read for reader, in the list of n.
func (c *chooser) provideReadings(reader, n *node, readings []plan.Reading) {
	for _, reading := range readings {
		if reading.Parameter != "" || reading.Standing { // that a step is skipped and has changed nothing is true
			continue
		}
		source := n.source(reading)
		if sub := source.subPlan(); sub != nil && len(source.inner) > 0 {
			c.include(source)
			c.provideReadings(reader, source, sub.Plan.ReturnReads)
			continue
		}
		for inner := range source.all() {
			if len(inner.inner) > 0 || inner.runs || inner.Kind == "message" {
				continue
			}
			if inner.informs() && !inner.skipped {
				c.include(inner)
			} else {
				c.refuse(reader, inner, fmt.Sprintf("%s uses the result of %s, which is left out", reader.path, inner.path))
			}
		}
	}
}

// refuse reports that n cannot run without a step that is left out.
func (c *chooser) refuse(n, missing *node, cause string) {
	if c.told[missing] {
		return
	}
	c.told[missing] = true
	remedy := fmt.Sprintf("add --only %s", missing.path)
	if i := slices.IndexFunc(c.Skip, func(path string) bool {
		return outline.Path(path).Covers(missing.path) || missing.path.Covers(outline.Path(path))
	}); i >= 0 {
		remedy = "take away --skip " + c.Skip[i]
	}
	// Each try goes through the whole plan, so only the first problem gets this second remedy.
	for around := n; c.wouldAccept != nil && len(c.problems) == 0 && around.parent != nil; around = around.parent {
		if c.wouldAccept(around.path) {
			remedy += ", or leave both out with --skip " + string(around.path)
			break
		}
	}
	c.problems.Add(cmp.Or(n.Pos, missing.Pos), cause, remedy)
}

// Mark sets LeftOut in the outline of the steps inside parent, which is "" for the plan.
func (p Part) Mark(parent outline.Path, steps []outline.Step) {
	for i, step := range steps {
		path := parent.Child(step.Name)
		steps[i].LeftOut = p.LeftOut[path]
		p.Mark(path, step.Steps)
	}
}
