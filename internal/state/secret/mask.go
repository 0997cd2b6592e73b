package secret

import (
	"encoding/base64"
	"slices"
	"strings"
	"sync"

	"starter/internal/base/value"
)

// Placeholder stands where a secret was.
const Placeholder = "[sensitive]"

const (
	// minLength is the length of the shortest text that is masked.
	minLength = 3
	// minLineLength keeps the short lines of a longer secret, such as "}" or "---", unmasked.
	minLineLength = 8
	// base64LineLength is where the base64 command breaks its lines.
	base64LineLength = 76
	// minLooseLength and minEncodedLength keep a short secret from being found where it is not.
	minLooseLength, minEncodedLength = 4, 5
	// maxSpelledOut is the size of the largest secret that is also masked in the rarer spellings.
	maxSpelledOut = 64 << 10
	// A long form is looked for as windows that overlap, so the work for each byte of data is bounded.
	window, overlap = 128, 8
	// maxHeld bounds how much of one run of secrets is offered again.
	maxHeld = 64 << 10
)

// Masker finds known secrets in text. The zero value is ready, and it is safe for concurrent use.
type Masker struct {
	mu sync.RWMutex
	// secrets holds what Add was given. All that is masked is in exact, or without its gaps in loose.
	secrets      map[string]bool
	exact, loose trie
	starts       *starts
}

// Add makes text a secret, along with each of its lines and its usual encodings.
// It reports whether the secret is new.
func (m *Masker) Add(text string) bool {
	trimmed := strings.TrimSpace(text)
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(trimmed) < minLength || m.secrets[trimmed] {
		return false
	}
	if m.secrets == nil {
		m.secrets, m.starts = map[string]bool{}, new(starts)
	}
	m.secrets[trimmed] = true
	for _, form := range slices.Compact(slices.Sorted(slices.Values(escapedForms(trimmed)))) {
		m.add(&m.exact, form, minLength)
		m.add(&m.loose, withoutGaps(form), minLooseLength)
	}
	for line := range strings.Lines(trimmed) {
		m.add(&m.exact, strings.TrimSpace(line), minLineLength)
		m.add(&m.loose, withoutGaps(strings.TrimSpace(line)), minLineLength)
	}
	for _, plain := range []string{text, trimmed, trimmed + "\n"} {
		encoded := base64.RawStdEncoding.EncodeToString([]byte(plain))
		m.add(&m.exact, encoded, minLength)
		for at := 0; at < len(encoded); at += base64LineLength {
			m.add(&m.exact, encoded[at:min(at+base64LineLength, len(encoded))], minLineLength)
		}
	}
	for _, form := range slices.Compact(slices.Sorted(slices.Values(encodedForms(trimmed)))) {
		m.add(&m.loose, form, minEncodedLength)
		m.addTails(form[:min(window, len(form))])
	}
	return true
}

func (m *Masker) add(forms *trie, form string, shortest int) {
	for start := 0; len(form) >= shortest; start += window - overlap {
		part := form[max(0, min(start, len(form)-window)):min(start+window, len(form))]
		forms.add(part)
		m.starts.add(part)
		if forms == &m.loose && start > 0 {
			m.addTails(part)
		}
		if start+window >= len(form) {
			return
		}
	}
}

// addTails covers what is left of a window if a line breaks too early in it for the match to go on.
func (m *Masker) addTails(part string) {
	for start := 1; start < min(minBeforeBreak, len(part)); start++ {
		m.add(&m.loose, part[start:], minEncodedLength+1)
	}
}

// Span is the part of a text from Start up to End.
type Span struct{ Start, End int }

// Find returns the secrets in data[:settled], in order, with those that overlap joined. When more
// data may follow, data[settled:] could be the start of a secret and must be offered again.
func (m *Masker) Find(data []byte, more bool) (spans []Span, settled int) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if len(m.secrets) == 0 {
		return nil, len(data)
	}
	furthest := 0 // the start of the match that reaches furthest
	for i := m.starts.next(data, 0); i < len(data); i = m.starts.next(data, i+1) {
		length, partial := m.exact.match(data[i:])
		looseLength, loosePartial := m.loose.matchLoosely(data[i:])
		length, partial = max(length, looseLength), more && (partial || loosePartial)
		last := len(spans) - 1
		overlaps := last >= 0 && i < spans[last].End
		switch {
		case partial && overlaps && furthest-spans[last].Start > maxHeld:
			spans[last].End = furthest
			return spans, furthest
		case partial && overlaps:
			return spans[:last], spans[last].Start
		case partial:
			return spans, i
		case overlaps && i+length > spans[last].End:
			spans[last].End, furthest = i+length, i
		case length > 0 && !overlaps:
			spans, furthest = append(spans, Span{i, i + length}), i
		}
	}
	return spans, len(data)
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
func (m *Masker) MaskValue(v value.Value) value.Value { return v.Rewritten(m.Mask) }
