// Package outline is the shape of a plan without its text or values. It is all that a workflow
// knows of a plan, what the ledger keeps of it, and what a graph is drawn from.
package outline

// Step is one step of a plan. Siblings are listed so that each comes after all that it needs.
type Step struct {
	Name string `json:"name"`
	// Kind is the step's action key: "command", "terraform", "plan", "steps" and so on.
	Kind string `json:"kind"`
	// Needs names the siblings that this step follows, whether written or implied by order.
	Needs []string `json:"needs,omitempty"`
	// Targets is where the step runs, as written in the plan and cut to 60 bytes.
	Targets     string `json:"targets,omitempty"`
	Conditional bool   `json:"conditional,omitempty"`
	Always      bool   `json:"always,omitempty"`
	// Undoes names the sibling that this step undoes.
	Undoes string `json:"undoes,omitempty"`
	// Repeats is set when the step runs in parts: once per item, or once per batch of hosts.
	Repeats bool `json:"repeats,omitempty"`
	// Program is set on a sub-plan whose steps are known only as it runs.
	Program bool `json:"program,omitempty"`
	// LeftOut is set in the outline of a partial run that does not do the step.
	LeftOut bool `json:"left_out,omitempty"`
	// Steps is the content of a group or a sub-plan.
	Steps []Step `json:"steps,omitempty"`
}

// LeftOutMessage is why a step that is LeftOut is skipped.
const LeftOutMessage = "left out of this partial run"

// The kinds of step that hold other steps.
const (
	KindGroup   = "steps"
	KindSubPlan = "plan"
)

// Status is where a run, a step or a step's work on one host stands.
type Status string

// The statuses, as users see them.
const (
	Pending   Status = "pending"
	Running   Status = "running"
	Waiting   Status = "waiting"
	Succeeded Status = "succeeded"
	Skipped   Status = "skipped"
	Failed    Status = "failed"
	Unknown   Status = "unknown"
	Cancelled Status = "cancelled"
)

// Done reports whether nothing is left to do.
func (s Status) Done() bool { return s == Succeeded || s == Skipped }

// Worst returns the status of a whole whose parts have statuses a and b.
func Worst(a, b Status) Status {
	for _, status := range [...]Status{Running, Unknown, Failed, Waiting, Cancelled, Pending, Succeeded} {
		if a == status || b == status {
			return status
		}
	}
	return Skipped
}
