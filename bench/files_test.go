package bench_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// destination is where every tool puts the source on a host.
const destination = "/tmp/sent"

// An upload is a source in the project folder, and what it holds by path below itself.
type upload struct {
	*arena
	source string
	files  map[string][]byte
}

func (a *arena) newUpload(source string, size int, names ...string) *upload {
	u := &upload{a, source, map[string][]byte{}}
	noise := rand.NewChaCha8([32]byte{})
	for _, name := range names {
		u.files[name] = make([]byte, size)
		_, _ = noise.Read(u.files[name])
		file := filepath.Join(a.path(source), name)
		a.must(os.MkdirAll(filepath.Dir(file), 0o755))
		a.must(os.WriteFile(file, u.files[name], 0o644))
	}
	a.user.Write("plan.yaml", fmt.Sprintf("starter: 1\nsteps: [{upload: %q, destination: %s, targets: all}]\n", source, destination))
	return u
}

func (u *upload) arrived(string) {
	for _, host := range u.fleet.Hosts {
		for name, want := range u.files {
			got, err := os.ReadFile(host.Path(filepath.Join(destination, name)))
			if u.must(err); !bytes.Equal(got, want) {
				u.Fatalf("%s differs on %s", name, host.Name)
			}
		}
	}
}

func (u *upload) starter() contender { return u.arena.starter(u.arrived, "run", "plan.yaml") }

func (u *upload) rsync() contender {
	return u.perHost("rsync", u.arrived, func(host string) []string {
		return []string{"rsync", "-a", "-e", "ssh -F " + tunedSSH, u.source, host + ":" + destination}
	})
}

func (u *upload) scp() contender {
	return u.perHost("`scp -r`", u.arrived, func(host string) []string {
		return []string{"scp", "-r", "-F", tunedSSH, u.source, host + ":" + destination}
	})
}

// afresh has each contender start with hosts that lack the source.
func (u *upload) afresh(contenders ...contender) []contender {
	for i := range contenders {
		contenders[i].before = func() {
			for _, host := range u.fleet.Hosts {
				u.must(os.RemoveAll(host.Path(destination)))
			}
		}
	}
	return contenders
}

func uploadTree(a *arena) {
	a.boot(sized(20, 1), 0)
	var names []string
	for i := range sized(1000, 30) {
		names = append(names, fmt.Sprint(i%20, "/", i))
	}
	u := a.newUpload("tree/", 4<<10, names...)
	a.race("1,000 new files (4 MB) to 20 hosts", u.afresh(u.starter(), u.rsync(), u.scp())...)
	// rsync's first run sets the times by which it then knows the files.
	rsync := u.rsync()
	rsync.warm = true
	a.race("The same files, unchanged", u.starter(), rsync)
}

func uploadLargeFile(a *arena) {
	a.boot(1, 0)
	u := a.newUpload("large", sized(500_000_000, 1_000_000), ".")
	a.race("One 500 MB file to 1 host", u.afresh(u.starter(), u.rsync(), u.scp())...)
}
