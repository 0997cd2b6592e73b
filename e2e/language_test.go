package e2e

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTerraformPlanCountsChangesAndMakesNone(t *testing.T) {
	w := newWorld(t, 0)
	w.useTerraform("terraform")
	w.Write("tf/main.tf", `
variable "size" { type = number }
resource "terraform_data" "thing" { count = var.size }
resource "terraform_data" "old" {}
import {
  to = terraform_data.old
  id = "made-elsewhere"
}`)
	w.plan(`
steps:
  - {name: before, terraform: plan, dir: tf, vars: {size: 2}}
  - {name: make, terraform: apply, dir: tf, vars: {size: 2}, when: steps.before.changed}
  - {name: after, terraform: plan, dir: tf, vars: {size: 2}}
  - {name: fewer, terraform: plan, dir: tf, vars: {size: 1}}
return: ${{ [steps.before.changes, steps.after.changed, steps.fewer.changes.destroy] }}
`)
	document := w.Run("run", ".", "--format", "json").Exits(0, "1 to import, 2 to add, 0 to change").Document()
	require.Equal(t, `[{"add":2,"change":0,"destroy":0},false,1]`, result(document), "result")
	w.terraformCalls("plan plan apply plan plan")
}

func TestItemsRunTogetherUnlessALockPartsThem(t *testing.T) {
	w := newWorld(t, 2)
	w.plan(`
steps:
  - name: meet
    for_each: {left: right, right: left}
    command: "touch /var/tmp/${{ item.key }}; AWAIT(${{ item.value }})"
    targets: host1
    timeout: 2m
  - name: some
    for_each: ${{ lists.range(4) }}
    when: item % 2 == 1
    eval: item * 10
  - &alone
    name: on_behalf
    needs: []
    command: "TALLY(in); sleep 0.2; TALLY(out)"
    targets: hosts
    run_on: host2
    lock: shared
  - {<<: *alone, name: other_branch, targets: host2}
return: ${{ steps.some.items.map(i, i.value) }}
`)
	require.Equal(t, `[null,10,null,30]`, result(w.Run("run", ".", "--format", "json").Exits(0).Document()), "result")
	w.tallies("", "in out in out in out")
}

func TestACaughtSubPlanEndsAtItsFailureAndStaysSo(t *testing.T) {
	w := newWorld(t, 1)
	w.Write("sub.yaml", shorthand.Replace(`starter: 1
steps:
  - {name: breaks, command: "TALLY(breaks); exit 3", targets: hosts}
  - {name: never, command: "TALLY(never)", targets: hosts}
  - {name: tidy, command: "TALLY(tidy)", targets: hosts, always: true}
`))
	w.plan(`
steps:
  - {name: risky, plan: sub.yaml, catch_errors: true}
  - {name: fallback, command: "TALLY(fallback)", targets: hosts, when: "!steps.risky.ok"}
  - {name: last, command: NEED(ok), targets: hosts}
return: ${{ steps.risky.error }}
`)
	w.Run("run", ".").Exits(1, "last")
	w.give("ok")
	if reason := result(w.Run("resume", "--format", "json").Exits(0).Document()); !strings.Contains(reason, "breaks") {
		t.Errorf("the error is %q, which does not name the step that failed", reason)
	}
	w.tallies("breaks tidy fallback")
}

func TestASubPlanIsAChildWorkflowUntilItHasFinished(t *testing.T) {
	w := newWorld(t, 2)
	w.Write("sub.yaml", shorthand.Replace(`starter: 1
parameters:
  word: {type: String}
steps:
  - {name: known, guard: params.word != ''}
  - name: roll
    targets: hosts
    batch: 1
    steps:
      - {name: note, command: "TALLY(${{ params.word }})", idempotent: true}
return: ${{ params.word }}
`))
	w.plan(`
parameters:
  word: {type: String, default: b}
steps:
  - {name: same, plan: sub.yaml, parameters: {word: a}, lock: turns}
  - {name: edited, plan: sub.yaml, parameters: {word: "${{ params.word }}"}, lock: turns}
  - {name: beside, needs: [same], lock: turns, steps: [{name: inner, eval: "1"}]}
  - {name: last, needs: [edited, beside], command: NEED(ok), targets: hosts}
return: ${{ steps.same.value + steps.edited.value }}
`)
	w.Run("run", ".").Exits(1, "last")
	w.Run("resume").Exits(1, "last")
	w.give("ok")
	require.Equal(t, "ac", result(w.Run("resume", "word=c", "--format", "json").Exits(0).Document()), "result")
	w.tallies("a b c", "a b c")

	children := 0
	for _, history := range w.histories() {
		if history.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes().GetParentWorkflowExecution() != nil {
			children++
		}
	}
	require.Equal(t, 3, children, "the number of child workflows: two to begin with, and one for the edit")
}

func TestSettingsPassThroughEveryFormat(t *testing.T) {
	w := newWorld(t, 1)
	api := httptest.NewUnstartedServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(response, `{"release": "v8.10.0 (stable)", "settings": "bG9nOiB7bGV2ZWw6IGRlYnVnfQo="}`)
	}))
	api.Config.ErrorLog = log.New(io.Discard, "", 0)
	api.StartTLS()
	defer api.Close()
	w.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: api.Certificate().Raw})))
	w.hosts[0].WriteFile("/var/tmp/app/conf/defaults.json", `{"log": {"level": "info", "file": "/var/log/app"}, "ports": [443, 80]}`, 0o644)
	w.plan(strings.ReplaceAll(`
steps:
  - {name: untrusted, http: URL, catch_errors: true}
  - {name: ask, http: URL, ca: ca.pem, targets: hosts}
  - {name: defaults, command: cat /var/tmp/app/conf/defaults.json, targets: hosts, changed: "false"}
  - name: write
    targets: hosts
    run_as: root
    destination: /var/tmp/app/conf/app.yaml
    content: >-
      ${{ yaml.encode(merge(json.decode(steps.defaults.stdout), merge(yaml.decode(base64.decode(steps.ask.value.settings)), {
        'ports': steps.defaults.value.ports.sort(),
        'major': int(regex.extract(steps.ask.value.release, r'v(\d+)').value()),
        'channel': steps.ask.value.release.split(' ')[1].replace('(', '').replace(')', '').upperAscii()
      }))) }}
  - {name: fetch, download: /var/tmp/app, destination: fetched, targets: hosts}
return: ${{ steps.untrusted.error.contains('certificate') }}
`, "URL", api.URL))
	require.Equal(t, "true", result(w.Run("run", ".", "--format", "json").Exits(0).Document()), "the refusal of an unknown CA")
	require.Equal(t, "channel: STABLE\nlog:\n  file: /var/log/app\n  level: debug\nmajor: 8\nports:\n  - 80\n  - 443\n", w.Read("fetched/host1/app/conf/app.yaml"), "the file")

}

func TestNothingIsSaidToRunAfterAGuardThatFails(t *testing.T) {
	w := newWorld(t, 0)
	w.plan(`
steps:
  - {name: ready, guard: "false"}
  - {name: found, eval: "['localhost']"}
  - {name: pause, command: "true", targets: "${{ steps.found.value }}"}
  - {name: unpause, command: "true", targets: "${{ steps.found.value[0] }}", always: true, undoes: pause}
  - {name: beside, needs: [], command: "true", targets: localhost}
`)
	w.Run("run", ".", "--dry-run").Exits(1, "found    not reach", "would run 1 step, fail 1 step, not reach 3 steps")
	if outcome := w.Run("run", ".").Exits(1); strings.Contains(outcome.Stderr, "steps.found") {
		t.Errorf("a step with nothing to undo complains: %v", outcome)
	}
}
