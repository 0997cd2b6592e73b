package transfer

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"io"

	"starter/internal/base/lists"
	"starter/internal/host"
)

func (p parcel) header() *tar.Header {
	header := &tar.Header{Format: tar.FormatGNU, Name: "./" + p.staged, Mode: int64(p.granted), Typeflag: tar.TypeDir}
	switch {
	case p.IsFile():
		header.Typeflag, header.Size = tar.TypeReg, p.Size
	case p.IsLink():
		header.Typeflag, header.Linkname = tar.TypeSymlink, p.Sum
	}
	return header
}

type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// archiveSize is known beforehand so that the host can tell the data from the next request.
func archiveSize(parcels []parcel) (int64, error) {
	const block = 512
	var size byteCounter
	archive := tar.NewWriter(&size)
	for _, p := range parcels {
		header := p.header()
		size += byteCounter((header.Size + block - 1) / block * block)
		header.Size = 0
		if err := archive.WriteHeader(header); err != nil {
			return 0, err
		}
	}
	err := archive.Close()
	return int64(size), err
}

func writeArchive(ctx context.Context, to io.Writer, source *host.Tree, parcels []parcel) error {
	files := lists.Filter(lists.Map(parcels, func(p parcel) host.Entry { return p.Entry }), host.Entry.IsFile)
	buffered := bufio.NewWriterSize(to, 64<<10)
	archive := tar.NewWriter(buffered)
	err := source.Read(ctx, files, func(next host.FileWriter) error {
		for _, p := range parcels {
			err := archive.WriteHeader(p.header())
			if err == nil && p.IsFile() {
				err = next(archive, p.Entry)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return cmp.Or(archive.Close(), buffered.Flush())
}
