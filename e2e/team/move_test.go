package team

import (
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/state/ledger"
	"starter/internal/state/secret"
	"starter/internal/state/store"
	"starter/internal/testkit/clitest"
)

const teamKey = "kkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkkk"

// requireNoKeyOf opens all that a team can open in a store, and looks there for any part of a user's own key.
func requireNoKeyOf(t *testing.T, user *clitest.User, folder string) {
	t.Helper()
	teamFile, ownFile := filepath.Join(t.TempDir(), "key"), filepath.Join(user.State, "key")
	require.NoError(t, os.WriteFile(teamFile, []byte(teamKey), 0o600))
	team, err := secret.LoadKey(teamFile)
	require.NoError(t, err)
	own, err := secret.LoadKey(ownFile)
	require.NoError(t, err)
	text, err := os.ReadFile(ownFile)
	require.NoError(t, err)
	material, err := hkdf.Key(sha256.New, []byte(strings.TrimSpace(string(text))), nil, "starter key 1", 64)
	require.NoError(t, err)
	require.Equal(t, own.Key(), material[:32], "the test knows how keys are made")

	opened, encoded := 0, regexp.MustCompile(`[A-Za-z0-9+/]{40,}=*`)
	var search func(where string, data []byte)
	search = func(where string, data []byte) {
		require.False(t, own.Opens(data), "%s is still sealed with the user's key", where)
		for half := range slices.Chunk(material, 32) {
			require.NotContains(t, string(data), string(half), where)
		}
		if inner, err := team.Open(data); err == nil {
			opened++
			search(where, inner)
		}
		for _, word := range encoded.FindAll(data, -1) {
			if inner, err := base64.StdEncoding.AppendDecode(nil, word); err == nil {
				search(where, inner)
			}
		}
	}
	require.NoError(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // a folder has none
		search(path, data)
		return err
	}))
	require.Greater(t, opened, 4)
}

// A run of the first release made its fingerprints with the state folder's key, as does one whose header has none.
func TestARunWithNoKeyOfItsOwnMovesWithoutTheStateFoldersKey(t *testing.T) {
	t.Parallel()
	fleet := startHosts(t, 1)
	plan := func(items string) string {
		return planText(`estate: shop
parameters: {go: {type: Boolean, default: false}}
steps:
  - {name: start, guard: params.go}
  - {name: password, secret: database}
  - {name: set, command: "TALLY(set)", stdin: "${{ steps.password.value }}", targets: hosts}
  - {name: each, for_each: ` + items + `, command: "TALLY(each)", targets: hosts}
  - {name: needy, command: "NEED(mirror)", targets: hosts}
`)
	}
	laptop := fleet.operator()
	laptop.Write("plan.yaml", plan(`["a/b c"]`))
	git(t, laptop.Dir, "init", "-q")
	id := laptop.Run("run", ".", "--format", "json").Exits(1).Document().ID
	runs := ledger.Ledger{Store: store.Folder(filepath.Join(laptop.State, "store"))}
	header, err := runs.Header(id)
	require.NoError(t, err)
	header.Key = nil
	require.NoError(t, runs.Create(header))
	laptop.Run("resume", id, "go=true").Exits(1)

	shared := t.TempDir()
	team := newRunners(t, shared, map[string]string{"plan.yaml": plan(`["a/b c"]`)})
	team.fleet, laptop.Env = &fleet, team.env
	laptop.Write("plan.yaml", plan(`[other]`))
	laptop.Run("store", "move").Exits(2, "nothing was moved", "no longer comes to each[", "--give-up "+id)
	laptop.Write("plan.yaml", team.files["plan.yaml"])
	laptop.Run("store", "move").Exits(0, "1 run and 1 secret")
	requireNoKeyOf(t, laptop, shared)

	fleet.give("mirror")
	team.next().Run("resume", id, "--plan", ".").Exits(0)
	require.Equal(t, "set each", fleet.tally())

	laptop.Env = newRunners(t, t.TempDir(), nil).env
	laptop.Run("store", "move", "--give-up", id).Exits(0)
	laptop.Run("resume", id).Exits(2, "cannot be carried on in this store")
}
