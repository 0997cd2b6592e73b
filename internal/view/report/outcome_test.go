package report

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/base/value"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

func hosts(n int) []string {
	targets := make([]string, n)
	for i := range targets {
		targets[i] = fmt.Sprintf("web%d", i+1)
	}
	return targets
}

func TestSuccessGivesTimeAndResult(t *testing.T) {
	r := record(t, commands("install")...)
	r.whole("install", "web1")
	require.NoError(t, r.End(ledger.End{Status: outline.Succeeded, Result: value.Map(value.Fields{"url": value.String("https://a/?b&c")})}))
	text := r.show(r.Outcome)
	says(t, text, "Run run1 of site succeeded in ", `"url": "https://a/?b&c"`)
	omits(t, text, "resume")
}

func TestFailureGroupsAlikeHostsAndSaysHowToCarryOn(t *testing.T) {
	r := record(t, commands("stage", "install", "verify")...)
	r.whole("stage", hosts(4)...)
	r.start("install", hosts(4)...)
	r.dispatch("install", "web1").succeed()
	r.dispatch("install", "web2").print("early\n"+strings.Repeat("late\n", tailShown), "web2 cannot reach 10.0.0.2:443\n").fail()
	r.dispatch("install", "web3").print("", "disk full\n").fail()
	r.dispatch("install", "web4").print("", "web4 cannot reach 10.0.0.4:443\n").fail()
	r.end("install", outline.Failed)
	r.finish(outline.Failed)
	text := r.show(r.Outcome)
	says(t, text, "failed after", "Step install failed on 3 of 4 hosts", "web2, web4 (alike; the first is shown)", "exit status 1", "| late",
		"! web2 cannot reach", "  web3\n", "! disk full", "Never ran: verify\n", "starter logs run1 --step install")
	omits(t, text, "early", "web1", "stage")
	if !strings.HasSuffix(text, "\n  starter resume run1\n") {
		t.Fatalf("does not end with the command:\n%s", text)
	}
}

func TestAShortHostNameInsideAWordKeepsNoFailuresApart(t *testing.T) {
	r := record(t, commands("install")...)
	targets := []string{"a", "s", "db", "web1", "web10"}
	r.start("install", targets...)
	for _, host := range targets {
		r.dispatch("install", host).print("", host+": no access to mariadb on web100\n").fail()
	}
	r.end("install", outline.Failed)
	r.finish(outline.Failed)
	says(t, r.show(r.Outcome), "a, s, db, web1, web10 (alike")
}

func TestTenThousandFailuresFitOnAScreen(t *testing.T) {
	r := record(t, commands("install")...)
	r.start("install", hosts(10000)...)
	for i, host := range hosts(10000) {
		r.mark("install", host, outline.Failed, fmt.Sprintf("cause %d", i%100))
	}
	r.end("install", outline.Failed)
	r.finish(outline.Failed)
	text := r.show(r.Outcome)
	says(t, text, "10000 of 10000 hosts", "and 95 more", "cause 0", "in other ways", "and 9495 more")
	if len(text) > 2000 {
		t.Fatalf("%d bytes:\n%s", len(text), text)
	}
}

func TestBlameGoesToTheInnerStep(t *testing.T) {
	r := record(t, outline.Step{Name: "roll", Kind: outline.KindGroup, Repeats: true, Steps: commands("drain", "restart")},
		outline.Step{Name: "after", Kind: outline.KindGroup, Steps: commands("one", "two")})
	r.event(ledger.StepEvent{Path: "roll", Status: outline.Running, Parts: []string{"1", "2"}})
	r.start("roll[1]")
	r.event(ledger.StepEvent{Path: "roll[1]/drain", Status: outline.Running, Key: "roll/drain", Targets: []string{"web1"}})
	r.dispatch("roll/drain", "web1").settle(outline.Unknown, "the host rebooted")
	for _, path := range []outline.Path{"roll[1]/drain", "roll[1]", "roll"} {
		r.end(path, outline.Unknown)
	}
	r.finish(outline.Unknown)
	text := r.show(r.Outcome)
	require.Equal(t, 1, strings.Count(text, "Step "))
	says(t, text, "Step roll[1]/drain has an unknown outcome on web1", "the host rebooted", "Never ran: roll[1]/restart, roll[2], after\n",
		"starter resume run1 --redo roll/drain@web1\n", "starter resume run1 --skip roll/drain@web1\n")
}

func TestFailuresUnderASuccessAreTolerated(t *testing.T) {
	r := record(t, outline.Step{Name: "try", Kind: outline.KindGroup, Steps: commands("probe", "next")}, outline.Step{Name: "check", Kind: "guard"})
	r.start("try")
	r.start("try/probe", "web1")
	r.dispatch("try/probe", "web1").fail()
	r.end("try/probe", outline.Failed)
	r.event(ledger.StepEvent{Path: "try", Status: outline.Succeeded, Caught: true})
	r.event(ledger.StepEvent{Path: "check", Status: outline.Succeeded, Caught: true, Message: "two masters"})
	r.finish(outline.Succeeded)
	text := r.show(r.Outcome)
	says(t, text, "succeeded", "Tolerated: try/probe failed on web1: exit status 1", "Tolerated: check failed: two masters")
	omits(t, text, "try failed", "Step ", "Never ran", "resume")
}

func TestDecisions(t *testing.T) {
	r := record(t, commands("provision", "configure")...)
	r.start("provision", "")
	r.Add(ledger.Record{Mark: &ledger.Mark{Unit: ledger.Unit{Step: "provision"}, Status: outline.Waiting, Message: "would delete:\n  vm.a", Question: true}})
	r.end("provision", outline.Waiting)
	says(t, r.show(r.Outcome), "is running", "starter approve run1\n")
	r.finish(outline.Waiting)
	text := r.show(r.Outcome)
	says(t, text, "Step provision waits for a decision\n", "would delete:", "vm.a", "starter approve run1\n", "starter cancel run1\n")
	omits(t, text, "--redo")

	r.resume()
	r.start("configure", "web1")
	r.mark("configure", "web1", outline.Waiting, "its input has changed")
	r.end("configure", outline.Waiting)
	r.finish(outline.Waiting)
	text = r.show(r.Outcome)
	says(t, text, "its input has changed", "--redo configure@web1\n", "--keep configure@web1\n")
	omits(t, text, "approve")
}

func TestRedoNeverTakesInFinishedHosts(t *testing.T) {
	for finished, want := range map[int]string{0: "--redo install\n", 1: "--redo install@web2 --redo install@web3 "} {
		r := record(t, commands("install")...)
		r.start("install", hosts(20)...)
		for i, host := range hosts(20) {
			if work := r.dispatch("install", host); i < finished {
				work.succeed()
			} else {
				work.settle(outline.Unknown, "rebooted")
			}
		}
		r.end("install", outline.Unknown)
		r.finish(outline.Unknown)
		text := r.show(r.Outcome)
		says(t, text, "starter resume run1 "+want)
		omits(t, text, "install@web1 ")
	}
}

func TestShellReadsWordsBack(t *testing.T) {
	for _, word := range []string{"a/b@c.d:22", "roll[a b]/x@it's", "a$(b)c", "~x", "a*b", "a;b", "né"} {
		got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+shellWord(word)).Output()
		require.NoError(t, err)
		require.Equal(t, word, string(got))
	}
}

func TestLostWorker(t *testing.T) {
	r := record(t, commands("install", "verify")...)
	r.start("install", "web1")
	r.dispatch("install", "web1").stream("halfway\n")
	says(t, r.show(r.Outcome), "is running", "starter logs -f run1")
	r.alive.Store(false)
	text := r.show(r.Outcome)
	says(t, text, "lost its worker", "unknown", "Step install", "| halfway", "starter resume run1\n")
	omits(t, text, "--redo")
}

func TestWorkThatMayStillBeRunningNeedsNoDecision(t *testing.T) {
	r := record(t, commands("install")...)
	r.start("install", "web1")
	r.dispatch("install", "web1")
	r.mark("install", "web1", outline.Unknown, "it may still be running")
	r.end("install", outline.Unknown)
	r.finish(outline.Unknown)
	text := r.show(r.Outcome)
	says(t, text, "it may still be running", "starter resume run1\n")
	omits(t, text, "--redo")
}

func TestARunThatEndsWhileBeingReadIsNotLost(t *testing.T) {
	r := record(t, commands("install")...)
	stale := r.load()
	r.whole("install", "web1")
	r.finish(outline.Succeeded)
	var out bytes.Buffer
	require.NoError(t, r.Outcome(&out, stale))
	says(t, out.String(), "succeeded")
}

func TestSupersededRunOffersNoResume(t *testing.T) {
	r := record(t, commands("install")...)
	r.finish(outline.Failed)
	require.NoError(t, r.Ledger.Supersede(runID, "run2"))
	text := r.show(r.Outcome)
	says(t, text, "cannot be resumed", "run2")
	omits(t, text, "starter resume")
}

func TestDryRunSaysWhatAndWhy(t *testing.T) {
	r := record(t, commands("stage", "install", "verify")...)
	r.whole("stage", "web1", "web2")
	r.start("install", "web1", "web2")
	r.dispatch("install", "web1").succeed()
	r.dispatch("install", "web2").fail()
	r.end("install", outline.Failed)
	r.finish(outline.Failed)

	run := r.load()
	r.Writer = r.Ledger.Rehearse(run, ledger.Begin{Execution: 2, Outline: r.outline})
	r.keep("stage", "web1", "web2")
	r.start("install", "web1", "web2")
	r.mark("install", "web2", outline.Pending, "it failed last time")
	r.end("install", outline.Pending)
	r.finish(outline.Pending)
	var out bytes.Buffer
	require.NoError(t, r.DryRun(&out, run))
	says(t, out.String(), "stage    keep", "install  run", "keep on web1\n", "run on web2: it failed last time", "verify   run", "keep 1 step, run 2 steps")
}

func TestStatusListsEveryStep(t *testing.T) {
	r := record(t, outline.Step{Name: "base", Kind: outline.KindGroup, Steps: commands("install", "verify")})
	r.start("base")
	r.start("base/install", "web1", "web2")
	r.dispatch("base/install", "web1").succeed()
	r.dispatch("base/install", "web2")
	r.mark("base/install", "web2", outline.Running, "reconnecting")
	says(t, r.show(r.Status), "Estate   lab", "base       running", "  install  running", "1 succeeded, 1 running (web2); web2: reconnecting", "  verify   pending")
}

func TestACauseTakenFromStderrIsShownOnce(t *testing.T) {
	const cause = `the host has no user "www" to own /srv/app`
	r := record(t, commands("folder")...)
	r.start("folder", hosts(2)...)
	for _, host := range hosts(2) {
		r.dispatch("folder", host).print("", "a warning\n"+cause+"\n").settle(outline.Failed, cause)
	}
	r.end("folder", outline.Failed)
	r.finish(outline.Failed)
	text := r.show(r.Outcome)
	says(t, text, "\n    "+cause+"\n", "! a warning")
	omits(t, text, "! "+cause)
}
