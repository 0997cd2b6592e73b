package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// numbers matches what differs between hosts that fail alike: addresses, ports and times.
var numbers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+(?:[.:]\d+)+`) })

// groupingKey is equal for texts that differ only in saying which host they are about, and when.
func groupingKey(text, target string) string {
	if target != "" {
		pieces := strings.Split(text, target)
		var masked strings.Builder
		end := 0
		for _, piece := range pieces[:len(pieces)-1] {
			start := end + len(piece)
			end = start + len(target)
			masked.WriteString(piece + maskWord(text, start, end))
		}
		text = masked.String() + text[end:]
	}
	return numbers().ReplaceAllLiteralString(text, "\x00")
}

// maskWord hides text[start:end] unless it is part of a longer word, as a host named "a" or "db" often is.
func maskWord(text string, start, end int) string {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	if unicode.In(before, unicode.Letter, unicode.Digit) || unicode.In(after, unicode.Letter, unicode.Digit) {
		return text[start:end]
	}
	return "\x00"
}

// Cause is one way in which units went wrong. Its text is that of the first.
type Cause struct {
	Units          []ledger.Unit
	Message        string
	Stdout, Stderr []string

	first unit
	// varies is set if the others' text is alike, but not the same.
	varies bool
}

// causesOf groups the units that went wrong alike.
func (v *view) causesOf(units []unit) []Cause {
	return lists.Map(groupBy(lists.Map(units, v.causeOf), Cause.groupingKey), func(alike []Cause) Cause {
		c := alike[0]
		for _, other := range alike[1:] {
			c.Units = append(c.Units, other.Units...)
			c.varies = c.varies || c.Message != other.Message || !slices.Equal(c.Stdout, other.Stdout) || !slices.Equal(c.Stderr, other.Stderr)
		}
		c.Stderr = withoutRepeat(c.Stderr, c.Message)
		return c
	})
}

// withoutRepeat drops the last line of output if the message was taken from it.
func withoutRepeat(lines []string, message string) []string {
	if last := len(lines) - 1; last >= 0 && lines[last] == Clean(message) {
		return lines[:last]
	}
	return lines
}

func (c Cause) groupingKey() string {
	u, exit := c.first, ""
	if u.status == outline.Waiting {
		return u.message
	}
	if result := u.work.Result; result != nil && result.ExitCode != nil {
		exit = fmt.Sprint(*result.ExitCode)
	}
	// Standard output differs between hosts in many ways, so it counts only where it is all there is.
	output := c.Stderr
	if len(output) == 0 {
		output = c.Stdout
	}
	return string(u.status) + exit + groupingKey(u.message+"\n"+strings.Join(output, "\n"), u.Target)
}

func (v *view) causeOf(u unit) Cause {
	c := Cause{Units: []ledger.Unit{u.Unit}, Message: cmp.Or(u.message, string(u.status)), first: u}
	// A Mark is newer than any output, which is then not about it, unless the work is still open.
	if u.work.Mark != nil && (!u.work.Open() || u.status == outline.Waiting) {
		return c
	}
	stdout, stderr, err := outputs(v.ledger, u.work)
	if err != nil {
		c.Stderr = cleanLines("(cannot read the output: " + err.Error() + ")")
		return c
	}
	c.Stdout, c.Stderr = lastLines(v.ledger, stdout, tailShown), lastLines(v.ledger, stderr, tailShown)
	if lines, isError := v.taskError(stdout); isError {
		c.Stdout = slices.DeleteFunc(lines, func(line string) bool { return line == strings.TrimSpace(u.message) })
		c.Stdout = c.Stdout[max(0, len(c.Stdout)-tailShown):]
	}
	return c
}

// taskError gives the lines of a task's error, if that is all that its result has to say.
func (v *view) taskError(stdout ledger.Output) (lines []string, isError bool) {
	text, _ := v.ledger.Tail(stdout, maxLine) // lastLines says why it cannot be read
	result, _ := value.ParseJSON([]byte(text))
	failure := result.Get("_error")
	return cleanLines(failure.Get("msg").Str()), len(result.Map()) == 1 && failure.Get("msg").Str() != "" && len(failure.Get("details").Map()) == 0
}

// labels names the units among those of their step, or among those of several parts.
func (c Cause) labels(ofParts bool) []string {
	return lists.Map(c.Units, func(u ledger.Unit) string {
		if u.Target == "" || ofParts && u.Step != u.Step.Plain() {
			return u.String()
		}
		return u.Target
	})
}

func (c Cause) write(p page, ofParts, labelled bool) {
	indent, sample := "  ", ""
	if c.varies {
		sample = p.faint(" (alike; the first is shown)")
	}
	if labelled {
		p.linef("  %s%s", p.as(c.first.status, names(c.labels(ofParts))), sample)
		indent = "    "
	}
	p.lines(indent, cleanLines(c.Message))
	p.lines(indent+p.faint(stdoutSign)+" ", c.Stdout)
	p.lines(indent+p.faint(stderrSign)+" ", c.Stderr)
}
