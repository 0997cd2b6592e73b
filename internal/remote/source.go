package remote

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
)

// maxCached is how much of a source is kept in memory. The rest is read again for each host.
const maxCached = 32 << 20

// A Source is a file or a tree to upload. It is read and hashed once, and may be shared by all hosts.
type Source interface {
	// Digest covers names, modes, link targets and contents.
	Digest() (string, error)
	contents() *tree
}

// A tree lists a source, with each folder before what it holds. The first entry is named ".".
type tree struct {
	name    string // its own base name, if it has one
	entries []entry
	// read gives consume a way to get the contents of the files, which it must take in order.
	read func(ctx context.Context, files []entry, consume func(next fileWriter) error) error
}

// A fileWriter writes the content of a file.
type fileWriter func(to io.Writer, file entry) error

// An entry is a file, folder or link. Mode is st_mode, whose values are the same on every Unix.
type entry struct {
	name     string
	mode     uint32
	uid, gid int
	size     int64
	sum      string // a file's SHA-256, or a link's target
	// pieces is set for a local file that is not kept in memory. The sum is then that one's.
	pieces *piecewise
}

// ownSum turns a host's sum into one that equals the entry's only if the contents are the same.
func (e entry) ownSum(hostSum string) (string, error) {
	if e.pieces == nil || hostSum == "" {
		return hostSum, nil
	}
	if whole, err := e.pieces.sha256(); err != nil || whole != hostSum {
		return "", err
	}
	return e.sum, nil
}

func (e entry) kind() uint32        { return e.mode & syscall.S_IFMT }
func (e entry) permissions() uint32 { return e.mode &^ syscall.S_IFMT }
func (e entry) isFile() bool        { return e.kind() == syscall.S_IFREG }
func (e entry) isFolder() bool      { return e.kind() == syscall.S_IFDIR }
func (e entry) isLink() bool        { return e.kind() == syscall.S_IFLNK }

func (e entry) describe() string {
	switch {
	case e.isFile():
		return "a file"
	case e.isFolder():
		return "a folder"
	case e.isLink():
		return "a symbolic link"
	}
	return "a device, pipe or socket"
}

func (e entry) checkPortable(root string) error {
	if !e.isFile() && !e.isFolder() && !e.isLink() {
		return fmt.Errorf("%s is %s, which cannot be copied", path.Join(root, e.name), e.describe())
	}
	return nil
}

func (t *tree) contents() *tree { return t }

func (t *tree) Digest() (string, error) {
	hash := sha256.New()
	for _, e := range t.entries {
		hash.Write(fmt.Appendf(nil, "%q %o %q\n", e.name, e.mode, e.sum))
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func sumOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// Bytes is a file with that content, and mode 0644.
func Bytes(content []byte) Source {
	return &tree{
		entries: []entry{{name: ".", mode: syscall.S_IFREG | 0o644, size: int64(len(content)), sum: sumOf(content)}},
		read: func(_ context.Context, _ []entry, consume func(fileWriter) error) error {
			return consume(func(to io.Writer, _ entry) error { _, err := to.Write(content); return err })
		},
	}
}

// LocalPath reads a file or a tree of this machine. A link at the path itself is followed.
func LocalPath(name string) (Source, error) {
	root, err := filepath.EvalSymlinks(name)
	if err != nil {
		return nil, err
	}
	local := &localTree{root: root, cached: map[string][]byte{}, room: maxCached}
	t := &tree{name: filepath.Base(name)}
	t.read = func(_ context.Context, _ []entry, consume func(fileWriter) error) error { return consume(local.write) }
	err = filepath.Walk(root, func(file string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		e, err := local.inspect(file, info)
		t.entries = append(t.entries, e)
		return err
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

type localTree struct {
	root   string
	cached map[string][]byte
	room   int64
}

func (l *localTree) inspect(file string, info fs.FileInfo) (e entry, err error) {
	if e.name, err = filepath.Rel(l.root, file); err != nil {
		return e, err
	}
	e.mode = uint32(info.Sys().(*syscall.Stat_t).Mode) //nolint:unconvert // narrower on macOS
	switch {
	case e.isLink():
		e.sum, err = os.Readlink(file)
	case e.isFile() && info.Size() <= l.room:
		var content []byte
		content, err = os.ReadFile(file)
		e.size, e.sum = int64(len(content)), sumOf(content)
		l.cached[e.name], l.room = content, l.room-e.size
	case e.isFile():
		if e.pieces, err = readPiecewise(file, info.Size()); err == nil {
			e.size, e.sum = e.pieces.size, e.pieces.sum
		}
	default:
		err = e.checkPortable(l.root)
	}
	return e, err
}

func (l *localTree) write(to io.Writer, file entry) error {
	if file.pieces != nil {
		return file.pieces.writeTo(to)
	}
	_, err := to.Write(l.cached[file.name])
	return err
}

// copyHashing copies up to size bytes, and gives the SHA-256 of those that there were.
func copyHashing(to io.Writer, from io.Reader, size int64) (sum string, err error) {
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(to, hash), io.LimitReader(from, size))
	return hex.EncodeToString(hash.Sum(nil)), err
}

func changedError(name string) error {
	return fmt.Errorf("%s changed while it was being copied, so nothing was installed", name)
}
