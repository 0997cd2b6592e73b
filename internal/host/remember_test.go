package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/host"
	"starter/internal/testkit/sshtest"
)

func TestAFileIsHashedAgainOnlyIfItMayHaveChanged(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	// The test sets the host's clock, in seconds after the last change of any file, and the type of its file system.
	r.machine.WriteFile("/usr/local/bin/date", "#!/bin/sh\necho $(($(/bin/stat -c %Z /var/tmp/tree/* | sort | tail -1) + $(cat /tmp/age)))\n", 0o755)
	r.machine.WriteFile("/usr/local/bin/stat", "#!/bin/sh\n[ $1 != -f ] || exec cat /tmp/type; exec /bin/stat \"$@\"\n", 0o755)
	r.machine.WriteFile("/usr/local/bin/sha256sum", "#!/bin/sh\necho \"$@\" >>/tmp/hashed; exec /bin/sha256sum \"$@\"\n", 0o755)
	files := map[string]string{}
	for i := range 20 {
		files[fmt.Sprint(i)] = "one"
	}
	upload := func(age, fileSystem string, changed bool) (hashed int) {
		r.machine.Run("cd /tmp; echo " + age + " >age; echo " + fileSystem + " >type; : >hashed; chmod 666 hashed")
		r.upload("", host.Files(files), host.Placement{Destination: "/var/tmp/tree"}, changed)
		return len(strings.Fields(r.machine.ReadFile("/tmp/hashed")))
	}
	const ext4, nfs = "ef53", "6969"
	require.Zero(t, upload("9", ext4, true))
	require.Equal(t, 20, upload("9", nfs, false))
	require.Equal(t, 20, upload("1", ext4, false))
	require.NotZero(t, upload("9", ext4, false), "a file that has just changed must not be recorded")
	r.restart(host.Options{})
	require.Zero(t, upload("9", ext4, false))

	r.machine.Run("cd /var/tmp/tree; touch -r 3 /tmp/time; printf two >3; touch -r /tmp/time 3")
	files["4"] = "two"
	require.Equal(t, 2, upload("9", ext4, true))
	require.Equal(t, "onetwo", r.machine.Run("cd /var/tmp/tree; cat 3 4"))
	r.machine.Reboot()
	r.restart(host.Options{})
	require.Equal(t, 20, upload("9", ext4, false))
}

func TestALargeFileThatIsCutOrDoesNotFitInstallsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	r.machine.Run("mkdir /srv/small /srv/app; mount -t tmpfs -o size=1m small /srv/small; echo old >/srv/small/file; chown app /srv/app")
	content := strings.Repeat("touch /tmp/data-was-run\n", 400_000)
	r.uploadFails("root", host.Bytes([]byte(content)), host.Placement{Destination: "/srv/small/file"}, "cannot write /srv/small/file", "No space left")
	eventually(t, "the staging folder's removal", func() bool { return r.machine.Run("ls -A /srv/small; ls /tmp; cat /srv/small/file") == "file\nold\n" })
	r.machine.CutAfter(2 << 20)
	r.upload("root", host.Bytes([]byte(content)), host.Placement{Destination: "/srv/app/file"}, true)
	require.True(t, r.machine.ReadFile("/srv/app/file") == content)
}
