package changes

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"starter/internal/steps/kind"
)

// Any text on a host may be a secret: of a run that is long pruned, of another estate or tool, or one
// that a person has typed. No list and no pattern finds them all. So a line that the plan does not have
// is shown only as far as it follows one that the plan has.

const (
	hiddenText = "[hidden]"
	legend     = `\ ` + hiddenText + " is text that only the host has, which could be a secret"
)

var (
	// A token is a word, a run of blanks, or one other character.
	token = regexp.MustCompile(`[\pL\pN_.+%-]+|\s+|(?s:.)`)
	word  = regexp.MustCompile(`[\pL\pN]`)
	// quantity is a short number with its unit, a version or an IPv4 address.
	quantity = regexp.MustCompile(`^(-?\d{1,5}(?i:[kmgt]i?b?|m?s|[hdw%])?|v?\d{1,3}(\.\d{1,3}){1,3})$`)
	keyword  = regexp.MustCompile(`(?i)^(yes|no|on|off|true|false|none|null|auto|all|always|never|(en|dis)abled?|allow|deny|trace|debug|info|notice|warn(ing)?|error)$`)
	// layout is blanks, with or without what makes a line a comment.
	layout = regexp.MustCompile(`^\s*(#|;|//)?\s*$`)
	margin = regexp.MustCompile(`^\s*(# )?`)
)

// redact returns the lines of a diff as they may be shown.
func redact(c *kind.Content, lines []string) []string {
	masked := credentials(string(c.Before), string(c.After), c.Line)
	shown := func(text string) string { return cmp.Or(masked[text], text) }
	isText := func(line string) bool { return line[0] != '@' && line[0] != '\\' }
	isPlans := func(line string) bool { return !c.Edited && line[0] != '-' }
	var models [][]string
	if c.Edited {
		models = append(models, token.FindAllString(shown(c.Line), -1))
	}
	// The lines that are added come first, since one of them has most likely replaced an old one.
	for _, sign := range []byte("+ ") {
		for _, line := range lines {
			if line[0] == sign && isPlans(line) {
				models = append(models, token.FindAllString(shown(line[1:]), -1))
			}
		}
	}
	redacted := slices.Clone(lines)
	for i, line := range lines {
		if isText(line) && isPlans(line) {
			redacted[i] = line[:1] + shown(line[1:])
		} else if isText(line) {
			redacted[i] = line[:1] + follow(shown(line[1:]), models)
		}
	}
	if slices.ContainsFunc(redacted, func(line string) bool { return strings.Contains(line, hiddenText) }) {
		return append(redacted, legend)
	}
	return redacted
}

// follow shows a host's line by the model that leaves least of it hidden.
func follow(line string, models [][]string) string {
	if layout.MatchString(line) {
		return line
	}
	tokens, best, mostShown := token.FindAllString(line, -1), margin.FindString(line)+hiddenText, 0
	for _, model := range models {
		if text, shown := align(tokens, model); shown > mostShown {
			best, mostShown = text, shown
		}
	}
	return best
}

// align keeps the start and the end that a line shares with a model, and what is harmless between them. It
// also says how well the model fits, which is 0 if they share no word.
func align(line, model []string) (text string, fit int) {
	if slices.Equal(line, model) {
		return strings.Join(line, ""), 2*len(line) + 1
	}
	start, end, shortest := 0, 0, min(len(line), len(model))
	for start < shortest && line[start] == model[start] {
		start++
	}
	for start+end < shortest && line[len(line)-1-end] == model[len(model)-1-end] {
		end++
	}
	head, tail := strings.Join(line[:start], ""), strings.Join(line[len(line)-end:], "")
	if !word.MatchString(head) && !word.MatchString(tail) {
		return "", 0
	}
	middle, kept := differing(line[start:len(line)-end], model[start:len(model)-end])
	return head + middle + tail, 2*start + end + kept
}

// differing shows the part of a line that differs from a model, and counts the tokens that it keeps. If
// the two have the same form, each word is judged alone. Otherwise a secret could be shown in pieces.
func differing(line, model []string) (text string, kept int) {
	if text = strings.Join(line, ""); layout.MatchString(text) {
		return text, len(line)
	}
	if len(line) != len(model) {
		return hiddenText, 0
	}
	shown := slices.Clone(line)
	for i, old := range line {
		switch wanted := model[i]; {
		case old == wanted, strings.TrimSpace(old+wanted) == "",
			quantity.MatchString(old) && quantity.MatchString(wanted), keyword.MatchString(old) && word.MatchString(wanted):
			kept++
		case word.MatchString(old) && word.MatchString(wanted):
			shown[i] = hiddenText
		default:
			return hiddenText, 0
		}
	}
	return strings.Join(shown, ""), kept
}
