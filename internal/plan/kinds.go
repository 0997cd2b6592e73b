package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/yamlfile"
	"starter/internal/plan/expr"
	"starter/internal/plan/outline"
)

// Kind is what the compiler knows of one kind of step. Package steps has all but groups and sub-plans.
type Kind struct {
	// Key is the one that makes a step of this kind.
	Key string
	// New returns an Action that has yet to read its keys.
	New   func() Action
	Hosts HostNeed
	// Shared lists the shared keys that it takes, beyond those that every step does.
	Shared []string
	// Result is what `result` holds. Gives is what steps.NAME holds, unless the action says otherwise.
	Result *expr.Type
	Gives  expr.Fields
	// Owns names a key of its own that is also a kind.
	Owns string
	// Noun is what messages call such a step, if not "a KEY step".
	Noun string
	// Word, if set, limits the kind to steps whose key holds that word. Another kind takes the rest.
	Word string
}

// HostNeed says whether a kind of step takes `targets`.
type HostNeed uint8

// The values of HostNeed.
const (
	NoHosts HostNeed = iota
	OptionalHosts
	RequiredHosts
)

// The sets of shared keys.
var (
	// WorkKeys are for any step whose work is recorded.
	WorkKeys = []string{"timeout", "lock", "redo_with", "redo_on_resume", "undoes"}
	// FleetKeys choose hosts, and say how many to take at once.
	FleetKeys = []string{"targets", "batch", "max_failures"}
	// HostKeys are for a step that works on hosts.
	HostKeys = slices.Concat(WorkKeys, FleetKeys, []string{"run_as", "run_on", "retry", "unless", "idempotent", "on_change"})
	// JudgedKeys also let the plan judge each result.
	JudgedKeys    = slices.Concat(HostKeys, []string{"success", "changed", "read_only"})
	containerKeys = slices.Concat(WorkKeys, FleetKeys, []string{"run_as", "on_change"})
)

// OnHosts returns a kind that works on hosts. Its result has the usual fields, and any that are given.
func OnHosts(key string, shared []string, more ...expr.Fields) Kind {
	fields := union(append(more, outputFields)...)
	return Kind{Key: key, Hosts: RequiredHosts, Shared: shared, Result: expr.Object("a result", fields), Gives: hostFields(fields)}
}

func withContainers(kinds []Kind) []Kind {
	return append(slices.Clip(kinds),
		Kind{Key: outline.KindSubPlan, New: func() Action { return &SubPlan{} }, Shared: containerKeys, Noun: "a sub-plan step"},
		Kind{Key: outline.KindGroup, New: func() Action { return &Group{} }, Shared: containerKeys, Noun: "a group"})
}

// findKind sets the entry's kind, or leaves it nil after reporting why.
func (e *entry) findKind() {
	var found []*Kind
	for _, given := range e.node.Entries() {
		if k := e.kindOf(given); k != nil && !slices.Contains(found, k) {
			found = append(found, k)
		}
	}
	found = slices.DeleteFunc(slices.Clone(found), func(k *Kind) bool {
		return slices.ContainsFunc(found, func(other *Kind) bool { return other.Owns == k.Key })
	})
	// Beside another kind, `user` and `path` are far more likely to be another tool's keys.
	if meant := lists.Filter(found, func(k *Kind) bool { return elsewhere[k.Key] == "" }); len(meant) > 0 {
		found = meant
	}
	if len(found) == 0 {
		e.reportNoKind()
		return
	}
	e.kind, e.step.Kind, e.noun = found[0], found[0].Key, found[0].noun()
	for _, other := range found[1:] {
		e.problems.Add(e.raw(other.Key).Pos, fmt.Sprintf("a step does one thing, and this has both %q and %q", e.kind.Key, other.Key),
			"if a new step starts here, put - before it")
	}
}

// kindOf returns the kind that a key of a step stands for, or nil.
func (c *compiler) kindOf(given yamlfile.Entry) (found *Kind) {
	for i := range c.Kinds {
		switch k := &c.Kinds[i]; {
		case k.Key != given.Key:
		case k.Word == "":
			found = k
		case strings.EqualFold(k.Word, given.Value.Text()):
			return k
		}
	}
	return found
}

func (k *Kind) noun() string {
	switch {
	case k.Noun != "":
		return k.Noun
	case strings.ContainsAny(k.Key[:1], "aeiou") && k.Key != "user":
		return "an " + k.Key + " step"
	}
	return "a " + k.Key + " step"
}

func (e *entry) reportNoKind() {
	keys := slices.Compact(lists.Map(e.Kinds, func(k Kind) string { return k.Key }))
	for _, given := range e.node.Entries() {
		isShared := slices.Contains(JudgedKeys, given.Key) || slices.Contains([]string{"name", "needs", "when", "always"}, given.Key)
		if suggestion := cmp.Or(equivalentKind(given.Key, keys), diag.DidYouMean(given.Key, keys)); !isShared && suggestion != "" {
			e.problems.Add(given.KeyPos, fmt.Sprintf("%q is not a kind of step", given.Key), suggestion)
			return
		}
	}
	e.problems.Add(e.step.Pos, "the step does not say what it does", "give it one of: "+strings.Join(keys, ", "))
}
