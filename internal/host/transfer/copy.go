package transfer

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"starter/internal/base/lists"
	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

// Copy implements host.Host. The data passes through memory only.
func (h *Host) Copy(ctx context.Context, runAs string, from *Host, fromRunAs, name string, p host.Placement) (changed bool, err error) {
	if _, err := from.Connect(ctx, fromRunAs); err != nil {
		return false, fmt.Errorf("%s: %w", from.Name(), err)
	}
	return h.place(ctx, runAs, p, false, func() (source *host.Tree, err error) {
		err = from.Use(ctx, fromRunAs, func(s *session.Session) (err error) {
			source, err = from.list(ctx, s, fromRunAs, name)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("cannot read %s on %s: %w", name, from.Name(), err)
		}
		return source, p.Version.Admit(h.Name(), source, name+" on "+from.Name())
	})
}

// locate finds a file or folder, following a link. Its name in the result is relative to the folder.
func locate(ctx context.Context, s *session.Session, name string) (folder string, e host.Entry, err error) {
	if name == "" || strings.Contains(name, "\x00") {
		return "", e, errors.New("the path is empty or holds a NUL byte")
	}
	if name, err = absolute(ctx, s, name); err != nil {
		return "", e, err
	}
	text, err := s.Call(ctx, within("/", "_stat -L "+shell.Quote("."+strings.TrimSuffix(name, "/"))))
	if err != nil {
		return "", e, reasonOnly(err)
	}
	entries, err := parseListing(text)
	if err != nil || len(entries) != 1 {
		return "", e, errors.Join(errors.New("stat on the host gave no usable answer"), err)
	}
	if e = entries[0]; e.IsFolder() {
		e.Name = "."
		return name, e, nil
	}
	e.Name = path.Base(name)
	return path.Dir(name), e, e.CheckPortable(path.Dir(name))
}

func (h *Host) list(ctx context.Context, s *session.Session, runAs, name string) (*host.Tree, error) {
	folder, root, err := locate(ctx, s, name)
	if err != nil {
		return nil, err
	}
	entries := []host.Entry{root}
	if root.IsFolder() {
		if entries, err = listTree(ctx, s, folder); err != nil {
			return nil, err
		}
	}
	_, sums, err := readSums(ctx, s, folder, "", entries)
	if err != nil {
		return nil, err
	}
	for i, e := range entries {
		if entries[i].Sum = sums[e.Name]; !e.IsFolder() && sums[e.Name] == "" {
			return nil, fmt.Errorf("%s is not readable; run_as may be needed", path.Join(folder, e.Name))
		}
	}
	entries[0].Name = "."
	return &host.Tree{Name: root.Name, Entries: entries, Read: func(ctx context.Context, files []host.Entry, consume func(host.FileWriter) error) error {
		return h.Use(ctx, runAs, func(s *session.Session) error { return readFiles(ctx, s, folder, root.Name, files, consume) })
	}}, nil
}

// listTree accepts only a true tree, so that one host cannot have another write through a link.
func listTree(ctx context.Context, s *session.Session, folder string) ([]host.Entry, error) {
	text, err := s.Call(ctx, within(folder, "_stat_tree"))
	if err != nil {
		return nil, err
	}
	entries, err := parseListing(text)
	if err != nil {
		return nil, err
	}
	isFolder := map[string]bool{}
	for _, e := range entries {
		if _, repeated := isFolder[e.Name]; repeated || e.Name != "." && !isFolder[path.Dir(e.Name)] {
			return nil, fmt.Errorf("the host's listing has %q out of place", e.Name)
		}
		if err := e.CheckPortable(folder); err != nil {
			return nil, err
		}
		isFolder[e.Name] = e.IsFolder()
	}
	if !isFolder["."] {
		return nil, errors.New("the host's listing lacks the folder itself")
	}
	return entries, nil
}

// readFiles has the host print the files one after another. Their sizes part them, and their hashes
// show that they are still what was listed.
func readFiles(ctx context.Context, s *session.Session, folder, root string, files []host.Entry, consume func(host.FileWriter) error) error {
	names := lists.Map(files, func(file host.Entry) string { return path.Join(root, file.Name) })
	return s.Exchange(ctx, within(folder, batches("cat", names, "")...)+"; _end $?", func() error {
		f := s.NextFrame()
		err := consume(func(to io.Writer, file host.Entry) error {
			hash := sha256.New()
			_, err := io.Copy(io.MultiWriter(to, hash), io.LimitReader(f, file.Size))
			if err == nil && hex.EncodeToString(hash.Sum(nil)) != file.Sum {
				return host.ChangedError(path.Join(folder, root, file.Name))
			}
			return err
		})
		if err == nil {
			_, err = io.Copy(io.Discard, f)
		}
		return err
	})
}
