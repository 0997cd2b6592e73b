package plan

import (
	"regexp"
	"slices"

	"starter/internal/base/lists"
	"starter/internal/plan/expr"
)

// Reading is a use of another step's result, or of a parameter. A resume follows readings to find
// the steps that reacted to a change, and must react again if there is another.
type Reading struct {
	// Step is the step's name, and then those of any groups inside it that lead to the one read.
	Step []string
	// Changed is set if what is read is whether that step changed anything.
	Changed bool
	// Standing is set if it is the step's own status, ok, changed or error, and OnChange if on_change reads it.
	Standing, OnChange bool
	// AllHosts is set if it takes in the results of all the step's hosts.
	AllHosts bool
	// Parameter is set in place of Step. It is AnyParameter if all of them are read.
	Parameter string
	// For is set on a sub-plan step, if the reading only goes into this parameter of the sub-plan.
	For string
}

// AnyParameter stands for every parameter.
const AnyParameter = "*"

// Sources returns those readings of a sub-plan step that go into the parameter which r reads.
func (r Reading) Sources(passed []Reading) []Reading {
	return lists.Filter(passed, func(p Reading) bool {
		return p.For == r.Parameter || p.For == AnyParameter || p.For != "" && r.Parameter == AnyParameter
	})
}

var selectsChanged = regexp.MustCompile(`[\])\w]\s*(\.\??\s*changed\b|\[\??["']changed["']\])`)

var picksHost = regexp.MustCompile(`\.on\s*\[`)

// readingsOf lists what an expression reads.
func readingsOf(e *expr.Expr, parameter string) (readings []Reading) {
	for _, ref := range e.References() {
		reading := Reading{For: parameter}
		switch path := ref.Path; {
		case path[0] == expr.NameParams:
			reading.Parameter = append(slices.Clip(path), AnyParameter)[1]
		case path[0] == expr.NameSteps && len(path) > 1:
			for ; len(path) > 1 && path[0] == expr.NameSteps; path = path[2:] {
				reading.Step = append(reading.Step, path[1])
			}
			// Past an index or a loop, as in on[target.name].changed, the field is no part of the reference.
			open := len(path) == 0 || len(path) <= 2 && slices.Contains([]string{"on", "results", "items", "batches"}, path[0])
			reading.Standing = len(path) > 0 && slices.Contains([]string{"status", "ok", "changed", "error"}, path[0])
			reading.AllHosts = open && (len(path) == 0 || path[0] != "on" || len(path) == 1 && !picksHost.MatchString(e.Source()))
			reading.Changed = slices.Contains(path, "changed") || open && e.Mentions(selectsChanged)
		default:
			continue
		}
		readings = append(readings, reading)
	}
	return readings
}
