package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
)

// This file settles the order of a block's steps, and so which results each may use.

// readNeeds takes above, which holds the step above if there is one, where `needs` is not given.
func (e *entry) readNeeds(above []*entry) {
	node := e.take("needs", false)
	if node == nil {
		e.needs = above
		return
	}
	for _, name := range e.stepNames("needs", node) {
		switch need := e.block.entries[name.Text()]; {
		case need == nil && e.block.owner != nil && e.block.owner.nearest(name.Text()) != nil:
			e.problems.Add(name.Pos, fmt.Sprintf("the step %q is outside this group", name.Text()), "a step can need only its siblings: let the group need it")
		case need == nil:
			e.problems.Add(name.Pos, fmt.Sprintf("there is no step %q to need", name.Text()),
				e.suggest(name.Text(), func() []string { return slices.Collect(maps.Keys(e.block.entries)) }))
		default:
			e.needs = append(e.needs, need)
		}
	}
	e.needs = lists.Unique(e.needs)
}

// stepNames reads one name or a list of them.
func (e *entry) stepNames(key string, node *yamlfile.Node) []*yamlfile.Node {
	names := node.Items()
	if node != nil && node.Kind() != value.KindList {
		names = []*yamlfile.Node{node}
	}
	if slices.ContainsFunc(names, func(name *yamlfile.Node) bool { return !name.IsScalar() }) {
		e.problems.Add(node.Pos, fmt.Sprintf("%q takes the names of steps", key), "write them as [first, second]")
		return nil
	}
	return names
}

// sort orders the entries, keeping to the file where it can. It reports each cycle and cuts it.
func (b *block) sort(written []*entry) {
	visited := make([]bool, len(written))
	open := make([]bool, len(written))
	var path []*entry
	var visit func(*entry)
	visit = func(e *entry) {
		if visited[e.index] {
			return
		}
		visited[e.index], open[e.index], path = true, true, append(path, e)
		for _, need := range e.needs {
			if open[need.index] {
				e.reportCycle(path[slices.Index(path, need):])
				continue
			}
			visit(need)
			e.ancestors.Or(&e.ancestors, &need.ancestors).SetBit(&e.ancestors, need.index, 1)
			e.step.Needs = append(e.step.Needs, need.step.Name)
		}
		open[e.index], path = false, path[:len(path)-1]
		b.order = append(b.order, e)
	}
	for _, e := range written {
		visit(e)
	}
}

func (e *entry) reportCycle(cycle []*entry) {
	const worthShowing = 12
	names := lists.Map(cycle[:min(len(cycle), worthShowing)], func(member *entry) string { return member.step.Name })
	if len(cycle) > worthShowing {
		names = append(names, "…")
	}
	e.problems.Add(cycle[0].step.Pos, "steps wait for each other in a cycle: "+strings.Join(append(names, names[0]), " → "),
		`remove one of the needs; a step without "needs" follows the one above it`)
}

// nearest returns the step of this name beside e or beside a group round it, or nil.
func (e *entry) nearest(name string) *entry {
	for ; e != nil; e = e.block.owner {
		if found := e.block.entries[name]; found != nil {
			return found
		}
	}
	return nil
}

// earlier returns the step that from knows by this name, provided that it has ended when from starts.
func (s *source) earlier(from *entry, name string) (*entry, error) {
	found := from.nearest(name)
	if found == nil {
		return nil, diag.Problem{Cause: fmt.Sprintf("there is no step %q", name), Remedy: s.suggestStep(from, name)}
	}
	for from.block != found.block {
		from = from.block.owner
	}
	switch {
	case from == found:
		return nil, diag.Problem{Cause: fmt.Sprintf("the step %q has not ended at this point", name), Remedy: "use a step that comes before it"}
	case from.follows(found):
		return found, nil
	case found.follows(from):
		return nil, diag.Problem{
			Cause:  fmt.Sprintf("the step %q uses %q, which comes after it", from.step.Name, name),
			Remedy: fmt.Sprintf("put %s after %s", from.step.Name, name),
		}
	}
	return nil, diag.Problem{
		Cause:  fmt.Sprintf("the step %q uses %q, but does not depend on it", from.step.Name, name),
		Remedy: fmt.Sprintf("add %s to the needs of %s", name, from.step.Name),
	}
}

func (s *source) suggestStep(from *entry, name string) string {
	var better string
	suggestion := s.suggest(name, func() (names []string) {
		for e := from; e != nil; e = e.block.owner {
			for _, sibling := range e.block.order {
				other := sibling.step.Name
				if strings.HasPrefix(other, name+"-") {
					better = fmt.Sprintf("a name with - is written steps['%s']", other)
				} else if sibling.inner != nil && sibling.inner.entries[name] != nil {
					better = fmt.Sprintf("it is inside a group: write steps.%s.steps.%s", other, name)
				}
				names = append(names, other)
			}
		}
		return names
	})
	return cmp.Or(better, suggestion)
}
