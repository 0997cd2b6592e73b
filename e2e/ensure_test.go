package e2e

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"starter/internal/testkit/sshtest"
)

func TestAUserLogsInWithTheirKeyAndNobodyIsLockedOut(t *testing.T) {
	w := newWorld(t, 1)
	machine, key := w.hosts[0], strings.TrimSpace(string(ssh.MarshalAuthorizedKey(w.fleet.Signer.PublicKey())))
	other := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(machine.HostKey())))
	machine.Run(`sed -i 's|^AuthorizedKeysFile.*|AuthorizedKeysFile .ssh/authorized_keys|' /etc/ssh/sshd_config
		install -D -o deploy /etc/ssh/authorized_keys /home/deploy/.ssh/authorized_keys`)
	machine.RestartSSHD()
	ann := "user: ann, authorized_keys: ['" + key + "']"
	assert.Equal(t, "x-xx", w.ChangesOn("host1", ann, ann, "user: ann, authorized_keys: "+other, "user: deploy, groups: app, authorized_keys: "+other))
	assert.Equal(t, key+"\n"+other+"\n600 ann:ann\n", machine.Run("cd /home/ann/.ssh; cat authorized_keys; stat -c '%a %U:%G' *"))
	name, err := exec.Command("ssh", "-F", "none", "-o", "BatchMode=yes", "-o", "UserKnownHostsFile="+w.fleet.KnownHosts, "-o", "IdentityAgent=none",
		"-i", w.fleet.KeyFile, "-p", strconv.Itoa(machine.Port), "ann@"+machine.Address, "id -un").CombinedOutput()
	require.NoError(t, err, "%s", name)
	assert.Equal(t, "ann\n", string(name))
	assert.Equal(t, "x", w.ChangesOn("host1", ann+", purge_keys: true"))
	assert.Equal(t, key+"\n", machine.ReadFile("/home/ann/.ssh/authorized_keys"))

	w.plan(`
steps:
  - targets: host1
    run_as: root
    steps:
      - {needs: [], name: removed, user: deploy, state: absent}
      - {needs: [], name: barred, user: deploy, shell: /bin/false}
      - {needs: [], name: purged, user: deploy, purge_keys: true, authorized_keys: ` + other + `}
      - {needs: [], name: emptied, user: ann, purge_keys: true, authorized_keys: "${{ [] }}"}
      - {needs: [], name: unprivileged, user: bob, run_as: app}`)
	outcome := w.Run("run", "plan.yaml").Exits(1, "would remove every key of ann", "only root can change the user bob")
	for _, step := range []string{"removed", "barred", "purged"} {
		assert.Regexp(t, step+".*\n?.*starter logs in as deploy", outcome.Stdout+outcome.Stderr)
	}
	assert.Equal(t, key+"\n"+other+"\n/bin/sh\n", machine.Run("cat /home/deploy/.ssh/authorized_keys; grep ^"+sshtest.User+": /etc/passwd | cut -d : -f 7"))
}

func TestLinesAndPaths(t *testing.T) {
	w := newWorld(t, 1)
	machine := w.hosts[0]
	machine.Run(`printf 'a.b = 1\r\naxb = 1\r\n' >/srv/real; chown app:app /srv/real; chmod 640 /srv/real; ln -s real /srv/conf; mkdir -p /srv/apps/shop`)
	const setting = `line: 'a.b = $2', match: "^${{ 'a.b' }} =", destination: /srv/conf`
	assert.Equal(t, "x-xx-", w.ChangesOn("host1", setting, setting,
		"line: '  ${{ item }}', for_each: [1, 2, 3, 4, 5, 6], destination: /srv/new/list, create: true, mode: 0600, owner: app",
		"path: /srv/current, to: apps/shop", "line: a, state: absent, destination: /srv/none"))
	assert.Equal(t, "a.b = $2\r\naxb = 1\r\n  1\n  2\n  3\n  4\n  5\n  6\n640 app:app\n600 app:root\nreal\napps/shop\n",
		machine.Run("cd /srv; cat real; sort new/list; stat -c '%a %U:%G' real new/list; readlink conf current"))

	w.plan(`
parameters: {app: {type: String, default: ""}}
steps:
  - targets: host1
    run_as: root
    steps:
      - {needs: [], path: "/srv/apps/${{ params.app }}", state: absent}
      - {needs: [], line: a, match: "^${{ params.app }}", destination: /srv/conf}
      - {needs: [], line: a, state: absent, match: "${{ params.app }} =", destination: /srv/conf}
      - {needs: [], line: a, destination: /srv/none}
      - {needs: [], line: bad, destination: /srv/conf, verify: '! grep -n bad "$1"'}
      - {needs: [], line: a, destination: /srv/new/list, verify: 'test -e "$1" && echo another >/srv/new/list'}`)
	w.Run("run", "plan.yaml").Exits(1, `the path comes out as "/srv/apps/"`, "the pattern fits every line", "a value in the pattern is empty", "there is no file /srv/none", "3:bad", "changed the file meanwhile")
	assert.Equal(t, "shop\n2\nanother\n", machine.Run("ls /srv/apps; wc -l </srv/real; cat /srv/new/list"))
}

func TestALinesDiffShowsNoSecretAndNoOtherLine(t *testing.T) {
	w := newWorld(t, 1)
	const before = "motto neighbour-word\ngreeting former-word\nport 80\n"
	w.hosts[0].WriteFile("/srv/secret", before, 0o644)
	w.hosts[0].WriteFile("/srv/plain", before, 0o644)
	w.plan(`
parameters: {word: {type: String, sensitive: true}}
steps:
  - targets: host1
    run_as: root
    steps:
      - {name: secret, line: "greeting ${{ params.word }}", match: ^greeting, destination: /srv/secret}
      - {name: plain, line: port 81, match: ^port, destination: /srv/plain}`)
	check := w.Run("check", ".", "word=planted-word").Exits(4, "/srv/secret: replace line 2", "-port 80", "+port 81")
	require.Equal(t, before+before, w.hosts[0].Run("cat /srv/secret /srv/plain"))
	run := w.Run("run", ".", "word=planted-word", "--diff", "--format", "json").Exits(0, "+port 81")
	assert.NotRegexp(t, "(planted|former|neighbour)-word", check.Stdout+check.Stderr+run.Stdout+run.Stderr+w.stored())
	require.Contains(t, w.hosts[0].ReadFile("/srv/secret"), "greeting planted-word")
}
