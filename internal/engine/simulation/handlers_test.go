package simulation

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/engine"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

const (
	ok       = outline.Succeeded
	notOK    = outline.Failed
	onWeb    = "steps:\n- targets: web\n  steps:\n"
	config   = "  - {name: config, content: one, destination: /conf}\n"
	reloaded = onWeb + config + "  - {command: reload, on_change: [config]}\n"
)

func TestAHandlerRunsOnlyWhereSomethingHasChanged(t *testing.T) {
	l := newLab(t)
	l.run(reloaded, ok, "reload@a", "reload@b")
	l.run(reloaded, ok)
	l.machine("b").WriteFile("/conf", "edited")
	l.run(reloaded, ok, "reload@b")
	require.Zero(t, l.marks("a", "")+l.marks("b", ""))
}

func TestADebtOutlivesItsRunAndAnEdit(t *testing.T) {
	for name, edit := range map[string]func(*lab) string{
		"none":                      func(*lab) string { return reloaded },
		"handler's name":            func(*lab) string { return strings.Replace(reloaded, "{command", "{name: other, command", 1) },
		"trigger's name":            func(*lab) string { return strings.ReplaceAll(reloaded, "config", "settings") },
		"group's name":              func(*lab) string { return strings.Replace(reloaded, "- targets", "- name: tier\n  targets", 1) },
		"trigger's `when`":          func(*lab) string { return strings.Replace(reloaded, "content:", "when: false, content:", 1) },
		"trigger's user":            func(*lab) string { return strings.Replace(reloaded, "content:", "run_as: deploy, content:", 1) },
		"state folder of localhost": func(l *lab) string { l.machine("b").DeleteJournal(); return reloaded },
		"plan's name":               func(l *lab) string { l.plan = "checkout"; return reloaded },
		"host's name": func(l *lab) string {
			l.inventory = "groups: [{name: web, targets: [a, {name: new, uri: b}]}]"
			return reloaded
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLab(t)
			l.failing = []string{"reload@b"}
			l.run(reloaded, notOK, "reload@a", "reload@b")
			edited := edit(l)
			l.run(edited, ok, "reload@b")
			l.run(edited, ok)
			require.Zero(t, l.marks("b", ""))
		})
	}
}

func TestAnotherPlanDoesNotTakeADebtAway(t *testing.T) {
	l := newLab(t)
	instance := func(name string) string {
		return "parameters: {name: {type: String, default: " + name + "}}\nsteps:\n- {name: config, targets: a, content: one, destination: '/${{ params.name }}'}\n" +
			"- {command: reload, targets: a, env_vars: {FOR: '${{ params.name }}'}, on_change: config}\n"
	}
	l.failing = []string{"reload x@a"}
	l.run(instance("x"), notOK, "reload x@a")
	l.run(instance("z"), ok, "reload z@a")
	l.run(instance("z"), ok)
	l.plan = "other"
	l.machine("a").WriteFile("/elsewhere", "one")
	l.run("steps:\n- {name: file, targets: a, content: one, destination: /elsewhere}\n- {command: other, targets: a, on_change: file}", ok)
	l.plan = "site"
	l.run(instance("x"), ok, "reload x@a")
	require.Zero(t, l.marks("a", ""))
}

func TestEachHandlerAndItemPaysForItself(t *testing.T) {
	l := newLab(t)
	const text = `steps:
- targets: a
  steps:
  - {name: config, content: one, destination: '/${{ item }}', for_each: [1, 2], run_as: deploy}
  - {name: first, command: first, on_change: config}
  - {command: each, for_each: [x, z], env_vars: {FOR: '${{ item }}'}, on_change: config}
  - {command: chained, on_change: first, run_on: lb}
`
	l.failing = []string{"each z@a"}
	l.run(text, notOK, "first@a", "each x@a", "each z@a")
	l.run(text, ok, "each z@a", "chained@lb")
	l.run(text, ok)
	for range 3 {
		l.machine("a").WriteFile("/1", "edited")
		l.run(text, ok, "first@a", "each x@a", "each z@a", "chained@lb")
	}
	require.Equal(t, 4, l.marks("a", "deploy"), "one change and three receipts")
}

func TestACommandIsAChangeUnlessItSaysOtherwise(t *testing.T) {
	l := newLab(t)
	text := func(keys string) string {
		return "steps:\n- {name: work, targets: a, command: work, " + keys + "}\n- {command: reload, targets: a, on_change: work}"
	}
	l.run(text("changed: false"), ok, "work@a")
	l.run(text("unless: probe"), ok, "probe@a")
	l.failing = []string{"work@a"}
	l.run(text(""), notOK, "work@a")
	l.run(text("changed: false"), ok, "work@a", "reload@a")
	require.Zero(t, l.marks("a", ""))
}

func TestAChangeOnAnothersBehalfCountsForBothHosts(t *testing.T) {
	l := newLab(t)
	const text = `steps:
- {name: member, targets: web, run_on: lb, content: one, destination: '/${{ target.name }}'}
- {command: each, targets: web, on_change: member}
- {command: once, targets: lb, on_change: member}
`
	l.failing = []string{"each@b"}
	l.run(text, notOK, "each@a", "each@b")
	l.run(text, ok, "each@b", "once@lb")
	l.run(text, ok)
	require.Zero(t, l.marks("lb", ""))
}

const roll = "steps:\n- {name: files, targets: web, steps: [{content: one, destination: /conf}, {content: one, destination: /other}]}\n" + `
- name: roll
  targets: web
  batch: 1
  on_change: files
  steps:
  - {name: drain, command: drain}
  - {command: tell, targets: lb}
  - {name: restart, command: restart}
  - {command: restore, undoes: drain, always: true}
`

func TestAGroupReactsAsAWhole(t *testing.T) {
	l := newLab(t)
	all := func(name string) []string {
		return []string{"drain@" + name, "tell@lb", "restart@" + name, "restore@" + name}
	}
	l.failing = []string{"restart@b"}
	l.run(roll, notOK, append(all("a"), all("b")...)...)
	l.failing = []string{"restart@b"}
	l.run(roll, notOK, all("b")...)
	l.begin.Decisions = []ledger.Decision{{Verb: ledger.Skip, Step: "roll/restart"}}
	l.resume(roll, ok)
	l.begin.Decisions = nil
	l.run(roll, ok, all("b")...)
	l.run(roll, ok)
	l.machine("a").WriteFile("/other", "edited")
	l.run(strings.Replace(roll, "batch: 1", "", 1), ok, all("a")...)
	require.Zero(t, l.marks("a", "")+l.marks("b", ""))
}

func TestAHostThatAGroupDropsGoesOnOwing(t *testing.T) {
	l := newLab(t)
	const text = onWeb + config + "  - {on_change: config, max_failures: 1, steps: [{command: reload}]}\n"
	l.failing = []string{"reload@b"}
	l.run(text, ok, "reload@a", "reload@b")
	l.run(text, ok, "reload@b")
}

func TestAHandlerThatIsAddedBeforeAResumeReactsToTheRunsChanges(t *testing.T) {
	l := newLab(t)
	const first = "steps:\n- {name: config, targets: a, content: one, destination: /conf}\n- {command: work, targets: a}\n"
	l.failing = []string{"work@a"}
	l.run(first, notOK, "work@a")
	l.resume(first+"- {command: reload, targets: web, on_change: config}", ok, "work@a", "reload@a")
}

func TestACheckCountsWhatIsOwedAndRecordsNothing(t *testing.T) {
	l := newLab(t)
	const text = reloaded + "  - {name: again, content: one, destination: /conf, on_change: config}\n"
	differs := func(text string) (units []string) {
		l.adjust, l.begin.Check = func(c *engine.Config) { c.DryRun, c.Check = true, true }, true
		for unit, work := range l.run(text, ok).Work {
			if _, name, _ := unit.Step.Split(); work.Result != nil && work.Result.Changed {
				units = append(units, strings.Split(name, "_")[0]+"@"+unit.Target)
			}
		}
		l.adjust, l.begin.Check = func(*engine.Config) {}, false
		return units
	}
	l.failing = []string{"reload@b"}
	l.run(reloaded, notOK, "reload@a", "reload@b")
	l.machine("a").WriteFile("/conf", "edited")
	require.ElementsMatch(t, []string{"config@a", "command@a", "again@a", "command@b", "again@b"}, differs(text))
	require.Equal(t, []int{0, 1}, []int{l.marks("a", ""), l.marks("b", "")})
	l.run(text, ok, "reload@a", "reload@b")
	require.Empty(t, differs(text))
}
