package memhost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"starter/internal/host"
)

// A file is a file, folder or link. Every user may read and write all of them.
type file struct {
	host.Entry
	owner, content string
}

var folder = file{Entry: host.Entry{Mode: syscall.S_IFDIR | 0o755}}

func (m *Machine) put(name string, f file) {
	for parent := path.Dir(name); m.files[parent].Mode == 0; parent = path.Dir(parent) {
		m.files[parent] = folder
	}
	m.files[name] = f
}

// absolute takes a relative path, and "~", from the user's home.
func (c *client) absolute(runAs, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join("/home", c.user(runAs), strings.TrimPrefix(name, "~"))
}

// below lists root and all that it holds, each folder first.
func (m *Machine) below(root string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.files)), func(name string) bool {
		return name != root && !strings.HasPrefix(name, strings.TrimSuffix(root, "/")+"/")
	})
}

func (c *client) Upload(ctx context.Context, runAs string, tree *host.Tree, p host.Placement) (bool, error) {
	files := make([]file, len(tree.Entries))
	regular := slices.DeleteFunc(slices.Clone(tree.Entries), func(e host.Entry) bool { return !e.IsFile() })
	err := tree.Read(ctx, regular, func(next host.FileWriter) (err error) {
		for i, e := range tree.Entries {
			var content strings.Builder
			if e.IsFile() {
				err = cmp.Or(err, next(&content, e))
			}
			files[i] = file{Entry: e, content: content.String()}
		}
		return err
	})
	if err != nil {
		return false, err
	}
	return c.place(ctx, runAs, tree.Name, files, p)
}

// place installs files, the first of which is named "." and had the name base at its source.
func (c *client) place(ctx context.Context, runAs, base string, files []file, p host.Placement) (changed bool, err error) {
	root := c.absolute(runAs, p.Destination)
	err = c.reach(ctx, func(m *Machine) error {
		if !files[0].IsFolder() && (m.files[root].IsFolder() || strings.HasSuffix(p.Destination, "/")) {
			if base == "" {
				return fmt.Errorf("%s is a folder; the destination must name the file", root)
			}
			root = path.Join(root, base)
		}
		return nil
	})
	for _, f := range files {
		if err == nil && p.Verify != "" && f.IsFile() && !p.Compare.Only {
			err = c.verify(ctx, runAs, path.Join(root, f.Name), f, p)
		}
	}
	if err != nil {
		return false, err
	}
	var deleted []string
	var differences []host.FileChange
	contents := map[string]string{} // the host's by their paths, and the source's by their names
	err = c.reach(ctx, func(m *Machine) error {
		wanted := map[string]file{}
		for _, f := range files {
			name := path.Join(root, f.Name)
			old, exists := m.files[name]
			if exists && old.IsFolder() != f.IsFolder() && !p.Purge {
				return fmt.Errorf("%s is %s on the host, and %s in the source; remove it, or set purge", name, old.Describe(), f.Describe())
			}
			if f.owner = cmp.Or(p.Owner, old.owner); exists && old.Kind() == f.Kind() {
				f.Mode = old.Mode
			}
			if p.Mode != 0 && f.IsFile() {
				f.Mode = f.Kind() | uint32(p.Mode.Perm())
			}
			change := host.FileChange{Path: name, Old: old.Entry, New: f.Entry, NewOwner: exists && f.owner != old.owner}
			change.NewContent = f.Kind() != old.Kind() || f.content != old.content || f.IsLink() && f.Sum != old.Sum
			if change.Old.Size = int64(len(old.content)); change.NewContent || change.NewOwner || f.Mode != old.Mode {
				differences, contents[name], contents[f.Name] = append(differences, change), old.content, f.content
			}
			wanted[name] = f
		}
		extra := slices.DeleteFunc(m.below(root), func(name string) bool { return !p.Purge || wanted[name].Mode != 0 })
		for _, name := range extra {
			if wanted[path.Dir(name)].IsFolder() {
				differences = append(differences, host.FileChange{Path: name, Old: m.files[name].Entry})
				deleted = append(deleted, name+map[bool]string{true: "/"}[m.files[name].IsFolder()])
			}
		}
		if changed = len(differences)+len(extra) > 0; p.Compare.Only {
			deleted = nil
			return nil
		}
		for _, name := range extra {
			delete(m.files, name)
		}
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			m.put(name, wanted[name])
		}
		return nil
	})
	if changed && err == nil {
		source := &host.Tree{Read: func(_ context.Context, _ []host.Entry, consume func(host.FileWriter) error) error {
			return consume(func(to io.Writer, e host.Entry) error { _, err := io.WriteString(to, contents[e.Name]); return err })
		}}
		err = p.Compare.Report(ctx, source, differences, func(change host.FileChange) ([]byte, bool) { return []byte(contents[change.Path]), true })
	}
	if len(deleted) > 0 && p.Deleted != nil {
		p.Deleted(deleted)
	}
	return changed && err == nil, err
}

// verify runs the placement's Verify on a staged copy of f, unless the file name has that content already.
func (c *client) verify(ctx context.Context, runAs, name string, f file, p host.Placement) error {
	staged := name + ".staged"
	var machine *Machine
	err := c.reach(ctx, func(m *Machine) error {
		if old := m.files[name]; !old.IsFile() || old.content != f.content {
			machine, m.files[staged] = m, f
		}
		return nil
	})
	if machine == nil {
		return err
	}
	defer machine.change(func() { delete(machine.files, staged) })
	return p.VerifyFile(ctx, c.Exec, runAs, staged, name)
}

// list gives a file or a tree, with names relative to it.
func (c *client) list(ctx context.Context, runAs, name string) (base string, files []file, err error) {
	root := c.absolute(runAs, name)
	err = c.reach(ctx, func(m *Machine) error {
		for _, name := range m.below(root) {
			f := m.files[name]
			f.Name = path.Join(".", strings.TrimPrefix(name, root))
			files = append(files, f)
		}
		if len(files) == 0 {
			return fmt.Errorf("cannot read %s: No such file or directory", name)
		}
		return nil
	})
	return path.Base(root), files, err
}

func (c *client) Copy(ctx context.Context, runAs string, from host.Host, fromRunAs, name string, p host.Placement) (bool, error) {
	source, ok := from.(*client)
	if !ok {
		return false, errors.New("the two hosts of a copy must come from one pool")
	}
	base, files, err := source.list(ctx, fromRunAs, name)
	if err != nil {
		return false, err
	}
	return c.place(ctx, runAs, base, files, p)
}

func (c *client) Download(ctx context.Context, runAs, name, localFolder string) (string, error) {
	base, files, err := c.list(ctx, runAs, name)
	if err == nil {
		err = os.MkdirAll(localFolder, 0o700)
	}
	for _, f := range files {
		local, mode := filepath.Join(localFolder, base, f.Name), os.FileMode(f.Mode).Perm()
		switch {
		case err != nil:
		case f.IsFolder():
			err = os.MkdirAll(local, mode|0o700)
		case f.IsLink():
			_ = os.Remove(local) // Symlink reports what is still in the way
			err = os.Symlink(f.Sum, local)
		default:
			err = os.WriteFile(local, []byte(f.content), mode)
		}
	}
	return filepath.Join(localFolder, base), err
}
