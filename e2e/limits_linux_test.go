package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"starter/internal/testkit/soak"
)

func TestMoreOutputThanTheWorkersMemoryStreamsToTheLog(t *testing.T) {
	w, flood := newWorld(t, 1), soak.Size(1<<28, 1<<30)
	w.plan(`
parameters:
  password: {type: String, sensitive: true, default: something to look for}
steps:
  - {name: flood, command: "head -c ` + strconv.Itoa(flood) + ` /dev/zero", targets: hosts}
  - {name: memory, command: "cat ${{ run.dir }}/status", targets: localhost}
`)
	run := w.Start("run", ".")
	require.NoError(t, os.Symlink(fmt.Sprintf("/proc/%d/status", run.Pid), filepath.Join(w.Dir, "status")))
	run.Wait().Exits(0)
	peak := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindStringSubmatch(w.Run("logs", "--step", "memory").Exits(0, "VmHWM").Stdout)
	if kilobytes, _ := strconv.Atoi(peak[1]); kilobytes > 200_000 {
		t.Errorf("the worker took %d kB", kilobytes)
	}
	t.Logf("peak memory: %s kB", peak[1])

	logs := w.Command("logs", "--step", "flood", "--raw")
	pipe, err := logs.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, logs.Start())
	size, err := io.Copy(io.Discard, pipe)
	require.NoError(t, err)
	require.NoError(t, logs.Wait())
	require.EqualValues(t, flood, size, "the log's size")
}

func TestBinaryOutputSurvivesAndCannotDriveTheTerminal(t *testing.T) {
	w := newWorld(t, 1)
	w.plan(`
steps:
  - {name: binary, command: "head -c 3000 /dev/urandom | tee /var/tmp/bytes", targets: hosts}
  - name: hostile
    command: printf 'a\033]0;title\007\033[2Jb\rc\302\233d\n' >&2; exit 1
    targets: hosts
`)
	printed := w.Run("run", ".").Exits(1).String() + w.Run("status").String() + w.Run("logs").String() + w.Run("status", "--format", "json").String()
	if strings.ContainsAny(printed, "\x1b\a\r\u009b") {
		t.Errorf("a control character got through: %q", printed)
	}
	raw := w.Run("logs", "--step", "binary", "--raw").Exits(0).Stdout
	require.Equal(t, sha256.Sum256([]byte(w.hosts[0].ReadFile("/var/tmp/bytes"))), sha256.Sum256([]byte(raw)), "the checksum")
}

func TestOurFullDiskLeavesTheRunResumable(t *testing.T) {
	w := newWorld(t, 1)
	require.NoError(t, os.Mkdir(w.State, 0o700))
	require.NoError(t, syscall.Mount("tmpfs", w.State, "tmpfs", 0, "size=24m,mode=0700"))
	t.Cleanup(func() {
		w.Run("server", "stop")
		require.NoError(t, syscall.Unmount(w.State, syscall.MNT_DETACH))
	})
	w.plan(`steps: [{name: flood, command: "TALLY(flood); head -c 40000000 /dev/zero", targets: hosts}]`)
	w.Run("run", ".").Exits(1, "no space left on device", "starter resume")
	require.NoError(t, syscall.Mount("tmpfs", w.State, "tmpfs", syscall.MS_REMOUNT, "size=200m"))
	w.Run("resume").Exits(0)
	w.tallies("flood")
	require.Equal(t, 40_000_000, len(w.Run("logs", "--step", "flood", "--raw").Stdout), "the log's size")
}

func TestFiveThousandStepsStayInsideTemporalsLimits(t *testing.T) {
	w := newWorld(t, 0)
	var steps strings.Builder
	for i := range 4999 {
		fmt.Fprintf(&steps, "  - {name: s%d, eval: 'steps.s%d.value + 1'}\n", i+1, i)
	}
	w.plan("steps:\n  - {name: s0, eval: '1'}\n" + steps.String() +
		"  - {name: last, command: 'test -e ${{ run.dir }}/ok', targets: localhost}\nreturn: ${{ steps.s4999.value }}")
	w.Run("run", ".").Exits(1, "last")
	w.Write("ok", "")
	require.Equal(t, "5000", result(w.Run("resume", "--format", "json").Exits(0).Document()), "result")
	for _, history := range w.histories() {
		// These are where Temporal starts to warn, a fifth of where it ends the workflow.
		if events, size := len(history.GetEvents()), proto.Size(history); events > 10_240 || size > 10<<20 {
			t.Errorf("a history has %d events and %d bytes", events, size)
		}
	}
}
