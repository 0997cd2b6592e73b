package engine

import (
	"errors"
	"fmt"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/inventory"
	"starter/internal/plan/expr"
	"starter/internal/steps/kind"
)

// scope returns what the step's expressions see, apart from target and result.
func (s *Step) scope() expr.Scope { return s.scopeIn(s.enclosing(), s.parameters) }

func (s *Step) scopeIn(b *Block, parameters value.Fields) expr.Scope {
	e := s.Execution
	return expr.Scope{
		Params: parameters,
		Item:   s.item,
		Run: value.Map(value.Fields{
			"id": value.String(e.header.ID), "plan": value.String(e.header.Plan), "estate": value.String(e.header.Estate), "dir": value.String(e.Plan.Dir),
			"environment": value.String(e.header.Environment),
		}),
		Targets: e.Run.Describe(b.step.targets),
		Derived: e.HideDerived,
		Step: func(name string) (value.Value, error) {
			if step := b.visible(name); step != nil {
				return step.Value(), nil
			}
			return value.Value{}, fmt.Errorf("there is no step %q", name)
		},
		Group: func(name string) (value.Value, error) {
			members, err := s.asking(expr.Scope{}).Group(name)
			if errors.Is(err, inventory.ErrNoHosts) {
				return value.List(), nil
			}
			return members, err
		},
	}
}

// asking adapts a scope for an expression that picks hosts or items to work on. There, a group with no
// hosts is an error that names the cause; elsewhere it is an empty list, for a guard to count.
func (s *Step) asking(scope expr.Scope) expr.Scope {
	scope.Group = func(name string) (value.Value, error) {
		return s.groups.Do(name, func() (value.Value, error) {
			targets, err := s.Execution.Select([]string{name})
			return s.Execution.Run.Describe(targets), err
		})
	}
	return scope
}

// Select looks hosts up now. A group with no hosts is an error that matches inventory.ErrNoHosts.
func (e *Execution) Select(words []string) ([]*inventory.Target, error) {
	if e.findings != nil && e.findings.blind.Load() {
		return nil, kind.ErrNotYet
	}
	targets, err := e.Run.Fleet.Select(e.Run.Attached, words)
	if err != nil && e.states.unforeseen.Load() {
		return nil, kind.ErrNotYet
	}
	for _, target := range targets {
		for _, text := range target.Secrets {
			e.Hide(text)
		}
	}
	return targets, err
}

// isKnown reports whether the inventory or a lookup has a host of this name.
func (e *Execution) isKnown(name string) bool {
	targets, err := e.Select([]string{name})
	return errors.Is(err, kind.ErrNotYet) || err == nil && len(targets) == 1 && !targets[0].AdHoc && targets[0].Name == name
}

// takeHosts adds the step's own targets and max_failures to what it has inherited.
func (s *Step) takeHosts(scope expr.Scope) (err error) {
	if s.isBatch() {
		return nil // it was given both when its step was divided
	}
	if s.targets, err = s.ownTargets(scope); err != nil {
		return err
	}
	s.hasTargets = s.hasTargets || s.Targets.IsSet()
	s.tolerance, err = s.tolerance.within(s.MaxFailures, scope, s.targets)
	return err
}

func (s *Step) ownTargets(scope expr.Scope) ([]*inventory.Target, error) {
	if !s.Targets.IsSet() {
		return s.targets, nil
	}
	words, err := s.Targets.Eval(s.asking(scope))
	if err != nil {
		return nil, err
	}
	if len(words) == 0 {
		return nil, diag.Problem{Pos: s.Pos, Cause: "targets came out as an empty list", Remedy: "if there may be no hosts, give the step a `when` that says so"}
	}
	targets, err := s.Execution.Select(words)
	if err != nil {
		return nil, err
	}
	return s.Execution.hostLimit.narrow(s, targets)
}
