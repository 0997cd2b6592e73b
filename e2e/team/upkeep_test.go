package team

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
	"starter/internal/testkit/soak"
)

// fire triggers a schedule as soon as its last firing has ended, and returns the run once that has.
func fire(t *testing.T, user *clitest.User, name string) (id string) {
	t.Helper()
	clitest.Eventually(t, "the schedule fires", func() bool {
		fired := user.Run("schedule", "trigger", name)
		if strings.Contains(fired.Stderr, "is still going") {
			return false
		}
		id = line(fired)
		return true
	})
	user.Run("logs", "-f", id).Exits(0)
	return id
}

func TestAScheduleIsUpdatedAndThenFollowsABranch(t *testing.T) {
	t.Parallel()
	user, remote := clitest.NewUser(t), t.TempDir()
	plan := func(word string) string {
		return planText("parameters: {a: {type: String}, b: {type: String}}\nsteps: [{name: ls, command: 'ls ${{ run.dir }}/files', targets: localhost}]\n" +
			"return: " + word + " ${{ params.a }} ${{ params.b }} ${{ steps.ls.stdout.trim().split('\\n').join(',') }}")
	}
	fired := func() string {
		return decode[string](t, string(user.Run("status", fire(t, user, "s"), "--format", "json").Document().Result))
	}
	user.Write("plan.yaml", plan("first"))
	user.Write("p.yaml", "b: one")
	user.Write("files/old", "")
	user.Run("schedule", "create", "s", ".", "a=x", "--params", "@p.yaml", "--every", "24h", "--env", "KEPT=1").Exits(0)
	user.Run("schedule", "pause", "s").Exits(0)

	user.Write("plan.yaml", plan("second"))
	user.Write("p.yaml", "b: two")
	user.Run("schedule", "update", "s", "--cron", "0 0 31 2 *").Exits(2, "never comes round")
	user.Run("schedule", "update", "s", "--branch", "main").Exits(2, "in no git checkout")
	user.Run("schedule", "show", "s").Exits(0, "every 24h")
	user.Run("schedule", "update", "s", "a=y", "--cron", "0 3 * * *").Exits(0, "0 3 * * *", "paused", "KEPT")
	require.Equal(t, "second y two old", fired())

	// What git ignores stays as it was. The rest is the branch's, whatever the checkout has.
	user.Write(".gitignore", "ignored")
	user.Write("files/ignored", "")
	commitAll(t, user.Dir)
	git(t, remote, "init", "-q", "--bare")
	git(t, user.Dir, "remote", "add", "origin", remote)
	user.Run("schedule", "update", "s", "--branch", "main").Exits(2, "cannot get the branch main")
	git(t, user.Dir, "push", "-q", "origin", "main")
	user.Run("schedule", "update", "s", "--branch", "main").Exits(0, "branch main of "+remote)
	user.Write("plan.yaml", plan("third"))
	user.Write("p.yaml", "b: three")
	git(t, user.Dir, "mv", "files/old", "files/new")
	commit := commitAll(t, user.Dir)
	git(t, user.Dir, "push", "-q", "origin", "main")
	user.Write("plan.yaml", "not pushed")
	require.Equal(t, "third y three ignored,new", fired())
	user.Run("status").Exits(0, "by schedule s", "commit "+commit[:12]+" of main, clean")
}

// diskUse counts whole blocks, as du does. It leaves out the database's log, which is used over and over.
func diskUse(t *testing.T, folder string) (bytes int64) {
	require.NoError(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil && !strings.HasSuffix(path, "-wal") {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return nil
	}))
	return bytes
}

// In a soak it makes 1,000 firings. Otherwise it checks the parts that those depend on.
func TestFiringsStoreEqualFilesOnceAndPruneGivesSpaceBack(t *testing.T) {
	t.Parallel()
	const project = 2 << 20
	firings := 14
	user, noise := clitest.NewUser(t), make([]byte, project)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // never fails
	user.Write("files/noise", string(noise))
	user.Write("plan.yaml", planText("steps: [{eval: '1'}, {message: done}]"))
	user.Run("schedule", "create", "s", ".", "--every", "24h").Exits(0)
	before := diskUse(t, user.State)
	if soak.On() {
		user.Run("schedule", "update", "s", "--every", "1s").Exits(0)
		for ; firings < 1000; time.Sleep(time.Second) {
			runs, _ := os.ReadDir(user.State + "/store/index") // there are none at first
			firings = len(runs)
		}
		user.Run("schedule", "pause", "s").Exits(0)
	} else {
		for range firings - 1 {
			fire(t, user, "s")
		}
	}
	fire(t, user, "s")
	firings = len(decode[[]struct{}](t, line(user.Run("runs", "--all", "--format", "json"))))
	workflows := func(kind string) int {
		count := user.Command()
		count.Path, _ = exec.LookPath("temporal")
		count.Args = []string{"temporal", "workflow", "list", "--output", "json", "--query", "WorkflowType STARTS_WITH '" + kind + "'"}
		for name, setting := range decode[map[string]string](t, line(user.Run("server", "env", "--format", "json"))) {
			count.Env = append(count.Env, name+"="+setting)
		}
		return len(decode[[]struct{}](t, piped(t, count, "")))
	}
	clitest.Eventually(t, "the last firing has cleared up", func() bool { return diskUse(t, user.State+"/trees") < project })
	grown := diskUse(t, user.State) - before
	t.Logf("%d firings added %.1f MB", firings, float64(grown)/1e6)
	require.Less(t, grown, int64(min(50e6, project+firings*150e3)))
	clitest.Eventually(t, "every firing has its workflows", func() bool { return workflows("Firing") >= firings && workflows("Host") >= firings })
	require.Less(t, diskUse(t, user.State+"/store/runs"), int64(firings+8)*5000, "a run takes one block")
	require.Greater(t, workflows("plan"), firings, "the workflows of the runs, and of the dry runs")

	user.Run("server", "stop").Exits(0)
	database := filepath.Join(user.State, "server", "temporal.db")
	full := diskUse(t, database) + diskUse(t, database+"-wal")
	user.Run("prune", "--older-than", "0s").Exits(0)
	t.Logf("prune took the database from %.1f MB to %.1f MB", float64(full)/1e6, float64(diskUse(t, database))/1e6)
	require.Less(t, diskUse(t, database), full, "the database")
	require.Zero(t, workflows("plan")+workflows("Firing")+workflows("Host"))
	require.Less(t, diskUse(t, user.State+"/store/snapshots"), int64(project/4))
	require.Len(t, decode[[]struct{}](t, line(user.Run("runs", "--all", "--format", "json"))), firings, "the audit record")
	require.Equal(t, "succeeded", statusOf(user, fire(t, user, "s")))
}
