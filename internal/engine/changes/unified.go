package changes

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"starter/internal/steps/kind"
)

const (
	maxDiffLines  = 400
	maxLineLength = 400
)

// A hunk is a run of lines, each of which starts with ' ', '-', '+' or '\'. It starts at these lines of the two texts.
type hunk struct {
	before, after int
	lines         []string
}

// unified returns the hunks of a diff. It hides what looks like a credential, and the text that only the host has.
func unified(c *kind.Content) string {
	lines := diffLines(c)
	if rest := len(lines) - maxDiffLines; rest > 0 {
		lines = append(lines[:maxDiffLines], fmt.Sprintf(`\ %d more lines are left out`, rest))
	}
	var text strings.Builder
	for _, line := range redact(c, lines) {
		text.WriteString(printable(line) + "\n")
	}
	return text.String()
}

func diffLines(c *kind.Content) (lines []string) {
	for _, h := range hunks(c) {
		lines = append(append(lines, h.header()), h.lines...)
	}
	return lines
}

// hunks leaves out the context of an edit, which is the host's own text.
func hunks(c *kind.Content) (all []*hunk) {
	const fileHeaders = 3
	var open *hunk
	var before, after int
	lines := strings.Split(string(diff.Diff("a", c.Before, "b", c.After)), "\n")
	for _, line := range lines[min(fileHeaders, len(lines)-1) : len(lines)-1] {
		var count int
		switch {
		case line[0] == '@':
			_, _ = fmt.Sscanf(line, "@@ -%d,%d +%d", &before, &count, &after) // the library's own header
			before, after, open = max(before, 1), max(after, 1), nil
			continue
		case c.Edited && (line[0] == ' ' || line[0] == '\\' && open == nil):
			open = nil
		case open == nil:
			open = &hunk{before, after, []string{line}}
			all = append(all, open)
		default:
			open.lines = append(open.lines, line)
		}
		before, after = before+countIn(line, '-'), after+countIn(line, '+')
	}
	return all
}

// countIn is 1 if the line belongs to the text whose own lines start with sign.
func countIn(line string, sign byte) int {
	if line[0] == sign || line[0] == ' ' {
		return 1
	}
	return 0
}

func (h *hunk) header() string {
	span := func(start int, sign byte) string {
		count := 0
		for _, line := range h.lines {
			count += countIn(line, sign)
		}
		if count == 0 { // an empty range is named by the line before it
			start--
		}
		return fmt.Sprintf("%c%d,%d", sign, start, count)
	}
	return "@@ " + span(h.before, '-') + " " + span(h.after, '+') + " @@"
}

// printable cuts a long line short, and spells out what a terminal would act on or not show, such as
// an escape or a carriage return. Those may be the very difference.
func printable(line string) string {
	var shown strings.Builder
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		switch {
		case shown.Len() >= maxLineLength:
			return shown.String() + "…"
		case r == '\t' || unicode.IsPrint(r) && (r != utf8.RuneError || size > 1):
			shown.WriteRune(r)
		default:
			shown.WriteString(strings.Trim(strconv.Quote(line[:size]), `"`))
		}
		line = line[size:]
	}
	return shown.String()
}
