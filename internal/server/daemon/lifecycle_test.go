package daemon_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"starter/internal/home"
	"starter/internal/server"
	"starter/internal/server/daemon/daemontest"
)

func TestMain(m *testing.M) {
	// Otherwise the first worker hashes the whole test binary.
	worker.SetBinaryChecksum("test")
	daemontest.Main(m)
}

const queue = "test"

// chain runs steps activities one after another and adds up their results.
func chain(ctx workflow.Context, steps int) (total int, err error) {
	for step := range steps {
		options := workflow.ActivityOptions{StartToCloseTimeout: 5 * time.Second, Summary: fmt.Sprintf("step number %d", step)}
		var result int
		if err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), (*work).Step, step).Get(ctx, &result); err != nil {
			return 0, err
		}
		total += result
	}
	return total, nil
}

type work struct{ during func(step int) }

func (w *work) Step(_ context.Context, step int) (int, error) {
	if w.during != nil {
		w.during(step)
	}
	return 1, nil
}

func startWorker(t testing.TB, c *server.Connection, w *work) {
	t.Helper()
	hosted := worker.New(c.Client, queue, worker.Options{})
	hosted.RegisterWorkflow(chain)
	hosted.RegisterActivity(w)
	require.NoError(t, hosted.Start())
	t.Cleanup(hosted.Stop)
}

func runChain(t testing.TB, c client.Client, id string, steps int) client.WorkflowRun {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: id, TaskQueue: queue, EnableEagerStart: true}, chain, steps)
	require.NoError(t, err)
	var total int
	require.NoError(t, run.Get(ctx, &total))
	if total != steps {
		t.Fatalf("the workflow counted %d steps, want %d", total, steps)
	}
	return run
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func gone(pid int) func() bool {
	return func() bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
}

func stop(t testing.TB, dir home.Dir) {
	t.Helper()
	if stopped, err := server.Stop(context.Background(), dir); !stopped {
		t.Fatalf("the server was not stopped: %v", err)
	}
}

func TestWorkflowOutlivesKilledDaemons(t *testing.T) {
	t.Parallel()
	c := daemontest.Connect(t, daemontest.Home(t))
	first := c.Endpoint()
	var runs [6]atomic.Int32
	startWorker(t, c, &work{during: func(step int) {
		if runs[step].Add(1) == 1 && step%3 == 1 {
			if err := syscall.Kill(c.Endpoint().PID, syscall.SIGKILL); err != nil {
				t.Error(err)
			}
		}
	}})
	runChain(t, c, "survivor", len(runs))

	for _, step := range []int{0, 3} {
		if count := runs[step].Load(); count != 1 {
			t.Errorf("step %d, which had finished before a kill, ran %d times", step, count)
		}
	}
	if last := c.Endpoint(); last.PID == first.PID || last.Ports != first.Ports || last.Token == first.Token {
		t.Errorf("went from %+v to %+v, want a new process and token on the same ports", first, last)
	}
}

func TestQuietConnectionRevivesItsDaemon(t *testing.T) {
	t.Parallel()
	dir := daemontest.Home(t)
	killed := daemontest.Connect(t, dir).Endpoint().PID
	require.NoError(t, syscall.Kill(killed, syscall.SIGKILL))
	eventually(t, "another daemon serves", func() bool {
		endpoint, running, _ := server.Running(dir)
		return running && endpoint.PID != killed
	})
}

func TestConcurrentConnectionsStartOneDaemon(t *testing.T) {
	t.Parallel()
	dir := daemontest.Home(t)
	var group sync.WaitGroup
	for range 12 {
		group.Go(func() {
			c, err := server.Connect(t.Context(), dir)
			if err != nil {
				t.Error(err)
				return
			}
			c.Close()
		})
	}
	group.Wait()
	log, err := os.ReadFile(server.FolderOf(dir).Path(server.LogFile))
	require.NoError(t, err)
	if starts := strings.Count(string(log), "\tstarting\n"); starts != 1 {
		t.Errorf("%d daemons started:\n%s", starts, log)
	}
}

func TestRestartKeepsHistoryAndAvoidsATakenPort(t *testing.T) {
	t.Parallel()
	dir := daemontest.Home(t)
	var before server.Ports
	t.Run("first life", func(t *testing.T) {
		c := daemontest.Connect(t, dir)
		before = c.Endpoint().Ports
		startWorker(t, c, &work{})
		runChain(t, c, "kept", 2)
	})
	stop(t, dir)
	var squatter net.Listener
	eventually(t, "the port is free", func() bool {
		var err error
		squatter, err = net.Listen("tcp", before.Frontend.Address())
		return err == nil
	})
	defer func() { _ = squatter.Close() }()

	c := daemontest.Connect(t, dir)
	if after := c.Endpoint().Ports; after.Frontend == before.Frontend || after.UI != before.UI {
		t.Errorf("ports went from %+v to %+v, want only the frontend to move", before, after)
	}
	var total int
	require.NoError(t, c.GetWorkflow(t.Context(), "kept", "").Get(t.Context(), &total))
	if total != 2 {
		t.Errorf("the stored result is %d, want 2", total)
	}
}

func TestDaemonExitsWhenItsFolderIsDeleted(t *testing.T) {
	t.Parallel()
	dir := daemontest.Home(t)
	c := daemontest.Connect(t, dir)
	require.NoError(t, os.RemoveAll(string(dir)))
	eventually(t, "the daemon has gone", gone(c.Endpoint().PID))
	if _, err := os.Stat(string(dir)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the folder came back: %v", err)
	}
}

func TestDaemonKeepsNothingOfItsCallers(t *testing.T) {
	t.Setenv("CLOUD_SECRET", "hunter2")
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	defer func() { _ = reader.Close() }()
	// Unlike Go's own descriptors, a duplicate is inherited, as one from a shell would be.
	inherited, err := syscall.Dup(int(writer.Fd()))
	require.NoError(t, err)
	pid := daemontest.Connect(t, daemontest.Home(t)).Endpoint().PID
	require.NoError(t, errors.Join(writer.Close(), syscall.Close(inherited)))

	require.NoError(t, reader.SetReadDeadline(time.Now().Add(10*time.Second)))
	if _, err := io.ReadAll(reader); err != nil {
		t.Errorf("the daemon holds its caller's pipe open: %v", err)
	}
	environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	require.NoError(t, err)
	if strings.Contains(string(environment), "hunter2") || !strings.Contains(string(environment), home.Variable) {
		t.Errorf("the daemon's environment is %q", environment)
	}
}

func BenchmarkFirstWorkflow(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		dir := daemontest.Home(b)
		b.StartTimer()
		c, err := server.Connect(b.Context(), dir)
		require.NoError(b, err)
		startWorker(b, c, &work{})
		runChain(b, c, "first", 1)
		b.StopTimer()
		c.Close()
		stop(b, dir)
		b.StartTimer()
	}
}

func BenchmarkWarm(b *testing.B) {
	dir := daemontest.Home(b)
	c := daemontest.Connect(b, dir)
	startWorker(b, c, &work{})
	b.Run("connect", func(b *testing.B) {
		for b.Loop() {
			daemontest.Connect(b, dir).Close()
		}
	})
	for _, steps := range []int{1, 100} {
		b.Run(fmt.Sprintf("%d activities", steps), func(b *testing.B) {
			for b.Loop() {
				runChain(b, c, "warm", steps)
			}
		})
	}
}
