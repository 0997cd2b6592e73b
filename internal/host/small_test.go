package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/host"
	"starter/internal/testkit/sshtest"
)

// spyOn has each of the host's tools note that it is started. The result gives the names noted since its last call.
func (r *rig) spyOn(tools ...string) (started func() string) {
	for _, tool := range tools {
		r.machine.WriteFile("/usr/local/bin/"+tool, fmt.Sprintf("#!/bin/sh\necho %s >>/tmp/started; exec /bin/%[1]s \"$@\"\n", tool), 0o755)
	}
	started = func() string {
		defer r.machine.Run(": >/tmp/started; /bin/chmod 666 /tmp/started")
		return strings.Join(strings.Fields(r.machine.ReadFile("/tmp/started")), " ")
	}
	started()
	return started
}

func TestSmallWorkStartsFewProcesses(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	started := r.spyOn("stat", "sha256sum", "tar", "mkdir", "cp", "mv", "rm", "chown", "chmod", "sync", "cat", "setsid")
	_, err := r.host.Connect(t.Context(), "root")
	require.NoError(t, err)
	started()
	plain, owned := host.Placement{Destination: "/srv/plain"}, host.Placement{Destination: "/srv/owned", Owner: "app:deploy", Mode: 0o750}
	looking := plain
	looking.Compare.Only = true
	for _, step := range []struct {
		text    string
		there   host.Placement
		changed bool
		want    string
	}{
		{"one", looking, true, ""},
		{"one", plain, true, "stat mv sync"},
		{"one", plain, false, "stat sha256sum"},
		{"two", plain, true, "stat sha256sum stat cp mv sync"},
		{"one", owned, true, "stat chown chmod mv sync"},
		{"one", owned, false, "stat sha256sum"},
		{"two", owned, true, "stat sha256sum stat cp mv sync"},
	} {
		r.upload("root", host.Bytes([]byte(step.text)), step.there, step.changed)
		require.Equal(t, step.want, started(), "%+v", step)
	}
	require.Equal(t, "644 root:root\n750 app:deploy\ntwotwo", r.machine.Run("cd /srv; stat -c '%a %U:%G' plain owned; cat plain owned"))
	started()
	for script, want := range map[string]string{"test -e /srv/plain": "0 ", "[ ! -f '/srv/'plain ]\n": "1 ", "! test -d /": "1 ", "test -e /; exit 3": "3 setsid"} {
		code, err := r.host.Exec(t.Context(), "root", script, nil)
		require.NoError(t, err)
		require.Equal(t, want, fmt.Sprint(code, " ", started()), script)
	}
}

func TestASmallFileIsLeftAsCpLeavesIt(t *testing.T) {
	t.Parallel()
	source := t.TempDir()
	inFolder(t, source, "chmod 755 .; echo new >file; echo key >key; echo true >run; chmod 755 run; chmod 600 key")
	r := newRig(t, sshtest.Options{})
	r.compareWithCp(source, func(s setting, to string) {
		for _, name := range []string{"/file", "/key", "/run"} {
			r.upload(s.runAs, local(t, source+name), host.Placement{Destination: to + name}, true)
		}
	})
}

func TestALateRequestInstallsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	r.prints("", "echo $PPID >/tmp/shell", "")
	r.machine.Run("kill -STOP $(cat /tmp/shell)")
	// The stopped shell gets the request, and reads it only after the upload has been made by another.
	before, ended := r.machine.Received(), make(chan error)
	go func() {
		_, err := r.host.Upload(t.Context(), "", host.Bytes([]byte(strings.Repeat("text", 1000))), host.Placement{Destination: "/var/tmp/file"})
		ended <- err
	}()
	eventually(t, "the request", func() bool { return r.machine.Received() > before+4000 })
	r.machine.Cut()
	require.NoError(t, <-ended)
	require.Empty(t, r.machine.Run("pid=$(cat /tmp/shell); rm /var/tmp/file; kill -CONT $pid; while [ -e /proc/$pid ]; do sleep 0.05; done; ls -A /var/tmp"))
}
