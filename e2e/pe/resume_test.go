//go:build linux

package pe_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"starter/e2e/pe/standin"
	"starter/internal/outline"
)

// traps is a copy of a plan in which every step fails until its trap is lifted.
// Each use of a sub-plan has a file of its own, so that each fails for itself.
type traps struct {
	*estate
	files map[string]document
	armed map[outline.Path]trap
}

type trap struct {
	file           string
	step, original document
}

func (p *traps) armPlan(file, copied string, path outline.Path, steps []outline.Step) {
	p.files[copied] = p.readYAML(file)
	p.armSteps(copied, p.files[copied], path, steps)
	p.writeJSON(copied, p.files[copied])
}

func (p *traps) armSteps(file string, holder document, parent outline.Path, steps []outline.Step) {
	for _, written := range holder["steps"].([]any) {
		step := written.(document)
		shape := steps[slices.IndexFunc(steps, func(s outline.Step) bool { return s.Name == step["name"] })]
		path := parent.Child(shape.Name)
		switch shape.Kind {
		case outline.KindGroup:
			p.armSteps(file, step, path, shape.Steps)
		case outline.KindSubPlan:
			called := step["plan"].(string)
			step["plan"] = fmt.Sprintf("%s.%d.yaml", called, len(p.files))
			p.armPlan(filepath.Join(filepath.Dir(file), called), filepath.Join(filepath.Dir(file), step["plan"].(string)), path, shape.Steps)
		default:
			p.armed[path] = trap{file, step, maps.Clone(step)}
			arm(step, shape.Kind)
		}
	}
}

func arm(step document, kind string) {
	// These have nothing to do in this build, so they can fail only before they start.
	idle := slices.Contains([]any{"again", "discard", "point"}, step["name"])
	if idle || !slices.Contains([]string{"command", "script", "http"}, kind) {
		step["when"] = "int('trap' + run.id) == 0"
		return
	}
	// It does its work and then fails, so the resume also shows that it is safe to repeat.
	step["success"] = "false"
	delete(step, "retry")
}

func (p *traps) lift(path outline.Path) (wasArmed bool) {
	trap, found := p.armed[path]
	if found {
		delete(p.armed, path)
		clear(trap.step)
		maps.Copy(trap.step, trap.original)
		p.writeJSON(trap.file, p.files[trap.file])
	}
	return found
}

func TestResumesFromEveryStep(t *testing.T) {
	t.Parallel()
	e := newEstate(t)
	var whole outline.Step
	check(json.Unmarshal([]byte(e.Run("graph", "plan.yaml", "--format", "json").Exits(0).Stdout), &whole))
	p := &traps{estate: e, files: map[string]document{}, armed: map[outline.Path]trap{}}
	p.armPlan("plan.yaml", "plan.yaml", "", whole.Steps)

	failed, resumes := map[outline.Path]bool{}, 0
	outcome := e.Run(append([]string{"run", ".", "--format", "json"}, wholeEstate()...)...)
	for ; outcome.Exit != 0; resumes++ {
		e.inspect(outcome)
		before := len(failed)
		for _, step := range outcome.Exits(1).Document().Steps {
			if path := outline.Path(step.Name).Plain(); step.Status == "failed" && p.lift(path) {
				failed[path] = true
			}
		}
		if len(failed) == before {
			t.Fatalf("a step failed that had no trap:\n%s", outcome.Stderr)
		}
		e.world.ExpireTokens()
		outcome = e.Run("resume", "--format", "json")
	}
	e.inspect(outcome)
	t.Logf("%d steps failed, over %d resumes", len(failed), resumes)

	e.expectWhole()
	expectWork(t, e.world.Changes(), standin.InstallPrimary, "server-1")
	expectWork(t, e.world.Changes(), standin.ProvisionReplica, "server-2")
	expectWork(t, e.world.Changes(), standin.InstallCD4PE, "cd4pe-1")
	if applies := strings.Count(e.Read("../terraform.log"), "apply\n"); applies != 1 {
		t.Errorf("Terraform applied %d times", applies)
	}

	for path, step := range outline.All(whole.Steps) {
		if len(step.Steps) == 0 && !failed[path] {
			t.Errorf("%s never failed", path)
		}
	}
}
