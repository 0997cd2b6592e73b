package e2e

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"starter/internal/testkit/sshtest"
)

// TestSecretsAreFoundNowhere plants a secret in each way that there is. The plan shows that each
// arrives intact, before and after a resume, by its checksum.
func TestSecretsAreFoundNowhere(t *testing.T) {
	w := newWorld(t, 0)
	fleet := sshtest.Start(t, 1, sshtest.Options{Sudoers: sshtest.User + " ALL=(ALL:ALL) ALL"})
	w.fleet, w.hosts, w.Home = fleet, fleet.Hosts, fleet.Home
	inventory, err := os.ReadFile(fleet.Inventory)
	require.NoError(t, err)
	// Every command line on the machine is searched, and other tests pass the usual password as a flag.
	const sudoPassword = "sudo-Wb6fT4kS"
	w.hosts[0].Run(`sed -i "s|^` + sshtest.User + `:[^:]*|` + sshtest.User + `:$(echo ` + sudoPassword + ` | openssl passwd -6 -stdin)|" /etc/shadow`)
	w.Write("inventory.yaml", strings.Replace(string(inventory), "  ssh:\n", "  ssh:\n    sudo-password: "+sudoPassword+"\n", 1))
	secrets := map[string]string{
		"parameter": "param-Vq8zK2mW", "step output": "output-Lr5tN9xB", "terraform output": "tfout-Hj3cY7pD", "sudo password": sudoPassword,
	}
	w.Write("params.json", `{"password": "`+secrets["parameter"]+`"}`)
	w.Write("tf/main.tf", `
variable "password" { sensitive = true }
resource "terraform_data" "user" { input = sha256(var.password) }
output "token" {
  value     = "`+secrets["terraform output"]+`"
  sensitive = true
}`)
	w.hosts[0].WriteFile("/etc/token", secrets["step output"], 0o600)
	w.Write("sub.yaml", `starter: 1
parameters:
  all: {type: "Array[String]"}
steps:
  - name: each
    for_each: ${{ params.all }}
    command: printf %s ${{ item }} | sha256sum
    targets: hosts
  - guard: steps.each.items.all(i, i.stdout.startsWith(sha256(i.item)))
`)
	w.plan(`
parameters:
  password: {type: String, sensitive: true}
steps:
  - {name: provision, terraform: apply, dir: tf, vars: {password: "${{ params.password }}"}}
  - {name: generated, secret: console}
  - {name: token, command: cat /etc/token, targets: hosts, run_as: root, sensitive: true}
  - {name: all, eval: "[params.password, steps.token.stdout, steps.provision.outputs.token, steps.generated.value]"}
  - {name: tell_test, content: "${{ steps.generated.value }}", destination: "${{ run.dir }}/generated", targets: localhost}
  - name: print
    command: |
      echo ${{ steps.all.value }} "$FROM_ENV"; cat; echo ${{ steps.all.value }} >&2; sleep 1
    env_vars: {FROM_ENV: "${{ params.password }}"}
    stdin: ${{ steps.generated.value }}
    targets: hosts
    run_as: root
  - {name: before, plan: sub.yaml, parameters: {all: "${{ steps.all.value }}"}}
  - message: ${{ steps.all.value.join(" ") }}
  - {name: compare, guard: "params.password == steps.token.stdout", catch_errors: true}
  - {name: fail, command: "echo ${{ steps.all.value }} >&2; NEED(ok)", targets: hosts}
  - {name: after, plan: sub.yaml, parameters: {all: "${{ steps.all.value }}"}}
  - {guard: "steps.print.stdout.contains(params.password)"}
return: ${{ steps.all.value }}
`)

	seen, stop := map[string]bool{}, make(chan struct{})
	go func() {
		for {
			select {
			case stop <- struct{}{}:
				return
			case <-time.After(10 * time.Millisecond):
				for _, line := range commandLines() {
					seen[line] = true
				}
			}
		}
	}()
	printed := w.Run("run", ".", "--params", "@params.json").Exits(1, "[sensitive]").String()
	secrets["generated secret"] = w.Read("generated")
	printed += w.Run("status", "--format", "json").String()
	w.give("ok")
	printed += w.Run("resume", "--dry-run").Exits(0).String() + w.Run("resume", "--format", "json").Exits(0).String()
	<-stop
	for _, look := range []string{"status", "logs", "runs"} {
		printed += w.Run(look).Exits(0).String() + w.Run(look, "--format", "json").Exits(0).String()
	}
	var recorded []byte
	for _, history := range w.histories() {
		encoded, err := proto.Marshal(history)
		require.NoError(t, err)
		recorded = append(recorded, encoded...)
	}
	require.True(t, holds(recorded, "tell_test"), "a step's name in history")
	require.Len(t, filesWith(t, w.Dir, sudoPassword), 1, "the inventory's password where it was written")

	for way, text := range secrets {
		places := filesWith(t, w.State, text)
		for _, folder := range []string{"/home", "/root", "/tmp", "/var/tmp", "/var/log"} {
			places = append(places, filesWith(t, w.hosts[0].Path(folder), text)...)
		}
		for line := range seen {
			if strings.Contains(line, text) {
				places = append(places, "the command line "+line)
			}
		}
		if holds([]byte(printed), text) {
			places = append(places, "what was printed:\n"+printed)
		}
		if holds(recorded, text) {
			places = append(places, "workflow history")
		}
		if len(places) > 0 {
			t.Errorf("the %s is in %q", way, places)
		}
	}

	w.Run("run", ".", "--params", "@params.json").Exits(0)
	require.Equal(t, secrets["generated secret"], w.Read("generated"), "the generated secret in a later run")
	require.NoError(t, filepath.WalkDir(w.State, func(path string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && (path == w.State || strings.HasPrefix(path, w.State+"/store")) && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return nil
	}))
}

func TestWhatAnExpressionMakesOfASecretIsOne(t *testing.T) {
	w := newWorld(t, 0)
	w.plan(`
parameters:
  password: {type: String, sensitive: true}
steps:
  - name: made
    eval: >-
      [base64.encode('user:' + params.password), params.password.upperAscii(), params.password.reverse(),
       params.password.split('-')[1], regex.extract('x=' + params.password, 'x=(.{8})').value()]
  - {command: "echo ${{ steps.made.value }}", targets: localhost}
  - message: ${{ ('plain-words ' + params.password).split(' ')[0] }} ${{ ('other-words ' + params.password).replace('other', 'more') }}
  - guard: params.password.substring(2) == 'nothing'
`)
	w.Write("params.yaml", "password: hunter-gatherer")
	printed := w.Run("run", ".", "--params", "@params.yaml").Exits(1, "plain-words more-words [sensitive]").String() + w.Run("logs").Exits(0, "[sensitive]").String()
	for _, text := range []string{"dXNlcjpodW50ZXItZ2F0aGVyZXI", "HUNTER-GATHERER", "rerehtag-retnuh", "gatherer", "hunter-g", "nter-gatherer"} {
		if places := filesWith(t, w.State, text); len(places) > 0 || strings.Contains(printed, text) {
			t.Errorf("%s is in %q, or in:\n%s", text, places, printed)
		}
	}
}

func TestAShortOutputOfASensitiveStepIsASecret(t *testing.T) {
	w := newWorld(t, 0)
	w.Write("code", "Zq!7")
	w.plan(`
steps:
  - {name: code, command: cat code, targets: localhost, sensitive: true}
  - {name: valid, command: echo true, targets: localhost, sensitive: true}
  - message: the code is ${{ steps.code.stdout }}, and that is true
`)
	w.Run("run", ".").Exits(0, "the code is [sensitive], and that is true")
	assert.Empty(t, filesWith(t, w.State, "Zq!7"))
}

func TestAllThatASensitiveStepGivesIsASecret(t *testing.T) {
	w := newWorld(t, 0)
	api := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		response.Header().Set("X-Token", "header-Zp4kW8sN")
	}))
	defer api.Close()
	w.Write("modules/vault/tasks/read.sh", "#!/bin/sh\necho failure-Qm6dR2vX >&2; exit 1\n")
	w.Write("print.sh", "#!/bin/sh\necho '{\"pin\": 739104826}'; echo stderr-Bt7yH3cL >&2\n")
	w.plan(`
steps:
  - {name: print, script: print.sh, targets: localhost, sensitive: true}
  - {name: login, http: "` + api.URL + `", sensitive: true}
  - message: ${{ steps.print.value.pin }} ${{ steps.print.stderr }}${{ steps.login.headers['x-token'] }} shown
  - {name: read, task: "vault::read", targets: localhost, sensitive: true}
`)
	printed := w.Run("run", ".").Exits(1, "[sensitive] shown", "Step read failed").String()
	for _, text := range []string{"739104826", "stderr-Bt7yH3cL", "header-Zp4kW8sN", "failure-Qm6dR2vX"} {
		assert.NotContains(t, printed, text)
		assert.Empty(t, filesWith(t, w.State, text), text)
	}
}
