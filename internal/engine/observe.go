package engine

import (
	"strconv"

	"starter/internal/base/value"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
	"starter/internal/steps/kind"
)

// Observation is something that a program gets from outside itself, other than by a call.
type Observation struct {
	Branch, Kind, Subject string
	// Editable has it read again if no call has made progress since: so the file that a failed
	// call used can be mended.
	Editable bool
	// Intrusive says that getting it changes something or asks somebody, which neither a dry run
	// nor a cancelled one does.
	Intrusive bool
}

// Observe returns what read gives, or what it gave at this point of an earlier execution, so that
// a program takes the same way again. It is for time, randomness, prompts and files, and is stored sealed.
func (p *Program) Observe(o Observation, read func() (value.Value, error)) (value.Value, error) {
	earlier, record, err := p.Foresee(o)
	switch {
	case record == nil:
		return earlier, err
	case o.Intrusive && p.Step.Execution.DryRun:
		return value.Value{}, kind.ErrNotYet
	case o.Intrusive && p.Step.halt.Err() != nil:
		return value.Value{}, ErrStopped
	}
	found, err := read()
	if err != nil {
		return found, err
	}
	return found, record(found)
}

// Foresee is Observe for what a program comes to know only later. It gives either what an earlier
// execution recorded, or a function that records it.
func (p *Program) Foresee(o Observation) (earlier value.Value, record func(value.Value) error, err error) {
	e := p.Step.Execution
	parts := []string{string(p.Step.Path), o.Branch, o.Kind, o.Subject}
	name := e.Key.Fingerprint(parts...) + "-" + strconv.Itoa(p.count(parts...))
	if seen := e.sightings(name); len(seen) > 0 {
		if last := seen[len(seen)-1]; !o.Editable || last.Seq < p.earlier.SeenFrom(o.Branch, "") {
			err = secret.OpenJSON(e.Key, last.Item.Found, &earlier)
			return earlier, nil, err
		}
	}
	return value.Value{}, func(found value.Value) error {
		encoded, err := found.MarshalJSON()
		if err != nil {
			return err
		}
		// Otherwise the next attempt's sync makes this durable, before anything is done on the strength of it.
		if e.Writer.Add(ledger.Record{Sighting: &ledger.Sighting{Query: name, Found: e.Key.Seal(encoded)}}); o.Intrusive {
			return e.Writer.Sync()
		}
		return nil
	}, nil
}
