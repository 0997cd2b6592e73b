package host_test

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"starter/internal/host"
	"starter/internal/testkit/sshtest"
)

// acl is Linux's form of an ACL that gives the user app everything, the group reading, and others nothing.
func acl() []byte {
	data := binary.LittleEndian.AppendUint32(nil, 2)
	for _, entry := range [][3]uint32{{0x01, 7}, {0x02, 7, 2002}, {0x04, 5}, {0x10, 7}, {0x20, 0}} { // tag, permissions, id
		data = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(data, entry[0]|entry[1]<<16), entry[2])
	}
	return data
}

// fullPicture adds owners, link counts and extended attributes, among which are ACLs.
func fullPicture(t testing.TB, root string) string {
	text := picture(t, root)
	require.NoError(t, filepath.Walk(root, func(name string, info fs.FileInfo, err error) error {
		stat := info.Sys().(*syscall.Stat_t)
		text += fmt.Sprintln(strings.TrimPrefix(name, root), stat.Uid, stat.Gid, stat.Nlink)
		for _, attribute := range []string{"system.posix_acl_access", "system.posix_acl_default", "user.note"} {
			value := make([]byte, 256)
			if size, err := unix.Lgetxattr(name, attribute, value); err == nil {
				text += fmt.Sprintf("  %s %x\n", attribute, value[:size])
			}
		}
		return err
	}))
	return text
}

// A setting is a folder "to", as root prepares it. Files beside it show what happens outside.
type setting struct {
	script     string
	attributes map[string]string // "path attribute"
	runAs      string
}

const oldFiles = "mkdir to/sub; echo old >to/file; echo older >to/sub/run; chmod 755 to/sub/run; chown -R deploy:deploy to; "

var settings = map[string]setting{
	"an empty folder":                  {script: "chown deploy to"},
	"a set-group-id folder":            {script: "chown deploy:team to; chmod 2775 to"},
	"a set-group-id folder, as root":   {script: "chown app:app to; chmod 2775 to", runAs: "root"},
	"a folder of another's group":      {script: "chown app:app to; chmod 2777 to"},
	"a default ACL":                    {script: "chown deploy to", attributes: map[string]string{"to system.posix_acl_default": string(acl())}},
	"a default ACL, as root":           {attributes: map[string]string{"to system.posix_acl_default": string(acl())}, runAs: "root"},
	"a default ACL over old files":     {script: oldFiles, attributes: map[string]string{"to system.posix_acl_default": string(acl())}},
	"files with an ACL and attributes": {script: oldFiles, attributes: map[string]string{"to/file system.posix_acl_access": string(acl()), "to/sub/run user.note": "kept"}},
	"others' files, as root":           {script: oldFiles + "chmod 600 to/file", attributes: map[string]string{"to/file user.note": "kept"}, runAs: "root"},
	"hard links":                       {script: oldFiles + "ln to/file other-name"},
	"a file where a link goes":         {script: oldFiles + "echo old >to/link"},
	"own files of another group":       {script: oldFiles + "chgrp app to/file"},
	"another's writable file":          {script: oldFiles + "chown app:team to/file; chmod 664 to/file"},
	"a sticky folder":                  {script: oldFiles + "chown root to to/file; chmod 1777 to; chmod 666 to/file"},
	"an unwritable folder":             {script: oldFiles + "chown root to/sub"},
	"a bind-mounted file":              {script: oldFiles + "echo outside >mounted; chown deploy mounted; mount --bind mounted to/file"},
	"a mount in a read-only folder": {runAs: "root", script: oldFiles + "echo outside >mounted; chmod 755 mounted; " +
		"mount --bind to/sub to/sub; mount -o remount,bind,ro to/sub; mount --bind mounted to/sub/run"},
}

// cp runs with no umask, since what is new is promised the source's mode.
func TestAnUploadLeavesWhatCpLeaves(t *testing.T) {
	source := t.TempDir()
	inFolder(t, source, "chmod 755 .; mkdir -p sub new/deep; echo new >file; echo true >sub/run; echo key >new/deep/key; "+
		"ln new/deep/key new/twin; ln -s file link; chmod 755 sub/run; chmod 750 new; chmod 664 new/twin")
	for flavour, options := range map[string]sshtest.Options{"GNU": {}, "BusyBox": {BusyBox: true}} {
		t.Run(flavour, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, options)
			r.compareWithCp(source, func(s setting, to string) {
				r.upload(s.runAs, local(t, source), host.Placement{Destination: to}, true)
				r.upload(s.runAs, local(t, source), host.Placement{Destination: to}, false)
			})
		})
	}
}

// compareWithCp has upload and cp each put the source's contents into every setting.
func (r *rig) compareWithCp(source string, upload func(s setting, to string)) {
	r.machine.Run("echo team:x:900:deploy >>/etc/group")
	for name, s := range settings {
		theirs, ours := "/srv/cp "+name, "/srv/upload "+name
		for _, folder := range []string{theirs, ours} {
			r.machine.Run(fmt.Sprintf("set -e; mkdir -p %[1]q/to; cd %[1]q; %s", folder, s.script))
			for where, value := range s.attributes {
				file, attribute, _ := strings.Cut(where, " ")
				require.NoError(r, unix.Setxattr(r.machine.Path(folder+"/"+file), attribute, []byte(value), 0))
			}
		}
		user := "setpriv --reuid 2001 --regid 2001 --groups 900"
		if s.runAs == "root" {
			user = ""
		}
		// This machine's cp, in the host's folder.
		inFolder(r, r.machine.Path(theirs), "cp -a "+source+" from; chown -R 2001 from; umask 0; "+user+" cp -r from/. to; rm -r from")
		upload(s, ours+"/to")
		require.Equal(r, fullPicture(r, r.machine.Path(theirs)), fullPicture(r, r.machine.Path(ours)), name)
	}
	require.Empty(r, r.machine.Run("find /var/tmp /tmp -name '.starter-stage*'"))
}

func TestWhereAnUploadDiffersFromCp(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		r.machine.Run("cd /home/deploy; echo kept >target; ln -s target link; echo old >sealed; cp sealed foreign; chmod 444 sealed foreign; " +
			"chown -h deploy:deploy *; chgrp app foreign")
		for _, name := range []string{"link", "sealed", "foreign", "new"} {
			r.upload("", host.Bytes([]byte("new\n")), host.Placement{Destination: name}, true)
		}
		require.Equal(r, "644 deploy link\n444 deploy sealed\n444 app foreign\n644 deploy new\nkept\nnew\nnew\n",
			r.machine.Run("cd /home/deploy; stat -c '%a %G %n' link sealed foreign new; cat target sealed foreign"))
	})
}

func TestModeIsExactWhereverAFileIsWritten(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		r.machine.Run("mkdir /srv/d; cd /srv/d; echo old >linked; ln linked twin")
		require.NoError(r, unix.Setxattr(r.machine.Path("/srv/d"), "system.posix_acl_default", acl(), 0))
		r.upload("root", host.Bytes([]byte("new\n")), host.Placement{Destination: "/srv/d/alone", Mode: 0o644}, true)
		r.upload("root", host.Files(map[string]string{"sub/file": "", "linked": "new\n"}), host.Placement{Destination: "/srv/d", Mode: 0o404, Owner: "app"}, true)
		require.Equal(r, "644 root\n404 app\n404 app\nnew\n", r.machine.Run("cd /srv/d; stat -c '%a %U' alone sub/file twin; cat twin"))
	})
}

func TestARunningProgramWithTwoNamesIsReplacedByARename(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	r.machine.Run("cd /srv; cp /bin/sleep program; ln program twin; ./program 600 >/dev/null 2>&1 & until [ /proc/$!/exe -ef program ]; do sleep 0.05; done")
	r.upload("root", host.Bytes([]byte("new")), host.Placement{Destination: "/srv/program"}, true)
	require.Equal(t, "new", r.machine.Run("cat /srv/program; cmp /srv/twin /bin/sleep"))
}

func TestAFileThatIsInUseIsReplacedByARename(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		r.machine.Run("cd /srv; echo old >script; cp /bin/sleep sleep; ./sleep 600 <script >/dev/null 2>&1 & echo $! >pid; " +
			"until [ /proc/$!/exe -ef sleep ]; do sleep 0.05; done")
		r.upload("root", host.Files(map[string]string{"script": "new\n", "sleep": "new\n"}), host.Placement{Destination: "/srv"}, true)
		require.Equal(r, "new\nnew\nold\n", r.machine.Run("cd /srv; cat script sleep /proc/$(cat pid)/fd/0"))
	})
}

func TestAFullDiskLeavesAFileThatIsWrittenInPlaceWhole(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		r.machine.Run("mkdir /srv/small; mount -t tmpfs -o size=64k small /srv/small; cd /srv/small; echo old >file; ln file twin")
		there := host.Placement{Destination: "/srv/small/file"}
		r.uploadFails("root", host.Bytes(allBytes(160)), there, "No space left")
		require.Equal(r, "old\nfile\ntwin\n", r.machine.Run("cd /srv/small; cat file; ls -A"))
		for _, content := range []string{"longer than before", "short", ""} {
			r.upload("root", host.Bytes([]byte(content)), there, true)
			require.Equal(r, content, r.machine.Run("cat /srv/small/twin"))
		}
	})
}

func TestAFileThatCpCannotReadKeepsItsACL(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		r.machine.Run("cd /home/deploy; echo older >drop; chown deploy:deploy drop")
		file := r.machine.Path("/home/deploy/drop")
		require.NoError(r, unix.Setxattr(file, "system.posix_acl_access", acl(), 0))
		require.NoError(r, os.Chmod(file, 0o270))
		r.upload("", host.Bytes([]byte("new\n")), host.Placement{Destination: "drop"}, true)
		require.Equal(r, "270\nnew\n", r.machine.Run("cd /home/deploy; stat -c %a drop; cat drop"))
		contains(r, fullPicture(r, file), "posix_acl_access")
	})
}

func TestATarWithoutLongOptionsUnpacks(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	r.machine.WriteFile("/usr/local/bin/tar", "#!/bin/sh\ncase $1 in --*) echo 'tar: unrecognized option: -' >&2; exit 1; esac; exec /bin/tar \"$@\"\n", 0o755)
	r.upload("", host.Files(map[string]string{"file": "text"}), host.Placement{Destination: "."}, true)
	require.Equal(t, "text", r.machine.ReadFile("/home/deploy/file"))
}

func TestTwoDotsAfterALinkLeadWhereTheHostSays(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		r.machine.Run("mkdir -p /srv/releases/1; ln -s releases/1 /srv/current")
		r.upload("root", host.Bytes([]byte("text")), host.Placement{Destination: "/srv/current/../file"}, true)
		require.Equal(r, "text", r.machine.ReadFile("/srv/releases/file"))
		got, err := r.host.Download(r.Context(), "", "../../srv/current/../file", r.TempDir())
		require.NoError(r, err)
		content, _ := os.ReadFile(got)
		require.Equal(r, "text", string(content))
	})
}

func TestATmpdirThatTheUserCannotWriteIsNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	j := job("")
	j.RunAs, j.Program = "app", &host.Program{Content: []byte("id -un")}
	r.endpoint.TmpDir = "/var/tmp"
	r.restart(host.Options{})
	r.start(j).exits(0, "app\n")
	r.endpoint.TmpDir, j.Key = "/home/deploy", "second"
	r.restart(host.Options{})
	contains(t, r.start(j).ends(host.NeverStarted).stderr.String(), "cannot put the script in /home/deploy as the user app")
}

func TestEachFileSystemThatATreeTouchesIsFlushedOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	r.machine.WriteFile("/usr/local/bin/sync", "#!/bin/sh\necho \"$@\" >>/tmp/flushed\n", 0o755)
	r.machine.Run("mkdir -p /srv/d/volume; mount -t tmpfs volume /srv/d/volume")
	files := map[string]string{"volume/file": ""}
	for i := range 20 {
		files[fmt.Sprint("new/", i)] = ""
	}
	r.upload("root", host.Files(files), host.Placement{Destination: "/srv/d"}, true)
	r.upload("root", host.Files(files), host.Placement{Destination: "/srv/other"}, true)
	require.Equal(t, "-f . ./volume\n-f .\n", r.machine.ReadFile("/tmp/flushed"))
}
