package inventory

import (
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Words splits the values of --targets as Bolt does: at commas and white space that are outside
// brackets and braces. A value @FILE is read from that file, and - from stdin.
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
			content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
		}
		if err != nil {
			return nil, err
		}
		depth := 0
		words = append(words, strings.FieldsFunc(strings.Map(func(r rune) rune {
			switch {
			case r == '[' || r == '{':
				depth++
			case r == ']' || r == '}':
				depth = max(depth-1, 0)
			case depth == 0 && isSeparator(r):
				return '\n'
			}
			return r
		}, string(content)), func(r rune) bool { return r == '\n' })...)
	}
	return words, nil
}
