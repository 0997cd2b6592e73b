package team

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
)

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	command := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...)
	output, err := command.CombinedOutput()
	require.NoError(t, err, string(output))
	return strings.TrimSpace(string(output))
}

// commitAll makes dir a checkout of main if it is none, and returns the new commit.
func commitAll(t *testing.T, dir string) string {
	t.Helper()
	git(t, dir, "init", "-q", "-b", "main")
	git(t, dir, "add", "-A")
	git(t, dir, "commit", "-q", "-m", "change")
	return git(t, dir, "rev-parse", "HEAD")
}

func TestTheAuditRecordSaysWhoDidWhatAndOutlastsTheRun(t *testing.T) {
	t.Parallel()
	user := clitest.NewUser(t)
	user.Write("plan.yaml", planText(`
estate: shop
parameters:
  version: {type: String}
  port: {type: Integer, default: 80}
  pin: {type: String, sensitive: true}
  api_token: {type: String, default: undeclared-secret}
  mirror: {type: String, default: "https://user:undeclared-secret@example.com/"}
steps:
  - {name: release, approve: "Release ${{ params.version }}?"}
  - {name: deploy, command: "true", targets: localhost}
`))
	commit := commitAll(t, user.Dir)
	user.Env = []string{"GITLAB_CI=true", "GITLAB_USER_LOGIN=author", "CI_JOB_URL=https://ci.example.com/jobs/7"}
	first := user.Run("run", ".", "version=2.0", "pin=7", "--format", "json").Exits(3).Document().ID
	user.Write("notes.txt", "not committed")
	user.Env = []string{"GITLAB_CI=true", "GITLAB_USER_LOGIN=approver"}
	user.Run("approve", first).Exits(0)
	user.Env = nil
	second := user.Run("run", ".", "version=2.1", "pin=7", "--auto-approve", "--format", "json").Exits(0).Document().ID
	user.Run("status", second).Exits(0, "approved release with --auto-approve: Release 2.1?")

	found := func(filter ...string) (ids []string) {
		for _, run := range decode[[]clitest.Document](t, line(user.Run(append([]string{"runs", "--format", "json"}, filter...)...))) {
			ids = append(ids, run.ID)
		}
		return ids
	}
	check := func() {
		user.Run("status", first).Exits(0, "by author from", "job https://ci.example.com/jobs/7", "commit "+commit[:12]+" of main, clean",
			"with version=2.0 pin=[sensitive]\n", "by approver from", "of main, modified", "approved release: Release 2.0?")
		require.Equal(t, []string{first}, found("--user", "approver", "--param", "version=2.0", "--param", "port=80"))
		require.Equal(t, []string{second, first}, found("--plan", ".", "--estate", "shop", "--host", "localhost", "--since", "1d"))
	}
	check()
	for _, filter := range []string{"--plan=other", "--estate=other", "--host=web1", "--until=1d", "--since=2999-01-01"} {
		require.Empty(t, found(filter), filter)
	}
	user.Run("runs", "--since", "lately").Exits(2, "an age such as 7d")
	user.Run("prune", first).Exits(0)
	check()
	require.Equal(t, []string{second}, found())
	user.Run("runs", "--all").Exits(0, "pruned", commit[:7]+"+", "version=2.0")
	user.Run("logs", first).Exits(2, "has been pruned")
	nowhereIn(t, user.State+"/store", "undeclared-secret")
}

func TestABoltPlansParametersAreOnRecordFromItsStartAndLeakNoSecret(t *testing.T) {
	t.Parallel()
	user := clitest.NewUser(t)
	user.Write("bolt-project.yaml", "name: shop")
	user.Write("plans/init.pp", `plan shop(Integer $build, String $word, String $pin) {
  run_command('cd `+user.Dir+`; cat `+user.State+`/store/runs/*/ledger/* >early', 'localhost')
  run_command('true', 'localhost', '_env_vars' => {'PIN' => Sensitive($pin)})
}`)
	user.Run("run", "shop", "build=7", "word=hello", "pin=later-secret").Exits(0)
	require.Contains(t, user.Read("early"), `"build":7,"pin":"[shown at the end]"`)
	user.Run("status").Exits(0, "build=7 word=hello pin=[sensitive]")
	nowhereIn(t, user.State+"/store", "later-secret")
}
