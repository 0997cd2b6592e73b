package inventory

import (
	"io"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Words splits the values of --targets as Bolt does. A value @FILE is read from that file, and - from stdin.
func Words(values []string, stdin io.Reader) ([]string, error) {
	var words []string
	for _, given := range values {
		content, err := []byte(given), error(nil)
		if file, isFile := strings.CutPrefix(given, "@"); isFile {
			content, err = os.ReadFile(file)
		} else if given == "-" {
			content, err = io.ReadAll(stdin)
		}
		if err == nil {
			content, _, err = transform.Bytes(encoding.BOMOverride(transform.Nop), content)
		}
		if err != nil {
			return nil, err
		}

		words = append(words, SplitWords(string(content))...)
	}
	return words, nil
}

// SplitWords splits a list of hosts at the commas and white space that are outside brackets and
// braces.
func SplitWords(text string) []string {
	var words []string
	start, depth := 0, 0
	for i, r := range text {
		switch {
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth = max(depth-1, 0)
		case r == '\n' || depth == 0 && isSeparator(r):
			words = append(words, text[start:i])
			start, depth = i+utf8.RuneLen(r), 0
		}
	}
	return slices.DeleteFunc(append(words, text[start:]), func(word string) bool { return word == "" })
}

// listedWords is SplitWords for a string under targets, which may be one URI whose password holds a comma.
func listedWords(text string) []string {
	words, whole := SplitWords(text), strings.TrimSpace(text)
	cutShort := slices.ContainsFunc(words, func(word string) bool {
		_, err := parseURI(word)
		return err != nil
	})
	if shown := WithoutPassword(whole); cutShort && shown != whole && strings.Count(whole, "@") == 1 && !strings.ContainsFunc(shown, isSeparator) {
		return []string{whole}
	}
	return words
}

func isSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }
