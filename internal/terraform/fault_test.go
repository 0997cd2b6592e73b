package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/base/pathname"
	"starter/internal/base/value"
	"starter/internal/testkit/clitest"
)

// gated is a configuration whose apply lasts until the file `open` appears, or its folder goes.
const gated = `
variable "password" { default = "" }
resource "terraform_data" "first" {}
resource "terraform_data" "gate" {
  depends_on = [terraform_data.first]
  provisioner "local-exec" {
    command = "echo started >>entered; while [ -e entered ] && [ ! -e open ]; do sleep 0.1; done"
  }
}
`

// atGate starts the apply, and returns once it is held up.
func (p project) atGate(ctx context.Context, job Job) <-chan error {
	p.plan(job)
	done := make(chan error, 1)
	go func() { done <- job.Apply(ctx) }()
	clitest.Eventually(p, "the gate", func() bool { return p.read("entered") != "" })
	return done
}

func TestApplyOutlivesItsWorker(t *testing.T) {
	withBoth(t, gated, func(p project) {
		job := p.job(nil)
		p.plan(job)
		encoded, err := json.Marshal([]any{job.Config, job.Folder})
		require.NoError(p, err)
		var workers []*exec.Cmd
		for range 3 {
			worker := exec.Command(os.Args[0])
			worker.Env, worker.SysProcAttr = append(os.Environ(), workerVariable+"="+string(encoded)), &syscall.SysProcAttr{Setpgid: true}
			require.NoError(p, worker.Start())
			workers = append(workers, worker)
		}
		clitest.Eventually(p, "the gate", func() bool { return p.read("entered") != "" })
		for _, worker := range workers {
			require.NoError(p, syscall.Kill(-worker.Process.Pid, syscall.SIGKILL))
			p.wantError(worker.Wait(), "killed")
		}
		p.wantError(job.Discard(), "still running")

		ended, cancel := context.WithCancel(p.Context())
		cancel()
		if err := job.Apply(ended); !errors.Is(err, context.Canceled) || !job.Applying() {
			p.Fatalf("detaching: %v", err)
		}
		p.write("open", "")
		job.Progress = &progress{}
		require.NoError(p, job.Apply(p.Context()))
		for _, line := range []string{"terraform_data.first: Creating", "terraform_data.gate: Creation complete", "Apply complete"} {
			if shown := fmt.Sprint(job.Progress); strings.Count(shown, line) != 1 {
				p.Errorf("want %q once in:\n%s", line, shown)
			}
		}
		p.wantCalls("apply", 1)
	})
}

func TestKilled(t *testing.T) {
	for name, victim := range map[string]func(call) int{"Terraform": func(c call) int { return c.pid }, "its parent": func(c call) int { return c.parent }} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, ".tf", gated)
			job := p.job(value.Fields{"password": value.String("hunter2")})
			done := p.atGate(t.Context(), job)
			running := p.calls("apply")[0]
			require.NoError(p, syscall.Kill(victim(running), syscall.SIGKILL))
			clitest.Eventually(t, "the wait for the provisioner", func() bool { return strings.Contains(fmt.Sprint(job.Progress), "Waiting for what it left") })
			require.Empty(t, done, "the apply has ended while its provisioner runs")
			p.write("open", "")
			for _, err := range []error{<-done, job.Apply(t.Context())} {
				if !errors.Is(err, ErrKilled) {
					t.Errorf("got %v, want ErrKilled", err)
				}
			}
			p.wantCalls("apply", 1)
			p.wantNowhere("hunter2", job.Folder)
			p.apply(p.job(nil))
		})
	}
}

func TestWhatAKilledTerraformLeftCanBeStopped(t *testing.T) {
	t.Parallel()
	// The copy of sleep is named as a provider is, which never ends by itself either.
	p := newProject(t, ".tf", strings.Replace(gated, "echo started", "cp /bin/sleep terraform-provider-x; ./terraform-provider-x 600 & echo $! >provider; echo $$", 1))
	stop := make(chan struct{})
	job := p.job(nil)
	job.Stop = stop
	done := p.atGate(t.Context(), job)
	require.NoError(p, syscall.Kill(p.calls("apply")[0].pid, syscall.SIGKILL))
	runs := func(file string) bool {
		command, _ := os.ReadFile("/proc/" + strings.TrimSpace(p.read(file)) + "/cmdline")
		return len(command) > 0
	}
	clitest.Eventually(t, "the provider is ended", func() bool { return !runs("provider") })
	require.True(t, runs("entered"), "the provisioner was stopped unasked")
	close(stop)
	require.ErrorIs(t, <-done, ErrKilled)
	require.False(t, runs("entered"), "the provisioner still runs")
}

func TestAStateThatCanBeSavedNowhereIsKept(t *testing.T) {
	withBoth(t, machines+`
resource "terraform_data" "obstacle" {
  provisioner "local-exec" { command = "mkdir errored.tfstate" }
}`, func(p project) {
		server := newStateServer(p.T)
		p.write("backend"+p.extension, server.block())
		server.with(func() { server.readOnly = true })
		job := p.job(value.Fields{"password": value.String("in-the-state")})
		p.plan(job)
		err := job.Apply(p.Context())
		p.wantError(err, "holds the only copy")
		require.NotContains(p, fmt.Sprint(err, job.Progress), "in-the-state")
		require.NoError(p, job.Discard())

		require.NoError(p, os.Remove(p.dir+"/errored.tfstate"))
		server.with(func() { server.readOnly = false })
		_, err = p.job(nil).Plan(p.Context())
		p.wantError(err, "state push '")
		kept := strings.Split(err.Error(), "'")[1]
		info, err := os.Stat(kept)
		require.NoError(p, err)
		require.EqualValues(p, 0o600, info.Mode())
		p.byHand("state", "push", kept)
		require.NoError(p, os.Remove(kept))
		require.Zero(p, p.plan(p.job(job.Vars)).Add)
	})
}

func TestAStateThatTerraformOnlyClaimsToHaveWrittenIsCalledLost(t *testing.T) {
	t.Parallel()
	server := newStateServer(t)
	server.readOnly = true
	p := newProject(t, ".tf", machines+server.block()+`
resource "terraform_data" "obstacle" {
  provisioner "local-exec" { command = "ln -s absent/file errored.tfstate" }
}`)
	job := p.job(nil)
	p.plan(job)
	err := job.Apply(t.Context())
	require.ErrorIs(t, err, ErrStateLost)
	p.wantError(err, "could not create errored.tfstate")
}

func TestNothingIsAppliedWhereARefusedStateWouldBeLost(t *testing.T) {
	t.Parallel()
	for name, obstruct := range map[string]func(project){
		"a read-only folder": func(p project) {
			require.NoError(p, os.Mkdir(p.dir+"/.terraform", 0o755))
			require.NoError(p, syscall.Mount(p.dir, p.dir, "", syscall.MS_BIND, ""))
			p.Cleanup(func() { require.NoError(p, syscall.Unmount(p.dir, syscall.MNT_DETACH)) })
			require.NoError(p, syscall.Mount("", p.dir, "", syscall.MS_BIND|syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
			require.NoError(p, syscall.Mount("tmpfs", p.dir+"/.terraform", "tmpfs", 0, ""))
		},
		"a link into a folder that is gone": func(p project) {
			require.NoError(p, os.Symlink(p.TempDir()+"/gone/errored.tfstate", p.dir+"/errored.tfstate"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, ".tf", machines+newStateServer(t).block())
			obstruct(p)
			job := p.job(nil)
			require.Equal(p, 1, p.plan(job).Add)
			p.wantError(job.Apply(t.Context()), "would lose the new state", "writable")
			p.wantCalls("apply", 0)
		})
	}
}

func TestStopInterruptsGracefully(t *testing.T) {
	withBoth(t, gated, func(p project) {
		stop := make(chan struct{})
		job := p.job(nil)
		job.Stop = stop
		done := p.atGate(p.Context(), job)
		close(stop)
		if err := <-done; !errors.Is(err, ErrStopped) {
			p.Fatalf("got %v, want ErrStopped", err)
		}
		if state := p.read(stateFile); !strings.Contains(state, `"first"`) || p.read(".terraform.tfstate.lock.info") != "" {
			p.Errorf("Terraform did not save its state and unlock it:\n%s", state)
		}
		late := p.job(nil)
		late.Stop = stop
		if _, err := late.Plan(p.Context()); !errors.Is(err, ErrStopped) {
			p.Errorf("got %v, want ErrStopped", err)
		}
		p.wantCalls("plan", 1)
	})
}

// The lock that says the detached half lives must not pass to what Terraform starts.
func TestProvisionersInheritNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, ".tf", `
resource "terraform_data" "daemon" {
  provisioner "local-exec" {
    command = "touch alive; (while [ -e alive ]; do sleep 0.1; done) >/dev/null 2>&1 &"
  }
}`)
	job := p.job(nil)
	p.apply(job)
	if !pathname.Exists(p.dir + "/alive") {
		t.Error("the provisioner did not run")
	}
	require.NoError(p, job.Discard())
}
