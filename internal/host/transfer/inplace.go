package transfer

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

//go:embed overwrite.sh
var overwriteFile string

// An overwrite writes a file in place, as cp would, because a rename is impossible or would lose the
// file's owner, attributes or other names. Unlike a rename it is not atomic.
type overwrite struct {
	stagedElsewhere bool // its folder cannot hold a staging folder
	ours            bool // its mode can be changed
}

// replaced lists the host's files that are to get other content.
func (v *survey) replaced(source *host.Tree) (files []host.Entry) {
	for _, e := range source.Entries {
		if old := v.existing[v.place(e.Name)]; e.IsFile() && old.IsFile() && old.Sum != e.Sum {
			files = append(files, old)
		}
	}
	return files
}

// findOverwrites decides which of the files must be written in place. It costs a round trip and a
// few processes. cpFailed says that the host's cp has failed to copy these files' attributes.
func (v *survey) findOverwrites(ctx context.Context, s *session.Session, files []host.Entry, tmpDir string, cpFailed bool) error {
	var script strings.Builder
	script.WriteString(`cd -P .; id -u; printf '\000'; id -G; printf '\000%s\000' "$PWD"; cat /proc/self/mountinfo; printf '\000'` + "\n")
	for _, old := range files {
		// Only opening a file tells whether it can be written: it may be a running program.
		fmt.Fprintf(&script, "if [ -w %s ]; then printf y; else printf n; fi; if true >>%s; then printf y; else printf n; fi\n",
			relative(path.Dir(old.Name)), relative(old.Name))
	}
	fmt.Fprintf(&script, `printf '\000'; for _folder in %s /var/tmp /tmp /dev/shm "$HOME"; do `+
		`if [ -n "$_folder" ] && [ -w "$_folder" ] && cd -P "$_folder"; then printf %%s "$PWD"; break; fi; done`, shell.Quote(tmpDir))
	// Where cp cannot copy attributes, the last answer lists the files that processes have mapped or open.
	fmt.Fprintf(&script, `; printf '\000'; if %t || ! cp --attributes-only --version >/dev/null; then `+
		`echo; grep -h ' /' /proc/[0-9]*/maps; realpath /proc/[0-9]*/fd/*; true; fi`, cpFailed)
	text, err := s.Call(ctx, within(v.base, quietly, script.String()))
	if err != nil {
		return err
	}
	facts := strings.Split(text, "\x00")
	if len(facts) != 7 || len(facts[4]) != 2*len(files) {
		return errors.New("the host's shell gave no usable answer about the files to replace")
	}
	user, groups, mounts, writable := session.Number(strings.TrimSpace(facts[0])), strings.Fields(facts[1]), mountPoints(facts[3]), facts[4]
	v.physicalBase, v.elsewhere, v.overwrites = facts[2], facts[5], map[string]overwrite{}
	v.dropsAttributes = facts[6] != ""
	inUse := pathsIn(facts[6])
	for i, old := range files {
		opens := writable[2*i+1] == 'y'
		o := overwrite{ours: user == 0 || old.UID == user, stagedElsewhere: writable[2*i] != 'y' || mounts[path.Join(v.physicalBase, old.Name)]}
		onlyReadOnly := old.UID == user && old.Mode&0o200 == 0
		who := v.owner.over(owner{old.UID, old.GID})
		canChown := user == 0 || who.uid == user && slices.Contains(groups, strconv.Itoa(who.gid))
		mustOverwrite := o.stagedElsewhere || !canChown && who == owner{old.UID, old.GID}
		// BusyBox can neither copy attributes nor tell whether a file has any. Even so, a file that is in
		// use is renamed, since a write would corrupt the program that is running it.
		forAttributes := v.dropsAttributes && !inUse[path.Join(v.physicalBase, old.Name)]
		if (opens && old.Links > 1 || (mustOverwrite || forAttributes) && (opens || onlyReadOnly)) && (!o.stagedElsewhere || v.elsewhere != "") {
			v.overwrites[old.Name] = o
		}
	}
	return nil
}

// pathsIn collects the absolute paths that lines end in.
func pathsIn(text string) map[string]bool {
	paths := map[string]bool{}
	for line := range strings.SplitSeq(text, "\n") {
		if _, name, found := strings.Cut(line, "/"); found {
			paths["/"+name] = true
		}
	}
	return paths
}

var mountEscapes = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// mountPoints reads /proc/self/mountinfo.
func mountPoints(text string) map[string]bool {
	points := map[string]bool{}
	for line := range strings.Lines(text) {
		if fields := strings.Split(line, " "); len(fields) > 4 {
			points[mountEscapes.Replace(fields[4])] = true
		}
	}
	return points
}

// overwrite gives the file its owner and mode first, so that no new secret is written under the old ones.
func (c *changes) overwrite(e, old host.Entry, permissions uint32, who owner) {
	o, folder := c.survey.overwrites[old.Name], path.Dir(old.Name)
	if o.stagedElsewhere {
		folder = c.survey.elsewhere
	}
	// Nothing in the source has a name like this folder's, so it clashes with nothing that is staged for a rename.
	// The file has its own name and x bit, which a verifier may need.
	staged := path.Join(c.stageIn(folder), c.stage+strconv.Itoa(len(c.overwrites)), path.Base(old.Name))
	c.parcels = append(c.parcels, parcel{e, staged, 0o600 | permissions&0o100})
	command := fmt.Sprintf("_overwrite %d %d ", old.Size, e.Size)
	if stage := c.stageOf(staged); c.exposed(stage) {
		command = c.inside(stage, "_pinned "+shell.Quote(path.Join(c.survey.physicalBase, old.Name))+" "+command+relative(seenFrom(stage, staged)))
	} else {
		command += relative(staged) + " " + relative(old.Name)
	}
	c.overwrites = append(c.overwrites, command)
	if o.ours && (permissions&0o200 == 0 || permissions&setID != 0) { // a write clears the set-id bits
		c.lastModes.add(octal(permissions), old.Name)
		permissions |= 0o200
	}
	c.adjust(old, permissions, who)
}
