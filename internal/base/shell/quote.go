// Package shell writes POSIX sh text in which values are data, never syntax.
package shell

import (
	"strings"

	"starter/internal/base/lists"
)

// Quote returns text as one word that every POSIX shell reads back exactly, wherever a word may
// stand. It always quotes, so that the word is never a keyword or an assignment. No shell word
// can hold a NUL byte: the caller keeps those out.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// QuoteAll quotes each word, and joins them.
func QuoteAll(words []string) string { return strings.Join(lists.Map(words, Quote), " ") }

// Printing is a builtin command that prints any bytes.
func Printing(data []byte) string {
	return "printf %b " + Quote(strings.NewReplacer(`\`, `\\`, "\x00", `\0000`).Replace(string(data)))
}
