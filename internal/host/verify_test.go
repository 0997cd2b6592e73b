package host_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/host"
	"starter/internal/testkit/sshtest"
)

func TestOneRejectedFileKeepsAWholeTreeOut(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		r.machine.Run("mkdir /srv/d; cd /srv/d; echo good >same; echo old >linked; ln linked ../twin; echo old >\"it's\"; touch extra; chown -R app .")
		var said buffer
		there := host.Placement{Destination: "/srv/d", Purge: true, Mode: 0o600, Verify: `echo "${1##*/} $(id -un)"; grep -q good "$1"`, VerifyOutput: &said}
		state := func() string { return r.machine.Run("cd /srv/d; ls -A; cat ../twin it*; stat -c %a same") }
		files := map[string]string{"same": "good\n", "linked": "good\n", "it's": "good\n", "sub/last": "bad\n"}

		_, err := r.host.Upload(r.Context(), "app", host.Files(files), there)
		require.EqualError(r, err, "verify rejected the new /srv/d/sub/last with exit status 1, so nothing was installed")
		require.Equal(r, "it's app\nlinked app\nlast app\n", said.String())
		require.Equal(r, "extra\nit's\nlinked\nsame\nold\nold\n644\n", state())

		files["sub/last"] = "good\n"
		r.upload("app", host.Files(files), there, true)
		require.Equal(r, "it's\nlinked\nsame\nsub\ngood\ngood\n600\n", state())
	})
}

func TestAVerifierThatIsCutShortInstallsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, sshtest.Options{})
	there := host.Placement{Destination: "/var/tmp/conf", Verify: "echo $$ >/tmp/verifier; " + awaitGo + `; test -s "$1"`}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	upload := func(ctx context.Context) {
		_, err := r.host.Upload(ctx, "", host.Bytes([]byte("text")), there)
		ended <- err
	}
	go upload(ctx)
	r.machine.AwaitFile("/tmp/verifier")
	cancel()
	fails(t, <-ended, "canceled")
	eventually(t, "the end of the verifier and of the staging folder", func() bool {
		return r.machine.Run("ls -A /var/tmp; cat /proc/$(cat /tmp/verifier)/cmdline 2>/dev/null; true") == ""
	})

	// A lost connection takes the staged file with it, which must not count as a rejection.
	r.machine.Run("rm /tmp/verifier")
	go upload(t.Context())
	r.machine.AwaitFile("/tmp/verifier")
	r.machine.Cut()
	r.letGo()
	require.NoError(t, <-ended)
	require.Equal(t, "text", r.machine.ReadFile("/var/tmp/conf"))
}

func TestNewFoldersInAHomeBelongToItsUser(t *testing.T) {
	eachFlavour(t, func(r *rig) {
		r.machine.Run("mkdir /srv/root /srv/theirs /home/app/shared; chown app /srv/theirs; chgrp deploy /home/app/shared; chmod 2775 /home/app/shared; " +
			"ln -s /srv/root /home/app/out; ln -s /home/app /srv/in")
		file, tree := host.Bytes(nil), host.Files(map[string]string{"sub/file": ""})
		for _, c := range []struct {
			source                    *host.Tree
			destination, owner, names string
			want                      string
		}{
			{file, "/home/app/.config/tool/file", "", "/home/app/.config /home/app/.config/tool /home/app/.config/tool/file", "app:app app:app root:root"},
			{file, "/srv/in/.ssh/keys", "deploy", "/home/app/.ssh /home/app/.ssh/keys", "app:app deploy:root"},
			{file, "/home/app/shared/new/file", "", "/home/app/shared/new", "app:deploy"},
			{file, "/home/app/out/new/file", "", "/srv/root/new", "root:root"},
			{file, "/srv/theirs/new/file", "", "/srv/theirs/new", "root:root"},
			{tree, "/home/app/tree", "", "/home/app/tree /home/app/tree/sub", "app:app app:app"},
			{tree, "/home/app/a/tree", "root", "/home/app/a /home/app/a/tree/sub", "app:app root:root"},
			{tree, "/home/app/out/tree", "", "/srv/root/tree/sub", "root:root"},
		} {
			there := host.Placement{Destination: c.destination, Owner: c.owner}
			r.upload("root", c.source, there, true)
			require.Equal(r, c.want+"\n", r.machine.Run("stat -c %U:%G "+c.names+" | xargs"), c.destination)
		}
	})
}
