package engine

import (
	"cmp"

	"starter/internal/base/value"
	"starter/internal/engine/changes"
	"starter/internal/plan/expr"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// assess fills in a result from the task's report and the step's `success` and `changed`.
func (u *unit) assess(result *ledger.Result, report kind.Report) {
	s, e := u.step, u.step.Execution
	result.Status, result.Message = report.Status, report.Message
	result.Changes = changes.Policy{Secrets: e.Keeper, Diffs: e.Diff, Sensitive: s.sensitive}.Show(report.Changes)
	if s.sensitive && !u.task.OwnOutput {
		text, _ := e.Ledger.Reveal(result.Stdout, e.Key) // too much to read is too much to pass on
		e.HideOutput(text)
	}
	result.OfTask = report.OfTask
	var err error
	if report.Values != nil {
		var encoded []byte
		encoded, err = value.Map(report.Values).MarshalJSON()
		result.Values = e.Key.Seal(encoded)
	}
	if result.Status != "" {
		return
	}
	ok, changed := report.OK, report.Changed && (s.ReadOnly == nil || !*s.ReadOnly)
	if (s.Success != nil || s.Changed != nil) && report.CannotTell == "" {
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
	scope.Result = value.Map(resultFields(u.step.Execution, result))
	return scope
}
