package engine

import (
	"fmt"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/inventory"
	"starter/internal/plan"
	"starter/internal/plan/expr"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// crew is the units of one step: one for each of its hosts, or just one if it has none.
type crew struct {
	step  *Step
	units []*unit
}

// perform does a step that holds no others, according to its kind.
func perform(s *Step) (outcome, error) {
	scope := s.scope()
	siteOf := func(key string, hosts plan.Field[[]string], scope expr.Scope) (*kind.Site, error) {
		return namedSite(s, key, hosts, scope)
	}
	remember := func(name string, read func() ([]byte, error)) ([]byte, error) {
		return s.Execution.sources.remember(s, name, read)
	}
	work, err := s.Action.(kind.Action).Work(kind.Step{Run: s.Execution.Run, Scope: scope, Unbatched: string(s.key), Sensitive: s.sensitive, SiteOf: siteOf, Remember: remember})
	if work.Release != nil {
		defer work.Release()
	}
	switch {
	case err != nil || work.OnHosts == nil && work.Once == nil:
		return outcome{message: work.Message, changed: work.WouldChange, fields: func() value.Fields { return work.Fields }}, err
	case work.OnHosts == nil || work.Once != nil && !s.hasTargets && !s.Targets.IsSet():
		if err := s.Execution.hostLimit.check(s); err != nil {
			return outcome{}, err
		}
		return newCrew(s, s.Path, []*inventory.Target{nil}).settle(scope, work.Once), nil
	}
	switch err := s.takeHosts(scope); {
	case err != nil:
		return outcome{}, err
	case !s.hasTargets:
		return outcome{}, diag.Problem{Pos: s.Pos, Cause: "the step has no hosts", Remedy: "give it `targets`"}
	case len(s.targets) == 0:
		return s.withoutHosts(), nil
	}
	if err := s.Execution.hostLimit.check(s); err != nil {
		return outcome{}, err
	}
	joinSeries(s)
	return newCrew(s, keyOnHosts(s), s.targets).settle(scope, work.OnHosts), nil
}

// keyOnHosts names the work of a step on its hosts. That leaves out batches, so that work stays done when hosts
// fall into other ones. A step that serves a batch from another host, such as its balancer, works once for each batch.
func keyOnHosts(s *Step) outline.Path {
	if s.before.Key == s.key {
		return s.key
	}
	for _, batch := range s.batches {
		inBatch := lists.Set(namesOf(batch))
		if slices.ContainsFunc(s.targets, func(target *inventory.Target) bool { return !inBatch[target.Name] }) {
			return s.Path
		}
	}
	return s.key
}

func namesOf(targets []*inventory.Target) []string {
	names := make([]string, len(targets))
	for i, target := range targets {
		if target != nil {
			names[i] = target.Name
		}
	}
	return names
}

func newCrew(s *Step, key outline.Path, targets []*inventory.Target) *crew {
	c, names := &crew{step: s, units: make([]*unit, len(targets))}, namesOf(targets)
	e := s.Execution
	for i, target := range targets {
		c.units[i] = &unit{Unit: ledger.Unit{Step: key, Target: names[i]}, step: s, target: target}
		e.accounts.Claim(c.units[i].Unit, c.units[i].work())
	}
	if e.states.seesAllHosts() {
		e.accounts.Staffed(key, names, s.roll)
	}
	s.crew.Store(c)
	s.record(ledger.StepEvent{Status: outline.Running, Key: key, Targets: names})
	return c
}

// settle does the step's task on each host that has not finished it.
func (c *crew) settle(scope expr.Scope, prepare kind.Prepare) outcome {
	s := c.step
	s.pauses.expect(len(c.units), s.Execution.Concurrency)
	inParallel(c.units, s.Execution.Concurrency, func(u *unit) {
		u.settle(scope, prepare)
		s.pauses.leave()
	})
	return c.sum()
}

func (c *crew) sum() outcome {
	s, sum := c.step, outcome{status: outline.Skipped}
	rest := outline.Skipped // of the units that have not failed
	var names, failed, causes []string
	for _, u := range c.units {
		work := u.work()
		status, message := work.Standing()
		if status == outline.Running { // the ledger was closed before it could say more, and the step must still end
			status = outline.Unknown
		}
		sum.status, s.ranSeq, s.tried = outline.Worst(sum.status, status), max(s.ranSeq, work.Began), s.tried || work.Tried()
		s.changedSeq = max(s.changedSeq, work.Changed)
		sum.changed = sum.changed || work.Mark == nil && work.Result != nil && work.Result.Changed
		if status == outline.Failed {
			failed = append(failed, u.Target)
		} else {
			rest = outline.Worst(rest, status)
		}
		if !status.Done() && len(causes) < 3 {
			causes = append(causes, u.cause(work, message))
		}
		if names = append(names, u.Target); u.tries > 1 && u.target != nil {
			names[len(names)-1] += fmt.Sprintf(" (%d tries)", u.tries)
		}
	}
	if len(failed) > 0 && !s.Execution.Check && s.tolerance.absorb(failed, s.Execution.Writer.Seq()) {
		sum.status = outline.Worst(rest, outline.Succeeded)
	}
	sum.cause, sum.hosts = strings.Join(causes, "; "), diag.Abridge(names, hostsNamed)
	sum.fields = func() value.Fields { return resultsFields(value.ListOf(c.units, unitValue).List()) }
	return sum
}

const hostsNamed = 12

// Progress says on one line how far the step's hosts or items have come.
func (h Handle) Progress() string {
	s := h.step
	if s.isFlatLoop() && s.opened.isRaised() {
		return s.block.itemProgress()
	}
	c := s.crew.Load()
	if c == nil {
		return "working"
	}
	var running []string
	ended := 0
	for _, u := range c.units {
		work := u.work()
		switch status, _ := work.Standing(); {
		case u.settled.Load():
			ended++
		case u.Target == "":
			return string(status)
		case status == outline.Running && work.Attempt.Number > 1:
			running = append(running, fmt.Sprintf("%s (attempt %d)", u.Target, work.Attempt.Number))
		case status == outline.Running:
			running = append(running, u.Target)
		}
	}
	return fmt.Sprintf("%d of %d hosts ended; running on %s", ended, len(c.units), diag.Abridge(running, hostsNamed))
}
