package engine

import (
	"fmt"
	"maps"
	"slices"

	"starter/internal/diag"
	"starter/internal/ledger"
	"starter/internal/outline"
	"starter/internal/plan"
)

// admit makes the steps of a call, and returns the one for each target.
func (p *Program) admit(call Call) ([]*Step, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		return nil, ErrStopped
	}
	e, names := p.Step.Execution, []string{""}
	if call.Targets != nil {
		names = make([]string, len(call.Targets))
		for i, target := range call.Targets {
			names[i] = target.Name
		}
	}
	signature := e.Key.Fingerprint(call.Signature...)
	keys := p.earlier.match(call, signature, names)
	if err := p.askAbout(p.earlier.passedOver()); err != nil {
		return nil, err
	}
	// Targets that earlier executions served in different steps stay in those.
	steps, byKey := make([]*Step, len(keys)), map[outline.Path]*Step{}
	records := map[*Step]*ledger.Call{}
	first := len(p.steps)
	for i, key := range keys {
		if byKey[key] == nil {
			step := p.addStep(call.Step, key)
			step.CatchErrors, step.changesAnyState, step.hasTargets = call.Caught, call.ChangesState, call.Targets != nil
			if call.Caught {
				step.passedAt = p.earlier.lastProgress
			}
			byKey[key], records[step] = step, &ledger.Call{Key: key, Signature: signature, Origin: e.Key.Seal([]byte(call.Origin))}
		}
		steps[i] = byKey[key]
		records[steps[i]].Targets = append(records[steps[i]].Targets, names[i])
		if call.Targets != nil {
			steps[i].targets = append(steps[i].targets, call.Targets[i])
		}
	}
	for _, step := range p.steps[first:] {
		p.record(step, records[step])
	}
	return steps, nil
}

func (p *Program) addStep(model plan.Step, key outline.Path) *Step {
	s, e := p.Step, p.Step.Execution
	_, name, _ := key.Split()
	model.Name = name
	for n := 2; e.steps.Get(s.Path.Child(model.Name)) != nil; n++ {
		model.Name = fmt.Sprintf("%s~%d", name, n)
	}
	path := s.Path.Child(model.Name)
	step := e.steps.Obtain(path, func() *Step { return e.newStep(s, &model, path, key) })
	step.targets, step.tolerance = nil, nil
	p.steps = append(p.steps, step)
	return step
}

func (p *Program) record(step *Step, call *ledger.Call) {
	call.Program, call.Step = p.Step.Path, step.Outline()
	call.Step.Targets = diag.Abridge(call.Targets, 3)
	step.shape = call.Step
	p.Step.Execution.Writer.Add(ledger.Record{Call: call})
}

// askAbout stops the program for a decision on finished calls that it no longer makes.
func (p *Program) askAbout(unmade []*earlierCall) error {
	if len(unmade) == 0 {
		return nil
	}
	calls, targets := map[outline.Path]*earlierCall{}, map[outline.Path][]string{}
	for _, call := range unmade {
		calls[call.Step], targets[call.Step] = call, append(targets[call.Step], call.Target)
	}
	for _, key := range slices.Sorted(maps.Keys(calls)) {
		p.waitFor(calls[key], targets[key])
	}
	return ErrStopped
}

func (p *Program) waitFor(call *earlierCall, targets []string) {
	const reason = "it has finished, but the plan no longer makes this call"
	step := p.addStep(plan.Step{Kind: call.record.Step.Kind}, call.Step)
	p.record(step, &ledger.Call{Key: call.Step, Signature: call.record.Signature, Origin: call.record.Origin, Targets: targets})
	step.record(ledger.StepEvent{Status: outline.Running, Key: call.Step, Targets: targets})
	for _, target := range targets {
		(&unit{Unit: ledger.Unit{Step: call.Step, Target: target}, step: step}).mark(outline.Waiting, reason)
	}
	step.end(Outcome{Status: outline.Waiting, cause: reason}, nil)
}
