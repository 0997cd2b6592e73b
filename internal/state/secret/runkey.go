package secret

import (
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"sync"
)

// Each run makes its fingerprints with a key of its own, which is sealed in its header. So a run can be
// given to another store, and the key that goes with it says nothing of any other run.

type runKey struct {
	// Hashing is nil if the run's fingerprints can no longer be made.
	Hashing []byte `json:"hashing,omitempty"`
	// Aliases maps fingerprints to those that the ledger has in their place. See Translation.
	Aliases map[string]string `json:"aliases,omitempty"`
}

// ErrLeftBehind says that a run has moved from another store, and the key of its fingerprints has not.
var ErrLeftBehind = errors.New("the key that tells its finished work stayed in the state folder")

func (k *Key) sealRunKey(own runKey) []byte {
	sealed, _ := SealJSON(k, own) // bytes and strings always encode
	return sealed
}

func (k *Key) hashingOf(run string) []byte {
	derived, _ := hkdf.Expand(sha256.New, k.hashing, "run "+run, sha256.Size) // fails only on a far greater length
	return derived
}

// NewRunKey returns the sealed key of a new run. Two workers that start the same run get the same key.
func (k *Key) NewRunKey(run string) []byte { return k.sealRunKey(runKey{Hashing: k.hashingOf(run)}) }

// LeftBehind returns what stands for the key of a run that has moved without one.
func (k *Key) LeftBehind() []byte { return k.sealRunKey(runKey{}) }

// ForRun returns k with the fingerprints of the run whose sealed key is given. A run of the first
// release has none, and uses the store's.
func (k *Key) ForRun(sealed []byte) (*Key, error) {
	if sealed == nil {
		return k, nil
	}
	own := *k
	own.run = runKey{}
	err := OpenJSON(k, sealed, &own.run)
	if err == nil && own.run.Hashing == nil {
		err = ErrLeftBehind
	}
	return &own, err
}

// Translation gives a run that used its store's key one of its own. The old key cannot go with the run, since
// it would test guesses about the store's other runs. So the run's fingerprints are made once more with both keys,
// and each old one becomes an alias of the new. It is safe for concurrent use.
type Translation struct {
	mu  sync.Mutex
	own runKey
	old map[string]bool
}

// shortest is the length to which a fingerprint is cut in the name of a step.
const shortest = 10

// Translating returns k, with each fingerprint that it makes noted in the translation.
func (k *Key) Translating(run string) (*Key, *Translation) {
	noting := *k
	noting.translation = &Translation{own: runKey{k.hashingOf(run), map[string]string{}}, old: map[string]bool{}}
	return &noting, noting.translation
}

func (t *Translation) note(old string, message []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.own.Aliases[fingerprint(t.own.Hashing, message)], t.old[old[:shortest]] = old, true
}

// Has reports whether the new key can make an old fingerprint, which may have been cut short.
func (t *Translation) Has(old string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.old[old[:min(len(old), shortest)]]
}

// Seal returns the run's new key, for ForRun.
func (t *Translation) Seal(with *Key) []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return with.sealRunKey(t.own)
}
