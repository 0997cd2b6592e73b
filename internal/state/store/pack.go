package store

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Each file and folder takes a disk block, so a short run takes six. Packed into one zip file, it takes one.
// A Folder reads a packed blob as if it were still there, unless a file of that name has been written since.

const (
	packable   = "runs"
	packSuffix = ".zip"
	// largestPack keeps packing to the runs that gain by it.
	largestPack = 256 << 10
)

// packOf returns the key of the pack that may hold key, or "", and the name that key has in it.
func packOf(key string) (pack, name string) {
	switch parts := strings.SplitN(key, "/", 3); {
	case len(parts) < 2 || parts[0] != packable:
		return "", ""
	case len(parts) == 2:
		return key + packSuffix, "."
	default:
		return packable + "/" + parts[1] + packSuffix, parts[2]
	}
}

// packed returns the pack that may hold key, and the name that key has in it. It fails with fs.ErrNotExist if there is none.
func (f Folder) packed(key string) (_ *zip.Reader, name string, _ error) {
	pack, name := packOf(key)
	if pack == "" {
		return nil, "", fs.ErrNotExist
	}
	data, err := os.ReadFile(f.path(pack))
	if err != nil {
		return nil, "", err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, name, errDamagedPack
	}
	return archive, name, nil
}

var errDamagedPack = errors.New("a run's zip file is damaged")

// readPacked gives a blob that is damaged as an empty one, in which its reader sees the damage as it would in a file.
func (f Folder) readPacked(key string) ([]byte, error) {
	archive, name, err := f.packed(key)
	if errors.Is(err, errDamagedPack) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if info, err := fs.Stat(archive, name); err != nil || info.IsDir() {
		return nil, fs.ErrNotExist
	}
	if data, err := fs.ReadFile(archive, name); err == nil {
		return data, nil
	}
	return nil, nil
}

func (f Folder) listPacked(folder string) ([]fs.DirEntry, error) {
	archive, name, err := f.packed(folder)
	if errors.Is(err, errDamagedPack) {
		return nil, nil
	} else if err != nil {
		return nil, UnlessMissing(err)
	}
	entries, _ := fs.ReadDir(archive, name) // it fails only if name is no folder there
	return entries, nil
}

// refusePacked fails with fs.ErrExist if a pack holds key.
func (f Folder) refusePacked(key string) error {
	if _, err := f.readPacked(key); err != nil {
		return UnlessMissing(err)
	}
	return &fs.PathError{Op: "create", Path: f.path(key), Err: fs.ErrExist}
}

// deletePacked removes key, and all that is under it, from its pack.
func (f Folder) deletePacked(key string) error {
	pack, name := packOf(key)
	if name == "." {
		return os.RemoveAll(f.path(pack))
	}
	archive, _, err := f.packed(key)
	if err != nil {
		return UnlessMissing(err)
	}
	var rest bytes.Buffer
	writer := zip.NewWriter(&rest)
	for _, file := range archive.File {
		if !strings.HasPrefix(file.Name+"/", name+"/") {
			err = errors.Join(err, writer.Copy(file))
		}
	}
	if err = errors.Join(err, writer.Close()); err != nil {
		return err
	}
	return f.Put(pack, rest.Bytes())
}

// Pack replaces the folder of a run with one file, if it is small and has not been packed before.
// Nobody may be writing to the run.
func (f Folder) Pack(run string) error {
	folder := packable + "/" + run
	if _, _, err := f.packed(folder); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var size int64
	var names []string
	files := os.DirFS(f.path(folder))
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if names = append(names, name); err == nil && !entry.IsDir() {
			size += info.Size()
		}
		return err
	})
	if err != nil || size > largestPack {
		return err
	}
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	if err := errors.Join(writer.AddFS(files), writer.Close()); err != nil {
		return err
	}
	if err := f.Put(folder+packSuffix, archive.Bytes()); err != nil {
		return err
	}
	for _, name := range slices.Backward(names) {
		_ = os.Remove(f.path(folder + "/" + name)) // what stays is read in place of its copy
	}
	return nil
}
