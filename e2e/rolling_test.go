package e2e

import "testing"

const rollingPlan = `
parameters:
  allowed: {type: Integer, default: 0}
steps:
  - name: roll
    targets: hosts
    batch: 1
    max_failures: ${{ params.allowed }}
    steps:
      - {name: drain, command: "TALLY(drain)"}
      - {name: restart, command: "NEED(ok) && TALLY(restart)"}
      - {name: check, command: "TALLY(check)"}
      - {name: restore, command: "TALLY(restore)", always: true, undoes: drain}
  - {name: last, command: NEED(last), targets: host1}
`

func TestRollingStopsAtAFailureAndDrainsAgainOnResume(t *testing.T) {
	w := newWorld(t, 3)
	w.plan(rollingPlan)
	w.give("ok", w.hosts[0], w.hosts[2])
	const whole = "drain restart check restore"
	w.Run("run", ".").Exits(1, "host2")
	w.tallies(whole, "drain restore", "")
	w.give("ok")
	w.Run("resume").Exits(1, "last")
	w.tallies(whole, "drain restore "+whole, whole)
	w.give("last")
	w.Run("resume", "--redo", "restart@host3").Exits(0)
	w.tallies(whole, "drain restore "+whole, whole+" drain restart restore")
}

func TestMaxFailuresGoesOnWithoutTheFailedHost(t *testing.T) {
	w := newWorld(t, 3)
	w.plan(rollingPlan)
	w.give("ok", w.hosts[0], w.hosts[2])
	const whole = "drain restart check restore"
	w.Run("run", ".", "allowed=1").Exits(1, "last")
	w.tallies(whole, "drain restore", whole)
	w.give("ok")
	w.give("last")
	w.Run("resume").Exits(0)
	w.tallies(whole, "drain restore", whole)
}

func TestPercentagesOfHosts(t *testing.T) {
	w := newWorld(t, 4)
	w.plan(`
parameters:
  allowed: {type: String}
steps:
  - name: roll
    targets: hosts
    batch: 50%
    max_failures: ${{ params.allowed }}
    steps:
      - {name: work, command: "TALLY(${{ targets.map(t, t.name).join('+') }}); NEED(ok)"}
`)
	w.give("ok", w.hosts[1], w.hosts[3])
	w.Run("run", ".", "allowed=24%").Exits(1, "host1")
	w.tallies("host1+host2", "host1+host2", "", "")
	w.Run("resume", "allowed=25%").Exits(1, "host3")
	w.tallies("host1+host2 host1+host2", "host1+host2", "host3+host4", "host3+host4")
	w.Run("resume", "allowed=50%").Exits(0)
}
