package engine

import (
	"cmp"
	"slices"

	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/plan"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// trigger is a step whose `changed` another has read. The reader is due again whenever it changes a host again.
type trigger struct {
	step *Step
	// sure is set unless `changed` only went into some larger value, of which the reader may use another part.
	sure bool
}

// triggersOf returns the triggers of s itself, without those of the steps that enclose it.
func triggersOf(s *Step) []trigger {
	// What a step only passes to its sub-plan is followed from the steps in there.
	return follow(s.enclosing(), lists.Filter(s.Reads, func(r plan.Reading) bool { return s.Kind != outline.KindSubPlan || r.For == "" }))
}

// follow traces readings, which are made inside b, through computed values and parameters to the steps that have ended.
func follow(b *Block, readings []plan.Reading) (triggers []trigger) {
	add := func(found []trigger, through value.Value) {
		for _, t := range found {
			if t.sure = t.sure && through.Kind() == value.KindBool; !slices.Contains(triggers, t) {
				triggers = append(triggers, t)
			}
		}
	}
	for _, r := range readings {
		if r.Parameter != "" {
			if called := b.plan(); called.step.parent != nil {
				add(follow(called.step.enclosing(), r.Sources(called.step.Reads)), called.parameters[r.Parameter])
			}
			continue
		}
		read := b.visible(r.Step[0])
		for _, name := range r.Step[1:] {
			if read != nil && read.ended.isRaised() && read.block != nil && !read.repeats() {
				read = cmp.Or(read.block.written().named[name], read)
			}
		}
		switch {
		case read == nil || !read.ended.isRaised():
		case r.Changed:
			add([]trigger{{read, true}}, value.Bool(true))
		case read.crew.Load() == nil:
			if passed := read.passesOn(); len(passed) > 0 {
				add(passed, read.Value().Get("value"))
			}
		}
	}
	return triggers
}

// passedOn returns the triggers that went into the value of a step which only computes, or of a sub-plan.
func passedOn(s *Step) []trigger {
	if sub, isPlan := s.Action.(*plan.SubPlan); isPlan && !s.repeats() {
		return follow(s.block, sub.Plan.ReturnReads)
	}
	return triggersOf(s)
}

// lastChanged returns the place of the latest attempt by which s changed target. A step that has no
// work on target counts wherever it changed anything.
func lastChanged(s *Step, target string) (latest ledger.Seq) {
	if !s.ended.isRaised() || s.changedSeq == 0 {
		return 0
	}
	if work, found := workOf(s, target); found {
		return work.Changed
	}
	if s.block == nil {
		return s.changedSeq
	}
	for _, member := range s.block.members() {
		latest = max(latest, lastChanged(member, target))
	}
	return latest
}
