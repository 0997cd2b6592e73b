package engine

import (
	"fmt"
	"maps"
	"slices"

	"starter/internal/base/diag"
	"starter/internal/engine/program"
	"starter/internal/plan"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// admit makes the steps of a call, and returns the one for each target.
func (p *Program) admit(call Call) ([]*Step, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended || p.questioned {
		return nil, ErrStopped
	}
	e, names := p.Step.Execution, []string{""}
	if call.Targets != nil {
		names = namesOf(call.Targets)
	}
	signature := e.Key.Fingerprint(call.Signature...)
	keys, replaced := p.earlier.Match(program.Call{
		Kind: call.Step.Kind, Label: e.Mask(call.Step.Name), Signature: signature, Origin: call.Origin, Branch: call.Branch, Optional: call.Caught || call.Pause,
	}, names)
	if removed := p.earlier.Removed(); len(removed) > 0 && replaced == nil && p.hasWork(call, keys, names) {
		if err := p.askAbout(removed); err != nil {
			return nil, err
		}
	}
	// Targets that earlier executions served in different steps stay in those.
	steps, byKey := make([]*Step, len(keys)), map[outline.Path]*Step{}
	records := map[*Step]*ledger.Call{}
	first := len(p.steps)
	for i, key := range keys {
		if byKey[key] == nil {
			step := p.stepFor(call, key)
			byKey[key], records[step] = step, &ledger.Call{Key: key, Signature: signature, Origin: e.Key.Seal([]byte(call.Origin)), Branch: call.Branch, Pause: call.Pause}
			records[step].Local = call.isLocal() || call.Step.Kind == "download"
		}
		steps[i] = byKey[key]
		records[steps[i]].Targets = append(records[steps[i]].Targets, names[i])
		if call.Targets != nil {
			steps[i].targets = append(steps[i].targets, call.Targets[i])
		}
	}
	if replaced != nil && e.decisions.Of(replaced.Unit).Answered() < e.asked {
		// Until the operator agrees, the ledger goes on knowing the old call by its own signature.
		record := records[byKey[replaced.Step]]
		record.Signature, record.Origin = replaced.Record.Signature, replaced.Record.Origin
		e.Notify(fmt.Sprintf("The call at %s is taken for an edit of %s. If it is a new call instead, resume with --skip %[2]s.", call.Step.Pos, replaced.Step))
	}
	for _, step := range p.steps[first:] {
		p.record(step, records[step])
	}
	return steps, nil
}

// hasWork reports whether the ledger leaves the call something to do on any target.
func (p *Program) hasWork(call Call, keys []outline.Path, targets []string) bool {
	for i, key := range keys {
		work := p.Step.Execution.Writer.Work(ledger.Unit{Step: key, Target: targets[i]})
		if failedSeq := max(work.Ended, work.Setback.Seq); !work.Finished() && (failedSeq == 0 || failedSeq > p.passedSeq(call, key)) {
			return true
		}
	}
	return false
}

// passedSeq returns the place before which a failure of the call stands.
func (p *Program) passedSeq(call Call, key outline.Path) ledger.Seq {
	if !call.Caught {
		return p.Step.passedSeq
	}
	return max(p.Step.passedSeq, p.earlier.SeenFrom(call.Branch, key))
}

func (p *Program) stepFor(call Call, key outline.Path) *Step {
	step := p.addStep(call.Step, key)
	step.CatchErrors, step.MayChangeState, step.hasTargets = call.Caught, call.ChangesState, call.Targets != nil
	step.passedSeq = p.passedSeq(call, key)
	if call.AsWorker {
		step.runAs = ""
	}
	if call.Pause && p.retrying[call.Branch] {
		step.staleBefore = p.Step.Execution.began // a loop that polls again must also wait again
	}
	return step
}

func (p *Program) addStep(model plan.Step, key outline.Path) *Step {
	s, e := p.Step, p.Step.Execution
	_, name, _ := key.Split()
	model.Name = name
	for n := 2; e.steps.Get(s.Path.Child(model.Name)) != nil; n++ {
		model.Name = fmt.Sprintf("%s~%d", name, n)
	}
	path := s.Path.Child(model.Name)
	step := s.add(&model, path, key, false)
	step.targets, step.hasTargets, step.batches, step.tolerance = nil, false, nil, s.tolerance.uncounted()
	p.steps = append(p.steps, step)
	return step
}

func (p *Program) record(step *Step, call *ledger.Call) {
	step.TargetsText = diag.Abridge(call.Targets, 3)
	call.Program, call.Step = p.Step.Path, step.Outline()
	p.Step.Execution.Writer.Add(ledger.Record{Call: call})
}

// askAbout stops the program for a decision on finished calls that it no longer makes.
func (p *Program) askAbout(unmade []*program.Made) error {
	if len(unmade) == 0 {
		return nil
	}
	p.questioned = true
	calls, targets := map[outline.Path]*program.Made{}, map[outline.Path][]string{}
	for _, call := range unmade {
		calls[call.Step], targets[call.Step] = call, append(targets[call.Step], call.Target)
	}
	for _, key := range slices.Sorted(maps.Keys(calls)) {
		p.waitFor(*calls[key].Record, targets[key])
	}
	return ErrStopped
}

func (p *Program) waitFor(call ledger.Call, targets []string) {
	const reason = "it has finished, but the plan no longer makes this call"
	step := p.addStep(plan.Step{Kind: call.Step.Kind}, call.Key)
	call.Targets = targets
	p.record(step, &call)
	step.record(ledger.StepEvent{Status: outline.Running, Key: call.Key, Targets: targets})
	for _, target := range targets {
		(&unit{Unit: ledger.Unit{Step: call.Key, Target: target}, step: step}).mark(outline.Waiting, reason)
	}
	step.end(outcome{status: outline.Waiting, cause: reason}, nil)
}
