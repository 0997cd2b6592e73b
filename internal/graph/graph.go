// Package graph draws the shape of a plan, and for a run where the time went.
package graph

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"starter/internal/outline"
	"starter/internal/report"
)

// Graph is a plan's steps, ready to be drawn.
type Graph struct {
	Steps []*Node `json:"steps"`
	// Time is nil unless the graph is of a run.
	Time *Time `json:"time,omitempty"`
}

// Time sums up a run's durations.
type Time struct {
	// CriticalPath is the chain of dependent steps that took longest, and so bounds the run.
	CriticalPath []outline.Path `json:"critical_path"`
	Critical     Seconds        `json:"critical_seconds"`
	// Serial is how long the steps would take one after another.
	Serial Seconds `json:"serial_seconds"`
}

// Seconds is a duration.
type Seconds float64

func (s Seconds) String() string {
	return report.Duration(time.Duration(float64(s) * float64(time.Second)))
}

// Node is a step, or one part of a step that repeats.
type Node struct {
	Path outline.Path `json:"path"`
	// Name is in brackets for a part.
	Name        string   `json:"name"`
	Kind        string   `json:"kind"`
	Needs       []string `json:"needs"`
	Targets     string   `json:"targets,omitempty"`
	Conditional bool     `json:"conditional,omitempty"`
	Always      bool     `json:"always,omitempty"`
	Repeats     bool     `json:"repeats,omitempty"`

	Status   outline.Status `json:"status,omitempty"`
	Took     Seconds        `json:"seconds,omitempty"`
	Critical bool           `json:"critical,omitempty"`

	Steps []*Node `json:"steps,omitempty"`

	// before is the sibling through which the longest chain reaches this node.
	before *Node
}

// OfPlan returns the graph of steps.
func OfPlan(steps []outline.Step) *Graph {
	return &Graph{Steps: builder{}.nodes("", steps)}
}

// OfRun returns the graph of steps with each one's status and duration, and the critical path.
// A step that has no timing is pending, or skipped with the step round it.
func OfRun(steps []outline.Step, timings map[outline.Path]Timing) *Graph {
	b := builder{timings: timings, parts: map[outline.Path][]outline.Path{}, absent: outline.Pending}
	for path := range timings {
		if whole, _, part := path.Split(); part != "" {
			b.parts[whole] = append(b.parts[whole], path)
		}
	}
	g := &Graph{Steps: b.nodes("", steps), Time: &Time{CriticalPath: []outline.Path{}}}
	ends := map[*Node]*Node{}
	var last *Node
	last, g.Time.Critical = g.Time.longest(g.Steps, ends)
	g.Time.mark(last, ends)
	return g
}

type builder struct {
	timings map[outline.Path]Timing
	parts   map[outline.Path][]outline.Path
	// absent is the status of a step that has no timing.
	absent outline.Status
}

func (b builder) nodes(parent outline.Path, steps []outline.Step) []*Node {
	nodes := make([]*Node, len(steps))
	for i, step := range steps {
		nodes[i] = b.fill(&Node{
			Path: parent.Child(step.Name), Name: step.Name, Kind: step.Kind, Needs: append([]string{}, step.Needs...),
			Targets: step.Targets, Conditional: step.Conditional, Always: step.Always, Repeats: step.Repeats,
		}, step.Steps)
	}
	return nodes
}

func (b builder) fill(node *Node, inner []outline.Step) *Node {
	timing := b.timings[node.Path]
	node.Status, node.Took = cmp.Or(timing.Status, b.absent), Seconds(max(0, timing.Ended.Sub(timing.Started).Seconds()))
	if node.Status == outline.Skipped {
		b.absent = outline.Skipped
	}
	parts := b.parts[node.Path]
	if len(parts) == 0 {
		node.Steps = b.nodes(node.Path, inner)
		return node
	}
	slices.SortFunc(parts, func(x, y outline.Path) int {
		return cmp.Or(b.timings[x].Started.Compare(b.timings[y].Started), cmp.Compare(x, y))
	})
	for i, path := range parts {
		part := &Node{Path: path, Name: strings.TrimPrefix(string(path), string(node.Path)), Kind: node.Kind, Needs: []string{}}
		// Batches run in turn and items together; the times tell which these were.
		if i > 0 && !b.timings[path].Started.Before(b.timings[parts[i-1]].Ended) {
			part.Needs = append(part.Needs, node.Steps[i-1].Name)
		}
		node.Steps = append(node.Steps, b.fill(part, inner))
	}
	return node
}

// longest returns the end and length of the longest chain among siblings. A step that holds
// others counts as the longest chain inside it, whose end is put in ends.
func (t *Time) longest(siblings []*Node, ends map[*Node]*Node) (last *Node, length Seconds) {
	type chain struct {
		end    *Node
		length Seconds
	}
	chains := make(map[string]chain, len(siblings))
	for _, node := range siblings {
		own := node.Took
		if len(node.Steps) > 0 {
			ends[node], own = t.longest(node.Steps, ends)
		} else {
			t.Serial += own
		}
		var lead chain
		for _, need := range node.Needs {
			if lead.end == nil || chains[need].length > lead.length {
				lead = chains[need]
			}
		}
		node.before, chains[node.Name] = lead.end, chain{node, lead.length + own}
		if lead.length+own > length {
			last, length = node, lead.length+own
		}
	}
	return last, length
}

// mark marks the chain that ends at node, from its start.
func (t *Time) mark(node *Node, ends map[*Node]*Node) {
	if node == nil {
		return
	}
	t.mark(node.before, ends)
	if node.Critical = true; len(node.Steps) == 0 {
		t.CriticalPath = append(t.CriticalPath, node.Path)
	}
	t.mark(ends[node], ends)
}

// what describes the step in a few words.
func (n *Node) what() string {
	text := cmp.Or(map[string]string{outline.KindGroup: "group", outline.KindSubPlan: "sub-plan"}[n.Kind], n.Kind)
	if n.Targets != "" {
		text += " on " + n.Targets
	}
	if n.Conditional {
		text += ", conditional"
	}
	if n.Always {
		text += ", always"
	}
	if n.Repeats {
		text += ", repeats"
	}
	return text
}

func (n *Node) took() string {
	if n.Took == 0 {
		return ""
	}
	return n.Took.String()
}

// label is the lines that a picture shows for the node.
func (n *Node) label() []string {
	if n.Status == "" {
		return []string{n.Name, n.what()}
	}
	return []string{n.Name, n.what(), strings.TrimSpace(string(n.Status) + " " + n.took())}
}

func (t *Time) summary() string {
	return "critical path: " + t.Critical.String() + "; one after another: " + t.Serial.String()
}
