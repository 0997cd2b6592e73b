package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/inventory"
)

// effects is what a step, with all inside it, gives to and asks of the steps round it. It is
// the same wherever a sub-plan is used, so each file is compiled once.
type effects struct {
	// fills names, for each group, a lookup that fills it.
	fills map[string]string
	// uses holds the uses of hosts that no lookup inside is known to precede.
	uses []hostUse
	// hostless holds the mistakes that there will be unless an enclosing step has targets.
	hostless diag.Problems
	// count and depth measure the steps inside. Past a limit, which is reported once, they are -1.
	count, depth int
}

// hostUse is a word in `targets` or the like, or a use of groups.NAME.
type hostUse struct {
	pos       diag.Pos
	word      string
	groupOnly bool
	// filler is a sibling of user that fills the group, and that user does not depend on.
	filler, user string
	// races is set if the filler may run before the use.
	races bool
}

// gather sums up the effects of a block's entries, settling the uses that a sibling provides for.
func (s *source) gather(b *block, pos diag.Pos) {
	b.fills = map[string]string{}
	fillers := map[string][]*entry{}
	for _, e := range b.order {
		if e.count < 0 || e.depth < 0 {
			b.count = -1
			return
		}
		if b.count += 1 + e.count; b.count > MaxSteps {
			s.tooManySteps(pos)
			b.count = -1
			return
		}
		if b.depth = max(b.depth, 1+e.depth); e.depth > MaxNesting {
			s.problems.Add(e.step.Pos, fmt.Sprintf("groups and sub-plans nest deeper than the limit of %d", MaxNesting), "flatten the plan")
			b.depth = -1
			return
		}
		maps.Copy(b.fills, e.fills)
		for group := range e.fills {
			fillers[group] = append(fillers[group], e)
		}
	}
	for _, e := range b.order {
		b.hostless = append(b.hostless, e.hostless...)
		for _, use := range e.uses {
			if slices.ContainsFunc(fillers[use.word], e.follows) {
				continue
			}
			for _, filler := range fillers[use.word] {
				if filler != e && !use.races {
					use.filler, use.user, use.races = filler.step.Name, e.step.Name, !filler.follows(e)
				}
			}
			b.uses = append(b.uses, use)
		}
	}
}

// checkHosts judges the uses that are left when the whole plan has been read.
func (c *compiler) checkHosts(whole effects) {
	groupNames, hostNames := []string{"all"}, []string{"localhost"}
	if c.Known != nil {
		groupNames, hostNames = append(groupNames, c.Known.GroupNames()...), append(hostNames, c.Known.Names()...)
	}
	groups, hosts := lists.Set(groupNames), lists.Set(hostNames)
	for _, use := range whole.uses {
		lookup := whole.fills[use.word]
		switch {
		case use.races || use.filler != "" && !groups[use.word]:
			c.problems.Add(use.pos, fmt.Sprintf("the group %q is filled by the step %q, which %q does not depend on", use.word, use.filler, use.user),
				fmt.Sprintf("make %s follow %s, with needs", use.user, use.filler))
		case groups[use.word]:
		case lookup != "":
			c.problems.Add(use.pos, fmt.Sprintf("the group %q is used before the lookup %q has filled it", use.word, lookup), "move the lookup to an earlier step")
		case use.groupOnly:
			c.problems.Add(use.pos, fmt.Sprintf("there is no group %q", use.word), c.suggestHosts(use.word, whole, groupNames))
		case !hosts[use.word] && !inventory.IsAddress(use.word) && !strings.ContainsAny(use.word, "*?[{"):
			c.problems.Add(use.pos, fmt.Sprintf("there is no group or target %q", use.word), c.suggestHosts(use.word, whole, groupNames, hostNames))
		}
	}
}

func (c *compiler) suggestHosts(word string, whole effects, known ...[]string) string {
	suggestion := c.suggest(word, func() []string { return slices.AppendSeq(slices.Concat(known...), maps.Keys(whole.fills)) })
	if strings.HasPrefix(suggestion, "use one of") {
		suggestion += "; or add it to the inventory, or fill it with a lookup step"
	}
	return suggestion
}
