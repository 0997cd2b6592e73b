package plan

import (
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"starter/internal/diag"
	"starter/internal/expr"
	"starter/internal/value"
	"starter/internal/yamlfile"
)

// block is one list of steps: a plan's or a group's.
type block struct {
	// owner is the group, or nil.
	owner   *entry
	entries map[string]*entry
	// order has each entry after all that it needs.
	order []*entry
	effects
}

// entry is a step while it is compiled.
type entry struct {
	*keyReader
	step  *Step
	kind  *kind
	block *block

	needs []*entry
	// index is the entry's place in the file, and the bit that stands for it in ancestors.
	index     int
	ancestors big.Int

	// item is nil where there is none.
	item *item
	// inner is a group's block.
	inner *block
	// typ gives that of steps.NAME, and flows says where its value comes from.
	typ   func() *expr.Type
	flows flows
	effects
}

type item struct {
	typ   *expr.Type
	flows flows
}

func (e *entry) follows(other *entry) bool { return e.ancestors.Bit(other.index) == 1 }

func (b *block) steps() []*Step {
	steps := make([]*Step, len(b.order))
	for i, e := range b.order {
		steps[i] = e.step
	}
	return steps
}

// end returns an entry that follows every step of the block.
func (b *block) end() *entry {
	end := &entry{block: b, kind: &kind{}, step: &Step{}, keyReader: &keyReader{}}
	end.ancestors.SetInt64(-1)
	return end
}

// readBlock compiles a list of steps. Names and needs come first, so that each step is read
// after those whose results it may use.
func (s *source) readBlock(list *yamlfile.Node, owner *entry) *block {
	b := &block{owner: owner, entries: map[string]*entry{}}
	if list == nil {
		return b
	}
	if list.Kind() != value.KindList {
		s.problems.Add(list.Pos, `"steps" must be a list, not `+list.Kind().String(), `start each step with "- "`)
		return b
	}
	if s.stepsRead += len(list.Items()); s.stepsRead > MaxSteps {
		if s.stepsRead-len(list.Items()) <= MaxSteps {
			s.tooManySteps(list.Pos)
		}
		return b
	}
	var written []*entry
	for _, node := range list.Items() {
		if node.Kind() != value.KindMap {
			s.problems.Add(node.Pos, "a step must be a map, not "+node.Kind().String(), `give it a key that says what it does, such as "command: "`)
			continue
		}
		e := &entry{keyReader: s.keysOf(node, "a step"), step: &Step{Pos: node.Pos}, block: b, index: len(written), typ: anyType}
		e.findKind()
		written = append(written, e)
	}
	b.name(written)
	for i, e := range written {
		e.readNeeds(written[max(i-1, 0):i])
	}
	b.sort(written)
	for _, e := range b.order {
		e.read()
	}
	s.gather(b, list.Pos)
	return b
}

func (s *source) tooManySteps(pos diag.Pos) {
	s.problems.Add(pos, fmt.Sprintf("with its sub-plans written out, the plan has more than the limit of %d steps", MaxSteps),
		"repeat steps with targets or for_each, or split the plan")
}

// readNeeds takes above, which holds the step above if there is one, where `needs` is not given.
func (e *entry) readNeeds(above []*entry) {
	node := e.take("needs", false)
	if node == nil {
		e.needs = above
		return
	}
	seen := map[*entry]bool{}
	for _, name := range e.stepNames("needs", node) {
		switch need := e.block.entries[name.Text()]; {
		case need == nil && e.block.owner != nil && e.block.owner.nearest(name.Text()) != nil:
			e.problems.Add(name.Pos, fmt.Sprintf("the step %q is outside this group", name.Text()), "a step can need only its siblings: let the group need it")
		case need == nil:
			e.problems.Add(name.Pos, fmt.Sprintf("there is no step %q to need", name.Text()),
				e.suggest(name.Text(), func() []string { return slices.Collect(maps.Keys(e.block.entries)) }))
		case !seen[need]:
			seen[need] = true
			e.needs = append(e.needs, need)
		}
	}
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
	const unseen, open, done = 0, 1, 2
	state := make([]uint8, len(written))
	var path []*entry
	var visit func(*entry)
	visit = func(e *entry) {
		state[e.index], path = open, append(path, e)
		for _, need := range e.needs {
			if state[need.index] == open {
				e.reportCycle(path[slices.Index(path, need):])
				continue
			}
			if state[need.index] == unseen {
				visit(need)
			}
			e.ancestors.Or(&e.ancestors, &need.ancestors).SetBit(&e.ancestors, need.index, 1)
			e.step.Needs = append(e.step.Needs, need.step.Name)
		}
		state[e.index], path = done, path[:len(path)-1]
		b.order = append(b.order, e)
	}
	for _, e := range written {
		if state[e.index] == unseen {
			visit(e)
		}
	}
}

func (e *entry) reportCycle(cycle []*entry) {
	const worthShowing = 12
	var names []string
	for _, member := range cycle[:min(len(cycle), worthShowing)] {
		names = append(names, member.step.Name)
	}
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
	case !from.follows(found):
		return nil, diag.Problem{
			Cause:  fmt.Sprintf("the step %q uses %q, but does not depend on it", from.step.Name, name),
			Remedy: fmt.Sprintf("add %s to the needs of %s", name, from.step.Name),
		}
	}
	return found, nil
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
	if better != "" {
		return better
	}
	return suggestion
}
