package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"starter/internal/state/store"
)

// kept is something that outlives runs. No run replaces one unasked.
type kept struct {
	Format  int    `json:"format"`
	Name    string `json:"name"`
	HostKey string `json:"host_key,omitempty"`
	Sealed  []byte `json:"sealed,omitempty"`
	// Given is set for a secret whose format is the user's choice, and not its step's.
	Given bool `json:"given,omitempty"`
}

func (l Ledger) recall(key string) (entry kept, found bool, err error) {
	entry, err = get[kept](l, key)
	if errors.Is(err, ErrDamaged) || err == nil && entry.Format <= Format && entry.HostKey == "" && entry.Sealed == nil {
		return entry, false, fmt.Errorf("%s in the store is %w\n  restore it from a backup, or give it up with `starter repair`", key, ErrDamaged)
	}
	if err != nil {
		return entry, false, store.UnlessMissing(err)
	}
	return entry, true, checkFormat(key, entry.Format)
}

// keep stores entry unless key is taken, and returns whatever is stored there now.
func (l Ledger) keep(key string, entry kept) (kept, error) {
	entry.Format = Format
	data, err := json.Marshal(entry)
	if err == nil {
		err = l.Store.Create(key, data)
	}
	if errors.Is(err, fs.ErrExist) {
		entry, _, err = l.recall(key)
	}
	return entry, err
}

func pinKey(machine string) string { return "pins/" + digest(machine) + ".json" }

// Pin returns the host key that machine showed on first contact.
func (l Ledger) Pin(machine string) (hostKey string, found bool, err error) {
	entry, found, err := l.recall(pinKey(machine))
	return entry.HostKey, found, err
}

// SetPin records the host key of a machine on first contact.
func (l Ledger) SetPin(machine, hostKey string) error {
	entry, err := l.keep(pinKey(machine), kept{Name: machine, HostKey: hostKey})
	if err == nil && entry.HostKey != hostKey {
		return errors.New("machine " + machine + " has shown two different host keys")
	}
	return err
}

func secretsFolder(estate string) string { return estateFolder(estate) + "/secrets" }

func secretKey(estate, name string) string {
	return secretsFolder(estate) + "/" + digest(name) + ".json"
}

// KeepSecret stores a sealed secret for an estate, unless it has one of that name already.
// It returns the one that stands.
func (l Ledger) KeepSecret(estate, name string, sealed []byte) ([]byte, error) {
	entry, err := l.keep(secretKey(estate, name), kept{Name: name, Sealed: sealed})
	return entry.Sealed, err
}

// Secrets returns an estate's sealed secrets by name.
func (l Ledger) Secrets(estate string) (map[string][]byte, error) {
	files, err := l.Store.List(secretsFolder(estate))
	if err != nil {
		return nil, err
	}
	secrets := make(map[string][]byte, len(files))
	for _, file := range files {
		entry, _, err := l.recall(secretsFolder(estate) + "/" + file)
		if err != nil {
			return nil, err
		}
		secrets[entry.Name] = entry.Sealed
	}
	return secrets, nil
}
