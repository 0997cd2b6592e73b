package secrets

import (
	"starter/internal/base/lists"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// FoundIn reports whether text holds a secret of this run, or of one of the last few runs of its plan.
func (m *masking) FoundIn(text []byte) bool {
	return holds(&m.masker, text) || len(text) > 0 && holds(m.earlier(), text)
}

func holds(masker *secret.Masker, text []byte) bool {
	spans, _ := masker.Find(text, false)
	return len(spans) > 0
}

// loadEarlier passes over a run that cannot be read, as if it had been pruned.
func (m *masking) loadEarlier() *secret.Masker {
	const mostRuns = 10
	masker := &secret.Masker{}
	own := ledger.Look(m.writer, func(run *ledger.Run) ledger.Header { return run.Header })
	entries, _ := m.runs.Entries()
	others := lists.Filter(entries, func(entry ledger.Entry) bool { return entry.ID != own.ID && entry.Of(own) })
	for _, entry := range others[:min(len(others), mostRuns)] {
		if run, err := m.runs.Load(entry.ID); err == nil {
			_ = maskAll(masker, m.key, run.Secrets)
		}
	}
	return masker
}
