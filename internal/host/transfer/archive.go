package transfer

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"syscall"

	"starter/internal/base/lists"
	"starter/internal/host"
	"starter/internal/host/session"
)

// maxArchived is the size above which a file's content bypasses tar, which saves the host two copies of it.
const maxArchived = 8 << 20

// A shipment is one stream of data, and the shell text that takes it.
type shipment struct {
	request string
	write   func(context.Context, *host.Tree) error
}

// shipments gives one archive for all ordinary staging folders, and one for each that is exposed or lies elsewhere.
// A large file is empty there, and its content follows.
func (c *changes) shipments(s *session.Session) (shipments []shipment, err error) {
	var large []shipment
	byFolder := map[string][]parcel{}
	add := func(p parcel) {
		folder := c.stageOf(p.staged)
		if !path.IsAbs(folder) && !c.exposed(folder) {
			folder = "."
		}
		if p.staged = seenFrom(folder, p.staged); p.IsFile() && p.Size > maxArchived && p.granted&0o600 == 0o600 {
			file, paced := p.Entry, newPacer(s, p.Size)
			large = append(large, shipment{c.inside(folder, fmt.Sprint("_append ", relative(p.staged), " ", p.Size, paced.sizes())), func(ctx context.Context, source *host.Tree) error {
				return source.Read(ctx, []host.Entry{file}, func(next host.FileWriter) error { return next(paced, file) })
			}})
			p.Size = 0
		}
		byFolder[folder] = append(byFolder[folder], p)
	}
	for _, p := range c.parcels {
		add(p)
	}
	// The last entry proves that the stream came whole, which not every tar notices.
	for _, stage := range c.stages() {
		add(parcel{host.Entry{Mode: syscall.S_IFDIR}, path.Join(stage, c.stage), 0o700})
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		parcels, enter := byFolder[folder], "cd "
		size, err := archiveSize(parcels)
		if err != nil {
			return nil, err
		}
		if folder != "." && c.exposed(folder) {
			enter = "_enter "
		}
		paced := newPacer(s, size)
		request := fmt.Sprintf("(%s && _unpack%s && [ -d %s ])", enter+relative(folder), paced.sizes(), relative(parcels[len(parcels)-1].staged))
		shipments = append(shipments, shipment{request, func(ctx context.Context, source *host.Tree) error { return writeArchive(ctx, paced, source, parcels) }})
	}
	return append(shipments, large...), nil
}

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
	files := lists.Filter(lists.Map(parcels, func(p parcel) host.Entry { return p.Entry }), func(e host.Entry) bool { return e.IsFile() && e.Size > 0 })
	buffered := bufio.NewWriterSize(to, 64<<10)
	archive := tar.NewWriter(buffered)
	err := source.Read(ctx, files, func(next host.FileWriter) error {
		for _, p := range parcels {
			err := archive.WriteHeader(p.header())
			if err == nil && p.IsFile() && p.Size > 0 {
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
