package project

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/pathname"
	"starter/internal/bolt"
	"starter/internal/bolt/action"
	"starter/internal/plan"
	"starter/internal/puppet/module"
)

// isPath reports whether a plan is named by its file or folder, rather than by its module.
func isPath(argument string) bool {
	if info, err := os.Stat(argument); err == nil && (!info.IsDir() || pathname.Exists(filepath.Join(argument, "plan.yaml"))) {
		return true
	}
	return slices.ContainsFunc(strings.Split(argument, "::"), func(part string) bool { return !module.IsName(part) })
}

func (p *Project) findPlan(name string) (string, error) {
	file, err := p.Modules.Plan(name)
	if _, isModule := p.Modules.Dir(name); err != nil && !isModule && !strings.Contains(name, "::") {
		return plan.Locate(name) // a plain word was more likely meant as a path
	}
	return file, err
}

// Plans returns a reader of the project's plans, of every kind. To compile one, the inventory must have been read.
func (p *Project) Plans() *bolt.Loader {
	apply := p.Puppet()
	apply.HieraConfig = cmp.Or(p.Spec.HieraConfig, apply.HieraConfig)
	trusted := absolute(p.Dir, p.Settings.Node("trusted-external-command").Text())
	return bolt.NewLoader(bolt.Config{
		Dir: p.Dir, Modules: p.Modules, Known: p.Inventory, Apply: apply, NativeApply: p.puppetForPlans(), Library: p.PuppetLibrary(), Verbose: p.Spec.Verbose,
		LogLevel: p.Spec.LogLevel, TrustedCommand: trusted, ScriptInterpreters: p.Settings.ScriptInterpreters(),
	})
}

// compile sets Plan, unless there are mistakes in it.
func (p *Project) compile() (problems diag.Problems) {
	if p.Spec.Action != nil {
		return diag.Of(p.compileAction())
	}
	if p.Plan, problems = p.Plans().Compile(p.Spec.Plan); p.Plan != nil {
		p.Spec.Plan = p.Plan.File
	}
	return problems
}

func (p *Project) compileAction() error {
	a := p.Spec.Action
	steps, err := p.stepsOf(a)
	if err != nil {
		return err
	}
	for _, step := range steps {
		step.Targets = plan.Constant(p.Spec.Targets)
	}
	// The name is stored and shown in clear, and a command's text may hold a secret.
	name := a.Kind
	if a.Kind == action.Task {
		name += " " + a.Object
	}
	p.Plan = &plan.Plan{Name: name, Dir: p.Spec.Folder, Steps: steps}
	return nil
}

func (p *Project) stepsOf(a *action.Action) ([]*plan.Step, error) {
	if a.Kind == action.Apply {
		return a.ApplySteps(p.Puppet(), p.PuppetLibrary())
	}
	step, err := a.Step(p.Modules)
	return []*plan.Step{&step}, err
}
