package secrets

import (
	"fmt"
	"slices"
	"sync"

	"starter/internal/state/ledger"
	"starter/internal/state/secret"
	"starter/internal/steps/kind"
)

// estate is the secrets that outlast runs. It is safe for concurrent use.
type estate struct {
	name, environment string
	policy            ledger.SecretsPolicy

	mu sync.Mutex
	// texts has the secrets by name. In a review it also has stand-ins for those that are yet to be made.
	texts map[string]string
	// credentials holds the names of those that the plan gives to hosts.
	credentials map[string]bool
}

// load reads the estate's secrets, and masks them, since other plans may have put them on its hosts.
func (k *Keeper) load() error {
	texts, err := openAll(k.runs, k.key, k.estate.name)
	k.learn(texts)
	return err
}

func (k *Keeper) learn(texts map[string]string) {
	k.estate.mu.Lock()
	defer k.estate.mu.Unlock()
	for name, text := range texts {
		k.estate.texts[name] = text
		mask(&k.masker, text)
	}
}

func openAll(runs ledger.Ledger, key *secret.Key, estate string) (map[string]string, error) {
	stored, err := runs.Secrets(estate)
	texts := make(map[string]string, len(stored))
	for name, sealed := range stored {
		text, err := key.Open(sealed)
		if err != nil {
			return nil, err
		}
		texts[name] = string(text)
	}
	return texts, err
}

// HasNone reports whether the estate has no secrets.
func (k *Keeper) HasNone() bool {
	k.estate.mu.Lock()
	defer k.estate.mu.Unlock()
	return len(k.estate.texts) == 0
}

// OfEstate implements kind.Secrets.
func (k *Keeper) OfEstate(name, fresh string, credential bool) (text string, err error) {
	s := &k.estate
	s.mu.Lock()
	defer s.mu.Unlock()
	if credential {
		s.credentials[name] = true
	}
	text, found := s.texts[name]
	switch {
	case found:
		return text, nil
	case k.mode == dryRun:
		return "", kind.ErrNotYet
	case k.mode == review:
		text = fresh
	default:
		if text, err = k.store(name, fresh, len(s.texts) == 0); err != nil {
			return "", err
		}
	}
	s.texts[name] = text
	mask(&k.masker, text)
	return text, nil
}

// IsGiven implements kind.Secrets.
func (k *Keeper) IsGiven(name string) bool {
	return slices.ContainsFunc([]string{k.estate.name, k.estate.policy.From}, func(estate string) bool {
		given, _ := k.runs.IsGiven(estate, name) // if the store fails, so does the step
		return given
	})
}

func (k *Keeper) store(name, fresh string, first bool) (string, error) {
	if first && k.estate.policy.IsZero() {
		if err := k.runs.SetUnproven(k.estate.name, true); err != nil {
			return "", err
		}
	}
	sealed, err := k.runs.KeepSecret(k.estate.name, name, k.key.Seal([]byte(fresh)))
	if err != nil {
		return "", err
	}
	text, err := k.key.Open(sealed)
	return string(text), err
}

// ObeyPolicy carries out any --secrets-from.
func (k *Keeper) ObeyPolicy() error {
	if k.estate.policy.From == "" {
		return nil
	}
	return k.takeFrom(k.estate.policy.From)
}

// takeFrom gives the estate the secrets of another.
func (k *Keeper) takeFrom(from string) error {
	texts, err := openAll(k.runs, k.key, from)
	if err == nil && len(texts) == 0 {
		err = fmt.Errorf("--secrets-from: the estate %s has no secrets in this store", from)
	}
	if err == nil && k.mode == inEarnest {
		err = k.runs.TakeSecrets(k.estate.name, from)
	}
	if err == nil {
		k.learn(texts)
	}
	return err
}

// Vouch implements kind.Secrets.
func (k *Keeper) Vouch(input string, changesExisting bool) error {
	if !k.carries(input) {
		return nil
	}
	unproven, err := k.runs.Unproven(k.estate.name)
	switch {
	case err != nil || !unproven:
		return err
	case changesExisting && k.estate.policy.IsZero():
		return k.refusal("Terraform would change resources that it already has, with secrets that this store has only just made", "")
	}
	return k.runs.SetUnproven(k.estate.name, false)
}
