package worker

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"starter/internal/diag"
	"starter/internal/engine"
	"starter/internal/expr"
	"starter/internal/ledger"
	"starter/internal/masterless"
	"starter/internal/outline"
	"starter/internal/plan"
	"starter/internal/project"
	"starter/internal/snapshot"
	"starter/internal/terraform"
)

// freeze returns the job for the request and, unless an earlier job's files serve, its snapshot.
func (p *Prepared) freeze() (j job, packed []byte, err error) {
	j = job{Request: p.Request, Env: p.earlier.Env, Executions: p.begin.Execution - 1}
	j.Request.Frozen = Frozen{ID: p.Header.ID, Estate: p.Header.Estate}
	if p.FromSnapshot() {
		j.Request.Spec, j.Files = p.earlier.Request.Spec, p.earlier.Files
		return j, nil, nil
	}
	j.Request.Spec = p.project.Spec
	private := []string{p.site.Home.Path()}
	if home, err := os.UserHomeDir(); err == nil {
		private = append(private, filepath.Join(home, ".ssh"))
	}
	if p.site.shared != nil {
		if err := p.checkShareable(); err != nil {
			return j, nil, err
		}
		private = append(private, p.site.shared.private...)
	}
	packed, err = snapshot.Pack(p.paths(), private)
	return j, packed, err
}

// paths lists the files and folders that the request is known to read.
func (p *Prepared) paths() []string {
	spec := p.project.Spec
	paths := slices.Concat([]string{p.project.Dir, spec.Config, spec.Inventory, filepath.Dir(spec.HieraConfig)}, p.project.Modules.Dirs, p.project.Plan.Uses)
	paths = slices.Concat(paths, masterless.HieraPaths(spec.HieraConfig), masterless.HieraPaths(p.project.Puppet().HieraConfig))
	if spec.Action != nil {
		paths = append(paths, spec.Action.File, filepath.Dir(spec.Action.HieraConfig))
		paths = append(paths, masterless.HieraPaths(spec.Action.HieraConfig)...)
	} else {
		paths = append(paths, p.project.Folder(), p.project.Plan.Dir)
	}
	for step, known := range p.steps() {
		if sub, ok := step.Action.(*plan.SubPlan); ok && sub.Plan != nil {
			paths = append(append(paths, sub.Plan.Dir), sub.Plan.Uses...)
		}
		if source, ok := sourceOf(step, known.scope); ok && source.State == "" {
			modules, _ := source.Paths() // the step reports a configuration that cannot be read
			paths = append(paths, modules...)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

// place is what is known of a step before the run.
type place struct {
	path  outline.Path
	scope expr.Scope
}

// steps yields each step of the plan, at every depth.
func (p *Prepared) steps() iter.Seq2[*plan.Step, place] {
	return func(yield func(*plan.Step, place) bool) {
		walk(p.project.Plan.Steps, place{scope: expr.Scope{Params: p.bound}}, yield)
	}
}

func walk(steps []*plan.Step, outer place, yield func(*plan.Step, place) bool) bool {
	for _, step := range steps {
		at := place{outer.path.Child(step.Name), outer.scope}
		if !yield(step, at) {
			return false
		}
		if step.Kind == outline.KindSubPlan {
			at.scope = expr.Scope{}
		}
		if !walk(step.Inner(), at, yield) {
			return false
		}
	}
	return true
}

// sourceOf returns the Terraform state that a step works on, if that is known before the run.
func sourceOf(step *plan.Step, scope expr.Scope) (source terraform.Source, known bool) {
	var dir, state plan.Field[string]
	switch action := step.Action.(type) {
	case *plan.Terraform:
		dir = action.Dir
	case *plan.Lookup:
		dir, state = action.Dir, action.State
	default:
		return source, false
	}
	var dirErr, stateErr error
	source.Dir, dirErr = dir.Eval(scope)
	source.State, stateErr = state.Eval(scope)
	return source, cmp.Or(dirErr, stateErr) == nil
}

// checkShareable refuses what would go wrong on a cluster. The engine checks again, as it comes
// to them, the states that are not known yet or may not be used.
func (p *Prepared) checkShareable() error {
	var problems diag.Problems
	switch action := p.project.Spec.Action; {
	case action != nil && action.Kind == "download":
		problems.Add(diag.Pos{}, "on a cluster the files would be downloaded to a worker, not to this machine", "run this without the cluster")
	case action == nil && !p.project.Bolt && p.Header.Estate == p.project.Folder():
		problems.Add(diag.Pos{File: p.Header.PlanFile}, "on a cluster a plan must name its estate, since its folder differs from one machine to the next",
			"add `estate: NAME` to the plan, and to each plan that works on the same machines")
	}
	for step, known := range p.steps() {
		if source, ok := sourceOf(step, known.scope); ok && step.When == nil {
			problems.AddError(step.Pos, engine.RefuseLocalState(source))
		}
	}
	return problems.Err()
}

// Delegated reports whether the request is for Submit, and not for Start.
func (p *Prepared) Delegated() bool { return p.site.shared != nil || p.FromSnapshot() }

// FromSnapshot reports whether the run goes on with the files of an earlier job.
func (p *Prepared) FromSnapshot() bool { return p.thawed }

// recallJob takes up the variables of the job that the run was last given, if any. It also takes up
// the job's files, to answer or cancel what they began, or where this machine lacks the originals.
func (p *Prepared) recallJob(stored project.Spec) error {
	jobs, err := p.site.Ledger.Store.List(jobsOf(p.Run))
	if err != nil || len(jobs) == 0 {
		return err
	}
	if p.earlier, err = load[job](p.site, cmp.Or(p.run.Begin.Job, jobsOf(p.Run)+"/"+jobs[0])+jobBlob); err != nil {
		return err
	}
	if err := p.earlier.export(false); err != nil {
		return err
	}
	_, missing := os.Stat(cmp.Or(stored.Plan, stored.Inventory, stored.Folder))
	ranHere := p.run.Begin.Job == "" && p.run.Begin.Execution > 0
	if ranHere || missing == nil && p.Cancel == nil && len(p.Approve) == 0 {
		return nil
	}
	if p.Spec.Inventory != stored.Inventory {
		return diag.Problem{Cause: "the run goes on from its snapshot, which has an inventory of its own", Remedy: "leave out --inventoryfile"}
	}
	p.thawed, p.Spec = true, p.earlier.Request.Spec
	p.Spec.NoRerun = true // its project is only a passing copy
	p.Frozen.Estate, p.Frozen.Tree = p.run.Estate, p.site.tree(ledger.NewID())
	return p.site.unpack(p.earlier, p.Frozen.Tree)
}
