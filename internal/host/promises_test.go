package host_test

import (
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"starter/internal/host"
)

// promises are what every kind of host must keep.
var promises = map[string]func(*trial){
	"a job starts once, and its result is exact": func(c *trial) {
		j := c.job(speak)
		j.Env, j.Stdin = map[string]string{"WORD": "a 'b'"}, allBytes(20)
		for _, call := range []*running{c.start(j), c.start(j), c.start(j)} {
			require.Equal(c, string(j.Stdin), call.exits(3, "a 'b'\n").stderr.String())
		}
		c.ran(1)
	},
	"a file is installed only if it verifies": func(c *trial) {
		var said buffer
		there := host.Placement{Destination: c.dir + "/conf", Verify: verifier, VerifyOutput: &said}
		c.upload("", host.Bytes([]byte("good")), there, true)
		c.upload("", host.Bytes([]byte("good")), there, false)
		c.uploadFails("", host.Bytes([]byte("broken")), there, "verify rejected the new "+there.Destination+" with exit status 1")
		require.Equal(c, "good", c.read("conf"))
		require.Equal(c, "good\nbroken\n", said.String())
	},
	"files are compared together, as an upload would compare each": func(c *trial) {
		text := host.Bytes([]byte("text"))
		c.upload("", text, host.Placement{Destination: c.dir + "/a b", Mode: 0o640}, true)
		c.upload("", host.Bytes(nil), host.Placement{Destination: c.dir + "/*"}, true)
		var files []host.File
		var want []bool
		add := func(inPlace bool, source *host.Tree, p host.Placement) {
			p.Destination = c.dir + p.Destination
			files, want = append(files, host.File{Source: source, Placement: p}), append(want, inPlace)
		}
		add(true, text, host.Placement{Destination: "/a b"})
		add(true, text, host.Placement{Destination: "/a b", Mode: 0o640})
		add(false, text, host.Placement{Destination: "/a b", Mode: 0o600})
		add(false, text, host.Placement{Destination: "/a b", Owner: "12345"})
		add(false, text, host.Placement{Destination: "/a b", Owner: "nosuchuser"})
		add(false, host.Bytes([]byte("same")), host.Placement{Destination: "/a b"})
		add(true, host.Bytes(nil), host.Placement{Destination: "/*"})
		add(false, host.Bytes(nil), host.Placement{Destination: "/missing"})
		add(false, text, host.Placement{})
		add(false, text, host.Placement{Destination: "/a b/"})
		inPlace, err := c.host.Has(c.Context(), "", files)
		require.NoError(c, err)
		require.Equal(c, want, inPlace)
	},
	"scripts run in order, each by itself": func(c *trial) {
		for untilFailure, want := range map[bool][]int{false: {0, 4, 1, 0}, true: {0, 4}} {
			var got []int
			require.NoError(c, c.host.ExecEach(c.Context(), "", []string{"cd /; exit 0", check, strict, "test $# = 0"}, untilFailure, func(index, exitCode int) {
				got = append(got[:index], exitCode)
			}))
			require.Equal(c, want, got)
		}
	},
	"a command outlives its pool": func(c *trial) {
		j, closed := c.job(pause), c.host
		call := c.begin(j)
		c.reconnect()
		require.Error(c, call.wait().err)
		_, err := closed.Connect(c.Context(), "")
		require.ErrorIs(c, err, host.ErrClosed)
		call = c.begin(resumed(j))
		c.release()
		call.exits(9, "before\nafter\n")
		c.ran(1)
	},
	"a job that was never sent can never start": func(c *trial) {
		j := c.job(speak)
		c.reconnect()
		c.start(resumed(j)).ends(host.NeverStarted)
		c.start(j).ends(host.NeverStarted)
		c.ran(0)
	},
	"a job whose journal was not recorded is unknown without a record": func(c *trial) {
		sent, unsent := c.job(speak), c.job(speak)
		sent.Journal, unsent.Journal = "", ""
		c.start(sent).exits(3, "\n")
		c.start(resumed(sent)).exits(3, "\n")
		c.start(resumed(unsent)).ends(host.Unknown)
		c.start(unsent).ends(host.Unknown)
		c.ran(1)
	},
	"forgotten output is unknown": func(c *trial) {
		j := c.job(speak)
		c.start(j).exits(3, "\n")
		c.host.Forget(j)
		c.start(c.job(speak)).exits(3, "\n")
		c.reconnect()
		for _, again := range []host.Job{j, resumed(j)} {
			call := c.start(again).ends(host.Unknown)
			contains(c, call.outcome.Reason, "collected earlier")
			require.Empty(c, call.stdout.String())
		}
		c.ran(2)
	},
	"a deleted journal starts nothing again": func(c *trial) { survivesRemoval(c, deleteJournal+c.journal) },
	"a deleted record starts nothing again":  func(c *trial) { survivesRemoval(c, deleteRecords+c.journal+"/*.job") },
	"a stop kills": func(c *trial) {
		j, stop := c.job(pause), make(chan struct{})
		j.Stop = stop
		call := c.begin(j)
		close(stop)
		call.ends(host.Stopped)
		require.Equal(c, "before\n", c.start(resumed(j)).ends(host.Stopped).stdout.String())
		j.Key = "late"
		c.start(j).ends(host.NeverStarted)
		c.ran(1)
	},
	"the host enforces a deadline with nobody attached": func(c *trial) {
		quick, slow := c.job(speak), c.job(overrun)
		quick.Deadline = time.Now().Add(4 * time.Second)
		c.start(quick).exits(3, "\n")
		slow.Deadline = time.Now().Add(2 * time.Second)
		c.begin(slow)
		require.NoError(c, c.pool.Close())
		time.Sleep(4500 * time.Millisecond)
		c.reconnect()
		require.Empty(c, c.read("late"))
		require.Equal(c, "before\n", c.start(resumed(slow)).ends(host.TimedOut).stdout.String())
		c.start(resumed(quick)).exits(3, "\n")
	},
	"a reboot is unknown": func(c *trial) {
		if c.reboot == nil {
			c.Skip("this machine cannot be rebooted")
		}
		done, cut, unsent := c.job(speak), c.job(pause), c.job(speak)
		c.start(done).exits(3, "\n")
		c.begin(cut)
		require.NoError(c, c.pool.Close())
		before := c.contact
		c.reboot()
		c.reconnect()
		require.NotEqual(c, before.BootID, c.contact.BootID)
		require.Equal(c, before.HostKey+before.Journal, c.contact.HostKey+c.contact.Journal)
		c.start(resumed(done)).exits(3, "\n")
		contains(c, c.start(resumed(cut)).ends(host.Unknown).outcome.Reason, "rebooted")
		c.start(unsent).ends(host.NeverStarted)
		c.start(resumed(unsent)).ends(host.Unknown)
		c.ran(2)
	},
	"a posted mark has a notice until it is replaced or removed": func(c *trial) {
		// The tests on this machine share its notices, so no other may use these names.
		for _, step := range [][2]string{{"up", "1" + host.Posted}, {"down", "1" + host.Posted}, {"paid", "1" + host.Posted}, {"down", "1"}, {"paid", ""}} {
			require.NoError(c, c.host.SetMark(c.Context(), "", step[0], step[1]))
		}
		c.reconnect()
		require.Equal(c, map[string]bool{"up": true}, c.contact.Notices)
		require.Equal(c, map[string]string{"up": "1" + host.Posted, "down": "1"}, c.contact.Marks)
		require.NoError(c, c.host.SetMark(c.Context(), "", "up", ""))
	},
	"pruning takes one run, and leaves marks": func(c *trial) {
		for name, text := range map[string]string{"estate": ` it's \n $x `, "gone": "soon"} {
			require.NoError(c, c.host.SetMark(c.Context(), "", name, text))
		}
		require.NoError(c, c.host.SetMark(c.Context(), "", "gone", ""))
		require.Error(c, c.host.SetMark(c.Context(), "", "../name", "text"))
		require.Error(c, c.host.SetMark(c.Context(), "", "name", "two\nlines"))
		same, err := c.host.Connect(c.Context(), "")
		require.NoError(c, err)
		require.Equal(c, map[string]string{"estate": ` it's \n $x `}, same.Marks)

		pruned, kept := c.job(speak), c.job(speak)
		kept.Run = "run10"
		c.start(pruned).exits(3, "\n")
		c.start(kept).exits(3, "\n")
		require.NoError(c, c.host.Prune(c.Context(), "", pruned.Run))
		c.reconnect()
		same.Notices = c.contact.Notices // which the tests on this machine share
		require.Equal(c, same, c.contact)
		c.start(resumed(kept)).exits(3, "\n")
		c.exec(deleteRecords + c.journal + "/*.job")
		c.start(resumed(kept)).ends(host.Unknown)
		c.start(resumed(pruned)).ends(host.NeverStarted)
	},
	"a check has no journal": func(c *trial) {
		var output buffer
		code, err := c.host.Exec(c.Context(), "", check, &output)
		require.NoError(c, err)
		require.Equal(c, "4 checked\n", fmt.Sprint(code, " ", output.String()))
		for script, want := range map[string]int{check: 4, findMissing: 1, "test -d /": 0} {
			code, err = c.host.Exec(c.Context(), "", script, nil)
			require.NoError(c, err)
			require.Equal(c, want, code, script)
		}
	},
	"a comparison finds what an upload then changes, and changes nothing": func(c *trial) {
		compare := func(source *host.Tree, p host.Placement, only bool) (found []string) {
			p.Compare = host.Comparison{Only: only, MaxContent: 8, Found: func(changes []host.FileChange) {
				for _, change := range changes {
					found = append(found, fmt.Sprintf("%s %o %o %q %q %s", strings.TrimPrefix(change.Path, c.dir), change.Old.Mode, change.New.Mode, change.Before, change.After, change.Unread))
				}
			}}
			c.upload("", source, p, true)
			return found
		}
		there := host.Placement{Destination: c.dir + "/new/app", Purge: true}
		first := host.Files(map[string]string{"edited": "a\x00\n", "gone": "", "large": "1", "mode": "1"})
		require.Len(c, compare(first, there, true), 5)
		require.Len(c, compare(host.Bytes(nil), host.Placement{Destination: c.dir + "/new/a/b", Owner: "yet-to-be-made"}, true), 1)
		_, err := c.host.Download(c.Context(), "", c.dir+"/new", c.TempDir())
		fails(c, err, "No such file")

		there.Mode = 0o644
		c.upload("", first, there, true)
		c.upload("", host.Bytes([]byte("1")), host.Placement{Destination: there.Destination + "/mode", Mode: 0o600}, true)
		for _, only := range []bool{true, true, false} {
			require.Equal(c, []string{
				`/new/app/edited 100644 100644 "a\x00\n" "b" `, `/new/app/large 100644 100644 "" "" the file is too large`,
				`/new/app/mode 100600 100644 "" "" `, `/new/app/gone 100644 0 "" "" `,
			}, compare(host.Files(map[string]string{"edited": "b", "large": "123456789", "mode": "1"}), there, only))
		}
		require.Equal(c, "b", c.read("new/app/edited"))
	},
	"a small file is compared byte for byte": func(c *trial) {
		const text = "it's \\n $x é\r\n\n"
		has := map[string]string{"same": text, "back\\slash": text, "longer": text + "\x00", "other": strings.ToUpper(text), "empty": ""}
		for name, content := range has {
			c.upload("", host.Bytes([]byte(content)), host.Placement{Destination: c.dir + "/" + name}, true)
			require.Equal(c, content, c.read(name))
		}
		for _, name := range []string{"missing", "same", "no/folder", "back\\slash", "longer", "other", "empty"} {
			for _, mode := range []fs.FileMode{0o644, 0o600} {
				changed, err := c.host.Upload(c.Context(), "", host.Bytes([]byte(text)), host.Placement{Destination: c.dir + "/" + name, Mode: mode, Compare: host.Comparison{Only: true}})
				if err != nil || changed != (has[name] != text || mode != 0o644) {
					c.Errorf("%s with mode %o: changed is %t, error %v", name, mode, changed, err)
				}
			}
		}
		c.upload("", host.Bytes([]byte(text)), host.Placement{Destination: c.dir + "/other"}, true)
		require.Equal(c, text, c.read("other"))
	},
	"a tree that was found the same is compared anew once either side changes": func(c *trial) {
		files, there := map[string]string{"large": strings.Repeat("123456789", 1<<20)}, host.Placement{Destination: c.dir + "/tree"}
		for i := range 20 {
			files[fmt.Sprint(i)] = "one"
		}
		tree := host.Files(files)
		c.upload("", tree, there, true)
		time.Sleep(3 * time.Second) // a host remembers only files that have been left alone
		c.upload("", tree, there, false)
		c.upload("", tree, there, false)
		c.upload("", host.Bytes([]byte("two")), host.Placement{Destination: c.dir + "/tree/1"}, true)
		c.upload("", tree, there, true)
		files["2"] = "two"
		c.upload("", host.Files(files), there, true)
		require.True(c, c.read("tree/1")+c.read("tree/2")+c.read("tree/large") == "onetwo"+files["large"])
	},
	"files travel, and say whether they changed": func(c *trial) {
		tree, there := host.Files(map[string]string{"a": "1", "sub/b": "2"}), host.Placement{Destination: c.dir + "/app"}
		c.upload("", tree, there, true)
		c.upload("", tree, there, false)
		c.upload("", host.Bytes([]byte("1")), host.Placement{Destination: c.dir + "/app/a", Mode: 0o600}, true)
		c.upload("", host.Bytes([]byte("3")), host.Placement{Destination: c.dir + "/app/extra"}, true)
		c.uploadFails("", host.Bytes(nil), there, "must name the file")
		c.upload("", tree, there, false)
		there.Purge = true
		c.upload("", tree, there, true)
		for _, want := range []bool{true, false} {
			changed, err := c.host.Copy(c.Context(), "", c.host, "", there.Destination, host.Placement{Destination: c.dir + "/copy"})
			require.NoError(c, err)
			require.Equal(c, want, changed)
		}
		back, err := c.host.Download(c.Context(), "", c.dir+"/copy", c.TempDir())
		require.NoError(c, err)
		inFolder(c, back, `test "$(find . -type f | sort | xargs) $(cat a sub/b) $(find a -perm 600)" = './a ./sub/b 12 a'`)
	},
}

func survivesRemoval(c *trial, removal string) {
	attached, resent := c.job(speak), c.job(speak)
	c.start(attached).exits(3, "\n")
	c.start(resent).exits(3, "\n")
	c.exec(removal)
	c.reconnect()
	resent.Fresh = false
	for _, j := range []host.Job{resumed(attached), resent, resumed(attached), attached} {
		contains(c, c.start(j).ends(host.Unknown).outcome.Reason, "removed")
	}
	c.ran(2)
	c.start(c.job(speak)).exits(3, "\n")
}
