package transfer

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"starter/internal/base/lists"
)

// exposed reports whether we are root, and another user could put a link in place of a name in it or on the way to it.
// Commands then run inside the folder, or inside its staging folder, once session/sh/pin.sh has checked that.
func (c *changes) exposed(folder string) bool {
	if path.Base(folder) == c.stage {
		folder = path.Dir(folder)
	}
	for ; c.survey.privileged; folder = path.Dir(folder) {
		e, listed := c.survey.existing[folder]
		// The sticky bit protects a staging folder, and anything else of root's.
		if !listed || e.UID != 0 || e.Mode&0o022 != 0 && (e.Mode&syscall.S_ISVTX == 0 || c.survey.holdsOthers[folder]) {
			return true
		} else if folder == "." {
			break
		}
	}
	return false
}

// inside is shell text that runs the lines in a folder.
func (c *changes) inside(folder string, lines ...string) string {
	entry := "_visit " + relative(folder)
	if !c.exposed(folder) {
		entry = "cd " + relative(folder)
	} else if path.Base(folder) == c.stage {
		entry = "_enter " + relative(folder) + " " + c.stage
	}
	return "(" + strings.Join(append([]string{entry}, lines...), " && ") + ")"
}

// into gives the commands that take the names, and then the folder target. All are in or beside the staging folder.
func (c *changes) into(stage, command string, names []string, target string) []string {
	if !c.exposed(stage) {
		return batches(command, names, " "+relative(target)+"/")
	}
	return []string{c.inside(stage, batches(command, allSeenFrom(stage, names), " "+relative(seenFrom(stage, target))+"/")...)}
}

func allSeenFrom(folder string, names []string) []string {
	return lists.Map(names, func(name string) string { return seenFrom(folder, name) })
}

func seenFrom(folder, name string) string {
	name, _ = filepath.Rel(folder, name) // both are absolute, or both below the base
	return name
}

// each gives the commands that take the names, wherever they are.
func (c *changes) each(command string, names []string) (lines []string) {
	var safe []string
	byFolder := grouped{}
	for _, name := range names {
		if folder := cmp.Or(c.stageOf(name), path.Dir(name)); c.exposed(folder) {
			byFolder.add(folder, name)
		} else {
			safe = append(safe, name)
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		pinned := command
		if strings.HasPrefix(command, "chmod") && path.Base(folder) != c.stage {
			pinned = "_" + command
		}
		lines = append(lines, c.inside(folder, batches(pinned, allSeenFrom(folder, byFolder[folder]), "")...))
	}
	return append(lines, batches(command, safe, "")...)
}

// stageOf gives the staging folder that holds a name, or "".
func (c *changes) stageOf(name string) string {
	if above, _, staged := strings.Cut(name, c.stage+"/"); staged {
		return above + c.stage
	}
	return ""
}
