package host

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

	"starter/internal/base/checksum"
)

// maxCached is how much of a source is kept in memory. The rest is read again for each host.
const maxCached = 32 << 20

// A Tree is a file or a folder to upload. It is read and hashed once, and may be shared by all hosts.
// Each folder comes before what it holds, and the first entry is named ".".
type Tree struct {
	Name    string // its own base name, if it has one
	Entries []Entry
	// Read gives consume a way to get the contents of the files, which it must take in order.
	Read func(ctx context.Context, files []Entry, consume func(next FileWriter) error) error
}

// A FileWriter writes the content of a file.
type FileWriter func(to io.Writer, file Entry) error

// An Entry is a file, folder or link. Mode is st_mode, whose values are the same on every Unix.
type Entry struct {
	Name     string
	Mode     uint32
	UID, GID int
	Size     int64
	Links    int    // how many names a host's file has
	Device   string // the file system that holds it
	// Inode and ChangedAt, which is in seconds, tell one state of a host's file from the next.
	Inode, ChangedAt string
	Sum              string // a file's SHA-256, or a link's target
	// pieces is set for a local file that is not kept in memory. The sum is then that one's.
	pieces *piecewise
}

// OwnSum turns a host's sum into one that equals the entry's only if the contents are the same.
func (e Entry) OwnSum(hostSum string) (string, error) {
	if e.pieces == nil || hostSum == "" {
		return hostSum, nil
	}
	if whole, err := e.pieces.sha256(); err != nil || whole != hostSum {
		return "", err
	}
	return e.Sum, nil
}

func (e Entry) Kind() uint32        { return e.Mode & syscall.S_IFMT }
func (e Entry) Permissions() uint32 { return e.Mode &^ syscall.S_IFMT }
func (e Entry) IsFile() bool        { return e.Kind() == syscall.S_IFREG }
func (e Entry) IsFolder() bool      { return e.Kind() == syscall.S_IFDIR }
func (e Entry) IsLink() bool        { return e.Kind() == syscall.S_IFLNK }

// UnixMode gives the bits that chmod takes.
func UnixMode(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	for flag, bit := range map[fs.FileMode]uint32{fs.ModeSetuid: syscall.S_ISUID, fs.ModeSetgid: syscall.S_ISGID, fs.ModeSticky: syscall.S_ISVTX} {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return bits
}

func (e Entry) Describe() string {
	switch {
	case e.IsFile():
		return "a file"
	case e.IsFolder():
		return "a folder"
	case e.IsLink():
		return "a symbolic link"
	}
	return "a device, pipe or socket"
}

func (e Entry) CheckPortable(root string) error {
	if !e.IsFile() && !e.IsFolder() && !e.IsLink() {
		return fmt.Errorf("%s is %s, which cannot be copied", path.Join(root, e.Name), e.Describe())
	}
	return nil
}

// Digest covers names, modes, link targets and contents.
func (t *Tree) Digest() string {
	hash := sha256.New()
	for _, e := range t.Entries {
		hash.Write(fmt.Appendf(nil, "%q %o %q\n", e.Name, e.Mode, e.Sum))
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Bytes is a file with that content, and mode 0644.
func Bytes(content []byte) *Tree {
	return &Tree{
		Entries: []Entry{{Name: ".", Mode: syscall.S_IFREG | 0o644, Size: int64(len(content)), Sum: checksum.Of(content)}},
		Read: func(_ context.Context, _ []Entry, consume func(FileWriter) error) error {
			return consume(func(to io.Writer, _ Entry) error { _, err := to.Write(content); return err })
		},
	}
}

// LocalPath reads a file or a tree of this machine. A link at the path itself is followed.
func LocalPath(name string) (*Tree, error) {
	root, err := filepath.EvalSymlinks(name)
	if err != nil {
		return nil, err
	}
	local := &localTree{root: root, cached: map[string][]byte{}, room: maxCached}
	t := &Tree{Name: filepath.Base(name)}
	t.Read = func(_ context.Context, _ []Entry, consume func(FileWriter) error) error { return consume(local.write) }
	return t, filepath.Walk(root, func(file string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		e, err := local.inspect(file, info)
		t.Entries = append(t.Entries, e)
		return err
	})
}

type localTree struct {
	root   string
	cached map[string][]byte
	room   int64
}

func (l *localTree) inspect(file string, info fs.FileInfo) (e Entry, err error) {
	if e.Name, err = filepath.Rel(l.root, file); err != nil {
		return e, err
	}
	e.Mode = uint32(info.Sys().(*syscall.Stat_t).Mode) //nolint:unconvert // narrower on macOS
	switch {
	case e.IsLink():
		e.Sum, err = os.Readlink(file)
	case e.IsFile() && info.Size() <= l.room:
		var content []byte
		content, err = os.ReadFile(file)
		e.Size, e.Sum = int64(len(content)), checksum.Of(content)
		l.cached[e.Name], l.room = content, l.room-e.Size
	case e.IsFile():
		if e.pieces, err = readPiecewise(file, info.Size()); err == nil {
			e.Size, e.Sum = e.pieces.size, e.pieces.sum
		}
	default:
		err = e.CheckPortable(l.root)
	}
	return e, err
}

func (l *localTree) write(to io.Writer, file Entry) error {
	if file.pieces != nil {
		return file.pieces.writeTo(to)
	}
	_, err := to.Write(l.cached[file.Name])
	return err
}

// ChangedError says that a file of a source is no longer what was listed.
func ChangedError(name string) error {
	return fmt.Errorf("%s changed while it was being copied, so nothing was installed; every host must get the same content, so run the step again once the file is final", name)
}
