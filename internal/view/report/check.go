package report

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"starter/internal/base/lists"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// Finding is what a check says of a step, on one host or on all.
type Finding string

// The findings, as JSON gives them.
const (
	Same       Finding = "same"
	Differs    Finding = "differs"
	CannotTell Finding = "cannot_tell"
	Failed     Finding = "failed"
	skipped    Finding = "skipped"
	notReached Finding = "not_reached"
)

func findingOf(status outline.Status, changed bool) Finding {
	switch {
	case status.Done() && changed:
		return Differs
	case status == outline.Succeeded:
		return Same
	case status == outline.Skipped:
		return skipped
	case status == outline.Failed:
		return Failed
	}
	return CannotTell
}

// finding takes an `unless` that holds for a host that is as it should be.
func (u unit) finding() Finding {
	if u.status == outline.Skipped && u.work.Mark == nil {
		return Same
	}
	return findingOf(u.status, u.changed())
}

// ownFinding is about the step itself, and not about its units or the steps inside.
func (s *step) ownFinding() Finding {
	if s.unreached() {
		return notReached
	}
	return findingOf(s.status, s.wouldChange)
}

// finding is the most important of those of the step's units, or of the steps inside it.
func (s *step) finding() Finding {
	found := []Finding{s.ownFinding()}
	for _, u := range s.units {
		found = append(found, u.finding())
	}
	for _, inner := range s.inner {
		found = append(found, inner.finding())
	}
	for _, finding := range []Finding{Failed, Differs, CannotTell, Same} {
		if slices.Contains(found, finding) {
			return finding
		}
	}
	return found[0]
}

// Difference is a step that would change something, and where.
type Difference struct {
	Step    outline.Path `json:"step"`
	Targets []string     `json:"targets,omitempty"`
}

func (d Difference) String() string { return oneLine(d.Step) + onHosts(d.Targets) }

// Differences lists what a check has found that a run would change.
func Differences(check *ledger.Run) []Difference { return viewOf(check).differences() }

// viewOf is the view of a run that has ended, without what only the store can say of it.
func viewOf(run *ledger.Run) *view {
	v := &view{Run: run, status: run.Summary().Status}
	v.layOut()
	return v
}

func (v *view) differences() (all []Difference) {
	for _, s := range v.steps {
		if s.wouldChange || slices.ContainsFunc(s.units, unit.changed) {
			all = append(all, Difference{s.path, targetsOf(slices.DeleteFunc(slices.Clone(s.hosts()), func(u unit) bool { return !u.changed() }))})
		}
	}
	return all
}

// verdict is the finding of a whole check. What it cannot tell is no difference.
func (v *view) verdict() Finding {
	switch {
	case !v.status.Done():
		return Failed
	case len(v.differences()) > 0:
		return Differs
	}
	return Same
}

// Check shows what a check has found: each difference with its diff, each failure, and what it cannot tell.
func (s Source) Check(w io.Writer, check *ledger.Run) error {
	return s.write(w, check, func(v *view, p page) {
		var doubts, unreached []string
		for _, s := range v.steps {
			if s.unreached() && (s.parent == nil || !s.parent.unreached()) {
				unreached = append(unreached, string(s.path))
			}
			if v.writeFindings(p, s) {
				doubts = append(doubts, string(s.path.Plain()))
			}
		}
		if table := v.countTable(); table != "" {
			p.linef("\n%s", table)
		}
		p.linef("%s", v.conclusion(p, len(lists.Unique(doubts))))
		v.writeSelection(p)
		p.lines("  ", cleanLines(v.End.Message))
		if len(unreached) > 0 {
			p.linef("Not checked: %s", names(unreached))
		}
	})
}

// writeFindings shows all that is not as it should be in one step, and reports whether the check could not tell something.
func (v *view) writeFindings(p page, s *step) (doubts bool) {
	write := func(finding Finding, targets []string, message string, changes []ledger.Change) {
		word := map[Finding]string{Differs: p.as(outline.Waiting, "differs"), CannotTell: p.faint("cannot tell"), Failed: p.as(outline.Failed, "failed")}[finding]
		if finding == Failed && s.isCaught() {
			word = p.as(outline.Waiting, "tolerated")
		}
		if doubts = doubts || finding == CannotTell; word == "" {
			return
		}
		lines := append(cleanLines(message), "")
		p.linef("%s %s%s%s", pad(word, len("cannot tell")), p.bold(oneLine(s.path)), onHosts(targets), because(lines[0]))
		p.lines("    ", slices.Concat(lines[1:max(len(lines)-1, 1)], p.changeLines(changes)))
	}
	if s.reached && s.message != "" {
		write(s.ownFinding(), nil, s.message, nil)
	}
	for _, group := range alike(s.units, func(u unit) string { return string(u.finding()) + v.explain(u) }) {
		write(group[0].finding(), targetsOf(group), v.explain(group[0]), group[0].changes())
	}
	return doubts
}

// isCaught reports whether a failure in the step is one that the plan handles.
func (s *step) isCaught() bool { return s != nil && (s.caught || s.parent.isCaught()) }

// explain adds the end of a failed command's output to its message, since a check leaves no logs.
func (v *view) explain(u unit) string {
	const tailSize, tailLines = 2000, 5
	result := u.work.Result
	if u.status != outline.Failed || result == nil || result.ExitCode == nil {
		return u.message
	}
	stderr, _ := v.ledger.Tail(result.Stderr, tailSize) // the message stands without them
	stdout, _ := v.ledger.Tail(result.Stdout, tailSize)
	if !strings.HasPrefix(u.message, "exit status") {
		stdout = "" // a task's message is taken from it
	}
	lines := withoutRepeat(cleanLines(cmp.Or(stderr, stdout)), u.message)
	return u.message + "\n" + strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

func (v *view) conclusion(p page, doubts int) string {
	var steps, hosts []string
	for _, difference := range v.differences() {
		steps, hosts = append(steps, string(difference.Step.Plain())), append(hosts, difference.Targets...)
	}
	text := "Check of " + oneLine(v.Plan)
	switch {
	case !v.status.Done():
		text += " " + p.as(v.status, statusPhrase(v.status))
	case len(steps) == 0:
		text += " found " + p.as(outline.Succeeded, "no difference")
	}
	if len(steps) > 0 {
		text += ": " + p.as(outline.Waiting, Count(len(lists.Unique(steps)), "step")+" would change")
	}
	if len(hosts) > 0 {
		text += " " + Count(len(lists.Unique(hosts)), "host")
	} else if len(steps) > 0 {
		text += " the estate"
	}
	if doubts > 0 {
		text += ", and it cannot tell for " + Count(doubts, "step")
	}
	return text + ". Nothing was changed."
}
