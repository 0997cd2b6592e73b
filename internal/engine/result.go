package engine

import (
	"cmp"
	"maps"

	"starter/internal/expr"
	"starter/internal/ledger"
	"starter/internal/outline"
	"starter/internal/value"
)

// assess fills in a result from the task's report and the step's `success` and `changed`.
func (u *unit) assess(result *ledger.Result, report Report) {
	s, e := u.step, u.step.Execution
	result.Status, result.Message = report.Status, report.Message
	if s.sensitive && !u.task.OwnOutput {
		text, _ := e.Ledger.Reveal(result.Stdout, e.Key) // too much to read is too much to pass on
		e.hideOutput(text)
	}
	var err error
	if report.Values != nil {
		var encoded []byte
		encoded, err = value.Map(report.Values).MarshalJSON()
		result.Values = e.Key.Seal(encoded)
	}
	if result.Status != "" {
		return
	}
	ok, changed := report.OK, report.Changed
	if s.Success != nil || s.Changed != nil {
		scope := u.resultScope(result)
		if s.Success != nil && err == nil {
			ok, err = s.Success.Bool(scope)
		}
		if s.Changed != nil && ok && err == nil {
			changed, err = s.Changed.Bool(scope)
		}
	}
	switch {
	case err != nil:
		result.Status, result.Message = outline.Failed, err.Error()
	case ok:
		result.Status, result.Changed = outline.Succeeded, changed
		if !report.OK {
			result.Message = ""
		}
	case report.OK:
		result.Status, result.Message = outline.Failed, "its `success` is false: "+s.Success.Source()
	default:
		result.Status, result.Message = outline.Failed, cmp.Or(report.Message, "failed")
	}
}

func (u *unit) resultScope(result *ledger.Result) expr.Scope {
	scope := u.site.Scope
	scope.Result = value.Map(u.step.Execution.resultFields(result))
	return scope
}

// noExitCode is the exit_code of work that ended without one, as on a timeout.
const noExitCode = -1

// resultFields returns what expressions see of a result, secrets included.
func (e *Execution) resultFields(result *ledger.Result) value.Fields {
	reveal := func(output ledger.Output) value.Value {
		text, err := e.Ledger.Reveal(output, e.Key)
		if err != nil {
			return value.Unavailable(err)
		}
		return value.String(text)
	}
	stdout := reveal(result.Stdout)
	parsed, _ := value.ParseJSON([]byte(stdout.Str())) // null unless it is JSON
	fields := value.Fields{"exit_code": value.Int(0), "stdout": stdout, "stderr": reveal(result.Stderr), "value": parsed}
	switch {
	case result.ExitCode != nil:
		fields["exit_code"] = value.Int(*result.ExitCode)
	case result.Status != "" && !result.Status.Done():
		fields["exit_code"] = value.Int(noExitCode)
	}
	if stdout.Kind() == value.KindUnavailable {
		fields["value"] = stdout
	}
	if result.Values != nil {
		values, err := unseal[value.Fields](e.Key, result.Values)
		if err != nil {
			fields["value"] = value.Unavailable(err)
		}
		maps.Copy(fields, values)
		fields["body"] = stdout
	}
	return fields
}

// fields returns the unit's entry in steps.NAME.results.
func (u *unit) fields() value.Fields {
	work := u.work()
	status, message := work.Standing()
	result := &ledger.Result{Status: status}
	if work.Result != nil && (work.Mark == nil || status == outline.Waiting) {
		result = work.Result
	}
	fields := u.step.Execution.resultFields(result)
	maps.Copy(fields, standingFields(status, result.Changed, message))
	if u.target != nil {
		fields["target"] = u.target.Value()
	}
	return fields
}
