package engine

import (
	"slices"
	"strings"

	"starter/internal/host"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// Foothold is a host and a user there who may have a journal of the run.
type Foothold struct {
	Endpoint host.Endpoint `json:"endpoint"`
	RunAs    string        `json:"run_as,omitempty"`
}

// Footprint returns each foothold of a run, once.
func Footprint(run *ledger.Run, key *secret.Key) ([]Foothold, error) {
	var footholds []Foothold
	seen := map[string]bool{}
	for _, sealed := range run.Footholds {
		var foothold Foothold
		if err := secret.OpenJSON(key, sealed, &foothold); err != nil {
			return nil, err
		}
		if !seen[foothold.name()] {
			seen[foothold.name()] = true
			footholds = append(footholds, foothold)
		}
	}
	return footholds, nil
}

func (f Foothold) name() string {
	return f.Endpoint.Machine + " " + f.Endpoint.User + "@" + f.Endpoint.Address() + " " + f.RunAs
}

func (m *machines) recordFoothold(foothold Foothold) {
	m.footholds.Obtain(foothold.name(), func() bool {
		sealed, _ := secret.SealJSON(m.key, foothold) // strings and numbers always encode
		m.writer.Add(ledger.Record{Foothold: sealed})
		return true
	})
}

// footholdOf returns the host of an attempt, as it was reached then.
func (m *machines) footholdOf(attempt ledger.Attempt) (endpoint host.Endpoint, found bool) {
	place, _, _ := strings.Cut(attempt.Machine, ledger.HostKeySeparator)
	for _, sealed := range slices.Backward(ledger.Look(m.writer, func(run *ledger.Run) [][]byte { return run.Footholds })) {
		var foothold Foothold
		err := secret.OpenJSON(m.key, sealed, &foothold)
		if at := foothold.Endpoint; err == nil && attempt.BootID != "" && (at.Name == attempt.On || attempt.On == "" && m.key.Fingerprint(identityOf(at)) == place) {
			return at, true
		}
	}
	return endpoint, false
}
