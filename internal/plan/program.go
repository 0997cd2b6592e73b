package plan

import (
	"cmp"
	"strings"

	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/plan/expr"
	"starter/internal/plan/outline"
)

// Program is a plan in another language. The engine runs it as an engine.Interpreter.
type Program interface {
	// Bind is Plan.Bind by the language's own rules.
	Bind(given value.Fields) (value.Fields, error)
	// Sketch returns the steps that it may make, as far as its text shows.
	Sketch() []outline.Step
}

// Foreign reads the plans that are in another language.
type Foreign interface {
	// Load returns a plan with a Program, or nil for a file that is not one of its own.
	Load(file string) (*Plan, error)
}

// Standalone returns a plan to start a run from, whose one step is the program p.
func (p *Plan) Standalone() *Plan {
	unqualified := strings.ToLower(p.Name[strings.LastIndexByte(p.Name, ':')+1:])
	name := cmp.Or(strings.Trim(notForSlug.ReplaceAllString(unqualified, "_"), "_"), outline.KindSubPlan)
	whole := *p
	whole.Steps = []*Step{{Name: name, Kind: outline.KindSubPlan, Action: &SubPlan{
		Plan: p, Parameters: Computed(func(scope expr.Scope) (value.Fields, error) { return scope.Params, nil }),
	}}}
	whole.Return = Computed(func(scope expr.Scope) (value.Value, error) {
		ended, err := scope.Step(name)
		return ended.Get("value"), err
	})
	return &whole
}

// TargetsParameter names the parameter that hosts are given for, or is "" if there is none. As in
// Bolt, that of a program may be `nodes`, and with both it has none.
func (p *Plan) TargetsParameter() string {
	_, hasTargets := p.parameter("targets")
	_, hasNodes := p.parameter("nodes")
	switch hasNodes = hasNodes && p.Program != nil; {
	case hasTargets == hasNodes:
		return ""
	case hasNodes:
		return "nodes"
	}
	return "targets"
}

// Preview is Outline with a sketch of each program in place of the steps that it has yet to make.
func (p *Plan) Preview() []outline.Step { return lists.Map(p.Steps, (*Step).preview) }

func (s *Step) preview() outline.Step {
	drawn := s.Outline()
	if drawn.Steps = lists.Map(s.Inner(), (*Step).preview); drawn.Program {
		drawn.Steps = s.Action.(*SubPlan).Plan.Program.Sketch()
	}
	return drawn
}
