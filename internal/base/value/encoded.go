package value

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Decoded JSON takes 10 to 30 times the memory of its text. So the lists and maps of a large
// document stay as text, and are decoded one level at a time as they are read.
const (
	// largeDocument is the size from which a document is kept as text.
	largeDocument = 128 << 10
	// maxEncodedDepth bounds how often a walk scans the same text. A deeper document is decoded at once.
	maxEncodedDepth = 64
	// SmallPart is the size below which a part is decoded anew for each reading, and not kept.
	SmallPart = 1 << 10
)

// encoded is a list or map, as valid JSON.
type encoded struct {
	text string
	// kept is nil for a small part.
	kept func() Value
}

// ReadJSON is ParseJSON for text, which the value may share.
func ReadJSON(text string) (Value, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	if len(text) >= largeDocument && json.Valid([]byte(text)) && depthOf(text) <= maxEncodedDepth {
		return fromText(strings.TrimSpace(text)), nil
	}
	return decode([]byte(text))
}

// Encoded returns the JSON of a list or map that is held as text, and "" for anything else.
func (v Value) Encoded() string { return as[encoded](v).text }

// fromText takes valid JSON with no space around it.
func fromText(text string) Value {
	switch text[0] {
	case '[':
		return Value{KindList, newEncoded(text)}
	case '{':
		return Value{KindMap, newEncoded(text)}
	case '"':
		return String(unquote(text))
	case 't', 'f':
		return Bool(text[0] == 't')
	case 'n':
		return Value{}
	}
	return fromNumber(json.Number(text))
}

func unquote(token string) string {
	if !strings.Contains(token, `\`) && utf8.ValidString(token) {
		return token[1 : len(token)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(token), &text) // it is valid
	return text
}

func newEncoded(text string) encoded {
	if len(text) < SmallPart {
		return encoded{text: text}
	}
	return encoded{text, sync.OnceValue(encoded{text: text}.open)}
}

// open decodes the first level.
func (e encoded) open() Value {
	switch {
	case e.kept != nil:
		return e.kept()
	case e.text[0] == '[':
		return List(slices.AppendSeq([]Value{}, Value{KindList, e}.Items())...)
	}
	fields := Fields{}
	for key, field := range (Value{KindMap, e}).Entries() {
		fields[key] = field
	}
	return Map(fields)
}

// Items visits a list's items. Unlike List, it keeps nothing that it decodes.
func (v Value) Items() iter.Seq[Value] {
	text := v.Encoded()
	if text == "" || text[0] != '[' {
		return slices.Values(as[[]Value](v))
	}
	return func(yield func(Value) bool) {
		for start, end := valueAt(text, 1); text[start] != ']' && yield(fromText(text[start:end])); {
			start, end = valueAt(text, end)
		}
	}
}

// Entries visits the entries of a map that is held as text, as they were written. Of two with the
// same key, the later counts.
func (v Value) Entries() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		text := v.Encoded()
		for end := 1; strings.HasPrefix(text, "{"); {
			start, keyEnd := tokenAt(text, end)
			if text[start] == '}' {
				return
			}
			key := unquote(text[start:keyEnd])
			if start, end = valueAt(text, keyEnd); !yield(key, fromText(text[start:end])) {
				return
			}
		}
	}
}

// fields is Map, but keeps nothing that it decodes.
func (v Value) fields() Fields {
	if text := v.Encoded(); text != "" {
		return encoded{text: text}.open().Map()
	}
	return v.Map()
}

// tokenAt finds the next bracket or scalar of valid JSON. At the end, it gives the text's length.
func tokenAt(text string, from int) (start, end int) {
	for start = from; start < len(text) && isSeparator(text[start]); {
		start++
	}
	if start == len(text) {
		return start, start
	}
	switch end = start + 1; text[start] {
	case '[', ']', '{', '}':
	case '"':
		for ; text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		end++
	default:
		for end < len(text) && !isSeparator(text[end]) && nesting(text[end]) == 0 {
			end++
		}
	}
	return start, end
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

// nesting says how a token that starts with c changes the depth.
func nesting(c byte) int {
	switch c {
	case '[', '{':
		return 1
	case ']', '}':
		return -1
	}
	return 0
}

// valueAt is tokenAt, except that it takes a list or map whole.
func valueAt(text string, from int) (start, end int) {
	start, end = tokenAt(text, from)
	for depth := nesting(text[start]); depth > 0; {
		var next int
		next, end = tokenAt(text, end)
		depth += nesting(text[next])
	}
	return start, end
}

func depthOf(text string) (deepest int) {
	depth := 0
	for start, end := tokenAt(text, 0); start < len(text); start, end = tokenAt(text, end) {
		depth += nesting(text[start])
		deepest = max(deepest, depth)
	}
	return deepest
}
