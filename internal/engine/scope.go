package engine

import (
	"errors"
	"fmt"
	"strings"

	"starter/internal/diag"
	"starter/internal/expr"
	"starter/internal/inventory"
	"starter/internal/plan"
	"starter/internal/value"
)

// Scope returns what the step's expressions see, apart from target and result.
func (s *Step) Scope() expr.Scope { return s.scopeIn(s.block(), s.parameters) }

// asking is scope for an expression that picks hosts or items to work on. There, a group with no
// hosts is an error that names the cause; elsewhere it is an empty list, for a guard to count.
func (s *Step) asking(scope expr.Scope) expr.Scope {
	scope.Group = s.group
	return scope
}

func (s *Step) group(name string) (value.Value, error) {
	return s.groups.Do(name, func() (value.Value, error) {
		targets, err := s.Execution.selectTargets([]string{name})
		return targetValues(targets), err
	})
}

func (s *Step) scopeIn(block *Step, parameters value.Fields) expr.Scope {
	header := s.Execution.header
	return expr.Scope{
		Params: parameters,
		Item:   s.item,
		Run: value.Map(value.Fields{
			"id": value.String(header.ID), "plan": value.String(header.Plan),
			"estate": value.String(header.Estate), "dir": value.String(s.Execution.Plan.Dir),
		}),
		Targets: targetValues(block.targets),
		Derived: s.Execution.HideDerived,
		Step: func(name string) (value.Value, error) {
			if step := block.visible(name); step != nil {
				return step.Value(), nil
			}
			return value.Value{}, fmt.Errorf("there is no step %q", name)
		},
		Group: func(name string) (value.Value, error) {
			members, err := s.group(name)
			if errors.Is(err, inventory.ErrNoHosts) {
				return value.List(), nil
			}
			return members, err
		},
	}
}

func targetValues(targets []*inventory.Target) value.Value {
	return value.ListOf(targets, (*inventory.Target).Value)
}

// visible returns the nearest step of this name in s or round it, within one plan.
func (s *Step) visible(name string) *Step {
	for block := s; ; block = block.block() {
		if block.inner[name] != nil {
			return block.child(name)
		}
		if block.isPlan() {
			return nil
		}
	}
}

func (e *Execution) selectTargets(words []string) ([]*inventory.Target, error) {
	targets, err := e.fleet.Select(e.ctx, words)
	if err != nil && e.states.unforeseen.Load() {
		return nil, errNotYet
	}
	for _, target := range targets {
		for _, text := range target.Secrets {
			e.Hide(text)
		}
	}
	return targets, err
}

// SelectOne returns the one host that a key such as run_on names.
func (s *Step) SelectOne(key string, field plan.Field[[]string], scope expr.Scope) (*inventory.Target, error) {
	words, err := field.Eval(s.asking(scope))
	if err != nil {
		return nil, err
	}
	targets, err := s.Execution.selectTargets(words)
	if err != nil {
		return nil, err
	}
	if len(targets) != 1 {
		return nil, diag.Problem{
			Pos: s.Pos, Cause: fmt.Sprintf("%s must name one host, and %q names %d", key, strings.Join(words, ","), len(targets)),
			Remedy: "pick one, as in ${{ groups.NAME[0] }}",
		}
	}
	return targets[0], nil
}

// takeHosts adds the step's own targets, run_as and max_failures to its setting.
func (s *Step) takeHosts(scope expr.Scope) error {
	isBatch := s.isPart && s.Batch.IsSet()
	if s.Targets.IsSet() && !isBatch {
		var err error
		if s.targets, err = s.ownTargets(scope); err != nil {
			return err
		}
		s.hasTargets = true
	}
	if s.MaxFailures.IsSet() && !isBatch {
		var err error
		s.tolerance, err = s.newTolerance(scope, s.targets)
		return err
	}
	return nil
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
	return s.Execution.selectTargets(words)
}
