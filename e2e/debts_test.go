package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReloadOutlivesAChangeOfUser(t *testing.T) {
	w := newWorld(t, 1)
	w.plan(`
parameters: {user: {type: String}}
steps:
  - {name: config, targets: hosts, run_as: "${{ params.user }}", content: "port 80\n", destination: /var/tmp/app.conf, mode: "0666"}
  - {name: reload, targets: hosts, command: "NEED(up) && TALLY(reload)", on_change: config}
`)
	w.Run("run", ".", "user=root").Exits(1)
	w.give("up", w.hosts[0])
	w.Run("check", ".", "user=nobody").Exits(0, "cannot tell reload on host1: a run would ask")
	id := w.Run("run", ".", "user=nobody", "--format", "json").Exits(3, "as another user", "--redo reload@host1").Document().ID
	w.Run("resume", id, "--redo", "reload@host1").Exits(0)
	w.Run("run", ".", "user=nobody").Exits(0)
	assert.Equal(t, "reload\n", w.hosts[0].ReadFile("/var/tmp/tally"))
}

func TestAReloadOnLocalhostOutlivesTheStateFolder(t *testing.T) {
	w, dir := newWorld(t, 0), t.TempDir()
	w.plan(`
steps:
  - {name: config, targets: localhost, content: "port 80\n", destination: ` + dir + `/app.conf}
  - {name: reload, targets: localhost, command: "cd ` + dir + `; test -e up && echo reload >>tally", on_change: config}
`)
	w.Env = append(w.Env, "STARTER_NOTICES="+dir+"/notices")
	w.Run("run", ".").Exits(1, "cannot create a file in "+dir+"/notices")
	require.NoFileExists(t, filepath.Join(dir, "app.conf"))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "notices"), 0o700))
	w.Run("resume").Exits(1, "reload")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "up"), nil, 0o600))
	for range 2 {
		require.NoError(t, os.RemoveAll(filepath.Join(w.State, "journal")))
		w.Run("run", ".").Exits(0)
	}
	tally, err := os.ReadFile(filepath.Join(dir, "tally"))
	require.NoError(t, err)
	assert.Equal(t, "reload\n", string(tally))
}
