package plan

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"starter/internal/fetch"
	"starter/internal/value"
)

// Files writes several texts into one folder on hosts.
type Files struct {
	// Texts is by path below the destination.
	Texts Field[map[string]string]
	Placement
}

// Fetch sends hosts a file whose checksum is known, or one file out of it.
type Fetch struct {
	// Source is a URL or a local file.
	Source, SHA256, Extract Field[string]
	Placement
}

var (
	asFiles = refined(asTextMap, func(texts map[string]string) (map[string]string, error) {
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			if !fs.ValidPath(name) || name == "." || strings.ContainsRune(name, 0) {
				return nil, fmt.Errorf("%q is not a path below the destination\n  write it like conf.d/site.json", name)
			}
			for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
				if _, isFile := texts[parent]; isFile {
					return nil, fmt.Errorf("%q is a file, so it cannot hold %q", parent, name)
				}
			}
		}
		return texts, nil
	})

	hexSHA256 = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)
	asSHA256  = parsed("a SHA-256 checksum, as 64 hex digits", textKinds, func(text string) (string, bool) {
		return strings.ToLower(text), hexSHA256.MatchString(text)
	})
)

func (a *Files) read(r *stepReader) {
	a.Texts = field(r.keyReader, "files", r.each, asFiles.needed())
	a.readPlacement(r, true)
}

func (a *Fetch) read(r *stepReader) {
	if fetch.IsURL(r.node.Get("fetch").Text()) {
		a.Source = field(r.keyReader, "fetch", r.each, asURL.needed())
	} else {
		a.Source = localPath(r.keyReader, "fetch", r.each, refined(asName, func(text string) (string, error) {
			if fetch.IsURL(text) {
				return asURL.apply(value.String(text))
			}
			return r.resolve(text)
		}).needed(), aFile)
	}
	a.SHA256 = field(r.keyReader, "sha256", r.each, asSHA256.needed())
	a.Extract = field(r.keyReader, "extract", r.each, asName)
	a.readPlacement(r, false)
}
