package partial

import (
	"cmp"
	"iter"
	"slices"

	"starter/internal/plan"
	"starter/internal/plan/outline"
)

// node is a step at one place in the plan. The steps of a sub-plan have a node for each use of it.
type node struct {
	*plan.Step
	path   outline.Path
	parent *node
	inner  []*node
	named  map[string]*node
	// runs is set if the step runs or, for one that holds others, is opened.
	runs bool
	// skipped is set if --skip names this very step.
	skipped bool
}

func newTree(step *plan.Step, path outline.Path, parent *node) *node {
	n := &node{Step: step, path: path, parent: parent, named: map[string]*node{}}
	for _, inner := range step.Inner() {
		n.named[inner.Name] = newTree(inner, path.Child(inner.Name), n)
		n.inner = append(n.inner, n.named[inner.Name])
	}
	return n
}

// all yields n and the nodes inside it, in the plan's order.
func (n *node) all() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.visit(yield) }
}

func (n *node) visit(yield func(*node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.inner, func(inner *node) bool { return !inner.visit(yield) })
}

// leaf returns the first step in n that holds no others and that fits, or nil.
func (n *node) leaf(fits func(*node) bool) *node {
	for inner := range n.all() {
		if len(inner.inner) == 0 && fits(inner) {
			return inner
		}
	}
	return nil
}

func (n *node) subPlan() *plan.SubPlan {
	sub, _ := n.Action.(*plan.SubPlan)
	return sub
}

func (n *node) isGuard() bool { return n.Kind == "guard" }

// informs reports whether the step only finds something out, so that it can run unasked.
func (n *node) informs() bool {
	return n.isGuard() || n.Kind == "eval" || n.FillsGroup || n.KeepsSecret || n.Informs || n.ReadOnly != nil && *n.ReadOnly
}

func (n *node) works() bool { return !n.informs() && n.Kind != "message" }

// upstream returns the siblings that n depends on, directly or not. seen has those to leave out, and gains the rest.
func (n *node) upstream(seen map[*node]bool) (found []*node) {
	for queue := []*node{n}; len(queue) > 0; queue = queue[1:] {
		for _, name := range queue[0].Needs {
			if need := n.parent.named[name]; !seen[need] {
				seen[need], found, queue = true, append(found, need), append(queue, need)
			}
		}
	}
	return found
}

// source returns the step that a reading in the list of n is of.
func (n *node) source(reading plan.Reading) *node {
	for n.named[reading.Step[0]] == nil {
		n = n.parent
	}
	for _, name := range reading.Step {
		n = cmp.Or(n.named[name], n)
	}
	return n
}

// origin is a step whose result goes into some value, and how it is read.
type origin struct {
	*node
	plan.Reading
}

// origins follows readings, which are made in the list of n, through `eval` steps and into and out of sub-plans.
// It passes no step twice for one seen.
func (n *node) origins(readings []plan.Reading, seen map[*node]bool) (found []origin) {
	for _, reading := range readings {
		if reading.Parameter != "" {
			called := n
			for called.subPlan() == nil {
				called = called.parent
			}
			found = append(found, called.parent.origins(reading.Sources(called.Reads), seen)...)
			continue
		}
		source := n.source(reading)
		if found = append(found, origin{source, reading}); seen[source] || reading.Standing {
			continue
		}
		if seen[source] = true; source.Kind == "eval" {
			found = append(found, source.parent.origins(source.Reads, seen)...)
		} else if sub := source.subPlan(); sub != nil {
			found = append(found, source.origins(sub.Plan.ReturnReads, seen)...)
		}
	}
	return found
}
