package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"starter/internal/plan/outline"
)

// Call says that a program, such as a Bolt plan, has made a step.
type Call struct {
	// Program is the path of the program's own step, and Step is the new one inside it.
	Program outline.Path `json:"program"`
	Step    outline.Step `json:"step"`
	// Key and Targets name the step's units.
	Key     outline.Path `json:"key"`
	Targets []string     `json:"targets"`
	// Signature is a fingerprint of the function and its arguments, and Origin describes the code.
	Signature string `json:"signature"`
	Origin    []byte `json:"origin"`
	// Branch is empty for the program's own line of work. One that runs beside it adds "/" and a fingerprint.
	Branch string `json:"branch,omitempty"`
	// Pause is set on a call that only lets time pass.
	Pause bool `json:"pause,omitempty"`
	// Local is set on one that may change files on the worker's machine.
	Local bool `json:"local,omitempty"`
}

// program is the steps that a program made in the latest execution in which it made any.
type program struct {
	execution int
	steps     []outline.Step
	// earlier holds those of the executions before.
	earlier []outline.Step
	// tips holds the latest step of each branch that no other is known to follow.
	tips map[string]string
}

// follow returns what a new step of a branch comes after: the ends of that branch and of those
// that it has started or, for its first, where the branch began.
func (p program) follow(branch, name string) (needs []string) {
	for other, tip := range p.tips {
		if other == branch || strings.HasPrefix(other, branch+"/") {
			needs = append(needs, tip)
			delete(p.tips, other)
		}
	}
	for outer := branch; needs == nil && outer != ""; {
		if outer = outer[:strings.LastIndexByte(outer, '/')]; p.tips[outer] != "" {
			needs = []string{p.tips[outer]}
		}
	}
	p.tips[branch] = name
	slices.Sort(needs)
	return needs
}

func (r *Run) call(call *Call) {
	made := r.programs[call.Program]
	if made.execution != r.Begin.Execution {
		made = program{execution: r.Begin.Execution, earlier: append(made.earlier, made.steps...), tips: map[string]string{}}
	}
	step := call.Step
	step.Needs = made.follow(call.Branch, step.Name)
	made.steps = append(made.steps, step)
	r.programs[call.Program] = made

	programKey, _, _ := call.Key.Split()
	if r.Made[programKey] == nil {
		r.Made[programKey] = map[Unit]Sequenced[*Call]{}
	}
	for _, target := range call.Targets {
		unit := Unit{call.Key, target}
		first := cmp.Or(r.Made[programKey][unit].Seq, r.Seq)
		r.Made[programKey][unit] = Sequenced[*Call]{first, call}
	}
}

// Inside returns the steps inside the one at path: those of the plan or, for a program, those
// that it has made.
func (r *Run) Inside(path outline.Path, step outline.Step) []outline.Step {
	if step.Program {
		return r.programs[path].steps
	}
	return step.Steps
}

// Fill returns steps with what each program among them has made, in any of its parts.
func (r *Run) Fill(steps []outline.Step) []outline.Step {
	return r.fill("", steps, func(p program) []outline.Step { return p.steps })
}

// FillAll is Fill with the calls of every execution, any of which an operator may name.
func (r *Run) FillAll(steps []outline.Step) []outline.Step {
	return r.fill("", steps, func(p program) []outline.Step { return slices.Concat(p.steps, p.earlier) })
}

func (r *Run) fill(parent outline.Path, steps []outline.Step, of func(program) []outline.Step) []outline.Step {
	filled := slices.Clone(steps)
	for i, step := range filled {
		path := parent.Child(step.Name)
		if step.Program {
			seen := map[string]bool{}
			for _, at := range slices.Sorted(maps.Keys(r.programs)) {
				for _, made := range of(r.programs[at]) {
					if at.Plain() == path && !seen[made.Name] {
						seen[made.Name], step.Steps = true, append(step.Steps, made)
					}
				}
			}
		}
		filled[i].Steps = r.fill(path, step.Steps, of)
	}
	return filled
}
