package apply_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// holding is an apply that has secrets, shows them in a diff, and then waits for /run/go.
func holding(t *testing.T, keys string) *scene {
	s := withPuppet(t)
	s.Write("hiera.yaml", "version: 5\n")
	s.Write("data/common.yaml", "password: hiera-secret\n")
	s.Write("plan.yaml", `
starter: 1
steps:
  - name: site
    targets: node
    show_diff: true
    vars: {token: variable-secret}
    `+keys+`
    apply: |
      file { '/etc/hostname': content => "${lookup('password')} ${token}\n", noop => true }
      -> exec { 'hold': command => 'echo $$ >>/run/started; until [ -e /run/go ]; do sleep 0.1; done', provider => shell }
`)
	return s
}

func (s *scene) isStoppedAndClean() {
	s.t.Helper()
	s.expect(`ps -o stat= -p "$(tail -n 1 /run/started)" | grep -v Z || :`, "")
	s.leavesNothing("hiera-secret", "variable-secret")
}

func TestAKilledWorkerLeavesNoSecretsAndIsReattached(t *testing.T) {
	s := holding(t, "")
	s.prepareAgent()
	run := s.Start("run", ".")
	s.await("[ -s /run/started ]")
	require.NoError(t, run.Kill())
	run.Wait()

	s.expect(runAgent+" >/dev/null; ls /run/agent-ran", "/run/agent-ran") // the apply blocks no agent

	s.host("touch /run/go")
	s.await("grep -q '^end' /root/.starter-journal/*.job")
	s.expect("find /root/.starter-journal -name '*.out' -size +0 | wc -l", "1")
	s.leavesNothing("hiera-secret", "variable-secret")

	s.Run("resume").Exits(0)
	s.Run("logs").Exits(0, "+hiera-secret variable-secret")
	s.expect("wc -l </run/started", "1")
}

func TestACancelAndATimeoutStopPuppetsCommandAndLeaveNoSecrets(t *testing.T) {
	s := holding(t, "timeout: ${{ params.timeout }}")
	s.Write("plan.yaml", s.Read("plan.yaml")+"parameters: {timeout: {type: Integer}}\n")
	run := s.Start("run", ".", "timeout=600")
	s.await("[ -s /run/started ]")
	s.Run("cancel", "--force")
	run.Wait().Exits(130)
	s.isStoppedAndClean()

	s.Run("resume", "timeout=8").Exits(1, "timed out")
	s.isStoppedAndClean()
}
