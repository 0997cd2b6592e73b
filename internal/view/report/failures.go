package report

import (
	"cmp"
	"fmt"
	"slices"

	"starter/internal/base/lists"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

const (
	stepsShown  = 10 // steps that did not succeed
	causesShown = 5  // different failures of one step
	tailShown   = 10 // lines of each stream
)

// Stop is one step of the plan that did not succeed, with all its parts.
type Stop struct {
	Path     outline.Path
	Status   outline.Status
	Phrase   string
	Messages []string
	Causes   []Cause
}

// stopOf sums up the parts of one step, and these of their units.
func (v *view) stopOf(parts []*step, stopped []unit) Stop {
	stop := Stop{Path: parts[0].path, Status: parts[0].status, Causes: v.causesOf(stopped)}
	for _, s := range parts {
		if stop.Status = outline.Worst(stop.Status, s.status); s.message != "" && !slices.Contains(stop.Messages, s.message) {
			stop.Messages = append(stop.Messages, s.message)
		}
	}
	if len(parts) > 1 {
		stop.Path = stop.Path.Plain()
	}
	if stop.Status == outline.Running && len(stopped) > 0 {
		stop.Status = stopped[0].status
	}
	stop.Phrase = statusPhrase(stop.Status)
	return stop
}

func stoppedUnits(parts ...*step) (stopped []unit) {
	for _, s := range parts {
		stopped = append(stopped, lists.Filter(s.units, func(u unit) bool { return stopsRun(u.status) })...)
	}
	return stopped
}

// causedStop reports whether the run was stopped by s itself, rather than in a step inside it.
func (s *step) causedStop() bool {
	if len(stoppedUnits(s)) > 0 {
		return true
	}
	innerStopped := slices.ContainsFunc(s.inner, func(inner *step) bool { return stopsRun(inner.status) })
	return (stopsRun(s.status) || s.caught) && (s.message != "" || !innerStopped)
}

// stops returns the steps that did not succeed for a reason of their own. The parts of one step of the plan are together.
func (v *view) stops(tolerated bool) [][]*step {
	causes := lists.Filter(v.steps, func(s *step) bool { return s.causedStop() && s.tolerated() == tolerated })
	return groupBy(causes, func(s *step) outline.Path { return s.path.Plain() })
}

func (v *view) writeTolerated(p page) {
	stops := v.stops(true)
	for _, parts := range stops[:min(len(stops), stepsShown)] {
		stopped := stoppedUnits(parts...)
		reason := cmp.Or(parts[0].message, cmp.Or(messagesOf(stopped)...))
		p.linef("%s %s failed%s%s", p.as(outline.Waiting, "Tolerated:"), pathsOf(parts), onHosts(lists.Unique(targetsOf(stopped))), because(reason))
	}
	if more := len(stops) - stepsShown; more > 0 {
		p.linef("%s the failures of %s", p.as(outline.Waiting, "Tolerated:"), Count(more, "more step"))
	}
}

// because formats the first line of a reason as the end of a sentence.
func because(reason string) string {
	if lines := cleanLines(reason); len(lines) > 0 {
		return ": " + oneLine(lines[0])
	}
	return ""
}

func pathsOf(steps []*step) string {
	return names(lists.Map(steps, func(s *step) string { return string(s.path) }))
}

func (v *view) writeStops(p page) {
	stops := v.stops(false)
	// What was merely cancelled must not crowd out the cause.
	slices.SortStableFunc(stops, func(a, b []*step) int { return rank(a[0].status) - rank(b[0].status) })
	for _, parts := range stops[:min(len(stops), stepsShown)] {
		v.writeStop(p, parts)
	}
	if more := len(stops) - stepsShown; more > 0 {
		p.linef("\n%s did not succeed: see `starter status %s`.", Count(more, "more step"), v.ID)
	}
}

func rank(status outline.Status) int {
	if status == outline.Cancelled {
		return 1
	}
	return 0
}

func statusPhrase(status outline.Status) string {
	switch status {
	case outline.Unknown:
		return "has an unknown outcome"
	case outline.Waiting:
		return "waits for a decision"
	case outline.Cancelled:
		return "was cancelled"
	case outline.Running, outline.Pending:
		return "is " + string(status)
	default:
		return oneLine(status)
	}
}

func (v *view) writeStop(p page, parts []*step) {
	var hosts []string
	for _, s := range parts {
		hosts = append(hosts, targetsOf(s.hosts())...)
	}
	stopped, ofParts := stoppedUnits(parts...), len(parts) > 1
	stop, affected := v.stopOf(parts, stopped), lists.Unique(targetsOf(stopped))
	where := onHosts(affected)
	if total := len(lists.Unique(hosts)); total > 1 && len(affected) > 0 {
		where = fmt.Sprintf(" on %d of %d hosts", len(affected), total)
	}
	if ofParts {
		where += ", in " + Count(len(parts), "part")
	}
	p.linef("\nStep %s %s%s", p.bold(oneLine(stop.Path)), p.as(stop.Status, stop.Phrase), where)
	writeMessages(p, parts)
	var rest []string
	for i, cause := range stop.Causes {
		if i < causesShown {
			cause.write(p, ofParts, ofParts || len(hosts) > 1)
		} else {
			rest = append(rest, cause.labels(ofParts)...)
		}
	}
	if len(rest) > 0 {
		p.linef("  and in other ways: %s", names(rest))
	}
}

// writeMessages gives the causes that are the parts' own, rather than a host's.
func writeMessages(p page, parts []*step) {
	withMessage := lists.Filter(parts, func(s *step) bool { return s.message != "" })
	groups := groupBy(withMessage, func(s *step) string { return s.message })
	for _, same := range groups[:min(len(groups), causesShown)] {
		indent := "  "
		if len(parts) > 1 {
			p.linef("  %s", p.as(same[0].status, pathsOf(same)))
			indent = "    "
		}
		p.lines(indent, cleanLines(same[0].message))
	}
}

// logsCommand returns the command that shows the first failure's whole output, or "" if none has any.
func (v *view) logsCommand() string {
	for _, parts := range v.stops(false) {
		for _, u := range stoppedUnits(parts[0]) {
			if result := cmp.Or(u.work.Result, &ledger.Result{}); u.work.Mark == nil && result.Stdout.Size+result.Stderr.Size > 0 {
				return "starter logs " + v.ID + " --step " + shellWord(string(parts[0].path.Plain()))
			}
		}
	}
	return ""
}
