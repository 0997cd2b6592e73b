package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"starter/internal/ledger"
	"starter/internal/outline"
)

const (
	stepsShown  = 10 // steps in trouble
	causesShown = 5  // different failures of one step
	tailShown   = 10 // lines of each stream
)

// numbers matches what differs between hosts that fail alike: addresses, ports and times.
var numbers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+(?:[.:]\d+)+`) })

// likeness is equal for texts that differ only in saying which host they are about, and when.
func likeness(text, target string) string {
	if target != "" {
		text = strings.ReplaceAll(text, target, "\x00")
	}
	return numbers().ReplaceAllLiteralString(text, "\x00")
}

func troubledUnits(s *step) []unit {
	return slices.DeleteFunc(slices.Clone(s.units), func(u unit) bool { return !troubled(u.status) })
}

// blamed reports whether trouble began in s, rather than in a step inside it.
func (s *step) blamed() bool {
	if len(troubledUnits(s)) > 0 {
		return true
	}
	innerTrouble := slices.ContainsFunc(s.inner, func(inner *step) bool { return troubled(inner.status) })
	return (troubled(s.status) || s.caught) && (s.message != "" || !innerTrouble)
}

// troubles returns the steps to blame. The parts of one step of the plan are together.
func (v *view) troubles(tolerated bool) [][]*step {
	var blamed []*step
	for _, s := range v.steps {
		if s.blamed() && s.tolerated() == tolerated {
			blamed = append(blamed, s)
		}
	}
	return groupBy(blamed, func(s *step) outline.Path { return s.path.Plain() })
}

func (v *view) writeTolerated(p page) {
	troubles := v.troubles(true)
	for _, parts := range troubles[:min(len(troubles), stepsShown)] {
		var hosts []string
		reason := parts[0].message
		for _, s := range parts {
			for _, u := range troubledUnits(s) {
				hosts, reason = append(hosts, u.Target), cmp.Or(reason, u.message)
			}
		}
		p.linef("%s %s failed%s%s", p.as(outline.Waiting, "Tolerated:"), pathsOf(parts), onHosts(distinct(hosts)), because(reason))
	}
	if more := len(troubles) - stepsShown; more > 0 {
		p.linef("%s the failures of %s", p.as(outline.Waiting, "Tolerated:"), count(more, "more step"))
	}
}

// because words the first line of a reason as the end of a sentence.
func because(reason string) string {
	if lines := cleanLines(reason); len(lines) > 0 {
		return ": " + oneLine(lines[0])
	}
	return ""
}

func distinct(words []string) []string {
	var first []string
	for _, group := range groupBy(words, func(word string) string { return word }) {
		first = append(first, group[0])
	}
	return first
}

func pathsOf(steps []*step) string {
	paths := make([]string, len(steps))
	for i, s := range steps {
		paths[i] = string(s.path)
	}
	return names(paths)
}

func (v *view) writeTroubles(p page) {
	troubles := v.troubles(false)
	// What was merely cancelled must not crowd out the cause.
	slices.SortStableFunc(troubles, func(a, b []*step) int { return rank(a[0].status) - rank(b[0].status) })
	for _, parts := range troubles[:min(len(troubles), stepsShown)] {
		v.writeTrouble(p, parts)
	}
	if more := len(troubles) - stepsShown; more > 0 {
		p.linef("\n%s did not succeed: see `starter status %s`.", count(more, "more step"), v.ID)
	}
}

func rank(status outline.Status) int {
	if status == outline.Cancelled {
		return 1
	}
	return 0
}

func predicate(status outline.Status) string {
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

// failure is how one unit went wrong.
type failure struct {
	unit
	stdout, stderr []string
}

func (f failure) likeness() string {
	exit := ""
	if result := f.work.Result; result != nil && result.ExitCode != nil {
		exit = fmt.Sprint(*result.ExitCode)
	}
	// Standard output differs between hosts in many ways, so it counts only where it is all there is.
	output := f.stderr
	if len(output) == 0 {
		output = f.stdout
	}
	if f.status == outline.Waiting {
		return f.message
	}
	return string(f.status) + exit + likeness(f.message+"\n"+strings.Join(output, "\n"), f.Target)
}

func (v *view) failureOf(u unit) failure {
	f := failure{unit: u}
	// A Mark is newer than any output, which is then not about it, unless the work is still open.
	if u.work.Mark != nil && (!u.work.Open() || u.status == outline.Waiting) {
		return f
	}
	stdout, stderr, err := outputs(v.ledger, u.work)
	if err != nil {
		f.stderr = cleanLines("(cannot read the output: " + err.Error() + ")")
		return f
	}
	f.stdout, f.stderr = lastLines(v.ledger, stdout, tailShown), lastLines(v.ledger, stderr, tailShown)
	return f
}

func (v *view) writeTrouble(p page, parts []*step) {
	var failures []failure
	var messages, hosts, affected []string
	status := parts[0].status
	for _, s := range parts {
		status, messages = outline.Worst(status, s.status), append(messages, s.message)
		hosts = append(hosts, targetsOf(s.hosts())...)
		for _, u := range troubledUnits(s) {
			failures, affected = append(failures, v.failureOf(u)), append(affected, u.Target)
		}
	}
	where := onHosts(distinct(affected))
	if total := len(distinct(hosts)); total > 1 && len(affected) > 0 {
		where = fmt.Sprintf(" on %d of %d hosts", len(distinct(affected)), total)
	}
	if status == outline.Running && len(failures) > 0 {
		status = failures[0].status
	}
	p.linef("\nStep %s %s%s", p.bold(pathsOf(parts)), p.as(status, predicate(status)), where)
	messages = distinct(messages)
	for _, message := range messages[:min(len(messages), causesShown)] {
		if len(failures) == 0 || message != failures[0].message {
			p.lines("  ", cleanLines(message))
		}
	}
	causes := groupBy(failures, failure.likeness)
	for _, alike := range causes[:min(len(causes), causesShown)] {
		writeCause(p, alike, len(parts) > 1, len(parts) > 1 || len(hosts) > 1)
	}
	if len(causes) > causesShown {
		var rest []string
		for _, f := range slices.Concat(causes[causesShown:]...) {
			rest = append(rest, f.label(len(parts) > 1))
		}
		p.linef("  and in other ways: %s", names(rest))
	}
}

// label names the unit among those of its step, or among those of several parts.
func (f failure) label(ofParts bool) string {
	if f.Target == "" || ofParts && f.Step != f.Step.Plain() {
		return address(f.Unit)
	}
	return f.Target
}

func writeCause(p page, alike []failure, ofParts, labelled bool) {
	first, indent := alike[0], "  "
	if labelled {
		labels := make([]string, len(alike))
		for i, f := range alike {
			labels[i] = f.label(ofParts)
		}
		sample := ""
		if slices.ContainsFunc(alike, func(f failure) bool { return !f.same(first) }) {
			sample = p.faint(" (alike; shown for " + oneLine(labels[0]) + ")")
		}
		p.linef("  %s%s", p.as(first.status, names(labels)), sample)
		indent = "    "
	}
	p.lines(indent, cleanLines(cmp.Or(first.message, string(first.status))))
	p.lines(indent+p.faint(stdoutSign)+" ", first.stdout)
	p.lines(indent+p.faint(stderrSign)+" ", first.stderr)
}

func (f failure) same(other failure) bool {
	return f.message == other.message && slices.Equal(f.stdout, other.stdout) && slices.Equal(f.stderr, other.stderr)
}

// logsCommand returns the command that shows the first failure's whole output, or "" if none has any.
func (v *view) logsCommand() string {
	for _, parts := range v.troubles(false) {
		for _, u := range troubledUnits(parts[0]) {
			if result := cmp.Or(u.work.Result, &ledger.Result{}); u.work.Mark == nil && result.Stdout.Size+result.Stderr.Size > 0 {
				return "starter logs " + v.ID + " --step " + shellWord(string(parts[0].path.Plain()))
			}
		}
	}
	return ""
}
