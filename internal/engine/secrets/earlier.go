package secrets

import (
	"sync"

	"starter/internal/base/lists"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// earlier has the secrets of the plan's recent runs, which its hosts' files may still hold.
type earlier struct {
	loading sync.Once
	masker  secret.Masker
}

// FoundIn reports whether text holds a secret of this run, or of one of the last few runs of its plan.
func (k *Keeper) FoundIn(text []byte) bool {
	if found := holds(&k.masker, text); found || len(text) == 0 {
		return found
	}
	k.earlier.loading.Do(k.loadEarlier)
	return holds(&k.earlier.masker, text)
}

func holds(masker *secret.Masker, text []byte) bool {
	spans, _ := masker.Find(text, false)
	return len(spans) > 0
}

// loadEarlier passes over a run that cannot be read, as if it had been pruned.
func (k *Keeper) loadEarlier() {
	const mostRuns = 10
	own := ledger.Look(k.writer, func(run *ledger.Run) ledger.Header { return run.Header })
	entries, _ := k.runs.Entries()
	others := lists.Filter(entries, func(entry ledger.Entry) bool { return entry.ID != own.ID && entry.Of(own) })
	for _, entry := range others[:min(len(others), mostRuns)] {
		if run, err := k.runs.Load(entry.ID); err == nil {
			_ = maskAll(&k.earlier.masker, k.key, run.Secrets)
		}
	}
}
