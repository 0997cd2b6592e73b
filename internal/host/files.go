package host

import (
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"syscall"

	"starter/internal/base/checksum"
)

// Files is a tree of texts by their clean, relative paths. Files have mode 0644, and folders 0755.
func Files(texts map[string]string) *Tree {
	folder := func(name string) Entry { return Entry{Name: name, Mode: syscall.S_IFDIR | 0o755} }
	below := map[string]Entry{}
	for name, text := range texts {
		below[name] = Entry{Name: name, Mode: syscall.S_IFREG | 0o644, Size: int64(len(text)), Sum: checksum.Of([]byte(text))}
		for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
			below[parent] = folder(parent)
		}
	}
	entries := []Entry{folder(".")}
	for _, name := range slices.Sorted(maps.Keys(below)) {
		entries = append(entries, below[name])
	}
	return &Tree{Entries: entries, Read: func(_ context.Context, _ []Entry, consume func(FileWriter) error) error {
		return consume(func(to io.Writer, file Entry) error { _, err := io.WriteString(to, texts[file.Name]); return err })
	}}
}
