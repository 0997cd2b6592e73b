package daemon

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/server/schema"
)

// Temporal changes its visibility schema without changing that schema's version, so the files
// themselves are pinned.
func TestFormatIsRaisedWithTemporalsSchema(t *testing.T) {
	digests := map[int]string{1: "5f52b2917ee755a3f0cf2f91d73e15aee742c818644d7b95cc6af659846b3763"}
	digest := sha256.New()
	for _, name := range currentSchema {
		text, err := fs.ReadFile(schema.Assets(), string(name))
		require.NoError(t, err)
		digest.Write(text)
	}
	if got := fmt.Sprintf("%x", digest.Sum(nil)); got != digests[len(migrations)+1] {
		t.Errorf("Temporal's schema is now %s: add a migration, and that digest for the new format", got)
	}
}

func TestMigrationIsBackedUpAndAllOrNothing(t *testing.T) {
	const (
		table  = "current_chasm_executions"
		create = script("sqlite/v3/temporal/versioned/v0.11/" + table + ".sql")
	)
	path := filepath.Join(t.TempDir(), databaseFile)
	require.NoError(t, prepareDatabase(t.Context(), path, nil))
	open := func(path string) *sql.DB {
		db, err := sql.Open("sqlite", path)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, db.Close()) })
		return db
	}
	// Without this table, the file is as Temporal's previous schema made it.
	_, err := open(path).ExecContext(t.Context(), "PRAGMA journal_mode = wal; DROP TABLE "+table+"; CREATE TABLE kept(x); INSERT INTO kept VALUES (1)")
	require.NoError(t, err)
	expect := func(path string, wantVersion, wantTables int) {
		t.Helper()
		var version, tables, rows int
		require.NoError(t, open(path).QueryRowContext(t.Context(), `SELECT user_version, (SELECT count(*) FROM sqlite_schema WHERE name = ?),
			(SELECT count(*) FROM kept) FROM pragma_user_version`, table).Scan(&version, &tables, &rows))
		if version != wantVersion || tables != wantTables || rows != 1 {
			t.Errorf("%s has format %d, %d new tables and %d rows, want %d, %d and 1", path, version, tables, rows, wantVersion, wantTables)
		}
	}

	if err := prepareDatabase(t.Context(), path, [][]script{{create}, {create}}); err == nil {
		t.Error("a migration that creates one table twice succeeded")
	}
	expect(path, 1, 0)

	require.NoError(t, prepareDatabase(t.Context(), path, [][]script{{create}}))
	expect(path, 2, 1)
	expect(path+".v1.backup", 1, 0)
}
