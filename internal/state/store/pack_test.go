package store_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/state/store"
)

func TestAPackedRunBehavesAsItsFilesDid(t *testing.T) {
	folder := store.Folder(t.TempDir())
	for _, key := range []string{"runs/a/end.json", "runs/a/cancel/halt", "runs/a/ledger/1", "runs/b/run.json"} {
		require.NoError(t, folder.Put(key, []byte(key)))
	}
	list := func(key string) []string {
		names, err := folder.List(key)
		require.NoError(t, err)
		return names
	}
	read := func(key string, offset int64) string {
		blob, err := folder.Open(key, offset)
		require.NoError(t, err)
		defer blob.Close()
		data, err := io.ReadAll(blob)
		require.NoError(t, err)
		return string(data)
	}
	require.NoError(t, folder.Pack("a"))
	require.NoDirExists(t, filepath.Join(string(folder), "runs/a"))
	require.Equal(t, []string{"a", "b"}, list("runs"))
	require.Equal(t, []string{"cancel", "end.json", "ledger"}, list("runs/a"))
	require.Empty(t, list("runs/a/end.json"))
	require.Equal(t, "ledger/1", read("runs/a/ledger/1", 7))
	_, err := folder.Open("runs/a/ledger/2", 0)
	require.ErrorIs(t, err, fs.ErrNotExist)

	// As in a resume.
	_, err = folder.Append("runs/a/ledger/1")
	require.ErrorIs(t, err, fs.ErrExist)
	require.ErrorIs(t, folder.Create("runs/a/end.json", nil), fs.ErrExist)
	require.NoError(t, folder.Create("runs/a/ledger/2", nil))
	require.NoError(t, folder.Put("runs/a/end.json", []byte("later")))
	require.NoError(t, folder.Delete("runs/a/cancel"))
	require.NoError(t, folder.Pack("a"))
	require.Equal(t, []string{"a", "b"}, list("runs"))
	require.Equal(t, []string{"end.json", "ledger"}, list("runs/a"))
	require.Equal(t, []string{"1", "2"}, list("runs/a/ledger"))
	require.Equal(t, "later", read("runs/a/end.json", 0))

	require.NoError(t, os.Truncate(filepath.Join(string(folder), "runs/a.zip"), 40))
	require.Empty(t, read("runs/a/ledger/1", 0), "damage shows as an emptied file")
	require.NoError(t, folder.Delete("runs/a"))
	require.Equal(t, []string{"b"}, list("runs"))
}
