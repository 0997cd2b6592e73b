package remote

import (
	"context"
	"errors"
	"io/fs"
)

var errPending = errors.New("remote: not built yet")

type Source interface{ Digest() (string, error) }
type Placement struct {
	Destination, Owner string
	Mode               fs.FileMode
	Purge              bool
}

func LocalPath(path string) (Source, error) { return nil, errPending }
func Bytes(content []byte) Source           { return nil }
func (*Host) Upload(ctx context.Context, runAs string, s Source, p Placement) (bool, error) {
	return false, errPending
}
func (*Host) Download(ctx context.Context, runAs, path, localFolder string) (string, error) {
	return "", errPending
}
func (*Host) Copy(ctx context.Context, runAs string, from *Host, fromRunAs, path string, p Placement) (bool, error) {
	return false, errPending
}
