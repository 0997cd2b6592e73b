package outline

import "time"

// Verdict is how a step ended, in a size that does not grow with its hosts or its output.
type Verdict struct {
	Status Status `json:"status"`
	// Kept is set when the step was answered from the ledger.
	Kept bool `json:"kept,omitempty"`
	// Ahead is set if the hosts have been asked about the next step already, so that it will be quick.
	Ahead bool `json:"ahead,omitempty"`
	// Hosts names the first hosts, each with its tries if there were several.
	Hosts string `json:"hosts,omitempty"`
	// Message is one masked line: what happened, or why the step did not succeed.
	Message string `json:"message,omitempty"`
	// Milliseconds is how long the step took in this execution.
	Milliseconds int64 `json:"milliseconds,omitempty"`
}

// Took returns Milliseconds as a duration.
func (v Verdict) Took() time.Duration { return time.Duration(v.Milliseconds) * time.Millisecond }

// Page is a piece of the list inside a step: the steps of a group or a plan, the parts of a step
// that repeats, or the calls of a Bolt plan. Lists come in pages so that no plan passes Temporal's
// limit on one payload.
type Page struct {
	Items []Item `json:"items,omitempty"`
	// More is set unless the list ends here. With Wait, nothing follows until these items have ended.
	More bool `json:"more,omitempty"`
	Wait bool `json:"wait,omitempty"`
}

// Item is all that a workflow knows of one step in a list.
type Item struct {
	// Name is what the item adds to the path of its list: a name, or a part's label in brackets.
	Name    string `json:"name,omitempty"`
	Kind    string `json:"kind,omitempty"`
	Targets string `json:"targets,omitempty"`
	// Needs holds the places in the list of the items that this one follows. All are before its own.
	Needs  []int `json:"needs,omitempty"`
	Always bool  `json:"always,omitempty"`
	// Conditional is set if the step has a `when`.
	Conditional bool `json:"conditional,omitempty"`
	// Weight is 0 unless the workflow is to walk steps inside this one. It grows with how many and how deep they are.
	Weight int `json:"weight,omitempty"`
	// Child asks for a child workflow.
	Child bool `json:"child,omitempty"`
	// Finished is set if an earlier execution finished the step, so that it may well be kept.
	Finished bool `json:"finished,omitempty"`
	// Status is set if the step has already ended in this execution.
	Status Status `json:"status,omitempty"`
}
