package ensure

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
)

// A Line is one that a file is to have, or to lack. Each pattern may be nil.
type Line struct {
	Text   string
	Absent bool
	// Match finds the line that Text replaces, or further lines to remove.
	Match *regexp.Regexp
	// Before and After find the place for a line that replaces none.
	Before, After *regexp.Regexp
}

// Edit returns the content as it should be, with a summary of the change, which is "" if there is none.
func (l Line) Edit(content string) (edited, summary string, err error) {
	d := parse(content)
	found := d.find(l.claims)
	if l.Absent {
		if d.lines = slices.DeleteFunc(d.lines, func(old line) bool { return l.claims(old.text) }); len(found) > 0 {
			summary = "remove " + lineNumbers(found)
		}
		return d.String(), summary, nil
	}
	// A setting that is in force is replaced in preference to one that is commented out.
	inForce := slices.DeleteFunc(slices.Clone(found), func(i int) bool { return isComment(d.lines[i].text) })
	isWanted := func(i int) bool { return d.lines[i].text == l.Text }
	differs := slices.ContainsFunc(inForce, func(i int) bool { return !isWanted(i) })
	switch {
	case differs && len(inForce) > 1:
		// Some programs take the first and some the last, and each may belong to a section of its own.
		return "", "", fmt.Errorf("match fits %s, and only one can be replaced; narrow the pattern, or remove the others first with state: absent", lineNumbers(inForce))
	case differs:
		found = inForce
	case slices.ContainsFunc(found, isWanted):
		return content, "", nil
	case len(found) == 0:
		place, err := l.place(d)
		d.lines = slices.Insert(d.lines, place, line{l.Text, d.ending})
		return d.String(), "add " + lineNumbers([]int{place}), err
	}
	d.lines[found[0]].text = l.Text
	return d.String(), "replace " + lineNumbers(found[:1]), nil
}

func (l Line) claims(text string) bool {
	return text == l.Text || l.Match != nil && l.Match.MatchString(text)
}

// place is the index that a new line gets.
func (l Line) place(d *document) (int, error) {
	switch {
	case l.Before != nil:
		// With nothing to come before, the end is right too: a file need have no Match block.
		return append(d.find(l.Before.MatchString), len(d.lines))[0], nil
	case l.After == nil:
		return len(d.lines), nil
	}
	anchors := d.find(l.After.MatchString)
	if len(anchors) == 0 {
		return 0, errors.New(`no line fits the pattern in "after", so the new line has no place; add that line first`)
	}
	return anchors[0] + 1, nil
}

func isComment(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, "#") || strings.HasPrefix(text, ";") || strings.HasPrefix(text, "//")
}

func lineNumbers(indexes []int) string {
	numbers := lists.Map(indexes, func(index int) string { return strconv.Itoa(index + 1) })
	if len(numbers) == 1 {
		return "line " + numbers[0]
	}
	return "lines " + diag.Abridge(numbers, 10)
}
