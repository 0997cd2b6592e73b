package boltplans_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCommandOptionsNeedNoUnderscoreAndResultSetsTakeRanges(t *testing.T) {
	w := newWorld(t, 2)
	w.plan("", `$r = run_command('id -un; echo $E; false', 'hosts', description => 'Who', run_as => root, catch_errors => true, env_vars => {'E' => e})
		return [$r[0]['stdout'], [$r[0, 0], $r[0, 1], $r[-1, 5], $r[1, 0], $r[2, 2]].map |$part| { ResultSet($part).names }, $r[3, 4]]`)
	w.gives(`["root\ne\n", [["host1"], ["host1", "host2"], ["host2"], [], []], null]`, "my")
	w.Run("status").Exits(0, "Who")
}

func TestCanarySparesTheRestAndResumes(t *testing.T) {
	w := newWorld(t, 3)
	outcome := w.Run("plan", "run", "canary", "-t", "hosts", "--format", "json", "command="+shorthand.Replace("TALLY tried; NEED fix")).Exits(1)
	failure := parse(t, outcome.Stdout)
	assert.Equal(t, "Plan aborted. 1 canary target failures. 2 targets skipped.", failure.Get("msg").Str())
	var kinds []string
	for _, result := range failure.Get("details").Get("result_set").List() {
		kinds = append(kinds, result.Get("value").Get("_error").Get("kind").Str())
	}
	assert.Equal(t, []string{"puppetlabs.tasks/command-error", "canary/skipped-node", "canary/skipped-node"}, kinds)
	tallies := func() (all []string) {
		for _, host := range w.hosts {
			all = append(all, host.Tally())
		}
		return all
	}
	assert.ElementsMatch(t, []string{"tried", "", ""}, tallies())

	w.give("fix")
	assert.Len(t, w.resumed().List(), 3)
	assert.ElementsMatch(t, []string{"tried tried", "tried", "tried"}, tallies())
	w.Run("plan", "run", "canary", "-t", "hosts", "command=true", "task=facts").Exits(1, "exactly one of")
}

func TestBundledPlansSummariseResults(t *testing.T) {
	w := newWorld(t, 2)
	w.Write("tasks/init.sh", "#!/bin/sh\necho \"{\\\"host\\\": \\\"$(hostname)\\\", \\\"n\\\": $PT_n}\"\n")
	w.gives(`{"host": {"host1": 1, "host2": 1}, "n": {"5": 2}}`, "aggregate::count", "-t", "hosts", "task=my", `params={"n": 5}`)
	w.gives(`{"host": {"host1": ["host1"], "host2": ["host2"]}, "n": {"5": ["host1", "host2"]}}`, "aggregate::targets", "-t", "hosts", "task=my", `params={"n": 5}`)
	info := parse(t, w.Run("plan", "run", "facts::info", "-t", "host2", "--format", "json").Exits(0).Stdout).List()
	if assert.Len(t, info, 1) {
		assert.Regexp(t, `^host2: \w+ \S+ \(\w+\)$`, info[0].Str())
	}
}

func TestOtherSpellingsThatBoltPlansUse(t *testing.T) {
	w := newWorld(t, 1)
	w.Write("tasks/hello.sh", "#!/bin/sh\necho hello\n")
	w.plan("", `Target.new(name => 'new', uri => 'new.invalid', target_alias => ['nickname'])
		return [get_target('nickname').name, run_task('My::Hello', 'host1').first.message, run_plan(facts, nodes => 'host1').names]`)
	w.gives(`["new", "hello\n", ["host1"]]`, "my")
}
