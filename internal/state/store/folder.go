package store

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Folder is a Store in a local folder, readable only by its owner.
type Folder string

const unfinishedPrefix = ".new-"

func (f Folder) path(key string) string { return filepath.Join(string(f), filepath.FromSlash(key)) }

// Put implements Store.
func (f Folder) Put(key string, data []byte) error { return f.write(key, data, os.Rename) }

// Create implements Store.
func (f Folder) Create(key string, data []byte) error {
	if err := f.refusePacked(key); err != nil {
		return err
	}
	return f.write(key, data, os.Link)
}

func (f Folder) write(key string, data []byte, publish func(from, to string) error) error {
	path := f.path(key)
	folder := filepath.Dir(path)
	if err := makeFolder(folder); err != nil {
		return err
	}
	file, err := os.CreateTemp(folder, unfinishedPrefix)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := publish(file.Name(), path); err != nil {
		return err
	}
	return syncFolder(folder)
}

// Append implements Store.
func (f Folder) Append(key string) (Appender, error) {
	if err := f.refusePacked(key); err != nil {
		return nil, err
	}
	path := f.path(key)
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syncFolder(filepath.Dir(path)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Open implements Store.
func (f Folder) Open(key string, offset int64) (io.ReadCloser, error) {
	file, err := os.Open(f.path(key))
	if errors.Is(err, fs.ErrNotExist) {
		if data, err := f.readPacked(key); !errors.Is(err, fs.ErrNotExist) {
			return io.NopCloser(bytes.NewReader(data[min(offset, int64(len(data))):])), err
		}
	}
	if err != nil {
		return nil, err
	}
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// List implements Store.
func (f Folder) List(folder string) ([]string, error) {
	entries, err := os.ReadDir(f.path(folder))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) && isFile(f.path(folder)) {
		err = nil
	}
	packed, packErr := f.listPacked(folder) // last, since a pack is written before its files are removed
	var names []string
	for _, entry := range append(entries, packed...) {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, unfinishedPrefix):
		case folder == packable:
			names = append(names, strings.TrimSuffix(name, packSuffix))
		default:
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), errors.Join(err, packErr)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Delete implements Store.
func (f Folder) Delete(key string) error {
	return errors.Join(f.deletePacked(key), os.RemoveAll(f.path(key)))
}

// makeFolder is os.MkdirAll with each new folder's name made durable.
func makeFolder(path string) error {
	err := os.Mkdir(path, 0o700)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeFolder(filepath.Dir(path)); err == nil {
			err = os.Mkdir(path, 0o700)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
