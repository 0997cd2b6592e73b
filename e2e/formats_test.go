package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/state/ledger"
	"starter/internal/testkit/clitest"
)

// storedPlan fails until it is given ok=true. Its first step must never run again.
const storedPlan = `starter: 1
estate: stored
parameters:
  ok: {type: Boolean, default: false}
  password: {type: String, sensitive: true}
steps:
  - {name: token, secret: token}
  - name: once
    command: printf '%s\n' ${{ steps.token.value }} ${{ params.password }}; seq 2000
    targets: localhost
  - {name: check, guard: params.ok}
return: ${{ steps.once.stdout.startsWith(steps.token.value + '\n' + params.password + '\n1\n') }}
`

// A store of each format is committed, and is never written again: every later release must open it.
// With -record, one is made for the present format if there is none.
func TestStoresOfEveryFormatOpen(t *testing.T) {
	t.Parallel()
	// A run knows its plan by the full path, so the path has to be the same on every machine.
	const project = "/tmp/starter-stored-run"
	for turn := range 2 * ledger.Format {
		format, moved := 1+turn/2, turn%2 == 1
		stored, user := fmt.Sprintf("testdata/format-%d", format), clitest.NewUser(t)
		user.Dir = project
		user.Write("plan.yaml", storedPlan)
		t.Cleanup(func() { require.NoError(t, os.RemoveAll(project)) })
		if _, err := os.Stat(stored); err != nil && *record && format == ledger.Format {
			recordStore(t, project, stored)
		}
		require.NoError(t, os.Mkdir(user.State, 0o700))
		require.NoError(t, os.CopyFS(user.State, os.DirFS(stored)))
		require.NoError(t, os.Chmod(filepath.Join(user.State, "key"), 0o600))

		if moved {
			key := filepath.Join(t.TempDir(), "key")
			require.NoError(t, os.WriteFile(key, []byte(strings.Repeat("k", 40)), 0o600))
			user.Env = append(user.Env, "STARTER_STORE="+t.TempDir(), "STARTER_KEY_FILE="+key)
			user.Run("store", "move").Exits(0, "1 run and 1 secret")
			require.NoError(t, os.Remove(filepath.Join(user.State, "key")))
		}
		user.Run("runs").Exits(0, "failed")
		if logs := user.Run("logs", "--step", "once", "--raw").Exits(0).Stdout; !strings.HasPrefix(logs, "[sensitive]\n[sensitive]\n1\n") || !strings.HasSuffix(logs, "\n2000\n") {
			t.Errorf("format %d: the output is %.80q…", format, logs)
		}
		resumed := user.Run("resume", "ok=true", "--format", "json").Exits(0).Document()
		require.Equal(t, "true", result(resumed), "whether the secrets and output came back whole")
		if logs := user.Run("logs").Exits(0).Stdout; strings.Contains(logs, "#2") {
			t.Errorf("format %d: a finished step ran again", format)
		}
	}
}

func recordStore(t *testing.T, project, stored string) {
	t.Helper()
	user := clitest.NewUser(t)
	user.Dir = project
	user.Run("run", ".", "password=not-a-real-one").Exits(1, "check")
	require.NoError(t, os.CopyFS(filepath.Join(stored, "store"), os.DirFS(filepath.Join(user.State, "store"))))
	key, err := os.ReadFile(filepath.Join(user.State, "key"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(stored, "key"), key, 0o644))
}
