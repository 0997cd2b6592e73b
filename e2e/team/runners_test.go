package team

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
	"starter/internal/testkit/s3test"
)

// runners share a store, a key and the content of a checkout, and nothing else.
type runners struct {
	t     *testing.T
	env   []string
	files map[string]string
	// fleet is nil if the plan needs no hosts.
	fleet *hosts
}

func newRunners(t *testing.T, store string, files map[string]string) *runners {
	key := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(key, []byte(teamKey), 0o600))
	return &runners{t: t, env: []string{"STARTER_STORE=" + store, "STARTER_KEY_FILE=" + key}, files: files}
}

// next returns a runner with an empty state folder, and a checkout at a path of its own.
func (r *runners) next() *clitest.User {
	user := clitest.NewUser(r.t)
	user.Env = slices.Clone(r.env)
	if r.fleet != nil {
		user.Adopt(r.fleet.Fleet)
	}
	for name, content := range r.files {
		user.Write(name, content)
	}
	git(r.t, user.Dir, "init", "-q")
	return user
}

// discard leaves nothing of a runner.
func (r *runners) discard(user *clitest.User) {
	user.Run("server", "stop").Exits(0)
	require.NoError(r.t, os.RemoveAll(user.State))
	require.NoError(r.t, os.RemoveAll(user.Dir))
}

func TestThrowAwayRunnersShareOnlyABucket(t *testing.T) {
	t.Parallel()
	bucket, fleet := s3test.Start(t), startHosts(t, 1)
	team := newRunners(t, bucket.URL, map[string]string{"files/motd": "hello", "plan.yaml": planText(`
estate: shop
steps:
  - {name: password, secret: database}
  - {name: send, upload: files/motd, destination: /var/tmp/motd, targets: hosts}
  - {name: paths, for_each: ["${{ run.dir }}/files"], command: "TALLY(path); echo ${{ item }}", targets: hosts}
  - {name: long, command: "TALLY(long); cat >/var/tmp/before; AWAIT(go); echo done", stdin: "${{ steps.password.value }}", targets: hosts}
  - {name: last, command: "TALLY(last); cat >/var/tmp/after", stdin: "${{ steps.password.value }}", targets: hosts}
`)})
	team.env, team.fleet = append(team.env, bucket.Env...), &fleet

	first, second := team.next(), team.next()
	running := first.Start("run", ".")
	fleet.awaitTally(t, "path long")
	id := decode[[]clitest.Document](t, line(second.Run("runs", "--format", "json")))[0].ID
	second.Run("run", ".").Exits(2, "estate shop is busy", id)
	second.Run("resume", id, "--plan", ".").Exits(2, "is being carried on by another process")
	require.NoError(t, running.Kill())
	<-running.Done
	team.discard(first)
	second.Run("run", ".").Exits(2, "estate shop is busy", "starter resume "+id)
	team.discard(second)

	third := team.next()
	third.Run("resume", id).Exits(2, "there is no plan at", "--plan PATH")
	fleet.give("go")
	resumed := third.Run("resume", id, "--plan", ".", "--format", "json").Exits(0).Document()
	require.Equal(t, "done\n", resumed.Step("long").Targets[0].Stdout)
	require.Equal(t, "path long last", fleet.tally())
	password := fleet.Hosts[0].ReadFile("/var/tmp/before")
	require.Len(t, password, 32)
	require.Equal(t, password, fleet.Hosts[0].ReadFile("/var/tmp/after"))
	nowhereIn(t, bucket.Dir, password)

	// A backup of the bucket is a store, with the same runs and secrets.
	backup := filepath.Join(t.TempDir(), "backup")
	third.Run("store", "backup", backup).Exits(0)
	third.Run("store", "backup", backup).Exits(2, "is not empty")
	logs := line(third.Run("logs", id))
	third.Env = append(third.Env, "STARTER_STORE="+backup)
	require.Equal(t, logs, line(third.Run("logs", id)))
	third.Run("run", ".").Exits(0)
	require.Equal(t, password, fleet.Hosts[0].ReadFile("/var/tmp/after"))

	third.Run("schedule", "create", "s", ".", "--every", "1h").Exits(2, "no process stays to fire")
	third.Write("plan.yaml", planText("steps: [{eval: '1'}]"))
	third.Run("run", ".").Exits(2, "must name its estate")
}

func TestTerraformIsApprovedAndRescuedOnAnotherRunner(t *testing.T) {
	t.Parallel()
	remote := startBackend(t)
	team := newRunners(t, t.TempDir(), map[string]string{
		"plan.yaml":         planText("estate: cloud\nsteps: [{name: provision, terraform: apply, dir: tf, replace: [module.m.terraform_data.a]}]"),
		"tf/main.tf":        remote.block + `module "m" { source = "../modules/m" }`,
		"modules/m/main.tf": `resource "terraform_data" "a" {}`,
	})
	first, second := team.next(), team.next()
	first.Run("run", ".").Exits(0)
	id := first.Run("run", ".", "--format", "json").Exits(3).Document().ID

	// The plan that was shown is applied, with no new one. The backend then refuses the state.
	remote.readOnly.Store(true)
	second.Run("approve", id, "--plan", ".").Exits(3, "errored.tfstate", "--redo provision")
	require.NotContains(t, line(second.Run("logs", id)), "#2")
	state := second.Read("tf/errored.tfstate")
	require.Contains(t, state, "terraform_data")
	team.discard(second)
	remote.readOnly.Store(false)

	first.Run("run", ".").Exits(2, "estate cloud is busy")
	first.Run("resume", id, "--plan", ".", "--redo", "provision").Exits(3, "state push errored.tfstate")
	require.Equal(t, state, first.Read("tf/errored.tfstate"))
	require.NoError(t, os.Remove(filepath.Join(first.Dir, "tf/errored.tfstate")))
	first.Run("resume", id, "--redo", "provision", "--auto-approve").Exits(0)

	first.Write("plan.yaml", planText("estate: cloud\nsteps: [{terraform: apply, dir: modules/m}]"))
	first.Run("run", ".").Exits(2, "is a local file")
}

func TestALocalEstateMovesIntoASharedStore(t *testing.T) {
	t.Parallel()
	fleet := startHosts(t, 1)
	plan := `
steps:
  - {name: password, secret: database}
  - {name: set, command: "TALLY(set); cat >>/var/tmp/passwords; echo >>/var/tmp/passwords", stdin: "${{ steps.password.value }}", targets: hosts}
  - {name: needy, command: "NEED(mirror)", targets: hosts}
`
	laptop := fleet.operator()
	laptop.Write("plan.yaml", planText(plan))
	git(t, laptop.Dir, "init", "-q")
	id := laptop.Run("run", ".", "--format", "json").Exits(1).Document().ID

	store := t.TempDir()
	team := newRunners(t, store, map[string]string{"plan.yaml": planText("estate: shop" + plan)})
	team.fleet, laptop.Env = &fleet, team.env
	laptop.Run("store", "move").Exits(2, "add `estate: NAME`")
	laptop.Write("plan.yaml", team.files["plan.yaml"])
	for range 2 {
		laptop.Run("store", "move").Exits(0, "is now shop", "1 run and 1 secret")
	}
	requireNoKeyOf(t, laptop, store)
	laptop.Env = nil
	laptop.Run("run", ".").Exits(2, "has moved to the store "+store)

	// The store has another key than the laptop, yet the run's work and the host's mark are still recognised.
	runner := team.next()
	fleet.give("mirror")
	runner.Run("run", ".", "--resume").Exits(0, "Carrying on run "+id)
	require.Equal(t, "set", fleet.tally())
	runner.Run("run", ".", "--resume").Exits(0)
	passwords := strings.Fields(fleet.Hosts[0].ReadFile("/var/tmp/passwords"))
	require.Equal(t, []string{passwords[0], passwords[0]}, passwords)
	runner.Run("doctor").Exits(0)

	backup := filepath.Join(t.TempDir(), "backup")
	require.NoError(t, os.WriteFile(filepath.Join(store, "team.key"), []byte(teamKey+"\r\n"), 0o600))
	runner.Run("store", "backup", backup).Exits(0)
	require.NoFileExists(t, filepath.Join(backup, "team.key"))
	requireNoKeyOf(t, laptop, backup)
	runner.Run("prune", id).Exits(0, "Removed")
}
