package request

import (
	"cmp"
	"path/filepath"

	"starter/internal/plan"
	"starter/internal/plan/expr"
	"starter/internal/plan/outline"
	"starter/internal/steps"
	"starter/internal/terraform"
)

// place is what is known of a step before the run.
type place struct {
	path  outline.Path
	scope expr.Scope
}

// steps yields each step of the plan, at every depth. The parameters of a sub-plan are not known.
func (p *Prepared) steps(yield func(*plan.Step, place) bool) {
	var subPlan outline.Path // the last one that is inside no other
	for path, step := range p.Project.Plan.All() {
		at := place{path, expr.Scope{Params: p.Bound}}
		if subPlan != "" && subPlan.Covers(path) {
			at.scope = expr.Scope{}
		} else if step.Kind == outline.KindSubPlan {
			subPlan = path
		}
		if !yield(step, at) {
			return
		}
	}
}

// sourceOf returns the Terraform state that a step works on, if that is known before the run.
func (p *Prepared) sourceOf(step *plan.Step, scope expr.Scope) (source terraform.Source, known bool) {
	var err, stateErr error
	switch action := step.Action.(type) {
	case *steps.Terraform:
		source.Dir, err = action.Dir.Eval(scope)
	case *steps.Lookup:
		source.Dir, err = action.Dir.Eval(scope)
		source.State, stateErr = action.State.Eval(scope)
	case *steps.Task:
		if action.Task == nil || action.Task.Terraform == "" {
			return source, false
		}
		given, err := action.Parameters.Eval(scope)
		dir := given["dir"].Str()
		// An absolute folder is the worker's own.
		return terraform.Source{Dir: filepath.Join(p.Project.Spec.Folder, dir)}, err == nil && !filepath.IsAbs(dir)
	default:
		return source, false
	}
	return source, cmp.Or(err, stateErr) == nil
}
