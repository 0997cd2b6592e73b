package program

import (
	"strings"

	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// Enter notes that this execution has a branch of this name.
func (c *Earlier) Enter(branch string) { c.branches[branch] = true }

func parentOf(branch string) string { return branch[:max(0, strings.LastIndexByte(branch, '/'))] }

// progress says how far earlier executions got: in each branch, and in each with those below it.
type progress struct{ own, below map[string]latest }

// latest is the place of the latest effect, and of the latest that another step had.
type latest struct {
	step      outline.Path
	at, other ledger.Seq
}

func (l latest) with(call *Made) latest {
	switch {
	case call.Step == l.step:
		l.at = max(l.at, call.effect)
	case call.effect > l.at:
		return latest{call.Step, call.effect, l.at}
	default:
		l.other = max(l.other, call.effect)
	}
	return l
}

func (l latest) apartFrom(step outline.Path) ledger.Seq {
	if step == l.step {
		return l.other
	}
	return l.at
}

func progressOf(calls []*Made) progress {
	p := progress{map[string]latest{}, map[string]latest{}}
	for _, call := range calls {
		branch := call.Record.Branch
		p.own[branch], p.below[branch] = p.own[branch].with(call), p.below[branch].with(call)
		for branch != "" {
			branch = parentOf(branch)
			p.below[branch] = p.below[branch].with(call)
		}
	}
	return p
}

// SeenFrom returns the place of the latest effect, other than the step's own, that may have
// followed from what happened in a branch. Branches beside it cannot have.
func (c *Earlier) SeenFrom(branch string, step outline.Path) ledger.Seq {
	p := c.progress
	at := p.below[branch].apartFrom(step)
	for branch != "" {
		branch = parentOf(branch)
		at = max(at, p.own[branch].apartFrom(step))
	}
	return at
}
