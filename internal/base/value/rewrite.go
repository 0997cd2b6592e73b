package value

import (
	"iter"
	"strings"
)

// Rewritten passes the text of every key and leaf through change. A leaf whose text changes becomes a string.
func (v Value) Rewritten(change func(string) string) Value {
	if text := v.Encoded(); text != "" {
		var rewritten strings.Builder
		done := 0
		for edit := range Edits(text, change, nil) {
			rewritten.Grow(len(text) - done)
			rewritten.WriteString(text[done:edit.Start])
			rewritten.WriteString(edit.With)
			done = edit.End
		}
		if done == 0 {
			return v
		}
		rewritten.WriteString(text[done:])
		return fromText(rewritten.String())
	}
	switch v.Kind() {
	case KindList:
		return ListOf(v.List(), func(item Value) Value { return item.Rewritten(change) })
	case KindMap:
		fields := Fields{}
		for key, field := range v.Map() {
			fields[change(key)] = field.Rewritten(change)
		}
		return Map(fields)
	case KindUnavailable:
		return String(v.Text())
	}
	text := v.Text()
	if changed := change(text); changed != text {
		return String(changed)
	}
	return v.loaded()
}

// Edit puts other JSON in place of a document's text from Start up to End.
type Edit struct {
	Start, End int
	With       string
}

// Edits gives, in order, what does to a valid JSON document as Rewritten does to a value. It also
// replaces the values of those top-level keys that are in replaced.
func Edits(text string, change func(string) string, replaced map[string]string) iter.Seq[Edit] {
	quoted := func(text string) string {
		encoded, _ := String(text).MarshalJSON() // a string always can be
		return string(encoded)
	}
	return func(yield func(Edit) bool) {
		depth := 0
		for start, end := tokenAt(text, len(text)-len(strings.TrimPrefix(text, "\ufeff"))); start < len(text); start, end = tokenAt(text, end) {
			if step := nesting(text[start]); step != 0 {
				depth += step
				continue
			}
			leaf := fromText(text[start:end]).Text()
			if changed := change(leaf); changed != leaf && !yield(Edit{start, end, quoted(changed)}) {
				return
			}
			if with, found := replaced[leaf]; found && depth == 1 && strings.HasPrefix(strings.TrimSpace(text[end:]), ":") {
				if start, end = valueAt(text, end); !yield(Edit{start, end, quoted(change(with))}) {
					return
				}
			}
		}
	}
}
