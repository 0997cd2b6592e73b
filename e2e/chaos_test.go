package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
	"starter/internal/testkit/s3test"
)

const (
	chaosHosts = 4
	chaosSteps = 6
	chaosItems = 8
)

// chaosPlan has two branches of commands that must not run twice, one as root. Each prints a line
// before and after a pause, and exits with its own number. Two more have quick commands: a flat loop, and each host at its own pace.
func chaosPlan() string {
	var plan strings.Builder
	plan.WriteString("steps:\n")
	for _, branch := range []string{"a", "b"} {
		fmt.Fprintf(&plan, "  - name: %s\n    needs: []\n    targets: hosts\n    run_as: %s\n    steps:\n", branch, map[string]string{"a": "root", "b": "deploy"}[branch])
		// From the second run on, the hosts say ahead that the file is in place, but it is spoilt before it is due.
		fmt.Fprintf(&plan, `      - {name: settled, command: 'false', unless: 'true'}
      - {name: spoil, command: 'echo ${{ run.id }} | tee -a %[1]s >>%[1]s-spoilt', unless: 'grep -qs ${{ run.id }} %[1]s-spoilt'}
      - {name: mend, content: mended, destination: %[1]s}
`, "/var/tmp/file-"+branch)
		// A new file, and a tree whose files the hosts remember, one of which is edited in place. Root's is in another user's home.
		fmt.Fprintf(&plan, `      - {name: new, content: new, destination: '%[1]s-${{ run.id }}'}
      - {name: edit, command: 'echo y >%[1]s/0', unless: test ! -e %[1]s/0}
      - {name: tree, files: {%[2]s run: '${{ run.id }}'}, destination: %[1]s}
`, chaosTree(branch), chaosFiles())
		for i := range chaosSteps {
			fmt.Fprintf(&plan, "      - name: s%d\n        success: result.exit_code == %[1]d\n", i)
			fmt.Fprintf(&plan, "        command: echo %s%d >>/var/tmp/${{ run.id }}-%[1]s; echo begin; sleep 0.%d; echo end; exit %[2]d\n", branch, i, i%3*2)
		}
	}
	quick := func(word string) string {
		return fmt.Sprintf(`command: "echo %s >>/var/tmp/${{ run.id }}-quick; echo %[1]s"`, word)
	}
	fmt.Fprintf(&plan, "  - {name: flat, needs: [], targets: hosts, for_each: '${{ lists.range(%d) }}', %s}\n", chaosItems, quick("flat${{ item }}"))
	plan.WriteString("  - name: pace\n    needs: []\n    for_each: ${{ groups.hosts }}\n    targets: ${{ item }}\n    steps:\n")
	for i := range chaosItems {
		fmt.Fprintf(&plan, "      - {name: s%d, %s}\n", i, quick(fmt.Sprint("pace", i)))
	}
	return plan.String()
}

func chaosTree(branch string) string { return "/home/deploy/tree-" + branch }

func chaosFiles() (files string) {
	for i := range 16 {
		files += fmt.Sprintf(`"%d": "x\n", `, i)
	}
	return files
}

// chaos carries runs to their end with nothing but `resume`, and injects faults meanwhile.
type chaos struct {
	*world
	random *rand.Rand
	faults map[string]int
	total  int
	// team is the environment of runners that share a store, or nil. Each kill then replaces the runner.
	team []string
	// limit, if set, is the number of faults after which a run is left in peace.
	limit int
}

// TestChaos takes the number of faults from STARTER_CHAOS_FAULTS, and its seed from STARTER_CHAOS_SEED.
func TestChaos(t *testing.T) {
	c, wanted := newChaos(t, "20")
	c.plan(chaosPlan())
	c.runUntil(func() bool { return c.total > wanted })
}

// TestChaosWithThrowAwayRunners keeps the runs on a real S3 server. Whenever a run's process is killed, its
// state folder, its server and its checkout are thrown away, and a new runner carries on.
func TestChaosWithThrowAwayRunners(t *testing.T) {
	c, wanted := newChaos(t, "6")
	bucket, key := s3test.Start(t), filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(key, []byte(strings.Repeat("k", 40)), 0o600))
	c.team = append([]string{"STARTER_STORE=" + bucket.URL, "STARTER_KEY_FILE=" + key, "STARTER_LEASE=1s"}, bucket.Env...)
	c.replaceRunner()
	c.limit = wanted
	c.runUntil(c.calm)
}

// calm reports whether the faults are over. They go on until at least two runners have been replaced.
func (c *chaos) calm() bool {
	return c.limit > 0 && c.total >= c.limit && c.faults["CLI killed"]+c.faults["worker killed"] >= 2
}

func (c *chaos) replaceRunner() {
	c.killDaemon()
	old := c.User
	c.User = clitest.NewUser(c.t)
	c.Env = c.team
	c.Adopt(c.fleet)
	c.plan("estate: chaos\n" + chaosPlan())
	for _, folder := range []string{old.Dir, old.State} {
		clitest.Eventually(c.t, "the old runner is gone", func() bool { return os.RemoveAll(folder) == nil })
	}
	c.Run("server", "start").Exits(0) // or most faults would come before the run has begun
}

func newChaos(t *testing.T, faults string) (_ *chaos, wanted int) {
	wanted, err := strconv.Atoi(cmp.Or(os.Getenv("STARTER_CHAOS_FAULTS"), faults))
	require.NoError(t, err)
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("STARTER_CHAOS_SEED"), "1"), 10, 64)
	require.NoError(t, err)
	t.Logf("seed %d", seed)
	return &chaos{world: newWorld(t, chaosHosts), random: rand.New(rand.NewPCG(seed, 0)), faults: map[string]int{}}, wanted
}

func (c *chaos) runUntil(enough func() bool) {
	runs := 0
	for last := ""; !enough(); runs++ {
		document := c.carry(last)
		c.check(document)
		last = document.ID
	}
	c.t.Logf("%d faults in %d runs of %d commands: %v", c.total, runs, 2*(chaosSteps+chaosItems)*chaosHosts, c.faults)
}

// carry takes one new run to success. previous is the id of the run before it.
func (c *chaos) carry(previous string) clitest.Document {
	for {
		document, verb := c.latest(), "resume"
		switch {
		case document.ID == previous:
			verb = "run"
		case document.Status == "succeeded":
			return document
		}
		args := map[string][]string{"run": {"run", "."}, "resume": {"resume", document.ID}}[verb]
		if c.team != nil && verb == "resume" {
			args = append(args, "--plan", ".")
		}
		var killed bool
		if c.random.IntN(3) == 0 {
			c.Run(append(args, "--detach")...).Exits(0)
			killed = c.harassDetached()
		} else {
			killed = c.harass(c.Start(args...))
		}
		if killed && c.team != nil {
			c.replaceRunner()
		}
	}
}

func (c *chaos) latest() clitest.Document {
	var runs []clitest.Document
	require.NoError(c.t, json.Unmarshal([]byte(c.Run("runs", "--limit", "1", "--format", "json").Exits(0).Stdout), &runs))
	if len(runs) == 0 {
		return clitest.Document{}
	}
	return c.Run("status", runs[0].ID, "--format", "json").Document()
}

func (c *chaos) pause() <-chan time.Time {
	longest := 900 * time.Millisecond
	if c.team != nil {
		longest += 2 * time.Second // a new runner first waits for the last one's lease
	}
	return time.After(time.Duration(c.random.Int64N(int64(longest))))
}

func (c *chaos) harass(cli *clitest.Process) (killed bool) {
	for {
		select {
		case <-cli.Done:
			cli.Wait().Exits(0) // no fault but its own death may stop a run
			return false
		case <-c.pause():
			if c.inject("CLI killed", func() bool { return cli.Kill() == nil }) {
				<-cli.Done
				return true
			}
		}
	}
}

func (c *chaos) harassDetached() (killed bool) {
	for {
		<-c.pause()
		workers := c.detachedWorkers()
		if len(workers) == 0 {
			require.Equal(c.t, "succeeded", c.latest().Status, "the status of a detached run")
			return false
		}
		if c.inject("worker killed", func() bool { return syscall.Kill(workers[0], syscall.SIGKILL) == nil }) {
			return true
		}
	}
}

// inject makes one fault, and reports whether it killed the run's process.
func (c *chaos) inject(killName string, kill func() bool) (killed bool) {
	if c.calm() {
		return false
	}
	host := c.hosts[c.random.IntN(chaosHosts)]
	name, happened := "link cut", true
	switch roll := c.random.IntN(20); {
	case roll < 7:
		killed = kill()
		name, happened = killName, killed
	case roll < 10:
		name, happened = "daemon killed", c.killDaemon()
	case roll < 12:
		name = "sshd restarted"
		host.RestartSSHD()
	case roll < 13:
		name = "link silently dead"
		host.BlackHole()
	default:
		host.Cut()
	}
	if happened {
		c.faults[name]++
		c.total++
	}
	return killed
}

func (c *chaos) check(document clitest.Document) {
	for _, branch := range []string{"a", "b"} {
		var want strings.Builder
		for i := range chaosSteps {
			fmt.Fprintf(&want, "%s%d\n", branch, i)
			step := document.Step(fmt.Sprintf("%s/s%d", branch, i))
			require.Len(c.t, step.Targets, chaosHosts, "the number of results of "+step.Name)
			for _, target := range step.Targets {
				if target.Stdout != "begin\nend\n" || target.ExitCode == nil || *target.ExitCode != i {
					c.t.Errorf("run %s: %s on %s came to %+v", document.ID, step.Name, target.Target, target)
				}
			}
		}
		for _, host := range c.hosts {
			require.Equal(c.t, want.String(), host.ReadFile("/var/tmp/"+document.ID+"-"+branch), "what "+host.Name+" ran in run "+document.ID)
			tree := chaosTree(branch)
			require.Equal(c.t, "new"+"x\n"+document.ID, host.ReadFile(tree+"-"+document.ID)+host.ReadFile(tree+"/0")+host.ReadFile(tree+"/run"))
			require.Equal(c.t, "mended", host.ReadFile("/var/tmp/file-"+branch))
			require.Equal(c.t, 1, strings.Count(host.ReadFile("/var/tmp/file-"+branch+"-spoilt"), document.ID))
		}
	}
	c.checkQuick(document)
	if c.t.Failed() {
		c.t.FailNow()
	}
}

func (c *chaos) checkQuick(document clitest.Document) {
	for at, host := range c.hosts {
		var want []string
		for i := range chaosItems {
			flat, pace := fmt.Sprint("flat", i), fmt.Sprint("pace", i)
			require.Equal(c.t, flat+"\n", document.Step(fmt.Sprintf("flat[%d]", i)).Targets[at].Stdout)
			require.Equal(c.t, pace+"\n", document.Step(fmt.Sprintf("pace[%s]/s%d", host.Name, i)).Targets[0].Stdout)
			want = append(want, flat, pace)
		}
		require.ElementsMatch(c.t, want, strings.Fields(host.ReadFile("/var/tmp/"+document.ID+"-quick")), "what "+host.Name+" ran in run "+document.ID)
	}
}
