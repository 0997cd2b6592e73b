package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
)

func TestSloppyCommandLinesAreRefused(t *testing.T) {
	t.Parallel()
	user := clitest.NewUser(t)
	user.Write("inventory.yaml", "targets: [{name: here, config: {transport: local}}]\n")
	user.Write("plan.yaml", "starter: 1\nparameters: {word: {default: x}}\nsteps: [{message: hello}]\n")
	user.Write("latin1.sh", "echo caf\xe9\n")
	for _, c := range []struct {
		status int
		says   string
		args   []string
	}{
		{2, "PLAN is missing", []string{"run"}},
		{2, "PLAN is missing", []string{"schedule", "create", "nightly", "--every", "1d"}},
		{2, "choose one of consul", []string{"init"}},
		{2, "usage: starter status [RUN]", []string{"status", "one", "two"}},
		{1, "needs quotes", []string{"command", "run", "echo", "hello", "-t", "here"}},
		{1, "DESTINATION is missing", []string{"file", "upload", "plan.yaml", "-t", "here"}},
		{1, `did you mean "show"`, []string{"inventory", "shwo", "--detail"}},
		{2, `did you mean "bash"`, []string{"completion", "bsah"}},
		{2, `"nope" is not a command`, []string{"help", "nope"}},
		{2, `did you mean "start"`, []string{"help", "server", "sart"}},
		{0, "starter server start", []string{"help", "server", "start"}},
		{2, "use one of: start, stop", []string{"server"}},
		{2, "--inventoryfile is empty", []string{"run", ".", "-i", ""}},
		{2, "--params is empty", []string{"run", ".", "--params", ""}},
		{2, "--targets names no host", []string{"run", ".", "-t", ""}},
		{2, "argument 3 is not UTF-8", []string{"run", ".", "word=caf\xe9"}},
		{1, "not UTF-8", []string{"command", "run", "@latin1.sh", "-t", "here"}},
		{1, "over 1 MiB", []string{"command", "run", "@/dev/zero", "-t", "here"}},
		{2, "cannot be limited to some hosts", []string{"cancel", "-t", "here"}},
		{2, "cannot be limited to some hosts", []string{"schedule", "trigger", "nightly", "-t", "here"}},
		{2, "is not the id of a run", []string{"resume", "plan.yaml"}},
	} {
		user.Run(c.args...).Exits(c.status, c.says)
	}
	user.Run("runs").Exits(0, "no runs yet")
}

func TestEveryWayToNameHostsCounts(t *testing.T) {
	t.Parallel()
	user := clitest.NewUser(t)
	user.Write("inventory.yaml", "targets: [one, two, three]\n")
	user.Write(".rerun.json", `[{"target": "one", "status": "success"}, {"target": "two", "status": "failure"}]`)
	user.Write("hosts", "\ufeffone\r\nthree\r\n")
	user.Write("plan.yaml", "starter: 1\nparameters: {targets: {type: TargetSpec}}\nsteps: [{guard: \"params.targets == 'one,three'\"}]\n")
	user.Run("inventory", "show", "--nodes", "one", "--targets", "three").Exits(0, "Hosts: 2")
	user.Run("inventory", "show", "--rerun", "failure").Exits(0, "two", "Hosts: 1")
	user.Run("run", ".", "--targets", "@hosts").Exits(0)
}

func TestPlanRunCompletesTheNamesInModules(t *testing.T) {
	t.Parallel()
	clitest.NewUser(t).Run("__complete", "plan", "run", "reb").Exits(0, "reboot\n")
}

func TestADurationMayBeInDays(t *testing.T) {
	for text, want := range map[string]time.Duration{"30d": 720 * time.Hour, "1h30m": 90 * time.Minute, "0": 0} {
		var got longDuration
		require.NoError(t, got.Set(text))
		require.Equal(t, want, time.Duration(got))
	}
	for _, text := range []string{"", "30", "-1h", "-1d", "1.5d", "106752d"} {
		require.Error(t, new(longDuration).Set(text), text)
	}
}
