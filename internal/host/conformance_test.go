package host_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"starter/internal/base/backoff"
	"starter/internal/host"
	"starter/internal/host/pool"
	"starter/internal/testkit/memhost"
	"starter/internal/testkit/podmantest"
	"starter/internal/testkit/sshtest"
)

// A subject is one kind of host, which the conformance suite knows only through host.Host.
type subject struct {
	newPool  func() host.Pool
	endpoint host.Endpoint
	dir      string // an empty folder of the host
	journal  string // the journal's folder, as shell text
	reboot   func() // nil if it cannot be rebooted
}

var subjects = map[string]func(*testing.T) subject{
	"memory": func(t *testing.T) subject {
		fleet, endpoint := memhost.NewFleet(play), host.Endpoint{Host: "web"}
		t.Cleanup(fleet.Close)
		return subject{fleet.NewPool, endpoint, "/work", "", fleet.Machine(endpoint).Reboot}
	},
	"local": func(t *testing.T) subject {
		options := host.Options{LocalJournal: t.TempDir() + "/journal"}
		return subject{func() host.Pool { return pool.New(options) }, host.Endpoint{Transport: host.Local}, t.TempDir(), options.LocalJournal, nil}
	},
	"podman": func(t *testing.T) subject {
		box := podmantest.Start(t)
		return subject{realPool, host.Endpoint{Transport: host.Podman, Host: box.Name}, "/work", "/root/.starter-journal", box.Restart}
	},
	"ssh": func(t *testing.T) subject {
		fleet := sshtest.Start(t, 1, sshtest.Options{})
		return subject{realPool, endpointOf(fleet, fleet.Hosts[0]), "/var/tmp", journal, fleet.Hosts[0].Reboot}
	},
}

func realPool() host.Pool { return pool.New(host.Options{}) }

// The suite's commands, which play acts out in memory. They run in the subject's folder.
const (
	speak         = `echo >>count; echo "$WORD"; cat >&2; exit 3`
	pause         = "echo >>count; echo before; until [ -e go ]; do sleep 0.05; done; echo after; exit 9"
	overrun       = "echo >>count; echo before; sleep 4; echo >late"
	deleteJournal = "rm -r "
	deleteRecords = "rm -f -- "
	check         = "echo checked; exit 4"
	strict        = "set -e; false; true"
	findMissing   = "test -e /no/such/file"
	verifier      = `cat "$1"; echo; grep -q good "$1"`
)

func play(ctx context.Context, c memhost.Command) int {
	if c.Key != "" {
		count, _ := c.Machine.ReadFile(c.Dir + "/count")
		c.Machine.WriteFile(c.Dir+"/count", count+"\n")
	}
	say := func(line string) { _, _ = fmt.Fprintln(c.Stdout, line) }
	switch {
	case c.Script == speak:
		say(c.Env["WORD"])
		_, _ = c.Stderr.Write(c.Stdin)
		return 3
	case c.Script == pause:
		for say("before"); backoff.Sleep(ctx, time.Millisecond) == nil; {
			if _, found := c.Machine.ReadFile(c.Dir + "/go"); found {
				say("after")
				break
			}
		}
		return 9
	case c.Script == overrun:
		if say("before"); backoff.Sleep(ctx, 4*time.Second) == nil {
			c.Machine.WriteFile(c.Dir+"/late", "\n")
		}
	case strings.HasSuffix(c.Script, verifier):
		content, _ := c.Machine.ReadFile(strings.Trim(strings.TrimSuffix(strings.TrimPrefix(c.Script, "set -- "), "; "+verifier), "'"))
		if say(content); content != "good" {
			return 1
		}
	case c.Script == strict:
		return 1
	case c.Script == findMissing:
		return 1
	case c.Script == check:
		say("checked")
		return 4
	case strings.HasPrefix(c.Script, deleteJournal):
		c.Machine.DeleteJournal()
	case strings.HasPrefix(c.Script, deleteRecords):
		c.Machine.DeleteRecords()
	}
	return 0
}

// A trial is one test on one subject. Each reconnect stands for a new process.
type trial struct {
	*rig
	subject
	contact host.Contact
}

func (c *trial) reconnect() {
	c.Helper()
	if c.pool != nil {
		require.NoError(c, c.pool.Close())
	}
	c.pool = c.newPool()
	c.host = c.pool.Host(c.subject.endpoint)
	var err error
	c.contact, err = c.host.Connect(c.Context(), "")
	require.NoError(c, err)
}

// job is a first attempt, as the engine would describe it.
func (c *trial) job(script string) host.Job {
	j := job(script)
	j.Dir, j.BootID, j.Journal, j.Fresh = c.dir, c.contact.BootID, c.contact.Journal, true
	return j
}

func resumed(j host.Job) host.Job {
	j.Fresh, j.AttachOnly, j.Stop = false, true, nil
	return j
}

// begin starts a job, and waits for its first line.
func (c *trial) begin(j host.Job) *running {
	c.Helper()
	call := c.start(j)
	eventually(c, "the first line", func() bool { return call.stdout.String() != "" })
	return call
}

func (c *trial) release() {
	c.upload("", host.Bytes(nil), host.Placement{Destination: c.dir + "/go"}, true)
}

// read gives a file's content, or "" if there is none.
func (c *trial) read(name string) string {
	c.Helper()
	local, err := c.host.Download(c.Context(), "", c.dir+"/"+name, c.TempDir())
	if err != nil {
		fails(c, err, "No such file")
		return ""
	}
	content, err := os.ReadFile(local)
	require.NoError(c, err)
	return string(content)
}

func (c *trial) ran(times int) {
	c.Helper()
	require.Len(c, c.read("count"), times)
}

func (c *trial) exec(script string) {
	c.Helper()
	var output buffer
	code, err := c.host.Exec(c.Context(), "", script, &output)
	require.NoError(c, err)
	require.Zero(c, code, output.String())
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for kind, start := range subjects {
		for promise, test := range promises {
			t.Run(kind+"/"+promise, func(t *testing.T) {
				t.Parallel()
				c := &trial{rig: &rig{T: t}, subject: start(t)}
				c.reconnect()
				defer func() { _ = c.pool.Close() }()
				test(c)
			})
		}
	}
}
