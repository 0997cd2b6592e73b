package report

import (
	"bytes"
	"testing"

	"starter/internal/outline"
)

func TestListTellsLiveFromLostAndSurvivesDamage(t *testing.T) {
	r := record(t, commands("install")...)
	entries, err := r.Ledger.Entries()
	must(t, err)
	table := func() string {
		var out bytes.Buffer
		must(t, Runs(&out, r.List(entries)))
		return out.String()
	}
	says(t, table(), "run1  running", "site  lab\n")
	r.alive.Store(false)
	says(t, table(), "run1  unknown", "lost its worker")
	r.finish(outline.Failed)
	says(t, table(), "run1  failed", "can be resumed")
	must(t, r.Ledger.Supersede(runID, "run2"))
	says(t, table(), "superseded by run2")
	must(t, r.Ledger.Store.Put("runs/run1/run.json", []byte(`{"format":99}`)))
	says(t, table(), "run1  unknown", "upgrade starter")
}
