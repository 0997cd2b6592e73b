package store

import (
	"bytes"
	"errors"
	"io"
	"path"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// CopiesAtOnce is how many copies to one store may be under way together.
const CopiesAtOnce = 16

// Copy copies the blob at key, or all that is under it, to another key of another store. It goes in the
// order of the names, and lists a folder only when it comes to it. What has vanished by then is passed over.
func Copy(from Store, key string, to Store, as string) error {
	names, err := from.List(key)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return copyBlob(from, key, to, as)
	}
	for _, name := range names {
		if err := Copy(from, path.Join(key, name), to, path.Join(as, name)); err != nil {
			return err
		}
	}
	return nil
}

// CopyAll is Copy for a folder whose items do not depend on one another, several at a time.
func CopyAll(from Store, folder string, to Store) error {
	names, err := from.List(folder)
	if err != nil || len(names) == 0 {
		return errors.Join(err, copyBlob(from, folder, to, folder))
	}
	var copies errgroup.Group
	copies.SetLimit(CopiesAtOnce)
	for _, name := range names {
		copies.Go(func() error { return Copy(from, folder+"/"+name, to, folder+"/"+name) })
	}
	return copies.Wait()
}

// copyBlob streams one that is too large to hold in memory.
func copyBlob(from Store, key string, to Store, as string) error {
	const largest = 8 << 20
	blob, err := from.Open(key, 0)
	if err != nil {
		return UnlessMissing(err)
	}
	defer blob.Close()
	start, err := io.ReadAll(io.LimitReader(blob, largest))
	switch {
	case errors.Is(err, syscall.EISDIR): // an empty folder
		return nil
	case err != nil:
		return err
	case len(start) < largest:
		return to.Put(as, start)
	}
	if err := to.Delete(as); err != nil {
		return err
	}
	copied, err := to.Append(as)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, io.MultiReader(bytes.NewReader(start), blob))
	return errors.Join(err, copied.Sync(), copied.Close())
}
