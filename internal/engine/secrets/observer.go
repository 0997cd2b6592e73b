package secrets

import (
	"cmp"
	"maps"
	"slices"

	"starter/internal/base/value"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// Observer masks values as the execution of a run in another process would. It is not safe for concurrent use.
type Observer struct {
	runs   ledger.Ledger
	key    *secret.Key
	masker secret.Masker
	reader *ledger.Reader
	// known counts the run's secrets that masker has, and is -1 until it has the estate's.
	known int
}

// NewObserver returns the observer of a stored run.
func NewObserver(runs ledger.Ledger, key *secret.Key, id string) (*Observer, error) {
	reader, err := runs.Follow(id)
	return &Observer{runs: runs, key: key, reader: reader, known: -1}, err
}

// MaskValue masks every secret that the run has recorded so far.
func (o *Observer) MaskValue(v value.Value) (value.Value, error) {
	if err := o.reader.Read(func(ledger.Record) {}); err != nil {
		return value.Value{}, err
	}
	if secrets := o.reader.Run.Secrets; len(secrets) > o.known {
		ofEstate, err := o.runs.Secrets(o.reader.Run.Estate)
		if err = cmp.Or(err, maskAll(&o.masker, o.key, slices.AppendSeq(slices.Clip(secrets[max(0, o.known):]), maps.Values(ofEstate)))); err != nil {
			return value.Value{}, err
		}
		o.known = len(secrets)
	}
	return o.masker.MaskValue(v), nil
}
