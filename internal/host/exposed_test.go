package host_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/host"
	"starter/internal/testkit/sshtest"
)

// swapping stands in for a tool. Just before the tool that /tmp/moment names first starts, the folder's owner puts links to
// root's own files in place of the names that /tmp/names has.
const swapping = `#!/bin/sh
if read -r moment </tmp/moment && [ "$moment" = %[1]s ]; then
	: >/tmp/moment
	for name in $(/bin/cat /tmp/names); do
		[ -e "$name" ] && /bin/mv "$name" "$name-away" || continue
		case $name in */sub) to=/srv/private/sub ;; *) to=/srv/private/file; [ -d "$name-away" ] && to=/srv/private ;; esac
		/bin/ln -s $to "$name" && echo swapped >/tmp/swapped
	done
fi
exec /bin/%[1]s "$@"`

func TestRootFollowsNoLinkThatAFoldersOwnerSwapsIn(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	for _, tool := range []string{"readlink", "tar", "grep", "cp", "chown", "chmod", "dd", "mv", "rm"} {
		r.machine.WriteFile("/usr/local/bin/"+tool, fmt.Sprintf(swapping, tool), 0o755)
	}
	const tree = "mkdir -p sub; echo old >file; echo old >linked; ln linked twin; echo good >sub/same; echo old >sub/extra; "
	r.machine.Run(": >/tmp/moment; mkdir -m 700 /srv/private; cd /srv/private; " + tree + "echo old >new")
	private := fullPicture(t, r.machine.Path("/srv/private"))
	files := host.Files(map[string]string{"file": "good\n", "linked": "good\n", "new": "good\n", "sub/same": "good\n"})
	whole := host.Placement{Destination: "/srv/app", Owner: "deploy", Mode: 0o666, Purge: true, Verify: `grep -q good "$1"`}
	const staged = "/srv/app/.starter-stage*"
	for _, c := range []struct {
		moment, names string
		source        *host.Tree
		there         host.Placement
	}{
		{"readlink", staged, files, whole},
		{"tar", staged, files, whole},
		{"grep", staged, files, whole},
		{"chown", staged, files, whole},
		{"mv", staged, files, whole},
		{"chown", "/srv/app/sub/same", files, whole},
		{"cp", "/srv/app/sub", files, whole},
		{"mv", "/srv/app/sub", files, whole},
		{"chmod", "/srv/app/linked", files, whole},
		{"dd", "/srv/app/linked", files, whole},
		{"chown", staged, host.Bytes([]byte("good")), host.Placement{Destination: "/srv/app/new", Owner: "app", Mode: 0o666}},
		{"cp", staged, host.Bytes([]byte("good")), host.Placement{Destination: "/srv/app/file"}},
	} {
		r.machine.Run("rm -rf /srv/app /tmp/swapped; mkdir /srv/app; cd /srv/app; " + tree + "chown -R app .")
		r.machine.WriteFile("/tmp/names", c.names, 0o644)
		r.machine.WriteFile("/tmp/moment", c.moment+"\n", 0o644)
		_, err := r.host.Upload(t.Context(), "root", c.source, c.there)
		require.NotEmpty(t, r.machine.ReadFile("/tmp/swapped"), "%+v", c)
		require.Equal(t, private, fullPicture(t, r.machine.Path("/srv/private")), "%+v", c)
		// A second try may mend what was swapped.
		if err != nil {
			fails(t, err, "another user has replaced")
		}
	}
}

func TestRootWritesIntoAnotherUsersFolderUnderEveryShell(t *testing.T) {
	t.Parallel()
	shells := maps.Clone(flavours)
	shells["mksh"] = sshtest.Options{Sh: "mksh"}
	for name, options := range shells {
		r := newRig(t, options)
		r.machine.Run("mkdir -p /srv/real/sub; ln -s real /srv/app; cd /srv/app; echo old >linked; ln linked ../twin; echo new >'sub/same\n'; : >sub/extra; chown -R app .")
		files := host.Files(map[string]string{"linked": "new\n", "sub/same\n": "new\n", "sub/new": "new\n"})
		r.upload("root", files, host.Placement{Destination: "/srv/app", Mode: 0o600, Purge: true, Verify: `grep -q new "$1"`}, true)
		r.upload("root", host.Bytes([]byte("text")), host.Placement{Destination: "/srv/app/text", Owner: "app"}, true)
		require.Equal(t, "600 app\n600 root\n600 app\n644 app\nnew\ntext", r.machine.Run("cd /srv/app; stat -c '%a %U' linked sub/* text; cat ../twin text"), name)
	}
}
