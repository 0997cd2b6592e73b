package credentials

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"starter/internal/base/diag"
	"starter/internal/run/installation"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
	"starter/internal/steps/certificate"
)

// Estate is the generated secrets of one estate.
type Estate struct {
	Name   string
	inst   installation.Installation
	key    *secret.Key
	sealed map[string][]byte
}

// OpenEstate reads an estate's secrets.
func OpenEstate(inst installation.Installation, name string) (*Estate, error) {
	key, err := inst.Key()
	if err != nil {
		return nil, err
	}
	sealed, err := inst.Ledger.Secrets(name)
	return &Estate{name, inst, key, sealed}, cmp.Or(err, inst.CheckNotMoved(name))
}

// Listed is a secret without its value.
type Listed struct {
	Name string `json:"name"`
	// Replaced is when it last got another value.
	Replaced time.Time `json:"replaced,omitzero"`
}

// List returns the secrets by name.
func (e *Estate) List() []Listed {
	listed := []Listed{}
	for _, name := range e.names() {
		_, at := e.previous(name)
		listed = append(listed, Listed{name, at})
	}
	return listed
}

func (e *Estate) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.sealed)), func(stored string) bool {
		_, until := ledger.Retired(stored)
		return !until.IsZero()
	})
}

// previous returns the stored name of the value that a secret had before its present one.
func (e *Estate) previous(name string) (stored string, latest time.Time) {
	for candidate := range e.sealed {
		if of, until := ledger.Retired(candidate); of == name && until.After(latest) {
			stored, latest = candidate, until
		}
	}
	return stored, latest
}

// Value returns a secret, or the value that it had before.
func (e *Estate) Value(name string, previous bool) (string, error) {
	if e.sealed[name] == nil {
		return "", diag.Problem{
			Cause:  fmt.Sprintf("the estate %s has no secret %q", e.Name, name),
			Remedy: cmp.Or(diag.Suggest(name, e.names()), "it has none yet; --estate names another estate"),
		}
	}
	stored := name
	if previous {
		if stored, _ = e.previous(name); stored == "" {
			return "", diag.Problem{Cause: fmt.Sprintf("the secret %q has had no other value", name)}
		}
	}
	text, err := e.key.Open(e.sealed[stored])
	return string(text), err
}

// Set gives a secret a value of the user's, and reports whether it had another.
func (e *Estate) Set(name, text string) (replaced bool, _ error) {
	const shortest = 3 // the least that is masked
	if len(strings.TrimSpace(text)) < shortest {
		return false, diag.Problem{Cause: fmt.Sprintf("a secret needs at least %d characters", shortest)}
	}
	if present, err := e.Value(name, false); err == nil && present == text {
		return false, nil
	}
	return e.sealed[name] != nil, e.replace(name, text, true)
}

// Rotate gives a secret a new random value, of the format and length that it has.
func (e *Estate) Rotate(name string) error {
	present, err := e.Value(name, false)
	if err != nil {
		return err
	}
	given, err := e.inst.Ledger.IsGiven(e.Name, name)
	if err != nil {
		return err
	}
	for _, format := range []string{"uuid", "hex", "base64", "password"} {
		if !given && secret.Fits(present, format, len(present)) {
			return e.replace(name, secret.Generate(format, len(present)), false)
		}
	}
	return e.replace(name, secret.Generate("password", 32), true)
}

func (e *Estate) replace(name, text string, given bool) error {
	if _, until := ledger.Retired(name); name == "" || !until.IsZero() || certificate.Reserves(name) {
		return diag.Problem{Cause: fmt.Sprintf("%q is not the name of a `secret` step's value", name), Remedy: "to replace a certificate or its authority, give it another name in the plan"}
	}
	// A run that is going has the old value, and would go on handing it out.
	holder, err := e.inst.Ledger.LastHolder(e.Name)
	if err != nil {
		return err
	}
	if holder != "" && e.inst.Alive(holder) {
		return diag.Problem{Cause: fmt.Sprintf("estate %s is busy: run %s is running", e.Name, holder), Remedy: "wait for it to end"}
	}
	return e.inst.Ledger.ReplaceSecret(e.Name, name, e.key.Seal([]byte(text)), given)
}
