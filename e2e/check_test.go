package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
	"starter/internal/testkit/sshtest"
)

// findings gives what a check's JSON says of each STEP@HOST, and of each step that has no hosts.
func findings(t *testing.T, check clitest.Outcome) map[string]string {
	t.Helper()
	var document struct {
		Finding string
		Steps   []struct {
			Name, Finding string
			Targets       []struct{ Target, Finding string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(check.Stdout), &document), check)
	found := map[string]string{"": document.Finding}
	for _, step := range document.Steps {
		for _, target := range step.Targets {
			found[step.Name+"@"+target.Target] = target.Finding
		}
		if len(step.Targets) == 0 {
			found[step.Name] = step.Finding
		}
	}
	return found
}

// stored returns all that the user's store has of runs and estates.
func (w *world) stored() (text string) {
	w.t.Helper()
	require.NoError(w.t, filepath.WalkDir(filepath.Join(w.State, "store"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			text += path + "\n" + string(content)
		}
		return err
	}))
	return text
}

// listing is shell text that describes the files that the plans below make, and the journal.
const listing = `cd /var/tmp; find app -printf '%p %m %U %T@ %s\n' | sort; cat tally; cd $(getent passwd $(stat -c %u app) | cut -d: -f6)/.starter-journal; find . -type f | sort | xargs cksum; ls -A`

func TestCheckFindsDriftAndChangesNothing(t *testing.T) {
	w := newWorld(t, 2)
	w.plan(`
steps:
  - {name: token, secret: token}
  - {approve: "Go on?"}
  - {wait: 1ms}
  - name: app
    targets: hosts
    steps:
      - {name: config, content: "name = ${{ target.name }}\nport = 80\n", destination: /var/tmp/app/etc/app.conf}
      - {name: site, files: {index.html: "hello\n"}, destination: /var/tmp/app/www, mode: "0644", purge: true}
      - {name: login, content: "${{ steps.token.value }}", destination: /var/tmp/app/login}
      - {name: init, command: TALLY(init); touch /var/tmp/app/ready, unless: test -e /var/tmp/app/ready}
      - {name: port, command: "sed -n 's/port = //p' /var/tmp/app/etc/app.conf", read_only: true}
      - {name: copy, content: "${{ steps.port.on[target.name].stdout }}", destination: /var/tmp/app/port}
      - {name: reload, command: TALLY(reload), when: "steps.config.on[target.name].changed"}
      - {name: stamp, command: TALLY(stamp); echo 1}
      - {name: stamped, content: "${{ steps.stamp.on[target.name].stdout }}", destination: /var/tmp/app/stamp}
`)
	fresh := w.Run("check", ".").Exits(4, `the estate has no secret "token" yet`, "/var/tmp/app/etc/app.conf: create", "+name = host2",
		"cannot tell app/port on host1, host2: it fails now, but")
	assert.Empty(t, w.hosts[0].Run("ls /var/tmp | grep -e app -e tally; true"), fresh)
	assert.NoDirExists(t, filepath.Join(w.State, "store", "runs"))
	assert.NoDirExists(t, filepath.Join(w.State, "store", "estates"))

	w.Run("run", ".", "--auto-approve").Exits(0)
	w.Run("check", ".").Exits(0, "found no difference, and it cannot tell for 2 steps", "stamped on host1, host2: it depends on")

	w.hosts[1].Run(`cd /var/tmp/app; printf 'name = host2\r\nport = 80\nlog = \033[2Jdebug\n' >etc/app.conf; chmod 666 www/index.html; touch www/old; rm ready`)
	before, store := w.hosts[1].Run(listing), w.stored()
	drifted := w.Run("check", ".").Exits(4, `-name = host2\r`, "-[hidden]", "index.html: mode 0666 -> 0644", "/var/tmp/app/www/old: delete",
		"init on host2: its `unless` fails now, but app/config would change the host first", "3 steps would change 1 host")
	assert.NotContains(t, drifted.Stdout, "\x1b")
	found := findings(t, w.Run("check", ".", "--format", "json").Exits(4))
	assert.Equal(t, before, w.hosts[1].Run(listing))
	assert.Equal(t, store, w.stored())

	repair := w.Run("run", ".", "--auto-approve", "--diff", "--format", "json").Exits(0, `-name = host2\r`, ", changed on host2", ", unchanged")
	assert.Regexp(t, `HOSTS +CHANGED +UNCHANGED +SKIPPED +FAILED\nhost1 +1 +7 +1 +0\nhost2 +5 +4 +0 +0\n`, repair.Stderr)
	for _, unit := range repair.Document().Changes() {
		if found[unit] != "cannot_tell" {
			assert.Equal(t, "differs", found[unit], "the run changed %s", unit)
			delete(found, unit)
		}
	}
	for unit, finding := range found {
		assert.False(t, finding == "differs" && strings.Contains(unit, "@"), "the run did not change %s", unit)
	}
	w.Run("check", ".").Exits(0)
	w.hosts[1].Run("rm /var/tmp/app/ready")
	w.Run("check", ".").Exits(4, "init on host2: it would run, since its `unless` fails")
}

func TestNoDiffShowsASecret(t *testing.T) {
	w := newWorld(t, 1)
	const planted, replaced, removed, byHand, private = "planted-word", "replaced-word", "removed-word", "handmade-word", "private-word"
	w.plan(`
parameters:
  word: {type: String, sensitive: true}
  other: {type: String, sensitive: true, default: ""}
steps:
  - targets: hosts
    steps:
      - {name: template, template: app.conf, destination: /var/tmp/app/template}
      - {name: dropped, content: "greeting ${{ params.other }}\n", destination: /var/tmp/app/dropped}
      - {name: old, content: "port 80\n", destination: /var/tmp/app/old}
      - {name: edited, content: "port 80\n", destination: /var/tmp/app/edited}
      - {name: line, line: "greeting ${{ params.word }}", match: ^greeting, destination: /var/tmp/app/line}
      - {name: beside, line: "port 80", match: ^port, destination: /var/tmp/app/beside}
      - {name: private, content: "port 80\n", destination: /var/tmp/app/private}
      - {name: plain, content: "greeting all\n", destination: /var/tmp/app/plain}
      - {name: copied, copy: /var/tmp/app/source, from: host1, destination: /var/tmp/app/copied}
`)
	w.Write("app.conf", "greeting ${{ params.word }}\n")
	w.hosts[0].Run("mkdir /var/tmp/app; cd /var/tmp/app; touch line beside source; chmod 644 *; chown -R " + sshtest.User + " .")
	w.Run("run", ".", "word="+replaced, "other="+removed).Exits(0)
	w.hosts[0].Run("cd /var/tmp/app; echo 'greeting " + planted + "' >old; printf 'port 81\\ndb_password = " + byHand + "\\n' >edited; echo " + private + " >private; chmod 640 private")
	w.hosts[0].Run("cd /var/tmp/app; printf '" + byHand + "\\nport 82\\n' >beside; echo 'greeting " + byHand + "' | tee line plain >source")

	check := w.Run("check", ".", "word="+planted).Exits(4, "-port 81", "-port 82", "-greeting [hidden]", "copied: content (no diff, since it is copied from a host)",
		"template: content (no diff, since the file holds a secret)", "dropped: content (no diff, since the file holds a secret)",
		"old: content (no diff, since the file holds a secret)", "private: content (no diff, since other users may not read the file)")
	everything := check.String() + w.Run("check", ".", "word="+planted, "--format", "json").Exits(4, `"withheld":"the file holds a secret"`).String()
	run := w.Run("run", ".", "word="+planted, "--diff", "--format", "json").Exits(0, "-port 81")
	require.Len(t, run.Document().Changes(), 9)
	require.Contains(t, w.stored(), "-port 81")
	everything += run.String() + w.stored()
	for _, word := range []string{planted, replaced, removed, byHand, private} {
		assert.NotContains(t, strings.ReplaceAll(everything, "word="+planted, ""), word)
	}
}

func TestCheckLeavesADrainOutAndGoesOnPastAFailure(t *testing.T) {
	w := newWorld(t, 2)
	w.plan(`
steps:
  - name: roll
    targets: hosts
    batch: 1
    steps:
      - {name: drain, command: TALLY(drain); touch /var/tmp/drained, unless: test -e /var/tmp/drained}
      - {name: idle, command: test -e /var/tmp/drained, read_only: true, retry: {attempts: 9, delay: 1h}}
      - {name: enable, command: TALLY(enable); rm /var/tmp/drained, unless: test ! -e /var/tmp/drained, undoes: drain, always: true}
  - {name: health, targets: hosts, command: "test ! -e /var/tmp/sick || { echo unwell >&2; false; }", read_only: true}
  - {name: motd, targets: hosts, content: "", destination: /var/tmp/motd}
`)
	for _, host := range w.hosts {
		host.Run("touch /var/tmp/motd")
	}
	w.Run("check", ".").Exits(0, "a check passes over it, since enable undoes it")

	w.hosts[0].Run("touch /var/tmp/sick; rm /var/tmp/motd")
	w.Run("check", ".").Exits(1, "failed      health on host1: exit status 1\n    unwell", "differs     motd on host1")

	w.hosts[0].Run("rm /var/tmp/sick; touch /var/tmp/motd /var/tmp/drained")
	assert.Equal(t, []string{"roll[host1]/enable@host1"}, w.Run("check", ".", "--format", "json").Exits(4).Document().Changes())
	w.tallies("", "")
}

func TestCheckCountsACommandThatAlwaysChanges(t *testing.T) {
	w := newWorld(t, 2)
	w.plan(`
steps:
  - {name: stale, targets: hosts, command: ls /var/tmp/stale, success: "true", read_only: true}
  - {name: drop, targets: hosts, command: TALLY(drop), when: "steps.stale.on[target.name].exit_code == 0", changed: "true"}
`)
	w.Run("check", ".").Exits(0, "found no difference. ")
	w.hosts[1].Run("touch /var/tmp/stale")
	assert.Equal(t, []string{"drop@host2"}, w.Run("check", ".", "--format", "json").Exits(4).Document().Changes())
	w.tallies("", "")
}

func TestCheckLeavesARunToBeResumed(t *testing.T) {
	w := newWorld(t, 1)
	w.plan(`
steps:
  - {name: gate, approve: "Go on?"}
  - {name: work, targets: hosts, command: TALLY(work)}
`)
	w.Run("run", ".").Exits(3)
	w.Run("check", ".").Exits(0, "cannot tell work on host1")
	w.Run("approve").Exits(0)
	w.tallies("work")
}

func TestCheckPlansTerraform(t *testing.T) {
	w := newWorld(t, 0)
	w.useTerraform("terraform")
	w.Write("tf/main.tf", `
variable "input" {}
resource "terraform_data" "a" { input = var.input }
output "input" { value = terraform_data.a.output }
`)
	w.plan(`
parameters: {input: {type: String}}
steps:
  - {name: infra, terraform: apply, dir: tf, vars: {input: "${{ params.input }}"}}
  - {name: known, guard: "steps.infra.outputs.input == params.input"}
`)
	w.Run("run", ".", "input=earlier-value").Exits(0)
	assert.Equal(t, map[string]string{"": "same", "infra": "same", "known": "same"}, findings(t, w.Run("check", ".", "input=earlier-value", "--format", "json").Exits(0)))
	check := w.Run("check", ".", "input=later-value", "--format", "json").Exits(4, `{"subject":"terraform_data.a","summary":"update"}`)
	assert.Equal(t, map[string]string{"": "differs", "infra": "differs", "known": "cannot_tell"}, findings(t, check))
	assert.NotContains(t, check.Stdout, "earlier-value")
	w.terraformCalls("plan apply plan plan")
}

func TestCheckFollowsABoltPlanAsFarAsItCan(t *testing.T) {
	w := newWorld(t, 1)
	w.Write("bolt-project.yaml", "name: site\n")
	w.Write("tasks/tune.json", `{"supports_noop": true}`)
	w.Write("tasks/tune.sh", shorthand.Replace("#!/bin/sh\n[ \"$PT__noop\" = true ] || TALLY(tune)\necho '{\"changed\": true}'\n"))
	w.Write("plans/init.pp", shorthand.Replace(`plan site() {
  run_command("echo first >>/var/tmp/tally", 'hosts', 'first')
  run_task('site::tune', 'hosts', 'tune')
  write_file("hello\n", '/var/tmp/app.conf', 'hosts')
  if run_command("echo second >>/var/tmp/tally", 'hosts', 'second').ok {
    write_file("hello\n", '/var/tmp/unseen.conf', 'hosts')
  }
}`))
	check := w.Run("check", "site").Exits(4, "first on host1: a check does not run it", "tune on host1", "/var/tmp/app.conf: create", "the rest of the plan is not checked")
	assert.NotContains(t, check.Stdout, "unseen")
	w.tallies("")
}

func TestCheckCountsAReloadThatIsDueOrOwed(t *testing.T) {
	w := newWorld(t, 2)
	w.plan(`
steps:
  - {name: config, targets: hosts, content: "port 80\n", destination: /var/tmp/app/app.conf}
  - {name: build, targets: hosts, command: "true", changed: "false"}
  - {name: reload, targets: hosts, command: NEED(up), on_change: [config]}
  - {name: either, targets: hosts, command: "true", on_change: [config, build]}
`)
	w.give("up", w.hosts[0])
	w.Run("run", ".").Exits(1)
	owed := map[string]string{
		"": "differs", "config@host1": "same", "config@host2": "same", "build@host1": "cannot_tell", "build@host2": "cannot_tell",
		"reload@host1": "skipped", "reload@host2": "differs", "either@host1": "differs", "either@host2": "differs",
	}
	assert.Equal(t, owed, findings(t, w.Run("check", ".", "--format", "json").Exits(4)))

	w.give("up")
	w.Run("resume").Exits(0)
	w.hosts[0].Run("echo 'port 81' >/var/tmp/app/app.conf")
	drifted := w.Run("check", ".", "--format", "json").Exits(4)
	assert.Equal(t, []string{"config@host1", "reload@host1", "either@host1"}, drifted.Document().Changes())
	assert.Equal(t, "cannot_tell", findings(t, drifted)["either@host2"])

	// The check has neither paid a debt nor left one.
	w.hosts[0].Run("echo 'port 80' >/var/tmp/app/app.conf")
	w.Run("check", ".").Exits(0)
}

func TestCheckFailsOnAHostThatItCannotUseAndComparesTheRest(t *testing.T) {
	w := newWorld(t, 2)
	w.plan(`
steps:
  - name: all
    targets: hosts
    max_failures: 1
    steps:
      - {name: first, content: a, destination: /var/tmp/a, run_as: &user "${{ target.name == 'host1' ? 'no-such-user' : 'root' }}"}
      - {name: second, content: b, destination: /var/tmp/b, run_as: *user}
  - {name: closed, guard: "false"}
  - {name: last, targets: hosts, content: c, destination: /var/tmp/c}
`)
	assert.Equal(t, map[string]string{
		"": "failed", "all": "failed", "all/first@host1": "failed", "all/first@host2": "differs", "all/second@host1": "cannot_tell", "all/second@host2": "differs",
		"closed": "failed", "last": "not_reached",
	}, findings(t, w.Run("check", ".", "--format", "json").Exits(1)))
}
