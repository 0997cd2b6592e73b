//go:build linux

package pe_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"starter/e2e/pe/standin"
	"starter/internal/plan/outline"
	"starter/internal/testkit/clitest"
	"starter/internal/testkit/soak"
)

// traps is a copy of a plan in which each step that has a trap fails until that is lifted.
// Each use of a sub-plan has a file of its own, so that each fails for itself.
type traps struct {
	*estate
	spare []string // sub-plans that are left as they are
	files map[string]document
	armed map[outline.Path]trap
	// passed counts the steps that could have had a trap.
	passed int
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
			if slices.Contains(p.spare, called) {
				continue
			}
			step["plan"] = fmt.Sprintf("%s.%s.yaml", called, rand.Text())
			p.armPlan(filepath.Join(filepath.Dir(file), called), filepath.Join(filepath.Dir(file), step["plan"].(string)), path, shape.Steps)
		default:
			// These touch nothing, and a resume works them out again.
			if step["eval"] != nil || step["guard"] != nil {
				continue
			}
			// Each trap costs a resume, so only a soak sets them all.
			if p.passed++; p.passed%soak.Size(5, 1) != 0 {
				continue
			}
			p.armed[path] = trap{file, step, maps.Clone(step)}
			arm(step, shape.Kind)
		}
	}
}

func arm(step document, kind string) {
	// These have nothing to do in this build, so they can fail only before they start.
	idle := slices.Contains([]any{"again", "discard", "point", "no_other_ca", "own_settings", "owners", "given"}, step["name"])
	repeatable := step["idempotent"] == true || step["read_only"] == true || step["unless"] != nil
	if idle || !repeatable || !slices.Contains([]string{"command", "script", "http"}, kind) {
		step["when"] = "int('trap' + run.id) == 0"
		return
	}
	// It does its work and then fails, so the resume also shows that it is safe to repeat.
	step["success"] = "false"
	delete(step, "retry")
}

func (p *traps) lift(path outline.Path) {
	if trap, found := p.armed[path]; found {
		delete(p.armed, path)
		clear(trap.step)
		maps.Copy(trap.step, trap.original)
		p.writeJSON(trap.file, p.files[trap.file])
	}
}

// failEachStep runs a plan whose every trapped step fails once, and resumes it, with all tokens expired, until it succeeds.
// It returns the steps that the run never reached.
func (e *estate) failEachStep(plan string, spare []string, args ...string) (_ clitest.Document, unreached []outline.Path) {
	e.t.Helper()
	var whole outline.Step
	check(json.Unmarshal([]byte(e.Run("graph", plan, "--format", "json").Exits(0).Stdout), &whole))
	p := &traps{estate: e, spare: spare, files: map[string]document{}, armed: map[outline.Path]trap{}}
	p.armPlan(plan, "trapped-"+plan, "", whole.Steps)

	steps, resumes := len(p.armed), 0
	outcome := e.Run(append([]string{"run", "trapped-" + plan, "--format", "json", "--auto-approve"}, args...)...)
	for ; outcome.Exit != 0; resumes++ {
		e.inspect(outcome)
		before := len(p.armed)
		for _, step := range outcome.Exits(1).Document().Steps {
			if step.Status == "failed" {
				p.lift(outline.Path(step.Name).Plain())
			}
		}
		if len(p.armed) == before {
			e.t.Fatalf("a step failed that had no trap:\n%s", outcome.Stderr)
		}
		e.world.AgeTokens(48 * time.Hour)
		outcome = e.Run("resume", "--format", "json", "--auto-approve")
	}
	e.inspect(outcome)
	e.t.Logf("%s: %d of %d steps failed, over %d resumes", plan, steps-len(p.armed), steps, resumes)
	return outcome.Document(), slices.Sorted(maps.Keys(p.armed))
}

// operate is do for a day-2 plan. In a soak, each of its own steps fails once on the way.
func (e *estate) operate(plan string, args ...string) (clitest.Document, []standin.Change) {
	e.t.Helper()
	if !soak.On() {
		return e.do(plan, args...)
	}
	before := len(e.world.Changes())
	run, _ := e.failEachStep(plan, []string{"plan.yaml", "settings.yaml", "steps/hosts.yaml"}, args...)
	return run, e.world.Changes()[before:]
}

func TestResumesFromEveryStep(t *testing.T) {
	t.Parallel()
	e := newEstate(t)
	// These mostly use sub-plans that have failed already.
	spare := soak.Size([]string{"steps/converge_estate.yaml", "steps/verify.yaml"}, nil)
	_, unreached := e.failEachStep("plan.yaml", spare, wholeEstate("compilers=1", "workers=1")...)
	forExtraLarge := func(step outline.Path) bool {
		return regexp.MustCompile(`^(converge_)?databases/`).MatchString(string(step))
	}
	if unreached = slices.DeleteFunc(unreached, forExtraLarge); len(unreached) > 0 {
		t.Errorf("these never failed: %v", unreached)
	}
	e.expectWhole(1, 1)
	expectWork(t, e.world.Changes(), standin.InstallPrimary, "server-1")
	expectWork(t, e.world.Changes(), standin.ProvisionReplica, "server-2")
	expectWork(t, e.world.Changes(), standin.InstallCD4PE, "cd4pe-1")
	if applies := strings.Count(e.Read("../terraform.log"), "apply\n"); applies != 1 {
		t.Errorf("Terraform applied %d times", applies)
	}
}
