package remote

import (
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"syscall"
)

// Files is a tree of texts by their clean, relative paths. Files have mode 0644, and folders 0755.
func Files(texts map[string]string) Source {
	folder := func(name string) entry { return entry{name: name, mode: syscall.S_IFDIR | 0o755} }
	below := map[string]entry{}
	for name, text := range texts {
		below[name] = entry{name: name, mode: syscall.S_IFREG | 0o644, size: int64(len(text)), sum: sumOf([]byte(text))}
		for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
			below[parent] = folder(parent)
		}
	}
	entries := []entry{folder(".")}
	for _, name := range slices.Sorted(maps.Keys(below)) {
		entries = append(entries, below[name])
	}
	return &tree{entries: entries, read: func(_ context.Context, _ []entry, consume func(fileWriter) error) error {
		return consume(func(to io.Writer, file entry) error { _, err := io.WriteString(to, texts[file.name]); return err })
	}}
}
