package program

import (
	"cmp"
	"slices"
	"strings"

	"starter/internal/base/lists"
)

// This file decides what an edit of a program means for the calls that it has already made.

// traceEdits marks the calls whose code is gone. It pairs that code with the code which is most
// like it among what has made no call yet.
func traceEdits(calls []*Made, code Code) {
	type pair struct {
		was, is  string
		likeness float64
	}
	known := lists.Set(lists.Map(calls, func(call *Made) string { return call.origin }))
	var pairs []pair
	gone := map[string]bool{}
	for origin := range known {
		if gone[origin] = !code.Has(origin); !gone[origin] {
			continue
		}
		for other, likeness := range code.Resembling(origin) {
			if !known[other] {
				pairs = append(pairs, pair{origin, other, likeness})
			}
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int {
		return cmp.Or(cmp.Compare(b.likeness, a.likeness), strings.Compare(a.was, b.was), strings.Compare(a.is, b.is))
	})
	successors := map[string]string{}
	for _, p := range pairs {
		if successors[p.was] == "" && !known[p.is] {
			successors[p.was], known[p.is] = p.is, true
		}
	}
	for _, call := range calls {
		call.gone, call.successor = gone[call.origin], successors[call.origin]
	}
}

// edited returns the earlier call that a new one takes the place of: the next that its code made
// on the target, before or after an edit. The new call then counts as that one with a changed
// input, which is not redone unasked. A --skip of the earlier call denies that the two are one.
func (c *Earlier) edited(call Call, target string) *Made {
	return c.byCode.first(queueKey{call.Origin, call.Branch, target}, func(earlier *Made) bool {
		return earlier.Record.Step.Kind == call.Kind && !c.passed(earlier) && c.decisions.Of(earlier.Unit).Skip == 0
	})
}

// passed reports whether the turn of a call whose code is gone has gone by.
func (c *Earlier) passed(call *Made) bool {
	return call.gone && call.seq < c.reached[call.Record.Branch]
}

// isOpenQuestion reports whether a call has had an effect that neither this execution nor the
// operator has accounted for.
func (c *Earlier) isOpenQuestion(call *Made) bool {
	return call.effect > 0 && !call.taken && c.decisions.Of(call.Unit).Latest() < call.effect
}

// Removed returns the finished calls whose code is gone, with nothing still to come in its place.
func (c *Earlier) Removed() []*Made {
	c.gone = slices.DeleteFunc(c.gone, func(call *Made) bool { return !c.isOpenQuestion(call) })
	return lists.Filter(c.gone, func(call *Made) bool { return call.successor == "" || c.passed(call) })
}

// Unmade returns the finished calls that this execution has not made. One is left out if it is
// only its host that has left the plan, as when Terraform has given a machine another address.
func (c *Earlier) Unmade() []*Made {
	return lists.Filter(c.all, func(call *Made) bool {
		hostLeft := !call.gone && c.signatures[call.Record.Signature] && !c.targets[call.Target]
		return !hostLeft && c.isOpenQuestion(call)
	})
}
