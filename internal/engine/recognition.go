package engine

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"starter/internal/engine/debt"
	"starter/internal/plan"
	"starter/internal/plan/outline"
	"starter/internal/steps/kind"
)

// This file has how the marks on hosts know the triggers and handlers of on_change.

func traitsOf(root *plan.Plan, path outline.Path, trigger *plan.Step) debt.Traits {
	var reaction []string
	for _, handler := range trigger.Handlers {
		reaction = append(reaction, handler.Kind, handler.Subject)
	}
	return debt.Traits{
		Plan: debt.Digest(root.Name), Path: debt.Digest(string(path)), Subject: debt.Digest(trigger.Kind, trigger.Subject), Reaction: debt.Digest(reaction...),
	}
}

func findTriggers(root *plan.Plan) (triggers []debt.Traits) {
	for path, step := range root.All() {
		if len(step.Handlers) > 0 {
			triggers = append(triggers, traitsOf(root, path, step))
		}
	}
	return triggers
}

// asTrigger describes s, when it works for target.
func asTrigger(s *Step, target string) debt.Trigger {
	e := s.Execution
	// The folder in an estate's name differs from one checkout to the next.
	setting := []string{e.header.Estate}
	if filepath.IsAbs(e.header.Estate) {
		setting = []string{e.header.Environment}
	}
	for _, handler := range s.Handlers {
		for _, name := range parametersRead(handler.Step) {
			setting = append(setting, e.Tree.Original(e.MaskValue(s.parameters[name]).Text()))
		}
	}
	return debt.Trigger{
		Traits: traitsOf(e.Plan, s.Path.Plain(), s.Step), Target: debt.Digest(target), Setting: debt.Digest(setting...),
		Items: strings.Join(itemDigests(itemsBetween(nil, s)), debt.ItemSeparator),
	}
}

func parametersRead(step *plan.Step) (names []string) {
	for _, reading := range step.Reads {
		if reading.Parameter != "" {
			names = append(names, reading.Parameter)
		}
	}
	if group, isGroup := step.Action.(*plan.Group); isGroup {
		for _, inner := range group.Steps {
			names = append(names, parametersRead(inner)...)
		}
	}
	return names
}

// asHandler describes h, as it asks a site for the changes of trigger.
func asHandler(h, trigger *Step, site *kind.Site) debt.Handler {
	now := asTrigger(trigger, site.Target.Name)
	described := debt.Handler{User: userAt(site), Trigger: now, Planned: h.Execution.debts.planned()}
	for _, handler := range trigger.Handlers {
		name := []string{now.Plan, now.Path, now.Subject, now.Setting, string(handler.Path)}
		described.Steps, described.Loops = append(described.Steps, debt.Digest(name...)), described.Loops || handler.Loops
		if handler.Step == h.Step {
			described.Step, described.Name = debt.Digest(name...), debt.Digest(append(name, itemDigests(itemsBetween(trigger.parent, h))...)...)
		}
	}
	described.Fits = func(recorded debt.Trigger) debt.Claim {
		claim := itemsFit(trigger, recorded.Items)
		switch { // A host's name may have changed, but two names of the inventory may also share one machine.
		case claim == debt.Unrelated || recorded.Target == now.Target:
		case namesAnother(h, recorded.Target):
			return debt.Unrelated
		case proxyOf(site) != "":
			return debt.Doubtful
		}
		return claim
	}
	return described
}

// namesAnother reports whether a digest is that of the name of some host that the run knows.
func namesAnother(h *Step, digest string) bool {
	names := slices.Concat(h.Execution.Inventory.Names(), h.roll, namesOf(h.targets))
	return slices.ContainsFunc(names, func(name string) bool { return debt.Digest(name) == digest })
}

// itemsBetween returns the parts of the loops that hold s and are inside outer, outermost first.
func itemsBetween(outer, s *Step) (parts []*Step) {
	for ; s != outer; s = s.parent {
		if s.isPart && s.ForEach.IsSet() {
			parts = append(parts, s)
		}
	}
	slices.Reverse(parts)
	return parts
}

// itemDigests puts an item's place in its list for any secret in it, since all users of a host see the digests.
func itemDigests(parts []*Step) (digests []string) {
	for _, part := range parts {
		e := part.Execution
		name := e.Tree.Original(itemName(part.item))
		if masked := e.Mask(name); masked != name {
			name = masked + strconv.Itoa(slices.Index(part.parent.block.parts, part))
		}
		digests = append(digests, debt.Digest(name))
	}
	return digests
}

// itemsFit compares the items round a trigger with recorded ones. One that its loop no longer has may be this one, edited.
func itemsFit(trigger *Step, recorded string) debt.Claim {
	parts := itemsBetween(nil, trigger)
	was := strings.FieldsFunc(recorded, func(r rune) bool { return string(r) == debt.ItemSeparator })
	if len(was) != len(parts) {
		return debt.Doubtful
	}
	for i, digest := range itemDigests(parts) {
		if digest == was[i] {
			continue
		}
		loop := parts[i].parent
		present, _ := loop.Execution.debts.loopItems.Do(loop.Path, func() ([]string, error) { return itemDigests(loop.block.parts), nil })
		if slices.Contains(present, was[i]) {
			return debt.Unrelated
		}
		return debt.Doubtful
	}
	return debt.Sole
}
