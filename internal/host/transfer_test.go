package host_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/host"
	"starter/internal/testkit/sshtest"
)

// awkwardTree has every kind of name, mode and link.
func awkwardTree(t testing.TB) string {
	dir := t.TempDir()
	inFolder(t, dir, `mkdir -p tree/empty tree/sub/deep tree/sealed; cd tree
		for name in plain -rf 'a b' "it's" 'back\slash' '$(x)*' 'line
break' "$(printf 'latin\351\r')" .hidden "sub/deep/$(printf %0200d 7)" sealed/file; do printf '%s' "$name" >"./$name"; done
		: >zero; echo secret >sub/key; echo true >run; chmod 600 sub/key; chmod 755 run; chmod 750 sub; chmod 555 sealed
		ln -s plain link; ln -s /nowhere/at/all dangling; ln -s sub folderlink; ln -s ../plain sub/up`)
	require.NoError(t, os.WriteFile(dir+"/tree/binary", allBytes(1000), 0o644))
	return dir + "/tree"
}

func inFolder(t testing.TB, dir, script string) {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// picture describes a tree by its names, modes, link targets and contents.
func picture(t testing.TB, root string) string {
	t.Helper()
	var text []byte
	require.NoError(t, filepath.Walk(root, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(name)
		if info.Mode().IsRegular() {
			data, err := os.ReadFile(name)
			require.NoError(t, err)
			content = host.Bytes(data).Digest()
		}
		text = fmt.Appendf(text, "%q %s %q\n", strings.TrimPrefix(name, root), info.Mode(), content)
		return nil
	}))
	return string(text)
}

func local(t testing.TB, path string) *host.Tree {
	t.Helper()
	source, err := host.LocalPath(path)
	require.NoError(t, err)
	return source
}

func (r *rig) upload(runAs string, source *host.Tree, p host.Placement, wantChanged bool) {
	r.Helper()
	changed, err := r.host.Upload(r.Context(), runAs, source, p)
	require.NoError(r, err)
	if changed != wantChanged {
		r.Fatalf("changed is %t for %+v", changed, p)
	}
}

func (r *rig) uploadFails(runAs string, source *host.Tree, p host.Placement, parts ...string) {
	r.Helper()
	_, err := r.host.Upload(r.Context(), runAs, source, p)
	fails(r, err, parts...)
}

func TestATreeTravelsExactly(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		dir := awkwardTree(r)
		want := picture(r, dir)
		there := host.Placement{Destination: "~/new/parents/tree"}
		r.upload("", local(r, dir), there, true)
		require.Equal(r, want, picture(r, r.machine.Path("/home/deploy/new/parents/tree")))
		require.Equal(r, "755 deploy\n", r.machine.Run("stat -c '%a %U' /home/deploy/new/parents"))

		before := r.machine.Received()
		r.upload("", local(r, dir), there, false)
		inFolder(r, dir, `printf PLAIN >plain; printf 'BACK\\slash' >'back\slash'; ln -sfn empty folderlink; echo new >sub/deep/new`)
		r.upload("", local(r, dir), there, true)
		want = picture(r, dir)
		require.Equal(r, want, picture(r, r.machine.Path("/home/deploy/new/parents/tree")))
		if sent := r.machine.Received() - before; sent > 100_000 {
			r.Errorf("%d bytes were sent, so the unchanged file was among them", sent)
		}

		other := newRig(r.T, sshtest.Options{})
		for _, wantChanged := range []bool{true, false} {
			changed, err := other.host.Copy(r.Context(), "root", r.host, "", "new/parents/tree", host.Placement{Destination: "/opt/copy"})
			require.NoError(r, err)
			require.Equal(r, wantChanged, changed)
			require.Equal(r, want, picture(r, other.machine.Path("/opt/copy")))
		}
		_, err := r.host.Copy(r.Context(), "", r.host, "", "new/parents/tree/link", host.Placement{Destination: "/tmp"})
		require.NoError(r, err)
		require.Equal(r, "PLAIN", r.machine.ReadFile("/tmp/link"))

		inFolder(r, dir, "chmod 755 sealed")
		back := r.TempDir() + "/host1"
		for range 2 {
			got, err := r.host.Download(r.Context(), "", "new/parents/tree/", back)
			require.NoError(r, err)
			require.Equal(r, back+"/tree", got)
			require.Equal(r, picture(r, dir), picture(r, got))
		}
		got, err := r.host.Download(r.Context(), "", "new/parents/tree/sub/key", back)
		require.NoError(r, err)
		require.Equal(r, picture(r, dir+"/sub/key"), picture(r, got))
		left, _ := os.ReadDir(back)
		require.Equal(r, 2, len(left))
	})
}

func TestModesAndOwnersChangeOnlyWhenAsked(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		r.machine.Run("mkdir -m 2770 /srv/app; echo old >/srv/app/conf; chown -R app:deploy /srv/app; chmod 640 /srv/app/conf")
		state := func() string { return r.machine.Run("cd /srv/app; stat -c '%a %U:%G' . conf; cat conf; ls -A") }
		dir := r.TempDir()
		inFolder(r, dir, "echo new >conf")
		r.upload("root", local(r, dir), host.Placement{Destination: "/srv/app"}, true)
		require.Equal(r, "2770 app:deploy\n640 app:deploy\nnew\nconf\n", state())

		inFolder(r, dir, "chmod +x conf")
		file := local(r, dir+"/conf")
		for _, step := range []struct {
			placement host.Placement
			want      string
		}{
			{host.Placement{}, "750 app:deploy"},
			{host.Placement{Mode: 0o600}, "600 app:deploy"},
			{host.Placement{Mode: 0o700, Owner: "deploy"}, "700 deploy:deploy"},
			{host.Placement{Mode: 0o755 | fs.ModeSetuid, Owner: "0:app"}, "4755 root:app"},
			{host.Placement{Owner: ":0"}, "755 root:root"},
		} {
			step.placement.Destination = "/srv/app"
			r.upload("root", file, step.placement, true)
			r.upload("root", file, step.placement, false)
			require.Equal(r, "2770 app:deploy\n"+step.want+"\nnew\nconf\n", state())
		}
		r.upload("root", host.Bytes([]byte("text\n")), host.Placement{Destination: "/srv/app/conf", Owner: "app", Mode: 0o750 | fs.ModeSetuid}, true)
		require.Equal(r, "2770 app:deploy\n4750 app:root\ntext\nconf\n", state())
		r.uploadFails("root", file, host.Placement{Destination: "/srv/x", Owner: "nosuch"}, `no user "nosuch"`)
		r.uploadFails("root", file, host.Placement{Destination: "/srv/x", Owner: ":nosuch"}, `no group "nosuch"`)
	})
}

func TestTreesMergeUnlessPurged(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		dir := r.TempDir()
		inFolder(r, dir, "chmod 755 .; mkdir sub; echo a >sub/a; echo b >b")
		r.machine.Run("mkdir -p /srv/t/old/deep /srv/t/sub /srv/outside; touch /srv/t/sub/extra /srv/t/old/deep/x /srv/outside/keep; ln -s t /srv/current")
		merge, purge := host.Placement{Destination: "/srv/current"}, host.Placement{Destination: "/srv/current", Purge: true}
		r.upload("root", local(r, dir), merge, true)
		require.Equal(r, "./b ./old/deep/x ./sub/a ./sub/extra\n", r.machine.Run("cd /srv/t; find . -type f | sort | xargs"))
		r.upload("root", local(r, dir), purge, true)
		r.upload("root", local(r, dir), purge, false)
		require.Equal(r, picture(r, dir), picture(r, r.machine.Path("/srv/t")))

		r.machine.Run("cd /srv/t; rm -r sub b; ln -s ../outside sub; mkdir -p b/c")
		r.uploadFails("root", local(r, dir), merge, "/srv/current/b is a folder on the host, and a file in the source")
		r.upload("root", local(r, dir), purge, true)
		require.Equal(r, picture(r, dir), picture(r, r.machine.Path("/srv/t")))
		require.Equal(r, "keep\n", r.machine.Run("ls -A /srv/outside"))
		r.uploadFails("", local(r, dir), host.Placement{Destination: "~", Purge: true}, "purge would empty /home/deploy")
	})
}

func TestTransfersThatCannotWorkSayWhy(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		text := host.Bytes([]byte("text"))
		r.uploadFails("", text, host.Placement{Destination: "/etc/motd2"}, "cannot write /etc/motd2: Permission denied")
		r.uploadFails("", text, host.Placement{Destination: "/tmp/mine", Owner: "root"}, "chown: ", "Operation not permitted")
		r.uploadFails("", text, host.Placement{Destination: "/tmp"}, "must name the file")
		r.machine.Run("mkfifo /tmp/fifo; mkdir /srv/small; mount -t tmpfs -o size=64k small /srv/small; echo old >/srv/small/file")
		r.uploadFails("", text, host.Placement{Destination: "/tmp/fifo"}, "a device, pipe or socket")
		big := host.Bytes([]byte(strings.Repeat("touch /tmp/data-was-run\n", 200_000)))
		r.uploadFails("root", big, host.Placement{Destination: "/srv/small/file"}, "cannot write /srv/small/file", "No space left")
		require.Equal(r, "/srv/small:\nfile\n\n/tmp:\nfifo\nold\n", r.machine.Run("ls -A /srv/small /tmp; cat /srv/small/file"))

		for name, want := range map[string]string{"/etc/shadow": "download /etc/shadow: Permission denied", "/missing": "download /missing: No such file", "/etc/ssh": "Permission denied"} {
			back := r.TempDir()
			_, err := r.host.Download(r.Context(), "", name, back)
			fails(r, err, name, want)
			left, _ := os.ReadDir(back)
			require.Equal(r, 0, len(left))
		}
		_, err := r.host.Copy(r.Context(), "", r.host, "", "/etc/shadow", host.Placement{Destination: "/tmp/x"})
		fails(r, err, "/etc/shadow is not readable")
		r.upload("", text, host.Placement{Destination: "/tmp/still-works"}, true)
	})
}

func TestACutStreamInstallsNothingPartial(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		r.machine.Run("mkdir /srv/d; echo old >/srv/d/file")
		content := allBytes(30_000)
		there := host.Placement{Destination: "/srv/d/file", Mode: 0o600}
		left := func() string { return r.machine.Run("ls -A /srv/d") }

		// Once it has its connection, this client cannot log in again.
		_, err := r.host.Connect(r.Context(), "root")
		require.NoError(r, err)
		r.machine.Run("mv /etc/ssh/authorized_keys /etc/ssh/away")
		r.machine.CutAfter(5 << 20)
		r.uploadFails("root", host.Bytes(content), there, "login as")
		eventually(r, "the staging folder's removal", func() bool { return left() == "file\n" })
		require.Equal(r, "old\n", r.machine.ReadFile("/srv/d/file"))

		r.machine.Run("mv /etc/ssh/away /etc/ssh/authorized_keys")
		r.machine.CutAfter(5 << 20)
		r.upload("root", host.Bytes(content), there, true)
		require.True(r, r.machine.ReadFile("/srv/d/file") == string(content))
		require.Equal(r, "file\n", left())
	})
}

func TestADownloadThatIsCutStartsOver(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	r.machine.WriteFile("/srv/file", "first second", 0o644)
	r.machine.WriteFile("/usr/local/bin/cat", "#!/bin/sh\nprintf first; echo sent >/tmp/half; "+awaitGo+"; printf ' second'\n", 0o755)
	back := t.TempDir()
	ended := make(chan error)
	go func() { _, err := r.host.Download(t.Context(), "", "/srv/file", back); ended <- err }()
	r.machine.AwaitFile("/tmp/half")
	r.machine.Cut()
	r.letGo()
	require.NoError(t, <-ended)
	inFolder(t, back, `test "$(ls -A; cat file)" = "file
first second"`)
}

func TestFilesAreStagedInPrivateAndAStaleStageIsSwept(t *testing.T) {
	t.Parallel()
	// A text needs no staging folder.
	for content, modes := range map[string]string{"text": "1777\n600\n", "\x00binary": "700\n600\n"} {
		r := newRig(t, sshtest.Options{})
		r.machine.WriteFile("/usr/local/bin/mv", "#!/bin/sh\nstat -c %a \"${2%/*}\" \"$2\" >/tmp/modes; "+awaitGo+"; exec /bin/mv \"$@\"\n", 0o755)
		ctx, cancel := context.WithCancel(t.Context())
		secret, there := host.Bytes([]byte(content)), host.Placement{Destination: "/var/tmp/key", Mode: 0o600}
		ended := make(chan error)
		go func() { _, err := r.host.Upload(ctx, "", secret, there); ended <- err }()
		require.Equal(t, modes, r.machine.AwaitFile("/tmp/modes"))
		r.machine.PowerOff()
		cancel()
		fails(t, <-ended, "canceled")
		r.machine.PowerOn()
		r.letGo()
		contains(t, r.machine.Run("ls -A /var/tmp"), ".starter-stage")
		r.restart(host.Options{})
		r.upload("", secret, there, true)
		require.Equal(t, "key\n", r.machine.Run("ls -A /var/tmp"))
	}
}

func TestASourceThatChangesInstallsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	dir := t.TempDir()
	inFolder(t, dir, "echo small >a; truncate -s 40M big")
	source := local(t, dir)
	inFolder(t, dir, "printf x 1<>big")
	r.uploadFails("", source, host.Placement{Destination: "/var/tmp"}, "big changed while it was being copied")
	eventually(t, "the staging folder's removal", func() bool { return r.machine.Run("ls -A /var/tmp") == "" })

	first := source.Digest()
	second := local(t, dir).Digest()
	require.False(t, first == second)
	require.NoError(t, syscall.Mkfifo(dir+"/fifo", 0o600))
	_, err := host.LocalPath(dir)
	fails(t, err, "fifo is a device, pipe or socket")
}

func TestADownloadStaysInItsFolder(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	outside := t.TempDir()
	r.machine.WriteFile("/usr/local/bin/tar", "#!/bin/sh\nexec cat /tmp/archive\n", 0o755)
	r.machine.Run("mkdir -p /srv/a/x; cd /srv/a; echo data >x/f; ln -s " + outside + " l")
	for _, members := range []string{"--transform=s,^x/f,../../../f, x/f", "--transform=s,^x/f,l/f, l x/f", "--transform=s,^x/f," + outside + "/f, x/f"} {
		r.machine.Run("cd /srv/a; /bin/tar -P --no-recursion -cf /tmp/archive . " + members)
		_, err := r.host.Download(t.Context(), "", "/srv/a", outside+"/into")
		fails(t, err, "cannot download")
		inFolder(t, outside, `test "$(find . | xargs)" = '. ./into'`)
	}
}

func TestLocalhostTransfers(t *testing.T) {
	t.Parallel()
	r := &rig{T: t, endpoint: host.Endpoint{Transport: host.Local}}
	r.restart(host.Options{LocalJournal: t.TempDir()})
	dir, there := awkwardTree(t), t.TempDir()+"/there"
	t.Cleanup(func() { // only root could otherwise remove what is in a read-only folder
		_, _ = os.Chmod(dir+"/sealed", 0o755), os.Chmod(there+"/sealed", 0o755)
	})
	r.upload("", local(t, dir), host.Placement{Destination: there}, true)
	require.Equal(t, picture(t, dir), picture(t, there))
}

func TestALargeFileIsSentOnlyIfItDiffers(t *testing.T) {
	dir, there := t.TempDir(), host.Placement{Destination: "/var/tmp/big"}
	inFolder(t, dir, "truncate -s 34000000 big; printf end >>big")
	source := local(t, dir+"/big")
	eachFlavour(t, func(r *rig) {
		r.upload("", source, there, true)
		r.upload("", source, there, false)
		r.machine.Run("printf x 1<>/var/tmp/big")
		r.upload("", source, there, true)
		require.Equal(r, "\x00end34000003\n", r.machine.Run("head -c 1 /var/tmp/big; tail -c 3 /var/tmp/big; wc -c </var/tmp/big"))
		require.Equal(r, 1, r.machine.Connections())
	})
}
