// Package secrets keeps a run's secrets out of what is stored and shown, and has those of its estate.
package secrets

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"regexp"
	"sync"

	"starter/internal/base/value"
	"starter/internal/plan/expr"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// plainAnswer matches the pieces of a sensitive step's output that say only how it went. They would be
// masked everywhere, and the gaps would give them away.
var plainAnswer = regexp.MustCompile(`(?i)^\s*(true|false|yes|off|null|none|done|\d{3})\s*$`)

// Keeper has the secrets of one execution. It is safe for concurrent use.
type Keeper struct {
	runs    ledger.Ledger
	writer  *ledger.Writer
	key     *secret.Key
	mode    mode
	masker  secret.Masker
	estate  estate
	earlier earlier
	// movedMarks is Ledger.MovedMarks, read when a host first has a mark.
	movedMarks func() map[string]string
}

// mode is what a keeper does about a secret that the estate lacks.
type mode int

const (
	inEarnest mode = iota // stores it
	dryRun                // can see no further
	review                // goes on with a stand-in
)

// Open returns the keeper of the execution that writer records.
func Open(runs ledger.Ledger, writer *ledger.Writer, key *secret.Key, isDryRun bool) (*Keeper, error) {
	k := &Keeper{runs: runs, writer: writer, key: key}
	k.movedMarks = sync.OnceValue(func() map[string]string {
		marks, _ := runs.MovedMarks() // a host whose mark is not known is refused
		return marks
	})
	if isDryRun {
		k.mode = dryRun
	}
	return k, k.recall()
}

// ForReview returns a keeper that knows the same secrets, and stores none.
func (k *Keeper) ForReview(writer *ledger.Writer) (*Keeper, error) {
	fork := &Keeper{runs: k.runs, writer: writer, key: k.key, mode: review, movedMarks: k.movedMarks}
	return fork, fork.recall()
}

// UseStandIns has a dry run go on where the estate lacks a secret, with a value that is never stored.
func (k *Keeper) UseStandIns() { k.mode = review }

func (k *Keeper) recall() error {
	k.estate.texts, k.estate.credentials = map[string]string{}, map[string]bool{}
	ofRun := ledger.Look(k.writer, func(run *ledger.Run) [][]byte {
		k.estate.name, k.estate.environment, k.estate.policy = run.Estate, run.Environment, run.SecretsPolicy
		return run.Secrets
	})
	return cmp.Or(k.load(), maskAll(&k.masker, k.key, ofRun))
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
func (k *Keeper) Hide(text string) {
	if k.masker.Add(text) {
		k.writer.Add(ledger.Record{Secret: k.key.Seal([]byte(text))})
	}
}

// HideValue hides every string and number in v.
func (k *Keeper) HideValue(v value.Value) {
	v.Leaves(func(leaf value.Value) {
		if kind := leaf.Kind(); kind == value.KindString || kind == value.KindInt || kind == value.KindFloat {
			k.Hide(leaf.Text())
		}
	})
}

// HideOutput hides what a sensitive step gave, and each string and number in it if it is JSON.
func (k *Keeper) HideOutput(text string) {
	parsed, _ := value.ReadJSON(text) // null unless it is JSON
	value.List(value.String(text), parsed).Leaves(func(leaf value.Value) {
		if !plainAnswer.MatchString(leaf.Text()) {
			k.Hide(leaf.Text())
		}
	})
}

// HideDerived makes a secret of what an expression has made from one.
func (k *Keeper) HideDerived(d expr.Derivation) {
	for _, text := range k.masker.Derived(d.From, d.Made, d.Pieces) {
		k.Hide(text)
	}
}

// MaskValue returns v with every secret in it masked.
func (k *Keeper) MaskValue(v value.Value) value.Value { return k.masker.MaskValue(v) }

// Mask returns text with every secret in it masked.
func (k *Keeper) Mask(text string) string { return k.masker.Mask(text) }

// Secrecy says how to mask an attempt's output. With whole, all of it is a secret.
func (k *Keeper) Secrecy(whole bool) ledger.Secrecy {
	return ledger.Secrecy{Key: k.key, Masker: &k.masker, Whole: whole}
}
