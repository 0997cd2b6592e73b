// Package secrets keeps a run's secrets out of what is stored and shown, and has those of its estate.
package secrets

import (
	"crypto/x509"
	"encoding/base64"
	"regexp"

	"starter/internal/base/value"
	"starter/internal/plan/expr"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// plainAnswer matches the pieces of a sensitive step's output that say only how it went. They would be
// masked everywhere, and the gaps would give them away.
var plainAnswer = regexp.MustCompile(`(?i)^\s*(true|false|yes|off|null|none|done|\d{3})\s*$`)

// masking keeps secrets out of what an execution stores and shows. It is safe for concurrent use.
type masking struct {
	runs   ledger.Ledger
	writer *ledger.Writer
	key    *secret.Key
	masker secret.Masker
	// earlier has the secrets of the plan's recent runs, which its hosts' files may still hold.
	earlier func() *secret.Masker
}

// mask leaves out a certificate, which an estate keeps among its secrets though it is public.
func mask(masker *secret.Masker, text string) {
	der, _ := base64.StdEncoding.DecodeString(text) // anything else then fails to parse
	if _, err := x509.ParseCertificate(der); err != nil {
		masker.Add(text)
	}
}

func maskAll(masker *secret.Masker, key *secret.Key, secrets [][]byte) error {
	for _, sealed := range secrets {
		text, err := key.Open(sealed)
		if err != nil {
			return err
		}
		mask(masker, string(text))
	}
	return nil
}

// Hide masks text from now on, in this execution and in every later one.
func (m *masking) Hide(text string) {
	if m.masker.Add(text) {
		m.writer.Add(ledger.Record{Secret: m.key.Seal([]byte(text))})
	}
}

// HideValue hides every string and number in v.
func (m *masking) HideValue(v value.Value) {
	v.Leaves(func(leaf value.Value) {
		if kind := leaf.Kind(); kind == value.KindString || kind == value.KindInt || kind == value.KindFloat {
			m.Hide(leaf.Text())
		}
	})
}

// HideOutput hides what a sensitive step gave, and each string and number in it if it is JSON.
func (m *masking) HideOutput(text string) {
	parsed, _ := value.ReadJSON(text) // null unless it is JSON
	value.List(value.String(text), parsed).Leaves(func(leaf value.Value) {
		if !plainAnswer.MatchString(leaf.Text()) {
			m.Hide(leaf.Text())
		}
	})
}

// HideDerived makes a secret of what an expression has made from one.
func (m *masking) HideDerived(d expr.Derivation) {
	for _, text := range m.masker.Derived(d.From, d.Made, d.Pieces) {
		m.Hide(text)
	}
}

// MaskValue returns v with every secret in it masked.
func (m *masking) MaskValue(v value.Value) value.Value { return m.masker.MaskValue(v) }

// Mask returns text with every secret in it masked.
func (m *masking) Mask(text string) string { return m.masker.Mask(text) }

// Secrecy says how to mask an attempt's output. With whole, all of it is a secret.
func (m *masking) Secrecy(whole bool) ledger.Secrecy {
	return ledger.Secrecy{Key: m.key, Masker: &m.masker, Whole: whole}
}
