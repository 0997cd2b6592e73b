package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFailureThatIsCaughtDropsNoHostAndRollsNoFurther(t *testing.T) {
	w := newWorld(t, 2)
	w.plan(`
steps:
  - name: strict
    targets: hosts
    max_failures: 0
    steps:
      - {name: probe, command: NEED(installed), catch_errors: true}
      - {name: install, command: TALLY(install), when: "!steps.probe.on[target.name].ok"}
  - {name: roll, command: "TALLY(roll); false", targets: hosts, batch: 1, catch_errors: true}
  - {name: nothing, for_each: "${{ json.decode('{') }}", eval: item, catch_errors: true}
  - {name: some, for_each: [1, 2], guard: item == 1, catch_errors: true}
  - {name: back, command: TALLY(back), targets: host1, when: "!steps.roll.ok && !steps.nothing.ok && steps.some.error.contains('some[2]')"}
  - {name: last, command: NEED(ok), targets: host1}
`)
	w.give("installed", w.hosts[1])
	w.Run("run", ".").Exits(1, "last")
	w.tallies("install roll back", "")
	w.give("ok")
	w.Run("resume").Exits(0)
	w.tallies("install roll back", "")
}

func TestAHostThatHasFailedGetsOnlyTheAlwaysSteps(t *testing.T) {
	w := newWorld(t, 3)
	w.plan(`
steps:
  - name: all
    targets: hosts
    max_failures: 2
    steps:
      - {name: first, command: NEED(first)}
      - {name: second, command: TALLY(second), max_failures: 1}
      - name: tidy
        always: true
        steps:
          - {name: start, command: "TALLY(start); NEED(start)"}
          - {name: enable, command: TALLY(enable)}
`)
	w.give("first", w.hosts[1], w.hosts[2])
	w.give("start", w.hosts[0], w.hosts[1])
	w.Run("run", ".").Exits(0)
	w.tallies("start enable", "second start enable", "second start")
}

func TestAHostThatWasNotReachedStaysBehindOnceTheRunHasGoneOn(t *testing.T) {
	w := newWorld(t, 2)
	w.plan(`
steps:
  - {name: all, targets: hosts, max_failures: 1, steps: [{name: one, command: TALLY(one)}, {name: two, command: TALLY(two)}]}
  - {name: risky, command: TALLY(risky), targets: host2, catch_errors: true}
  - {name: fallback, command: TALLY(fallback), targets: host1, when: "!steps.risky.ok"}
  - {name: last, command: NEED(ok), targets: host1}
`)
	w.trust(w.hosts[0])
	w.Run("run", ".").Exits(1, "last")
	w.trust(w.hosts...)
	w.Run("resume").Exits(1, "last")
	w.tallies("one two fallback", "")
	w.give("ok")
	w.Run("resume", "--redo", "all@host2").Exits(0)
	w.tallies("one two fallback", "one two")
}

func TestAGroupsTimeoutEndsItsWaitsButNotItsCleaningUp(t *testing.T) {
	w := newWorld(t, 1)
	w.plan(`
steps:
  - {name: connect, wait: ssh, targets: hosts}
  - {name: holder, lock: turns, steps: [{name: hold, command: "TALLY(hold); AWAIT(free)", targets: hosts}]}
  - {name: held, needs: [connect], command: "until test -s /var/tmp/tally; do sleep 0.05; done", targets: hosts}
  - name: bounded
    targets: hosts
    timeout: 5s
    steps:
      - {name: slow, command: AWAIT(never)}
      - {name: retrying, needs: [], command: "false", retry: {attempts: 2, delay: 1h}}
      - {name: queued, needs: [], command: TALLY(queued), lock: turns}
      - {name: tidy, needs: [slow, retrying, queued], command: "TALLY(tidy); touch /var/tmp/free", always: true}
`)
	w.Run("run", ".").Exits(1, "timed out", "the timeout of an enclosing step")
	w.tallies("hold tidy")
}

func TestNothingIsRedoneOnAHostThatIsNoLongerDrained(t *testing.T) {
	w := newWorld(t, 1)
	w.plan(`
parameters:
  setting: {type: String, default: a}
  limit: {type: String, default: a}
steps:
  - {name: config, content: "${{ params.setting }}", destination: /var/tmp/config, targets: hosts}
  - name: roll
    targets: hosts
    batch: 1
    steps:
      - {name: drain, command: TALLY(drain)}
      - {name: restart, command: TALLY(restart), redo_with: config}
      - {name: tune, command: "TALLY(tune-${{ params.limit }})", idempotent: true}
      - {name: restore, command: TALLY(restore), always: true, undoes: drain}
  - {name: last, command: NEED(ok), targets: hosts}
`)
	w.Run("run", ".").Exits(1, "last")
	w.Run("resume", "setting=b").Exits(1, "last")
	const twice = "drain restart tune-a restore drain restart restore"
	w.tallies(twice)
	w.Run("resume", "limit=b").Exits(3, "restore has since undone drain", "--redo")
	w.tallies(twice)
	w.give("ok")
	w.Run("resume", "--redo", "tune").Exits(0)
	w.tallies(twice + " drain tune-b restore")
}

func TestARedoThatWasCutShortDrainsAgain(t *testing.T) {
	w := newWorld(t, 2)
	w.plan(`
steps:
  - name: all
    targets: hosts
    steps:
      - {name: drain, command: TALLY(drain)}
      - {name: check, command: "NEED(ok)", targets: host2}
      - {name: restart, command: TALLY(restart)}
      - {name: restore, command: TALLY(restore), always: true, undoes: drain}
  - {name: last, command: "false", targets: hosts}
`)
	w.give("ok")
	w.Run("run", ".").Exits(1, "last")
	w.edit("plan.yaml", "NEED(ok)", "NEED(again)")
	w.Run("resume", "--redo", "check", "--redo", "restart").Exits(1, "check")
	w.edit("plan.yaml", "NEED(again)", "NEED(ok)")
	w.Run("resume", "--skip", "check").Exits(1, "last")
	const want = "drain restart restore drain restore drain restart restore"
	w.tallies(want, want)
	w.Run("resume").Exits(1, "last")
	w.tallies(want, want)
}

func TestAGroupUndoesOnlyWhatWasTried(t *testing.T) {
	w := newWorld(t, 2)
	w.plan(`
parameters:
  ready: {type: Boolean, default: false}
steps:
  - {name: ready, guard: params.ready}
  - {name: drain, command: TALLY(drain), targets: hosts, when: target.name == "host1"}
  - {name: restore, targets: hosts, always: true, undoes: drain, steps: [{name: enable, command: TALLY(enable)}]}
`)
	w.Run("run", ".").Exits(1, "ready")
	w.tallies("", "")
	w.Run("resume", "ready=true").Exits(0)
	w.tallies("drain enable", "")
}

func TestACancelReachesWhatRunsBehindAnEditedStep(t *testing.T) {
	w := newWorld(t, 1)
	w.plan(cancelPlan)
	run := w.Start("run", ".")
	w.awaitTally(w.hosts[0], "long")
	require.NoError(t, run.Kill())
	run.Wait()
	w.edit("plan.yaml", "TALLY(drain)", "TALLY(edited)")
	require.Equal(t, "cancelled", w.Run("cancel", "--force", "--format", "json").Exits(0).Document().Status)
	w.tallies("drain long restore")
	require.Empty(t, w.awaiting(w.hosts[0]))
}

func TestLocksThatAreNestedBothWaysFailInsteadOfHanging(t *testing.T) {
	w := newWorld(t, 1)
	w.plan(`
steps:
  - name: each
    for_each: {a: b, b: a}
    targets: hosts
    lock: ${{ item.key }}
    steps:
      - {name: meet, command: "touch /var/tmp/${{ item.key }}; AWAIT(${{ item.value }})"}
      - {name: cross, command: TALLY(cross), lock: "${{ item.value }}"}
`)
	w.Run("run", ".").Exits(1, "nest locks in the same order")
	w.tallies("cross")
}

func TestFinishedGroupsTakeTurnsAgainWhenTheyAreRedone(t *testing.T) {
	w := newWorld(t, 1)
	w.plan(`
steps:
  - name: each
    for_each: [a, b]
    targets: hosts
    lock: turns
    steps: [{name: enter, command: "TALLY(in); sleep 0.2"}, {name: leave, command: TALLY(out)}]
  - {name: last, command: NEED(ok), targets: hosts}
`)
	w.Run("run", ".").Exits(1, "last")
	w.Run("resume", "--redo", "each").Exits(1, "last")
	w.tallies("in out in out in out in out")
}

func TestARedoOfOneItemDrainsForThatOneAlone(t *testing.T) {
	w := newWorld(t, 2)
	w.plan(`
steps:
  - name: each
    for_each: [host1, host2]
    targets: ${{ item }}
    steps:
      - {name: drain, command: TALLY(drain)}
      - {name: work, steps: [{name: restart, command: TALLY(restart)}]}
      - {name: restore, command: TALLY(restore), undoes: drain}
  - {name: last, command: NEED(ok), targets: hosts}
`)
	const once = "drain restart restore"
	w.Run("run", ".").Exits(1, "last")
	w.give("ok")
	w.Run("resume", "--skip", "each[host3]/work").Exits(2, `step each has no part "host3"`, "host1, host2")
	w.Run("resume", "--redo", "each[host1]/work/restart").Exits(0)
	w.tallies(once+" "+once, once)
}
