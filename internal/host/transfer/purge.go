package transfer

import (
	"maps"
	"path"
	"slices"
	"strings"

	"starter/internal/host"
	"starter/internal/host/session"
)

// purgeGuard is sent only with a purge, and runs before the destination is even listed.
var purgeGuard = `_refuse() { printf 'purge would empty %s, which %s; give the tree a folder of its own\n' "$PWD" "$1"; exit 1; }` +
	"\n" + strings.Join(session.Statements(host.FolderGuard), "\n") + "\n"

// findExtra notes what a purge removes from the folders that stay. Starter's own folders are spared.
func (c *changes) findExtra(source *host.Tree) {
	wanted := map[string]host.Entry{}
	for _, e := range source.Entries {
		wanted[c.survey.place(e.Name)] = e
	}
	for _, name := range slices.Sorted(maps.Keys(c.survey.existing)) {
		if _, stays := wanted[name]; !stays && wanted[path.Dir(name)].IsFolder() && !strings.HasPrefix(path.Base(name), ".starter-") {
			c.extra = append(c.extra, name)
		}
	}
}

// deleted gives the paths that the changes remove. A folder's ends in "/", and stands for all it holds.
func (c *changes) deleted() (paths []string) {
	for _, name := range slices.Concat(c.obstacles, c.extra) {
		full := path.Join(c.survey.base, name)
		if c.survey.existing[name].IsFolder() {
			full += "/"
		}
		paths = append(paths, full)
	}
	return paths
}
