package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"starter/internal/base/home"
	"starter/internal/server"
	"starter/internal/testkit/clitest"
	"starter/internal/testkit/soak"
)

// localPlan drains, waits in "work" until the project has a file "go", and always restores. Each
// step adds its name to the file "tally".
func (w *world) localPlan(file string) {
	w.Write(file, strings.ReplaceAll(`
starter: 1
estate: local
steps:
  - targets: localhost
    steps:
      - {name: drain, command: echo drain >>DIR/tally}
      - {name: work, command: "echo work >>DIR/tally; until test -e DIR/go || ! test -d DIR; do sleep 0.1; done"}
      - {name: later, command: echo later >>DIR/tally}
      - {name: restore, command: echo restore >>DIR/tally, always: true}
`, "DIR", w.Dir))
}

func (w *world) localTally() string { return strings.Join(strings.Fields(w.Read("tally")), " ") }

func (w *world) awaitWork() {
	w.t.Helper()
	clitest.Eventually(w.t, "the work has begun", func() bool { return strings.Contains(w.localTally(), "work") })
}

// serve starts a command whose output can be read while it runs.
func (w *world) serve(args ...string) *clitest.Service { return clitest.Serve(w.t, w.Command(args...)) }

func awaitText(service *clitest.Service, text string) {
	service.Await("it prints "+text, func() bool { return strings.Contains(service.Output(), text) })
}

// cancelsCleanly lets the work end, and checks that the run has then been cancelled with its `always` step run.
func (w *world) cancelsCleanly(ended func()) {
	w.t.Helper()
	w.Write("go", "")
	ended()
	require.Equal(w.t, "drain work restore", w.localTally())
	require.Equal(w.t, "cancelled", w.status().Status)
}

func TestSIGTERMCancelsAndAResumeWaitsItsTurn(t *testing.T) {
	w := newWorld(t, 0)
	w.localPlan("plan.yaml")
	run := w.serve("run", ".")
	w.awaitWork()
	require.NoError(t, run.Signal(syscall.SIGTERM))
	awaitText(run, "starter resume "+w.status().ID)
	require.NoError(t, run.Signal(syscall.SIGTERM)) // which must not stop the work
	require.NoError(t, run.Signal(syscall.SIGHUP))

	resume := w.serve("resume")
	awaitText(resume, "is being cancelled")
	w.Write("go", "")
	require.Equal(t, 130, run.Wait())
	require.Equal(t, 0, resume.Wait())
	require.Equal(t, "drain work restore later restore", w.localTally())
}

// awaitCancelRequest waits until the run's owner has been told to cancel, or has died.
func (w *world) awaitCancelRequest() {
	w.t.Helper()
	clitest.Eventually(w.t, "the run is being cancelled", func() bool {
		segments, _ := filepath.Glob(filepath.Join(w.State, "store/runs/*/ledger/*"))
		records, _ := os.ReadFile(segments[0])
		return bytes.Contains(records, []byte("Cancelling")) || w.status().Status != "running"
	})
}

func TestAClosedTerminalCancels(t *testing.T) {
	w := newWorld(t, 0)
	w.localPlan("plan.yaml")
	command := w.Command("run", ".")
	terminal, err := pty.Start(command)
	require.NoError(t, err)
	t.Cleanup(func() { _ = command.Process.Kill() })
	w.awaitWork()
	require.NoError(t, terminal.Close())
	w.awaitCancelRequest()
	w.cancelsCleanly(func() { _ = command.Wait() })
}

func TestAClosedPipeCancels(t *testing.T) {
	w := newWorld(t, 0)
	w.localPlan("plan.yaml")
	command := w.Command("run", ".")
	progress, err := command.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = command.Process.Kill() })
	w.awaitWork()
	require.NoError(t, progress.Close())
	w.awaitCancelRequest()
	w.cancelsCleanly(func() { _ = command.Wait() })
}

func TestUnderNohupARunOutlivesItsTerminal(t *testing.T) {
	w := newWorld(t, 0)
	w.localPlan("plan.yaml")
	command := w.Command()
	command.Path, command.Args = "/bin/sh", []string{"sh", "-c", `exec nohup "$0" run .`, w.Binary}
	run := clitest.Serve(t, command)
	w.awaitWork()
	require.NoError(t, run.Signal(syscall.SIGHUP))
	w.Write("go", "")
	require.Equal(t, 0, run.Wait())
}

func TestCancelReachesARunWhileTheServerIsFrozen(t *testing.T) {
	w := newWorld(t, 0)
	w.localPlan("plan.yaml")
	w.Run("run", ".", "--detach").Exits(0)
	w.awaitWork()
	endpoint, _, err := server.Running(home.Dir(w.State))
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(endpoint.PID, syscall.SIGSTOP))
	thaw := sync.OnceFunc(func() { _ = syscall.Kill(endpoint.PID, syscall.SIGCONT) })
	defer thaw()
	cancel := w.Start("cancel")
	w.awaitCancelRequest()
	thaw()
	w.cancelsCleanly(func() { cancel.Wait().Exits(0, "was cancelled") })
}

func TestSoakAPausedCommandGoesOn(t *testing.T) {
	soak.Only(t, "it takes 80 seconds")
	t.Parallel()
	// When a command wakes, a poll's timeout races with its reply, so several commands are paused.
	var runs []*clitest.Process
	w := &world{User: clitest.NewUser(t), t: t}
	for i := range 10 {
		plan := fmt.Sprintf("plan%d.yaml", i)
		w.localPlan(plan)
		w.edit(plan, "estate: local", "estate: "+plan)
		runs = append(runs, w.Start("run", plan))
	}
	clitest.Eventually(t, "the work has begun", func() bool { return strings.Count(w.localTally(), "work") == len(runs) })
	for _, step := range []struct {
		signal syscall.Signal
		then   time.Duration
	}{{syscall.SIGSTOP, 75 * time.Second}, {syscall.SIGCONT, 3 * time.Second}} {
		for _, run := range runs {
			require.NoError(t, run.Signal(step.signal))
		}
		time.Sleep(step.then)
	}
	w.Write("go", "")
	for _, run := range runs {
		run.Wait().Exits(0)
	}
	require.Equal(t, len(runs), strings.Count(w.localTally(), "work"))
}

func TestASuspendedWorkerIsNamedAndASuspendedServerCanBeStopped(t *testing.T) {
	w := newWorld(t, 0)
	w.localPlan("plan.yaml")
	run := w.Start("run", ".")
	w.awaitWork()
	require.NoError(t, run.Signal(syscall.SIGSTOP))
	w.Run("resume").Exits(2, fmt.Sprintf("kill -CONT %d", run.Pid), fmt.Sprintf("kill -9 %d", run.Pid))
	require.NoError(t, run.Kill())
	run.Wait()

	endpoint, _, err := server.Running(home.Dir(w.State))
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(endpoint.PID, syscall.SIGSTOP))
	w.Run("server", "stop").Exits(0, "has stopped")
	w.Write("go", "")
	w.Run("resume").Exits(0)
	require.Equal(t, "drain work later restore", w.localTally())
}
