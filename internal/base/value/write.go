package value

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// MarshalJSON writes keys in order, and a whole float with its point, so that equal values
// give equal bytes and every value reads back as the kind it was.
func (v Value) MarshalJSON() ([]byte, error) {
	var w writer
	if w.value(v, 0); w.err != nil {
		return nil, w.err
	}
	return w.pending.Bytes(), nil
}

// WriteJSON is MarshalJSON in pieces, each of whole characters. With an indent, it lays the value
// out for reading, and each piece is of whole lines.
func (v Value) WriteJSON(out io.Writer, indent string) error {
	w := writer{out: out, indent: indent}
	w.value(v, 0)
	w.flush(0)
	return w.err
}

// Text returns a string as it is, and anything else as JSON.
func (v Value) Text() string {
	switch v.Kind() {
	case KindString:
		return v.Str()
	case KindInt:
		return strconv.FormatInt(v.Int(), 10)
	}
	text, err := v.MarshalJSON()
	if err != nil {
		return fmt.Sprintf("(%v)", err)
	}
	return string(text)
}

const pieceSize = 32 << 10

// writer collects JSON in pending, and passes it on to out if there is one.
type writer struct {
	pending bytes.Buffer
	out     io.Writer
	indent  string
	err     error
}

func (w *writer) flush(atLeast int) {
	if w.out != nil && w.pending.Len() >= atLeast {
		if w.err == nil {
			_, w.err = w.out.Write(w.pending.Bytes())
		}
		w.pending.Reset()
	}
}

func (w *writer) value(v Value, depth int) {
	if w.out == nil {
		w.pending.Grow(len(v.Encoded()))
	}
	switch count := 0; v.Kind() {
	case KindNull:
		w.pending.WriteString("null")
	case KindBool:
		w.pending.WriteString(strconv.FormatBool(v.Bool()))
	case KindInt:
		w.pending.Write(strconv.AppendInt(w.pending.AvailableBuffer(), v.Int(), 10))
	case KindFloat:
		if f := v.Float(); f == math.Trunc(f) && math.Abs(f) < 1e21 {
			w.pending.WriteString(strconv.FormatFloat(f, 'f', 1, 64))
		} else {
			w.pending.Write(marshal(w, f))
		}
	case KindString:
		w.text(v.Str())
	case KindList:
		w.pending.WriteByte('[')
		for item := range v.Items() {
			w.separate(count, depth+1)
			w.value(item, depth+1)
			count++
		}
		w.close(']', count, depth)
	case KindMap:
		w.pending.WriteByte('{')
		fields := v.fields()
		for i, key := range slices.Sorted(maps.Keys(fields)) {
			w.separate(i, depth+1)
			w.text(key)
			if w.pending.WriteByte(':'); w.indent != "" {
				w.pending.WriteByte(' ')
			}
			w.value(fields[key], depth+1)
		}
		w.close('}', len(fields), depth)
	default:
		w.err = cmp.Or(w.err, v.Err())
	}
}

// separate comes before the member of a list or map that has this index.
func (w *writer) separate(index, depth int) {
	if index > 0 {
		w.pending.WriteByte(',')
	}
	if w.indent != "" {
		w.pending.WriteByte('\n')
	}
	w.flush(pieceSize)
	w.pending.WriteString(strings.Repeat(w.indent, depth))
}

func (w *writer) close(bracket byte, members, depth int) {
	if members > 0 {
		w.separate(0, depth)
	}
	w.pending.WriteByte(bracket)
}

func (w *writer) text(text string) {
	w.pending.WriteByte('"')
	for text != "" {
		end := min(len(text), pieceSize)
		for end < min(len(text), pieceSize+utf8.UTFMax) && !utf8.RuneStart(text[end]) {
			end++
		}
		if piece := text[:end]; strings.ContainsFunc(piece, mayNeedEscape) {
			quoted := marshal(w, piece)
			w.pending.Write(quoted[1 : len(quoted)-1])
		} else {
			w.pending.WriteString(piece)
		}
		if text = text[end:]; w.indent == "" {
			w.flush(pieceSize)
		}
	}
	w.pending.WriteByte('"')
}

func mayNeedEscape(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }

func marshal[T string | float64](w *writer, scalar T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	w.err = cmp.Or(w.err, encoder.Encode(scalar))
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
