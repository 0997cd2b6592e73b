package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// scenario is one run from start to end: an estate, a plan, and what befalls each execution. It is plain
// data, so that it can be shrunk, printed and kept in testdata.
type scenario struct {
	// Timing seeds every delay, and so the order in which things happen.
	Timing uint64 `yaml:"timing"`
	// Temporal has the real workflow walk the plan. FromState has the hosts come from a Terraform state.
	Temporal  bool `yaml:"temporal,omitempty"`
	FromState bool `yaml:"from_state,omitempty"`
	estate    `yaml:",inline"`
	// Rounds has one entry for each execution. Those that come after the last meet no fault.
	Rounds []round `yaml:"rounds"`
}

// estate is what the operator's files say.
type estate struct {
	Hosts []server `yaml:"hosts"`
	Steps []step   `yaml:"steps"`
}

// server is a host. Its ID stands for its address, and outlasts a new name.
type server struct {
	ID      int `yaml:"id"`
	Renames int `yaml:"renames,omitempty"`
	// Groups has a letter for each group that it is in. With none, it is not in the inventory.
	Groups string `yaml:"groups"`
}

// balancer is the ID of the host that run_on names. It is in no group.
const balancer = 0

func (h server) name() string { return fmt.Sprint("h", h.ID, strings.Repeat("r", h.Renames)) }

// step is a command, unless it is a File or holds Steps. Its ID outlasts every edit, and other steps refer to it by that.
type step struct {
	ID      int `yaml:"id"`
	Renames int `yaml:"renames,omitempty"`
	// Rewrites counts the times that a File has been given another user, and another spelling of its destination.
	Rewrites int `yaml:"rewrites,omitempty"`
	// Version is part of its input.
	Version int    `yaml:"version,omitempty"`
	File    bool   `yaml:"file,omitempty"`
	SubPlan bool   `yaml:"sub_plan,omitempty"`
	Targets string `yaml:"targets,omitempty"`
	// Items has a letter for each item of its for_each.
	Items string `yaml:"items,omitempty"`
	Batch int    `yaml:"batch,omitempty"`
	// Beside puts it in the same stage as the step above. A step needs all of the stage before its own, unless it is Free.
	Beside bool `yaml:"beside,omitempty"`
	Free   bool `yaml:"free,omitempty"`

	Always      bool   `yaml:"always,omitempty"`
	Catch       bool   `yaml:"catch,omitempty"`
	MaxFailures int    `yaml:"max_failures,omitempty"`
	Lock        string `yaml:"lock,omitempty"`
	Retry       int    `yaml:"retry,omitempty"`
	Idempotent  bool   `yaml:"idempotent,omitempty"`
	OnBalancer  bool   `yaml:"on_balancer,omitempty"`
	// It Undoes a sibling, runs OnChange of a sibling file, or Uses a sibling's output.
	Undoes   int `yaml:"undoes,omitempty"`
	OnChange int `yaml:"on_change,omitempty"`
	Uses     int `yaml:"uses,omitempty"`
	// Handler has OnChange written as on_change, and not as a `when`.
	Handler bool `yaml:"handler,omitempty"`

	Steps []step `yaml:"steps,omitempty"`
}

func (s step) name() string { return fmt.Sprint("s", s.ID, strings.Repeat("r", s.Renames)) }

// round is what happens before and during one execution.
type round struct {
	// Pause is the seconds before it. Answer picks among the commands that the run has named.
	Pause  int    `yaml:"pause,omitempty"`
	Answer int    `yaml:"answer,omitempty"`
	Edits  []edit `yaml:"edits,omitempty"`
	// Fail and Block name commands that fail, and that take long.
	Fail  []fault `yaml:"fail,omitempty"`
	Block []fault `yaml:"block,omitempty"`
	// Kill and Cancel count the ledger's writes and syncs. Survives is the percentage of unsynced bytes that a kill leaves.
	Kill     int  `yaml:"kill,omitempty"`
	Survives int  `yaml:"survives,omitempty"`
	Cancel   int  `yaml:"cancel,omitempty"`
	Force    bool `yaml:"force,omitempty"`
}

// fault covers every host unless it names one. With Once, it spares a second try.
type fault struct {
	Step int  `yaml:"step"`
	Host int  `yaml:"host,omitempty"`
	Once bool `yaml:"once,omitempty"`
}

func cloneSteps(steps []step) []step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Steps = cloneSteps(steps[i].Steps)
	}
	return steps
}

func (e estate) clone() estate { return estate{slices.Clone(e.Hosts), cloneSteps(e.Steps)} }

// position is a place in a list of steps.
type position struct {
	list *[]step
	at   int
}

func (p position) step() *step { return &(*p.list)[p.at] }

// positions returns that of every step, each before those inside it.
func positions(list *[]step) (all []position) {
	for i := range *list {
		all = append(append(all, position{list, i}), positions(&(*list)[i].Steps)...)
	}
	return all
}

func indexOf(list []step, id int) int {
	return slices.IndexFunc(list, func(s step) bool { return s.ID == id })
}

func stageOf(list []step, at int) (stage int) {
	for _, s := range list[1 : at+1] {
		if !s.Beside {
			stage++
		}
	}
	return stage
}

// follows reports whether one step of a list depends on another, directly or not.
func follows(list []step, later, earlier int) bool {
	return earlier >= 0 && later >= 0 && !list[later].Free && stageOf(list, later) > stageOf(list, earlier)
}

func (e estate) group(name string) []server {
	return slices.DeleteFunc(slices.Clone(e.Hosts), func(h server) bool { return !strings.Contains(h.Groups, name) })
}

// surroundings is what the steps round a list have settled.
type surroundings struct {
	hasTargets, inBatch, hasItem, hasLock bool
}

// isValid reports whether the estate makes a plan that compiles, and in which the model can tell every command from the others.
func (e estate) isValid() bool { return e.isValidList(e.Steps, surroundings{}) }

func (e estate) isValidList(list []step, outer surroundings) bool {
	for at, s := range list {
		inner := surroundings{outer.hasTargets || s.Targets != "", outer.inBatch || s.Batch > 0, outer.hasItem || s.Items != "", outer.hasLock || s.Lock == innerLock}
		switch {
		case s.Targets != "" && (outer.inBatch || len(e.group(s.Targets)) == 0), s.Items != "" && outer.hasItem, s.Lock != "" && outer.hasLock,
			!inner.hasTargets && (s.Steps == nil || s.Batch > 0 || s.MaxFailures > 0), s.Free && !s.Beside, s.SubPlan && s.Steps == nil,
			s.Handler && (s.OnChange == 0 || s.Undoes != 0):
			return false
		case s.Steps != nil:
			if inner.hasItem = inner.hasItem && !s.SubPlan; !e.isValidList(s.Steps, inner) {
				return false
			}
		}
		for _, id := range []int{s.Undoes, s.OnChange, s.Uses} {
			if id == 0 {
				continue
			}
			other := indexOf(list, id)
			if !follows(list, at, other) {
				return false
			}
			o := list[other]
			if o.Steps != nil || o.Targets != s.Targets || cmp.Or(o.Items, s.Items) != "" || o.Batch > 0 || o.File != (id == s.OnChange) {
				return false
			}
		}
	}
	return len(list) > 0
}

// No step takes a lock inside one that holds innerLock, so locks always nest in the same order.
const (
	outerLock = "outer"
	innerLock = "inner"
)
