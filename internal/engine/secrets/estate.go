package secrets

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"starter/internal/state/ledger"
	"starter/internal/state/secret"
	"starter/internal/steps/kind"
)

// Keeper has the secrets of one execution: those of its run, and those of its estate, which outlast
// runs. It is safe for concurrent use.
type Keeper struct {
	masking
	mode                mode
	estate, environment string
	policy              ledger.SecretsPolicy
	// movedMarks is Ledger.MovedMarks, read when a host first has a mark.
	movedMarks func() map[string]string

	mu sync.Mutex
	// texts has the estate's secrets by name. In a review it also has stand-ins for those that are yet to be made.
	texts map[string]string
	// forHosts holds the names of its credentials: the secrets that the plan gives to hosts.
	forHosts map[string]bool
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
	run := ledger.Look(writer, func(run *ledger.Run) ledger.Run { return *run })
	k := &Keeper{
		masking: masking{runs: runs, writer: writer, key: key}, estate: run.Estate, environment: run.Environment, policy: run.SecretsPolicy,
		texts: map[string]string{}, forHosts: map[string]bool{},
	}
	k.earlier = sync.OnceValue(k.loadEarlier)
	k.movedMarks = sync.OnceValue(func() map[string]string {
		marks, _ := runs.MovedMarks() // a host whose mark is not known is refused
		return marks
	})
	if isDryRun {
		k.mode = dryRun
	}
	texts, err := openAll(runs, key, k.estate)
	k.learn(texts)
	return k, cmp.Or(err, maskAll(&k.masker, key, run.Secrets))
}

// ForReview returns a keeper that knows the same secrets, and stores none.
func (k *Keeper) ForReview(writer *ledger.Writer) (*Keeper, error) {
	fork, err := Open(k.runs, writer, k.key, true)
	fork.mode, fork.movedMarks = review, k.movedMarks
	return fork, err
}

// UseStandIns has a dry run go on where the estate lacks a secret, with a value that is never stored.
func (k *Keeper) UseStandIns() { k.mode = review }

// learn takes in secrets of the estate, and masks them, since other plans may have put them on its hosts.
func (k *Keeper) learn(texts map[string]string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for name, text := range texts {
		k.texts[name] = text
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
	k.mu.Lock()
	defer k.mu.Unlock()
	return len(k.texts) == 0
}

// OfEstate implements kind.Secrets.
func (k *Keeper) OfEstate(name, fresh string, credential bool) (text string, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if credential {
		k.forHosts[name] = true
	}
	text, found := k.texts[name]
	switch {
	case found:
		return text, nil
	case k.mode == dryRun:
		return "", kind.ErrNotYet
	case k.mode == review:
		text = fresh
	default:
		if text, err = k.store(name, fresh, len(k.texts) == 0); err != nil {
			return "", err
		}
	}
	k.texts[name] = text
	mask(&k.masker, text)
	return text, nil
}

// IsGiven implements kind.Secrets.
func (k *Keeper) IsGiven(name string) bool {
	return slices.ContainsFunc([]string{k.estate, k.policy.From}, func(estate string) bool {
		given, _ := k.runs.IsGiven(estate, name) // if the store fails, so does the step
		return given
	})
}

func (k *Keeper) store(name, fresh string, first bool) (string, error) {
	if first && k.policy.IsZero() {
		if err := k.runs.SetUnproven(k.estate, true); err != nil {
			return "", err
		}
	}
	sealed, err := k.runs.KeepSecret(k.estate, name, k.key.Seal([]byte(fresh)))
	if err != nil {
		return "", err
	}
	text, err := k.key.Open(sealed)
	return string(text), err
}

// ObeyPolicy carries out any --secrets-from.
func (k *Keeper) ObeyPolicy() error {
	if k.policy.From == "" {
		return nil
	}
	return k.takeFrom(k.policy.From)
}

// takeFrom gives the estate the secrets of another.
func (k *Keeper) takeFrom(from string) error {
	texts, err := openAll(k.runs, k.key, from)
	if err == nil && len(texts) == 0 {
		err = fmt.Errorf("--secrets-from: the estate %s has no secrets in this store", from)
	}
	if err == nil && k.mode == inEarnest {
		err = k.runs.TakeSecrets(k.estate, from)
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
	unproven, err := k.runs.Unproven(k.estate)
	switch {
	case err != nil || !unproven:
		return err
	case changesExisting && k.policy.IsZero():
		return k.refusal("Terraform would change resources that it already has, with secrets that this store has only just made", "")
	}
	return k.runs.SetUnproven(k.estate, false)
}
