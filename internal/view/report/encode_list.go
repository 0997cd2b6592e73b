package report

import (
	"io"

	"starter/internal/base/value"
)

// WriteJSONList is WriteJSON for a list of structs, between two pieces of JSON. Each struct gets one
// more member, "value", which may be large and is written in bounded memory.
func WriteJSONList[T any](w io.Writer, before string, items []T, valueOf func(T) value.Value, after string) error {
	e := newEncoder(w)
	e.raw(before + "[")
	for i, item := range items {
		if i > 0 {
			e.raw(",")
		}
		e.object(item)
		e.raw(`,"value":`)
		e.fail(valueOf(item).WriteJSON(e, ""))
		e.raw("}")
	}
	e.raw("]" + after + "\n")
	return e.flush()
}

// Write takes JSON in whole characters.
func (e *encoder) Write(encoded []byte) (int, error) {
	e.write(encoded)
	return len(encoded), e.err
}
