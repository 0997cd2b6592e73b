package request

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"starter/internal/base/diag"
	"starter/internal/bolt/action"
	"starter/internal/plan"
	"starter/internal/plan/outline"
	"starter/internal/puppet/masterless"
	"starter/internal/state/ledger"
	"starter/internal/state/snapshot"
	"starter/internal/steps"
	"starter/internal/terraform"
)

// Freeze returns the job for the request and, unless an earlier job's files serve, its snapshot.
func (p *Prepared) Freeze() (j Job, packed []byte, err error) {
	j = Job{Request: p.Request, Env: p.earlier.Env, Executions: p.Begin.Execution - 1}
	j.Request.Frozen = Frozen{ID: p.Header.ID, Estate: p.Header.Estate, Origin: p.Origin()}
	if p.FromSnapshot {
		j.Request.Spec, j.Files = p.earlier.Request.Spec, p.earlier.Files
		return j, nil, nil
	}
	j.Request.Spec = p.Project.Spec
	private := p.Installation.Private()
	if home, err := os.UserHomeDir(); err == nil {
		private = append(private, filepath.Join(home, ".ssh"))
	}
	if p.Installation.Cluster() != nil {
		if err := p.checkShareable(); err != nil {
			return j, nil, err
		}
	}
	packed, err = snapshot.Pack(p.paths(), private)
	return j, packed, err
}

// paths lists the files and folders that the request is known to read.
func (p *Prepared) paths() []string {
	spec := p.Project.Spec
	files, configurations := p.Project.Inventory.Paths()
	paths := slices.Concat(
		[]string{p.Project.Dir, spec.Config, spec.Inventory}, p.Project.Modules.Dirs, p.Project.Plan.Uses, files,
		hieraPaths(spec.HieraConfig), masterless.HieraPaths(p.Project.Puppet().HieraConfig),
	)
	if spec.Environment != "" {
		paths = append(paths, p.Project.Root) // where the environment's relative paths start
	}
	if spec.Action != nil {
		paths = append(append(paths, spec.Action.File), hieraPaths(spec.Action.HieraConfig)...)
	} else {
		paths = append(paths, p.Project.Folder(), p.Project.Plan.Dir)
	}
	for step, known := range p.steps {
		if sub, ok := step.Action.(*plan.SubPlan); ok && sub.Plan != nil {
			paths = append(append(paths, sub.Plan.Dir), sub.Plan.Uses...)
		}
		if source, ok := p.sourceOf(step, known.scope); ok && source.State == "" {
			configurations = append(configurations, source.Dir)
		}
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(configurations))) {
		modules, _ := terraform.Source{Dir: dir}.Paths() // the run reports a configuration that cannot be read
		paths = append(append(paths, dir), modules...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

func hieraPaths(config string) []string {
	return append(masterless.HieraPaths(config), filepath.Dir(config))
}

// checkShareable refuses what would go wrong in a shared store. The engine checks again, as it comes
// to them, the states that are not known yet or may not be used.
func (p *Prepared) checkShareable() error {
	var problems diag.Problems
	switch adHoc := p.Project.Spec.Action; {
	case adHoc != nil && adHoc.Kind == action.Download && !p.Installation.IsRunner():
		problems.Add(diag.Pos{}, "on a cluster the files would be downloaded to a worker, not to this machine", "run this without the cluster")
	case adHoc == nil && !p.Project.Bolt && !p.namesEstate:
		problems.Add(diag.Pos{File: p.Header.PlanFile}, "in a shared store a plan must name its estate, since its folder differs from one machine to the next",
			"add `estate: NAME` to the plan, and to each plan that works on the same machines")
	}
	for step, known := range p.steps {
		if source, ok := p.sourceOf(step, known.scope); ok && step.When == nil {
			problems.AddError(step.Pos, steps.RefuseLocalState(source))
		}
	}
	return problems.Err()
}

// CheckApprovals refuses the steps that would wait for a person, at this firing or a later one.
func (p *Prepared) CheckApprovals(dryRun *ledger.Run) error {
	skipped := func(path outline.Path) bool {
		for ; path != ""; path, _, _ = path.Split() {
			if step := dryRun.Steps[path]; step != nil && step.Status == outline.Skipped {
				return true
			}
		}
		return false
	}
	var problems diag.Problems
	for step, known := range p.steps {
		switch action := step.Action.(type) {
		case *steps.Approve:
			if !skipped(known.path) {
				problems.Add(step.Pos, fmt.Sprintf("step %s would wait for approval", known.path), "give --auto-approve")
			}
		case *steps.Terraform:
			replaced, err := action.Replace.Eval(known.scope)
			destroys := action.Operation == "destroy" || action.Operation == "apply" && (err != nil || len(replaced) > 0)
			if destroys && !action.AllowDestroy.IsSet() && !skipped(known.path) {
				problems.Add(step.Pos, fmt.Sprintf("step %s would wait for approval to destroy", known.path), "give it allow_destroy, or give --auto-approve")
			}
		}
	}
	return problems.Err()
}
