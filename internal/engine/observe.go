package engine

import (
	"strconv"

	"starter/internal/ledger"
	"starter/internal/value"
)

// Observe returns what read gives, or what it gave at this point of an earlier execution, so that
// a program takes the same way again. It is for time, randomness, prompts and files, and is stored
// sealed. What is editable is read again if no call has made progress since: so the file that a
// failed call used can be mended.
func (p *Program) Observe(kind, subject string, editable bool, read func() (value.Value, error)) (value.Value, error) {
	e := p.Step.Execution
	name := e.Key.Fingerprint(string(p.Step.key), kind, subject)
	p.mu.Lock()
	p.observed[name]++
	name += "-" + strconv.Itoa(p.observed[name])
	p.mu.Unlock()

	if seen := e.sightings(name); len(seen) > 0 {
		if last := seen[len(seen)-1]; !editable || last.Seq < p.earlier.lastProgress {
			return unseal[value.Value](e.Key, last.Item.Found)
		}
	}
	found, err := read()
	if err != nil {
		return found, err
	}
	encoded, err := found.MarshalJSON()
	if err == nil {
		// The next attempt's sync makes this durable before anything is done on the strength of it.
		e.Writer.Add(ledger.Record{Sighting: &ledger.Sighting{Query: name, Found: e.Key.Seal(encoded)}})
	}
	return found, err
}
