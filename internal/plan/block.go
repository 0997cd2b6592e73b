package plan

import (
	"fmt"
	"math/big"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
	"starter/internal/plan/expr"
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
	kind  *Kind
	block *block

	needs []*entry
	// index is the entry's place in the file, and the bit that stands for it in ancestors.
	index     int
	ancestors big.Int

	// item is what `item` holds under for_each, and nil where there is none.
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

func (b *block) steps() []*Step { return lists.Map(b.order, func(e *entry) *Step { return e.step }) }

// end returns an entry that follows every step of the block.
func (b *block) end() *entry {
	end := &entry{block: b, kind: &Kind{}, step: &Step{}, keyReader: &keyReader{}}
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
