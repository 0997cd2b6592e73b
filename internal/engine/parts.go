package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/engine/resume"
	"starter/internal/inventory"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

const (
	maxParts       = 10_000
	maxLabelLength = 64
)

// divide makes the parts of a step that repeats, one for each item and each batch of hosts, and returns their labels.
func (b *Block) divide() (labels []string, err error) {
	s, items := b.step, []value.Value{b.step.item}
	if s.ForEach.IsSet() {
		if items, err = s.ForEach.Eval(s.asking(s.scope())); err != nil {
			return nil, err
		}
	}
	var parts []*Step
	var itemLabels []string
	seen := map[string]int{}
	for _, item := range items {
		var name string
		if s.ForEach.IsSet() {
			name = label(s, itemName(item))
			if seen[name]++; seen[name] > 1 {
				name = fmt.Sprintf("%s#%d", name, seen[name])
			}
			itemLabels = append(itemLabels, name)
		}
		if !s.Batch.IsSet() {
			parts = append(parts, b.addPart(item, name, ""))
		} else if parts, err = b.appendBatches(parts, item, name); err != nil {
			return nil, err
		}
		if len(parts) > maxParts {
			return nil, diag.Problem{Pos: s.Pos, Cause: fmt.Sprintf("the step repeats more than %d times", maxParts), Remedy: "use fewer items or larger batches"}
		}
	}
	return b.order(parts, itemLabels), nil
}

// order settles the order in which the parts start, and returns their labels in it.
func (b *Block) order(parts []*Step, itemLabels []string) (labels []string) {
	s, e := b.step, b.step.Execution
	var rest []*Step
	for _, part := range parts {
		if e.began > 1 && interruptedAt(part) > 0 {
			b.interrupted = append(b.interrupted, part)
		} else {
			rest = append(rest, part)
		}
	}
	// The run had gone on past any but the latest.
	slices.SortStableFunc(b.interrupted, func(x, y *Step) int { return cmp.Compare(interruptedAt(y), interruptedAt(x)) })
	b.parts, b.queue = parts, &list{}
	for i, part := range slices.Concat(b.interrupted, rest) {
		if i > 0 && part.isBatch() {
			part.needs = []*Step{b.queue.steps[i-1]}
		}
		_, _, label := part.Path.Split()
		labels = append(labels, label)
		b.queue.add(part)
	}
	if !s.ForEach.IsSet() {
		itemLabels = []string{""}
	}
	if e.states.seesAllHosts() {
		e.accounts.Divided(s.key, slices.Concat(itemLabels, labels))
		e.accounts.Divided(s.Path, slices.Concat(itemLabels, labels))
	}
	return labels
}

// interruptedAt returns the place of the latest work that a part, or a host of its batch, was left in the middle of, or 0.
func interruptedAt(part *Step) ledger.Seq {
	was := part.Execution.interrupted()
	latest := was[ledger.Unit{Step: part.Path}]
	if part.isBatch() {
		for _, target := range part.targets {
			latest = max(latest, was[ledger.Unit{Step: part.key, Target: target.Name}])
		}
	}
	return latest
}

func (b *Block) appendBatches(parts []*Step, item value.Value, itemLabel string) ([]*Step, error) {
	s := b.step
	scope := s.scope()
	scope.Item = item
	targets, targetsErr := s.ownTargets(scope)
	size, sizeErr := s.Batch.Eval(scope)
	tolerance, toleranceErr := s.tolerance.within(s.MaxFailures, scope, targets)
	if err := cmp.Or(targetsErr, sizeErr, toleranceErr); err != nil {
		return nil, err
	}
	roll, whole := namesOf(targets), s.key
	if itemLabel != "" {
		whole = whole.Part(itemLabel)
	}
	earlier := func(target *inventory.Target) outline.Path {
		return s.Execution.batches()[ledger.Unit{Step: whole, Target: target.Name}]
	}
	for _, batch := range resume.Batches(targets, max(1, size.Of(len(targets))), earlier) {
		name := label(s, batch[0].Name)
		if len(batch) > 1 {
			name += ".." + label(s, batch[len(batch)-1].Name)
		}
		part := b.addPart(item, itemLabel, name)
		part.targets, part.hasTargets, part.tolerance = batch, true, tolerance
		if part.batches = append(slices.Clip(s.batches), batch); s.roll == nil {
			part.roll = roll
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (b *Block) addPart(item value.Value, itemLabel, batchLabel string) *Step {
	s, key := b.step, b.step.key
	if itemLabel != "" {
		key = key.Part(itemLabel)
	}
	part := s.add(s.Step, s.Path.Part(strings.Trim(itemLabel+","+batchLabel, ",")), key, true)
	part.item = item
	return part
}

// itemName names an item by its content, not its place, so that a finished part stays finished
// when the list gains, loses or reorders items.
func itemName(item value.Value) string {
	for _, field := range []string{"name", "key", "target"} {
		if name := item.Get(field); name.Kind() == value.KindString {
			return name.Str()
		}
	}
	return item.Text()
}

// label returns text if it is fit for the path of a part of s, which is shown and stored in clear.
// Otherwise it returns what can be shown of it, and a fingerprint.
func label(s *Step, text string) string {
	e := s.Execution
	fingerprint := e.Key.Fingerprint(text)[:10]
	text = e.AsStarted(text) // each worker and runner has the files somewhere else
	// The label that an earlier execution gave stands, even if the text has since become a secret.
	if (s.sensitive || e.Mask(text) != text) && e.recorded(s.Path.Part(text)).Execution == 0 {
		return fingerprint
	}
	shown := outline.Printable(text)
	if shown == text && text != "" && len(text) <= maxLabelLength {
		return text
	}
	return strings.Trim(shown[:min(len(shown), maxLabelLength/2)], "_") + "~" + fingerprint
}
