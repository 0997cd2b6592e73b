package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"starter/internal/value"
)

// Placeholder stands where a secret was.
const Placeholder = "[sensitive]"

const (
	// MinLength is the length of the shortest text that is masked.
	MinLength = 3
	// minLineLength keeps the short lines of a longer secret, such as "}" or "---", unmasked.
	minLineLength = 8
)

// Masker finds known secrets in text. The zero value is ready, and it is safe for concurrent use.
type Masker struct {
	mu       sync.RWMutex
	known    map[string]bool
	starts   [256]bool
	byPrefix map[[MinLength]byte][]string
}

// Add makes text a secret, along with each of its lines and its usual encodings.
// It reports whether the secret is new.
func (m *Masker) Add(text string) bool {
	trimmed := strings.TrimSpace(text)
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.add(trimmed) {
		return false
	}
	for line := range strings.Lines(trimmed) {
		if line = strings.TrimSpace(line); len(line) >= minLineLength {
			m.add(line)
		}
	}
	asJSON, _ := json.Marshal(trimmed) // a string always encodes
	for _, quoted := range []string{string(asJSON), strconv.Quote(trimmed)} {
		m.add(quoted[1 : len(quoted)-1])
	}
	m.add(url.QueryEscape(trimmed))
	m.add(strings.ReplaceAll(trimmed, "'", `'\''`))
	for _, plain := range []string{text, trimmed + "\n"} {
		m.add(base64.RawStdEncoding.EncodeToString([]byte(plain)))
	}
	return true
}

func (m *Masker) add(text string) bool {
	if len(text) < MinLength || m.known[text] {
		return false
	}
	if m.known == nil {
		m.known, m.byPrefix = map[string]bool{}, map[[MinLength]byte][]string{}
	}
	prefix := [MinLength]byte([]byte(text[:MinLength]))
	m.known[text], m.starts[text[0]], m.byPrefix[prefix] = true, true, append(m.byPrefix[prefix], text)
	return true
}

// Span is the part of a text from Start up to End.
type Span struct{ Start, End int }

// Find returns the secrets in data[:settled], in order, with those that overlap joined. When more
// data may follow, data[settled:] could be the start of a secret and must be offered again.
func (m *Masker) Find(data []byte, more bool) (spans []Span, settled int) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if len(m.known) == 0 {
		return nil, len(data)
	}
	for i, first := range data {
		if !m.starts[first] {
			continue
		}
		length, partial := m.match(data[i:])
		last := len(spans) - 1
		overlaps := last >= 0 && i < spans[last].End
		switch {
		case partial && more && overlaps:
			return spans[:last], spans[last].Start
		case partial && more:
			return spans, i
		case length > 0 && overlaps:
			spans[last].End = max(spans[last].End, i+length)
		case length > 0:
			spans = append(spans, Span{i, i + length})
		}
	}
	return spans, len(data)
}

// match returns the length of the longest secret that data starts with, and whether data may be
// the start of a longer one.
func (m *Masker) match(data []byte) (length int, partial bool) {
	if len(data) < MinLength {
		return 0, true
	}
	for _, text := range m.byPrefix[[MinLength]byte(data)] {
		switch shared := min(len(text), len(data)); {
		case string(data[:shared]) != text[:shared]:
		case shared < len(text):
			partial = true
		default:
			length = max(length, shared)
		}
	}
	return length, partial
}

// Mask returns text with Placeholder for each secret.
func (m *Masker) Mask(text string) string {
	spans, _ := m.Find([]byte(text), false)
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	done := 0
	for _, span := range spans {
		masked.WriteString(text[done:span.Start])
		masked.WriteString(Placeholder)
		done = span.End
	}
	return masked.String() + text[done:]
}

// MaskValue returns v with every secret in it masked.
func (m *Masker) MaskValue(v value.Value) value.Value {
	switch v.Kind() {
	case value.KindList:
		return value.ListOf(v.List(), m.MaskValue)
	case value.KindMap:
		masked := value.Fields{}
		for key, field := range v.Map() {
			masked[m.Mask(key)] = m.MaskValue(field)
		}
		return value.Map(masked)
	case value.KindUnavailable:
		return value.String(v.Text())
	default:
		if masked := m.Mask(v.Text()); masked != v.Text() {
			return value.String(masked)
		}
		return v
	}
}
