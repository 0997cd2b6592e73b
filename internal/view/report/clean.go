package report

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// controlSequence matches an ECMA-48 control sequence at the start of a text.
var controlSequence = regexp.MustCompile(`^\x1b\[[0-?]*[@-~]`)

// Clean makes text from a host, a state file or a name safe to show on a terminal. It drops
// colours and cursor movements, turns a carriage return into a new line, and spells out every other
// control character, bidirectional mark and invalid byte, so that no text is hidden or overwritten.
// Tabs and new lines stay. In GitHub Actions it also keeps the text from being taken for a workflow command.
func Clean(text string) string { return defuse(spellOut(text)) }

func spellOut(text string) string {
	if printableASCII(text) {
		return text
	}
	var clean strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == ansi.ESC && controlSequence.MatchString(text):
			size = len(controlSequence.FindString(text))
		case r == '\r':
			size = len(text) - len(strings.TrimPrefix(strings.TrimLeft(text, "\r"), "\n"))
			clean.WriteByte('\n')
		case size == 1 && (r == utf8.RuneError || isControl(r)):
			fmt.Fprintf(&clean, `\x%02x`, text[0])
		case isControl(r):
			fmt.Fprintf(&clean, `\u%04x`, r)
		default:
			clean.WriteString(text[:size])
		}
		text = text[size:]
	}
	return clean.String()
}

func printableASCII(text string) bool {
	for i := range len(text) {
		if c := text[i]; (c < ' ' || c > '~') && c != '\n' && c != '\t' {
			return false
		}
	}
	return true
}

// isControl reports whether r does something to a terminal other than print, tab or end a line.
func isControl(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// oneLine is Clean for text that must stay on its line and in its column.
func oneLine[T ~string](text T) string { return breaksToSpaces.Replace(Clean(string(text))) }

var breaksToSpaces = strings.NewReplacer("\n", " ", "\t", " ")

// cleanLines returns the lines of text, cleaned, without the blank ones at either end.
func cleanLines(text string) []string {
	text = strings.TrimLeft(strings.TrimRight(Clean(text), " \t\n"), "\n")
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// wholeRunes returns how much of data can be cut off without splitting a character.
func wholeRunes(data []byte) int {
	for i := len(data) - 1; i >= max(0, len(data)-utf8.UTFMax); i-- {
		if utf8.RuneStart(data[i]) && !utf8.FullRune(data[i:]) {
			return i
		}
	}
	return len(data)
}
