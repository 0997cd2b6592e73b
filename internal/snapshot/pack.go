package snapshot

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"starter/internal/diag"
)

// The limits of a snapshot, which is held in memory and stored with every run.
const (
	MaxBytes = 128 << 20
	MaxFiles = 100_000
)

const dataFolder = ".terraform"

type packer struct {
	entries map[string]fs.FileInfo
	private []fs.FileInfo
	size    int64
}

// Pack returns a snapshot of the files and folders at the absolute paths, with whatever their
// relative links lead to. It leaves out private, .git, Terraform's state and what Terraform has installed.
func Pack(paths, private []string) ([]byte, error) {
	p := &packer{entries: map[string]fs.FileInfo{}}
	for _, path := range private {
		if info, err := os.Stat(path); err == nil {
			p.private = append(p.private, info)
		}
	}
	// A folder comes before what is in it, so each path is reached the way that its folder has it.
	for _, path := range slices.Sorted(slices.Values(paths)) {
		if err := p.add(path, os.Stat); err != nil {
			return nil, err
		}
	}
	var packed bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(compressor)
	for _, path := range slices.Sorted(maps.Keys(p.entries)) {
		if err := write(archive, path, p.entries[path]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressor.Close())
	return packed.Bytes(), err
}

func (p *packer) add(path string, stat func(string) (fs.FileInfo, error)) error {
	if p.covers(path) {
		return nil
	}
	info, err := stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && p.leavesOut(path, info) {
		return nil
	} else if err != nil {
		return err
	}
	p.entries[path] = info
	if info.Mode().IsRegular() {
		p.size += info.Size()
	}
	switch {
	case p.size > MaxBytes || len(p.entries) > MaxFiles:
		return diag.Problem{
			Cause:  fmt.Sprintf("with %s, the plan's files are past the %d MB or %d files that a snapshot holds", path, MaxBytes>>20, MaxFiles),
			Remedy: "give the plan a folder of its own; name a large file by an absolute path, or have the hosts fetch it",
		}
	case info.IsDir():
		return p.addContents(path)
	case info.Mode()&fs.ModeSymlink != 0:
		if target, err := os.Readlink(path); err != nil || !filepath.IsAbs(target) {
			return errors.Join(err, p.add(filepath.Join(filepath.Dir(path), target), os.Lstat))
		}
	}
	return nil
}

// covers reports whether the path is there already, or lies behind a link that is.
func (p *packer) covers(path string) bool {
	for folder := filepath.Dir(path); folder != "/"; folder = filepath.Dir(folder) {
		if info := p.entries[folder]; info != nil {
			return !info.IsDir() || p.entries[path] != nil
		}
	}
	return p.entries[path] != nil
}

func (p *packer) addContents(folder string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if err := p.add(filepath.Join(folder, entry.Name()), os.Lstat); err != nil {
			return err
		}
	}
	return err
}

func (p *packer) leavesOut(path string, info fs.FileInfo) bool {
	name := filepath.Base(path)
	if filepath.Base(filepath.Dir(path)) == dataFolder {
		// These two say which workspace and backend the user has chosen.
		return name != "environment" && name != "terraform.tfstate"
	}
	return name == ".git" || isState(name) || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 ||
		slices.ContainsFunc(p.private, func(private fs.FileInfo) bool { return os.SameFile(private, info) })
}

func write(archive *tar.Writer, path string, info fs.FileInfo) (err error) {
	header := &tar.Header{Name: "." + path, Mode: int64(info.Mode().Perm()), Typeflag: tar.TypeDir}
	var content []byte
	switch {
	case info.Mode().IsRegular():
		content, err = os.ReadFile(path)
		header.Typeflag, header.Size = tar.TypeReg, int64(len(content))
	case !info.IsDir():
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = os.Readlink(path)
	}
	if err == nil {
		err = archive.WriteHeader(header)
	}
	if err == nil {
		_, err = io.Copy(archive, bytes.NewReader(content))
	}
	return err
}
