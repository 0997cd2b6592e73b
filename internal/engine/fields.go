package engine

import (
	"cmp"
	"maps"

	"starter/internal/base/value"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
	"starter/internal/steps/kind"
)

// Value returns what expressions see as steps.NAME.
func (s *Step) Value() value.Value {
	if s.ended.isRaised() {
		return s.value()
	}
	fields := emptyFields()
	maps.Copy(fields, standingFields(outline.Pending, false, "it never ran"))
	return value.Map(fields)
}

func valueOf(s *Step) value.Value {
	if s.Execution.Check && (s.outcome.status == outline.Pending || s.status == outline.Failed && s.verdict.Status.Done()) {
		return value.Unavailable(cannotTell("it depends on " + string(s.Path)))
	}
	if s.Execution.DryRun && (s.outcome.status == outline.Pending || s.outcome.status == outline.Waiting) {
		return value.Unavailable(kind.ErrNotYet)
	}
	fields := emptyFields()
	if s.outcome.fields != nil {
		maps.Copy(fields, s.outcome.fields())
	}
	status, reason := s.outcome.status, s.verdict.Message
	if s.repeats() {
		for _, part := range s.block.members() {
			if part.ended.isRaised() && !part.outcome.status.Done() { // its failure may have been caught
				status, reason = outline.Worst(status, part.outcome.status), cmp.Or(reason, blame(part))
			}
		}
	}
	maps.Copy(fields, standingFields(status, s.outcome.changed, reason))
	return value.Map(fields)
}

func standingFields(status outline.Status, changed bool, reason string) value.Fields {
	fields := value.Fields{
		"status": value.String(string(status)), "ok": value.Bool(status.Done()), "changed": value.Bool(changed), "error": {},
	}
	if !status.Done() {
		fields["error"] = value.String(reason)
	}
	return fields
}

// emptyFields are what a step that did nothing gives, so that later steps can range over its lists.
func emptyFields() value.Fields {
	return value.Fields{"results": value.List(), "items": value.List(), "batches": value.List(), "targets": value.List(), "on": value.Map(nil), "value": {}}
}

func groupFields(members []*Step) value.Fields {
	steps := value.Fields{}
	for _, member := range members {
		steps[member.Name] = member.Value()
	}
	return value.Fields{"steps": value.Map(steps)}
}

func partFields(s *Step, parts []*Step) value.Fields {
	if s.ForEach.IsSet() {
		return value.Fields{"items": value.ListOf(parts, func(part *Step) value.Value {
			fields := value.Fields{"item": part.item}
			maps.Copy(fields, part.Value().Map())
			return value.Map(fields)
		})}
	}
	var results []value.Value
	for _, part := range parts {
		results = append(results, part.Value().Get("results").List()...)
	}
	fields := resultsFields(results)
	fields["batches"] = value.ListOf(parts, (*Step).Value)
	return fields
}

// resultsFields gives the results as a list, by host and, where there is only one, as its fields.
func resultsFields(results []value.Value) value.Fields {
	byHost := make(value.Fields, len(results))
	for _, result := range results {
		byHost[result.Get("target").Get("name").Str()] = result
	}
	fields := value.Fields{"results": value.List(results...), "on": value.Map(byHost)}
	if len(results) == 1 {
		maps.Copy(fields, results[0].Map())
	}
	return fields
}

// unitValue returns a unit's entry in steps.NAME.results.
func unitValue(u *unit) value.Value {
	work := u.work()
	status, message := work.Standing()
	result := &ledger.Result{Status: status}
	if work.Result != nil && (work.Mark == nil || status == outline.Waiting || status == outline.Cancelled && work.Finished()) {
		result = work.Result
	}
	fields := resultFields(u.step.Execution, result)
	if u.step.sensitive {
		// Not before a later step can read it, since it is mostly words that are no secret elsewhere.
		u.step.Execution.HideOutput(fields["stderr"].Str())
	}
	if u.step.Execution.Check && result.Changed && !u.hasRun {
		checkedUnit{u}.withoutOutput(fields)
	}
	maps.Copy(fields, standingFields(status, result.Changed, message))
	if u.target != nil {
		fields["target"] = u.step.Execution.gatherer.describe(u.target, nil)
	}
	return value.Map(fields)
}

// noExitCode is the exit_code of work that ended without one, as on a timeout.
const noExitCode = -1

// resultFields returns what expressions see of a result, secrets included. Its output stays in the
// store until one reads it.
func resultFields(e *Execution, result *ledger.Result) value.Fields {
	reveal := func(output ledger.Output) value.Value {
		if output.Size == 0 && !output.Oversize {
			return value.String("")
		}
		return value.Deferred(func() value.Value {
			text, err := e.Ledger.Reveal(output, e.Key)
			if err != nil {
				return value.Unavailable(err)
			}
			return value.String(text)
		})
	}
	stdout, stderr := reveal(result.Stdout), reveal(result.Stderr)
	fields := value.Fields{"exit_code": value.Int(0), "stdout": stdout, "stderr": stderr, "value": value.Deferred(func() value.Value {
		switch {
		case stdout.Kind() == value.KindUnavailable:
			return stdout
		case result.OfTask && result.ExitCode != nil:
			return kind.TaskValue(stdout, stderr, *result.ExitCode)
		}
		parsed, _ := value.ReadJSON(stdout.Str()) // null unless it is JSON
		return parsed
	})}
	switch {
	case result.ExitCode != nil:
		fields["exit_code"] = value.Int(*result.ExitCode)
	case result.Status != "" && !result.Status.Done():
		fields["exit_code"] = value.Int(noExitCode)
	}
	if result.Values != nil {
		var values value.Fields
		if err := secret.OpenJSON(e.Key, result.Values, &values); err != nil {
			fields["value"] = value.Unavailable(err)
		}
		maps.Copy(fields, values)
		fields["body"] = stdout
	}
	return fields
}
