package snapshot

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"starter/internal/base/pathname"
)

// Unpacked reports whether the tree holds a whole snapshot.
func (t Tree) Unpacked() bool { return pathname.Exists(filepath.Join(t.Root, manifestFile)) }

// Shed removes the snapshot's files, the tree's links and what Terraform has installed. Files that a run has made stay.
func (t Tree) Shed() error {
	root, err := os.OpenRoot(t.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	removeListed(root, readManifest(root))
	var folders []string
	err = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case entry.IsDir() && entry.Name() == dataFolder:
			return cmp.Or(root.RemoveAll(path), fs.SkipDir)
		case entry.IsDir():
			folders = append(folders, path)
		case entry.Type() == fs.ModeSymlink || entry.Name() == ".terraform.lock.hcl":
			return root.Remove(path)
		}
		return nil
	})
	for _, folder := range slices.Backward(folders) {
		_ = root.Remove(folder) // one that is not empty stays
	}
	if !t.Remote { // on a worker, it shows that there may be more to remove once the run is pruned
		_ = os.Remove(t.Root)
	}
	return err
}

// readManifest takes one that is missing or was cut short for an empty one.
func readManifest(root *os.Root) (listing manifest) {
	if text, err := root.ReadFile(manifestFile); err == nil {
		_ = json.Unmarshal(text, &listing)
	}
	return listing
}

// removeListed passes over what it cannot remove: extract says so if that is in the way.
func removeListed(root *os.Root, listing manifest) {
	for _, name := range append([]string{manifestFile}, listing.Files...) {
		_ = root.Remove(name)
	}
}
