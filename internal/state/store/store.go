// Package store is where runs are kept: named blobs that can be replaced whole or appended to.
package store

import (
	"errors"
	"io"
	"io/fs"
)

// Store holds blobs under slash-separated keys. It is safe for concurrent use, also by several
// processes, provided that each appended blob has one writer.
type Store interface {
	// Put stores data durably. A reader sees the old content or the new, never a part.
	Put(key string, data []byte) error
	// Create is Put for a key that must be new; otherwise it fails with fs.ErrExist.
	Create(key string, data []byte) error
	// Append begins a new blob, or fails with fs.ErrExist.
	Append(key string) (Appender, error)
	// Open reads a blob from offset to its present end, or fails with fs.ErrNotExist.
	Open(key string, offset int64) (io.ReadCloser, error)
	// List returns the sorted names directly under folder, and none if it does not exist or is a blob. "" is the top.
	List(folder string) ([]string, error)
	// Delete removes a blob, or a folder with all that it holds. A missing key is no error.
	Delete(key string) error
}

// Appender adds to a blob. Readers see what is written soon after, but it is durable only once
// Sync has returned. Sync may be called while another goroutine writes.
type Appender interface {
	io.WriteCloser
	Sync() error
}

// UnlessMissing returns err, or nil if it only says that a blob or file does not exist.
func UnlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Get reads a whole blob.
func Get(s Store, key string) ([]byte, error) {
	blob, err := s.Open(key, 0)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(blob)
	return data, errors.Join(err, blob.Close())
}
