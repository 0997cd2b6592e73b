package engine

import (
	"maps"
	"sync"

	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// memory implements kind.Memory. Its facts are kept in the ledger as sightings.
type memory struct {
	execution *Execution
	mu        sync.Mutex
	// own has the names under which this execution has remembered something.
	own map[string]bool
}

func (m *memory) query(name string) string { return m.execution.Key.Fingerprint("memory", name) }

func (m *memory) latest(name string) (facts map[string]string, err error) {
	if sightings := m.execution.sightings(m.query(name)); len(sightings) > 0 {
		err = secret.OpenJSON(m.execution.Key, sightings[len(sightings)-1].Item.Found, &facts)
	}
	return facts, err
}

func (m *memory) record(name string, facts map[string]string) {
	sealed, _ := secret.SealJSON(m.execution.Key, facts) // strings always encode
	m.execution.Writer.Add(ledger.Record{Sighting: &ledger.Sighting{Query: m.query(name), Found: sealed}})
}

func (m *memory) Inherited(name string) (map[string]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.own[name] {
		return nil, nil
	}
	return m.latest(name)
}

func (m *memory) Remember(name string, facts map[string]string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.own[name] = true
	before, err := m.latest(name)
	if err == nil && !maps.Equal(before, facts) {
		m.record(name, facts)
	}
	return err
}

func (m *memory) KeepFirst(name string, facts map[string]string) (map[string]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before, err := m.latest(name)
	all := maps.Clone(facts)
	if maps.Copy(all, before); err == nil && len(all) > len(before) {
		m.record(name, all)
	}
	return all, err
}
