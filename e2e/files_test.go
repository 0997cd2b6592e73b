package e2e

import (
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFilesWritesAFolderAndPurgesIt(t *testing.T) {
	w := newWorld(t, 1)
	w.plan(`
steps:
  - name: write
    files: {"+first": "", id: "${{ uuid('https://example.com') }}", deep/er/host.json: {name: "${{ target.name }}"}}
    destination: /var/tmp/conf
    purge: true
    targets: hosts
  - {name: look, command: "cd /var/tmp/conf; find . -type f | LC_ALL=C sort | xargs grep -h -e '' /dev/null; ls", targets: hosts}
return: ["${{ steps.write.changed }}", "${{ steps.look.stdout.replace('\\n', ' ') }}"]
`)
	run := func() string { return result(w.Run("run", "plan.yaml", "--format", "json").Exits(0).Document()) }
	const id = "4fd35a71-71ef-5a55-a9d9-aa75c889a6d0"
	require.Equal(t, `[true,"{\"name\":\"host1\"} `+id+` +first deep id "]`, run(), "the first run")
	require.Equal(t, `[false`, run()[:6], "the second run")
	w.edit("plan.yaml", "deep/er/host.json: {name: \"${{ target.name }}\"}", "")
	require.Equal(t, `[true,"`+id+` +first id "]`, run(), "the run with a file less")

	w.plan("steps: [{files: {id: a, ../up: b}, destination: /var/tmp/conf, targets: hosts}]")
	w.Run("validate", "plan.yaml").Exits(2, `"../up" is not a path below the destination`)
	w.edit("plan.yaml", "../up", "id/in")
	w.Run("validate", "plan.yaml").Exits(2, `"id" is a file`)
}

func TestFetchChecksAndDownloadsOnceForAllHosts(t *testing.T) {
	w := newWorld(t, 2)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = answer.Write([]byte("release"))
	}))
	defer server.Close()
	wrong, right := strings.Repeat("a", 64), fmt.Sprintf("%x", sha256.Sum256([]byte("release")))
	w.plan(fmt.Sprintf("steps: [{name: get, fetch: '%s/tool', sha256: %s, destination: /var/tmp/, targets: hosts, retry: {attempts: 2, delay: 0}}]", server.URL, wrong))
	w.Run("run", "plan.yaml").Exits(1, "its SHA-256 is "+right)
	require.Empty(t, w.hosts[0].ReadFile("/var/tmp/tool"), "the refused file")
	require.EqualValues(t, 4, requests.Swap(0), "the tries of two hosts")

	w.edit("plan.yaml", wrong, strings.ToUpper(right))
	w.Run("resume").Exits(0)
	require.EqualValues(t, 1, requests.Load(), "the downloads")
	for _, host := range w.hosts {
		require.Equal(t, "release", host.ReadFile("/var/tmp/tool"), "the file")
	}
}

func TestCertificateIsKeptAndItsKeyMasked(t *testing.T) {
	w := newWorld(t, 1)
	w.plan(`
steps:
  - {name: tls, certificate: web.example.com, authority: site}
  - name: write
    files: {pair.pem: "${{ steps.tls.certificate }}${{ steps.tls.key }}"}
    destination: /var/tmp/tls
    targets: hosts
  - {name: show, command: cat /var/tmp/tls/pair.pem, targets: hosts}
`)
	shown := w.Run("run", "plan.yaml", "--format", "json").Exits(0).Document().Step("show").Targets[0].Stdout
	written := w.hosts[0].ReadFile("/var/tmp/tls/pair.pem")
	pair, err := tls.X509KeyPair([]byte(written), []byte(written))
	require.NoError(t, err)
	require.NoError(t, pair.Leaf.VerifyHostname("web.example.com"))
	certificate, _, _ := strings.Cut(written, "-----BEGIN EC")
	require.Equal(t, certificate+"[sensitive]\n", shown, "what is shown")

	w.Run("run", "plan.yaml").Exits(0)
	require.Equal(t, written, w.hosts[0].ReadFile("/var/tmp/tls/pair.pem"), "the next run's pair")
	w.Write("other.yaml", `{starter: 1, steps: [{secret: 'authority "site" key'}]}`)
	w.Run("run", "other.yaml").Exits(1, "is kept for `certificate` steps")
	w.edit("plan.yaml", "cat /var/tmp/tls/pair.pem", `"/bin/echo ${{ steps.tls.key }}"`)
	w.Run("validate", "plan.yaml").Exits(0, "the secret steps.tls is an argument")
}

func TestRedoOnResume(t *testing.T) {
	w := newWorld(t, 1)
	w.plan(`
steps:
  - targets: hosts
    name: all
    steps:
      - {name: before, command: TALLY(before)}
      - {name: checks, redo_on_resume: true, steps: [{name: check, command: TALLY(check)}]}
      - {name: after, command: TALLY(after)}
      - {name: last, command: NEED(go)}
`)
	w.Run("run", "plan.yaml").Exits(1)
	w.Run("resume", "--dry-run").Exits(0, "the plan says redo_on_resume")
	w.give("go")
	w.Run("resume").Exits(0)
	w.tallies("before check after check")
}
