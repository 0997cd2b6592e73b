package transfer

import (
	"maps"
	"path"
	"slices"
	"strings"

	"starter/internal/host/session"
)

// grouped holds names by an argument of the command that takes them.
type grouped map[string][]string

func (g grouped) add(argument, name string) { g[argument] = append(g[argument], name) }

// byArgument gives the commands that take the names.
func (c *changes) byArgument(command string, g grouped) (lines []string) {
	for _, argument := range slices.Sorted(maps.Keys(g)) {
		lines = append(lines, c.each(command+argument, g[argument])...)
	}
	return lines
}

// commands installs what has been staged.
func (c *changes) commands() []string {
	var lines []string
	for _, folder := range slices.Sorted(maps.Keys(c.heirs)) {
		// The new files get the ACLs, extended attributes and SELinux labels of the old.
		stage := path.Join(folder, c.stage)
		lines = append(lines, c.into(stage, "cp -P --attributes-only --preserve=all --no-preserve=timestamps,links,ownership", c.heirs[folder], stage)...)
	}
	if c.witness != "" { // before version 8.17, GNU cp empties the files
		lines = append(lines, "[ -s "+relative(c.witness)+" ] || { echo 'cp: too old to copy only attributes'; false; }")
	}
	if len(c.overwrites) > 0 {
		lines = append(lines, strings.Join(session.Statements(overwriteFile), "\n"))
	}
	for _, stage := range slices.Sorted(maps.Keys(c.unowned)) {
		lines = append(lines, c.inside(stage, batches("_give_to_home .", c.unowned[stage], "")...))
	}
	lines = slices.Concat(lines, c.byArgument("chown -h ", c.owners), c.byArgument("chmod ", c.modes), c.each("rm -rf", c.obstacles), c.overwrites)
	for _, folder := range slices.Sorted(maps.Keys(c.moves)) {
		// Naming the folder, not the file, makes mv replace a link and never follow it.
		lines = append(lines, c.into(path.Join(folder, c.stage), "mv -f", c.moves[folder], folder)...)
	}
	return slices.Concat(lines, c.byArgument("chmod ", c.lastModes), c.each("rm -rf", c.extra), c.flush())
}

// flush writes the changes to the disk. Otherwise a power cut in the next half minute would leave
// empty files, which a resume would keep as finished. Where that cannot be done by name, as for a
// file that the user may not read or with an old sync, everything is flushed.
func (c *changes) flush() []string {
	const fewNames = 16 // beyond that, one flush of the file system is quicker than one of each file
	var names []string
	for _, e := range c.touched {
		names = append(names, path.Dir(e.Name))
		if !e.IsLink() {
			names = append(names, e.Name)
		}
	}
	for _, name := range c.extra {
		names = append(names, path.Dir(name))
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) <= fewNames {
		return batches("sync", names, " 2>/dev/null || sync")
	}
	// Whatever is new lies on the file system of a folder that was there before.
	byDevice := map[string]string{}
	for _, name := range names {
		if old, existed := c.survey.existing[name]; existed && byDevice[old.Device] == "" {
			byDevice[old.Device] = name
		}
	}
	return batches("sync -f", slices.Sorted(maps.Values(byDevice)), " 2>/dev/null || sync")
}
