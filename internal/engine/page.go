package engine

import (
	"context"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/plan"
	"starter/internal/plan/outline"
)

// A page holds this many items, and this many of their needs, which keeps it far below Temporal's limit on a payload.
const (
	pageItems = 1000
	pageNeeds = 20_000
)

// Page returns the part of the block's list that starts at from. For a program, it waits until there is one.
func (b *Block) Page(ctx context.Context, from int) (*outline.Page, error) {
	if b.program != nil {
		return b.program.page(ctx, from)
	}
	l, page, needs := b.list(), &outline.Page{}, 0
	for _, s := range l.steps[from:] {
		if page.More = len(page.Items) == pageItems || needs > pageNeeds; page.More {
			break
		}
		item := itemOf(s)
		for _, need := range s.needs {
			item.Needs = append(item.Needs, l.place[need])
		}
		page.Items, needs = append(page.Items, item), needs+len(item.Needs)
	}
	return page, nil
}

func itemOf(s *Step) outline.Item {
	if s.ended.isRaised() && !s.early.isRaised() { // which gets its activity however soon it ends
		return outline.Item{Status: s.verdict.Status}
	}
	item := outline.Item{
		Name: strings.TrimPrefix(string(s.Path[len(s.parent.Path):]), "/"), Kind: s.Kind, Targets: targetsLabel(s), Conditional: s.When != nil && !s.isPart,
		Always: s.Always && !s.isPart, Finished: s.before.WasDone && s.parent.block.program == nil,
	}
	if s.block != nil && !s.isFlatLoop() {
		sub := s.block.subPlan()
		item.Weight, item.Child = weightOf(s.Step), sub != nil && sub.Plan.Program == nil && !s.repeats()
	}
	return item
}

// weightOf measures what a workflow has to open again if it continues as new while the step is under way.
func weightOf(step *plan.Step) (weight int) {
	const itemsPerWeight = 50
	for _, inner := range step.Inner() {
		if inner.Inner() != nil {
			weight = max(weight, weightOf(inner))
		}
	}
	if step.ForEach.IsSet() || step.Batch.IsSet() {
		weight++
	}
	return weight + 1 + len(step.Inner())/itemsPerWeight
}

// Keep ends the steps from this place on, for as long as each was finished and has nothing to do. So a
// resume costs one activity for a series of finished steps. It returns their statuses, and some of their names.
func (b *Block) Keep(ctx context.Context, from int) (statuses []outline.Status, kept string, err error) {
	var names []string
	for _, s := range b.members()[from:] {
		if err := keep(ctx, s); err != nil {
			return nil, "", err
		}
		if !s.ended.isRaised() {
			break
		}
		statuses, names = append(statuses, s.verdict.Status), append(names, string(s.Path))
	}
	return statuses, diag.Abridge(names, 50), nil
}

// keep ends a step that was finished and has nothing to do now, with all the steps inside it. A step
// that turns out to have work is left waiting for the workflow's request.
func keep(ctx context.Context, s *Step) error {
	if s.ended.isRaised() || !s.before.WasDone || !s.needsAreClear() {
		return nil
	}
	s.start()
	select {
	case <-s.opened.done():
	case <-s.busy.done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.ended.isRaised() || s.block.program != nil {
		return nil
	}
	for _, member := range s.block.members() {
		if err := keep(ctx, member); err != nil || !member.ended.isRaised() || !member.verdict.Status.Done() {
			return err
		}
	}
	s.block.Close()
	return nil
}
