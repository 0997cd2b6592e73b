package program

import (
	"cmp"
	"fmt"
	"strings"

	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// Match returns the key of the call's work for each target, and a finished call that it is taken
// to be an edit of, if there is one.
func (c *Earlier) Match(call Call, targets []string) (keys []outline.Path, replaced *Made) {
	keys = make([]outline.Path, len(targets))
	c.signatures[call.Signature] = true
	found := make([]*Made, len(targets))
	var shared outline.Path
	for i, target := range targets {
		c.targets[target] = true
		if found[i] = c.same(call, target); found[i] == nil {
			if found[i] = c.edited(call, target); found[i] == nil || found[i].effect == 0 {
				continue // if nothing came of the old call, the new one need not bear its name
			}
			replaced = found[i]
		}
		keys[i], shared = found[i].Step, cmp.Or(shared, found[i].Step)
	}
	var fresh outline.Path
	for i, target := range targets {
		if found[i] != nil {
			c.take(call, found[i])
		}
		unit := ledger.Unit{Step: shared, Target: target}
		switch {
		case keys[i] != "":
		case shared != "" && (!c.used[unit] || found[i] != nil && found[i].Unit == unit):
			keys[i] = shared
		case fresh == "":
			fresh = c.newKey(call)
			fallthrough
		default:
			keys[i] = fresh
		}
		c.used[ledger.Unit{Step: keys[i], Target: target}] = true
	}
	return keys, replaced
}

func (c *Earlier) take(call Call, earlier *Made) {
	if earlier.taken = true; earlier.effect == 0 && !call.Optional {
		c.reached[call.Branch] = max(c.reached[call.Branch], earlier.seq)
	}
}

// same returns the earlier call with this signature that is next in the branch. Failing that it
// is one from a branch that the code has been moved out of.
func (c *Earlier) same(call Call, target string) *Made {
	if own := c.bySignature.first(queueKey{call.Signature, call.Branch, target}, func(*Made) bool { return true }); own != nil {
		return own
	}
	return c.bySignature.first(queueKey{call.Signature, anyBranch, target}, func(earlier *Made) bool {
		living := earlier.Record.Branch
		for !c.branches[living] {
			living = parentOf(living)
		}
		return (earlier.gone || earlier.origin == call.Origin) && strings.HasPrefix(call.Branch, living)
	})
}

// newKey makes a readable name that no call of the run has had.
func (c *Earlier) newKey(call Call) outline.Path {
	const longest = 64
	label := outline.Printable(strings.ReplaceAll(call.Label, secret.Placeholder, " "))
	base := c.key.Child(cmp.Or(strings.Trim(label[:min(len(label), longest)], "_-."), call.Kind))
	key := base
	for c.uses[key] > 0 {
		c.uses[base]++
		key = outline.Path(fmt.Sprintf("%s.%d", base, c.uses[base]))
	}
	c.uses[key]++
	return key
}
