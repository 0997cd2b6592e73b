package simulation

import (
	"fmt"
	"math/bits"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/engine"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

const asks = outline.Waiting

// answer resumes the latest run with a decision on each of its questions.
func (l *lab) answer(verb ledger.Verb, text string, commands ...string) {
	l.Helper()
	run, err := l.runs.Load(l.runID)
	require.NoError(l, err)
	require.NotEmpty(l, run.End.Queries)
	for _, query := range run.End.Queries {
		l.begin.Decisions = append(l.begin.Decisions, ledger.Decision{Verb: verb, Step: query.Step, Target: query.Target})
	}
	l.resume(text, ok, commands...)
	l.begin.Decisions = nil
}

// check returns what a check says of each unit that it does not find the same.
func (l *lab) check(text string, commands ...string) map[string]string {
	l.Helper()
	l.adjust, l.begin.Check = func(c *engine.Config) { c.DryRun, c.Check = true, true }, true
	found := map[string]string{}
	for unit, work := range l.run(text, ok, commands...).Work {
		if status, message := work.Standing(); status == outline.Pending {
			found[unit.String()] = "cannot tell: " + message
		} else if work.Result != nil && work.Result.Changed {
			found[unit.String()] = "differs: " + message
		}
	}
	l.adjust, l.begin.Check = func(*engine.Config) {}, false
	return found
}

func TestADebtIsPaidOrAskedAboutWhileAnyTraitIsLeft(t *testing.T) {
	for edits := range uint(15) {
		t.Run(fmt.Sprintf("%04b", edits), func(t *testing.T) {
			l := newLab(t)
			l.failing = []string{"reload@b"}
			l.run(reloaded, notOK, "reload@a", "reload@b")
			text, command := reloaded, "reload"
			for bit, edit := range []func(){
				func() { l.plan = "checkout" },
				func() { text = strings.ReplaceAll(text, "config", "settings") },
				func() { text = strings.Replace(text, "/conf}", "\"/conf${{ '' }}\"}", 1) },
				func() { text, command = strings.Replace(text, "reload", "restart", 1), "restart" },
			} {
				if edits&(1<<bit) != 0 {
					edit()
				}
			}
			if bits.OnesCount(edits) < 3 {
				l.run(text, ok, command+"@b")
			} else {
				l.run(text, asks)
				l.resume(text, asks)
				l.answer(ledger.Redo, text, command+"@b")
			}
			l.run(text, ok)
		})
	}
}

func TestAnotherUsersDebtIsAskedAbout(t *testing.T) {
	as := func(user string) string {
		return "config: {ssh: {user: " + user + "}}\ngroups: [{name: web, targets: [b]}]"
	}
	for name, text := range map[string]string{"step": reloaded, "group": onWeb + config + "  - {name: roll, batch: 1, on_change: config, steps: [{command: reload}]}\n"} {
		for verb, commands := range map[ledger.Verb][]string{ledger.Redo: {"reload@b"}, ledger.Keep: nil} {
			t.Run(name+" "+string(verb), func(t *testing.T) {
				l := newLab(t)
				l.inventory, l.failing = as("alice"), []string{"reload@b"}
				l.run(text, notOK, "reload@b")
				l.inventory = as("bob")
				require.Contains(t, fmt.Sprint(l.check(text)), "cannot tell: a run would ask")
				l.begin.Decisions = []ledger.Decision{{Verb: ledger.Keep}} // which comes before the question
				l.run(text, asks)
				require.Contains(t, l.reason, "as another user")
				l.begin.Decisions = nil
				l.answer(verb, text, commands...)
				l.run(text, ok)
				l.machine("b").WriteFile("/conf", "edited")
				l.run(text, ok, "reload@b")
				l.run(text, ok)
			})
		}
	}
}

func TestAHandlerThatRunsAnywayAsksNothing(t *testing.T) {
	l := newLab(t)
	l.failing = []string{"reload@b"}
	l.run(strings.Replace(reloaded, "content:", "run_as: deploy, content:", 1), notOK, "reload@a", "reload@b")
	edited := strings.Replace(reloaded, "one", "two", 1)
	l.run(edited, ok, "reload@a", "reload@b")
	l.run(edited, ok)
}

func TestAnotherPlansDebtStopsAPlanOnceAtMost(t *testing.T) {
	l := newLab(t)
	other := func(name string) string {
		return "steps:\n- {name: " + name + ", targets: b, content: one, destination: /elsewhere}\n- {command: other, targets: b, on_change: " + name + "}"
	}
	l.machine("b").WriteFile("/elsewhere", "one")
	for round := range 2 {
		l.plan, l.failing = "site", []string{"reload@b"}
		l.machine("b").WriteFile("/conf", "edited")
		const site = "steps:\n- {name: config, targets: b, content: one, destination: /conf}\n- {command: reload, targets: b, on_change: config}"
		l.run(site, notOK, "reload@b")
		l.plan = "other"
		l.run(other("unrelated"), ok)
		if round == 0 {
			l.run(other("config"), asks)
			l.answer(ledger.Keep, other("config"))
		}
		l.run(other("config"), ok)
		l.plan = "site"
		l.run(site, ok, "reload@b")
	}
}

func TestOnlyAnUnpaidTriggerThatIsRemovedIsAskedAbout(t *testing.T) {
	l := newLab(t)
	const looped = reloaded + "  - {name: more, content: one, destination: /more}\n  - {command: each, for_each: [x], on_change: more}\n"
	l.run(looped, ok, "reload@a", "reload@b", "each@a", "each@b")
	l.run(reloaded, ok)
	l.machine("b").WriteFile("/more", "edited")
	l.failing = []string{"each@b"}
	l.run(looped, notOK, "each@b")
	l.run(reloaded, asks)
	l.answer(ledger.Keep, reloaded)
	l.run(reloaded+"  - {name: later, command: later, on_change: config}\n", ok)
}

func TestAnItemThatIsEditedKeepsItsDebt(t *testing.T) {
	l := newLab(t)
	text := func(service string) string {
		return "steps:\n- targets: a\n  for_each: [{file: one, service: " + service + "}, {file: two, service: db}]\n  steps:\n" +
			"  - {name: config, content: one, destination: '/${{ item.file }}'}\n  - {command: reload, env_vars: {FOR: '${{ item.service }}'}, on_change: config}\n"
	}
	l.failing = []string{"reload slip@a"}
	l.machine("a").WriteFile("/two", "one")
	l.run(text("slip"), notOK, "reload slip@a")
	l.failing = []string{"reload slip@a"}
	l.run(text("slip"), notOK, "reload slip@a")
	l.run(text("web"), asks)
	l.begin.Decisions = []ledger.Decision{{Verb: ledger.Redo}}
	l.resume(text("web"), ok, "reload web@a", "reload db@a")
	l.begin.Decisions = nil
	l.run(text("web"), ok)
}

func TestAStepThatTakesATriggersNameDoesNotHideItsDebt(t *testing.T) {
	l := newLab(t)
	l.failing = []string{"reload@b"}
	l.run(reloaded, notOK, "reload@a", "reload@b")
	l.run(strings.ReplaceAll(reloaded, "config", "settings")+
		"  - {name: config, content: one, destination: /new}\n  - {command: new, on_change: config}\n", ok, "reload@b", "new@a", "new@b")
}

func TestAFailingUnlessIsNoDifferenceAfterOneOnItsHost(t *testing.T) {
	l := newLab(t)
	const text = `steps:
- {name: files, targets: web, steps: [{name: config, content: one, destination: /conf}]}
- {name: beside, needs: [], targets: b, command: work, unless: probe}
- {name: work, needs: [files], targets: web, command: work, unless: probe}
`
	l.machine("a").WriteFile("/conf", "one")
	l.failing = []string{"probe@a", "probe@b"}
	require.Equal(t, map[string]string{
		"files/config@b": "differs: ",
		"beside@b":       "differs: it would run, since its `unless` fails",
		"work@a":         "differs: it would run, since its `unless` fails",
		"work@b":         "cannot tell: its `unless` fails now, but files/config would change the host first",
	}, l.check(text, "probe@a", "probe@b", "probe@b"))
}

func TestAChangeOnBehalfOfARenamedHostIsAskedAbout(t *testing.T) {
	l := newLab(t)
	const text = "steps:\n- {name: member, targets: web, run_on: lb, content: one, destination: /pool}\n- {command: each, targets: web, on_change: member}"
	l.inventory, l.failing = "targets: [lb]\ngroups: [{name: web, targets: [b]}]", []string{"each@b"}
	l.run(text, notOK, "each@b")
	l.inventory = "targets: [lb]\ngroups: [{name: web, targets: [{name: new, uri: b}]}]"
	l.run(text, asks)
	l.answer(ledger.Redo, text, "each@b")
	l.run(text, ok)
}
