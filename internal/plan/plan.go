// Package plan compiles a plan file, with its sub-plans, into steps that are ready to evaluate.
package plan

import (
	"iter"
	"slices"
	"time"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/plan/expr"
	"starter/internal/plan/outline"
)

// Plan is a compiled plan. It is immutable and safe for concurrent use.
type Plan struct {
	// File and Dir are absolute.
	File, Dir         string
	Name, Description string
	Estate            Field[string]
	Parameters        []Parameter
	// Uses holds the files and folders that the plan's own steps name by a constant, relative path.
	Uses []string
	// Fills names the groups that its lookups fill.
	Fills []string
	// Steps is sorted so that each step follows all that it needs.
	Steps       []*Step
	Return      Field[value.Value]
	ReturnReads []Reading
	// Program is set, in place of Steps and Return, for a plan whose steps are known only as it runs.
	Program Program
	// OwnEstate has a run exclude only one of the same plan, parameters and inventory.
	OwnEstate bool
	// IsTask is set on a plan that only stands for the parameters of a task.
	IsTask bool
}

// Step is one step of a plan: its Action, and the keys that any kind of step may have.
type Step struct {
	// Name is unique among siblings. That of an unnamed step comes from its kind and text, never
	// from its position, so it survives edits elsewhere in the plan.
	Name, Description, Kind string
	Pos                     diag.Pos
	// Needs names the siblings that the step follows, whether written or implied by order.
	Needs []string

	// When, Success and Changed are nil if absent. When is judged per item under ForEach, and
	// per host if WhenPerHost.
	When, Success, Changed                                  *expr.Expr
	WhenPerHost, Always, CatchErrors, Sensitive, Idempotent bool
	// ReadOnly says whether the step changes nothing. It is nil if the plan leaves that to the kind of step.
	ReadOnly *bool
	// RedoOnResume makes finished work, also of the steps inside, count only until the next resume.
	RedoOnResume bool

	// Targets is unset on a host step that takes the hosts of its enclosing group.
	Targets, RunOn Field[[]string]
	// RunAs is unset on a step that takes it from its enclosing group or sub-plan step.
	RunAs, Lock Field[string]
	Timeout     Field[time.Duration]
	Retry       *Retry
	Unless      Shell
	// ForEach gives a map as {key, value} items, in key order.
	ForEach            Field[[]value.Value]
	Batch, MaxFailures Field[Count]
	// Undoes and RedoWith name steps that this one depends on. Undoes is a sibling.
	Undoes   string
	RedoWith []string
	// OnChange names the steps whose changes this one reacts to, and Handlers lists the steps that react to its own.
	OnChange []string
	Handlers []Handler
	// Subject is what a step with Handlers or OnChange works on, as it is written. It outlasts a new name.
	Subject string

	// Reads is what the step's own keys use of other steps and of parameters.
	Reads []Reading
	// FirstActionRead is where, in Reads, those of the action's keys start.
	FirstActionRead int

	Action Action
	// Informs is set on a step that only gives values, where its kind may also do work.
	Informs bool
	// TakesHosts is set if the step's kind can work on hosts.
	TakesHosts bool
	// ConnectOnce fails at once on a host that cannot be reached, as Bolt does.
	ConnectOnce bool
	// KeepsSecret is set on a step that gives one of the estate's secrets, and FillsGroup on one that finds hosts.
	KeepsSecret, FillsGroup bool
	// MayReadOwnOutput is set if the step names a local file by what the run has made, such as run.dir.
	MayReadOwnOutput bool
	// MayChangeState is set on a program's call that may change any Terraform state.
	MayChangeState bool
	// TargetsText is where the step runs, for people.
	TargetsText string
}

// Action is what a step does: a pointer to the type of its kind. Local paths come out of Eval absolute.
type Action interface {
	// Read fills the action from the keys of its step.
	Read(*Reader)
}

// Retry says how a failure on a host is tried again. Attempts counts the first try.
type Retry struct {
	Attempts int
	Delay    time.Duration
	// Backoff multiplies Delay after each attempt.
	Backoff float64
	// When is nil if every failure is retried.
	When *expr.Expr
}

// KeepsSecrets reports whether any step, at any depth, gives one of the estate's secrets.
func (p *Plan) KeepsSecrets() bool {
	return anyStep(p.Steps, func(s *Step) bool { return s.KeepsSecret })
}

// ChangesHosts reports whether the step, or one inside it, may change which hosts there are.
func (s *Step) ChangesHosts() bool {
	return anyStep([]*Step{s}, func(s *Step) bool { return s.FillsGroup || s.isProgram() })
}

// All yields every step, at every depth, each before those inside it.
func (p *Plan) All() iter.Seq2[outline.Path, *Step] {
	return func(yield func(outline.Path, *Step) bool) { visit("", p.Steps, yield) }
}

func visit(parent outline.Path, steps []*Step, yield func(outline.Path, *Step) bool) bool {
	return !slices.ContainsFunc(steps, func(s *Step) bool {
		return !yield(parent.Child(s.Name), s) || !visit(parent.Child(s.Name), s.Inner(), yield)
	})
}

func anyStep(steps []*Step, holds func(*Step) bool) bool {
	return slices.ContainsFunc(steps, func(s *Step) bool { return holds(s) || anyStep(s.Inner(), holds) })
}

func (s *Step) isProgram() bool {
	sub, isPlan := s.Action.(*SubPlan)
	return isPlan && sub.Plan.Program != nil
}

// Outline returns the plan's shape, sub-plans included.
func (p *Plan) Outline() []outline.Step { return lists.Map(p.Steps, (*Step).Outline) }

// Outline returns the step's shape.
func (s *Step) Outline() outline.Step {
	return outline.Step{
		Name:        s.Name,
		Kind:        s.Kind,
		Needs:       s.Needs,
		Targets:     s.TargetsText,
		Conditional: s.When != nil || len(s.OnChange) > 0,
		Always:      s.Always,
		Undoes:      s.Undoes,
		Repeats:     s.ForEach.IsSet() || s.Batch.IsSet(),
		Program:     s.isProgram(),
		Steps:       lists.Map(s.Inner(), (*Step).Outline),
	}
}

// Inner returns the steps of a group or a sub-plan, and nil for any other step.
func (s *Step) Inner() []*Step {
	switch action := s.Action.(type) {
	case *Group:
		return action.Steps
	case *SubPlan:
		return action.Plan.Steps
	}
	return nil
}
