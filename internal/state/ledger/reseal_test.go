package ledger

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/state/secret"
	"starter/internal/state/store"
)

func TestResealingKeepsAWholeLedgerWholeAndADamagedOneDamaged(t *testing.T) {
	var keys [2]*secret.Key
	for i := range keys {
		var err error
		keys[i], err = secret.EnsureKey(filepath.Join(t.TempDir(), "key"))
		require.NoError(t, err)
	}
	runs, header := Ledger{store.Folder(t.TempDir())}, Header{ID: "run"}
	require.NoError(t, runs.Create(header))
	writer, err := runs.Begin(NewRun(header), Begin{Execution: 1})
	require.NoError(t, err)
	writer.Add(Record{Result: &Result{Unit: Unit{Step: "a"}, Stdout: Output{Hidden: keys[0].Seal([]byte("hidden"))}}})
	writer.Add(Record{Notice: "as it was"})
	require.NoError(t, writer.Close())
	whole, err := store.Get(runs.Store, segmentKey("run", 1))
	require.NoError(t, err)

	for _, notice := range []string{"as it was", "changed"} {
		text := bytes.Replace(whole, []byte("as it was"), []byte(notice), 1)
		require.NoError(t, runs.Store.Put(segmentKey("run", 1), resealer{keys[0], keys[1]}.segment(text)))
		run, err := runs.Load("run")
		require.NoError(t, err)
		require.Equal(t, notice == "changed", run.Damage != "", run.Damage)
		require.True(t, keys[1].Opens(run.Work[Unit{Step: "a"}].Result.Stdout.Hidden))
	}
}

func TestAnEstateIsKnownByARunThatRecordedNoHolder(t *testing.T) {
	runs := Ledger{store.Folder(t.TempDir())}
	require.NoError(t, runs.Create(Header{ID: "run", Estate: "shop"}))
	for estate, want := range map[string]bool{"shop": true, "other": false} {
		known, err := runs.Knows(estate)
		require.NoError(t, err)
		require.Equal(t, want, known, estate)
	}
}
