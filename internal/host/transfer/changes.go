package transfer

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"

	"starter/internal/host"
)

const (
	stagePrefix = ".starter-stage."
	setID       = syscall.S_ISUID | syscall.S_ISGID
)

// A parcel is an entry of the source on its way to a staging folder.
type parcel struct {
	host.Entry
	staged  string
	granted uint32 // its permissions there
}

// changes turn what a host has into the source. New things are unpacked into a private folder
// beside their final place, so on the same file system, and renamed from there once all have come.
//
// What is new is created as cp creates it, and then left alone, so that it gets the group of a
// set-group-id folder and is narrowed by a default ACL.
type changes struct {
	survey  *survey
	stage   string          // the name of every staging folder
	staging map[string]bool // the folders that get one
	parcels []parcel

	heirs            grouped // by folder, the files that hand their attributes on to those that replace them
	witness          string  // one of their staged heirs that is not empty
	unowned          grouped // by staging folder, the new folders below it for which no user is given
	owners           grouped // by chown's argument
	modes, lastModes grouped // by chmod's; the last are set after the moves
	moves            grouped // by the folder that they go to
	overwrites       []string
	obstacles, extra []string

	differences []host.FileChange // apart from extra
	touched     []host.Entry      // what is written or adjusted, by its final name
}

func (c *changes) any() bool { return len(c.parcels)+len(c.owners)+len(c.modes)+len(c.extra) > 0 }

func planChanges(v *survey, source *host.Tree, mode fs.FileMode, stage string) (*changes, error) {
	c := &changes{survey: v, stage: stage, staging: map[string]bool{}, heirs: grouped{}, unowned: grouped{}, owners: grouped{}, modes: grouped{}, lastModes: grouped{}, moves: grouped{}}
	newFolders := map[string]parcel{}
	for _, e := range source.Entries {
		name := v.place(e.Name)
		folder, inNewFolder := newFolders[path.Dir(name)]
		old, exists := v.existing[name]
		if exists = exists && !inNewFolder; exists && old.Kind() != e.Kind() {
			if interchangeable := old.IsLink() && e.IsFile() || old.IsFile() && e.IsLink(); !interchangeable && !v.purge {
				return nil, fmt.Errorf("%s is %s on the host, and %s in the source; remove it, or set purge",
					path.Join(v.base, name), old.Describe(), e.Describe())
			} else if !interchangeable {
				c.obstacles = append(c.obstacles, name)
			}
			exists = false
		}
		permissions, who := e.Permissions(), v.owner
		if exists {
			who = who.over(owner{old.UID, old.GID})
			permissions = inheritedMode(old, e, who)
		}
		if mode != 0 && e.IsFile() {
			permissions = host.UnixMode(mode)
		}
		c.note(name, old, e, permissions, who)
		if exists && old.Sum == e.Sum {
			c.adjust(old, permissions, who)
			continue
		}
		c.touched = append(c.touched, host.Entry{Name: name, Mode: e.Mode})
		if _, inPlace := v.overwrites[name]; inPlace && exists {
			c.overwrite(e, old, permissions, who)
			continue
		}
		if !inNewFolder {
			folder = parcel{staged: c.stageIn(path.Dir(name)), granted: v.existing[path.Dir(name)].Permissions()}
			c.moves.add(path.Dir(name), path.Join(folder.staged, path.Base(name)))
		}
		p := parcel{e, path.Join(folder.staged, path.Base(name)), permissions}
		switch {
		case e.IsFolder():
			p = c.prepareFolder(p, name, folder.granted&syscall.S_ISGID)
			newFolders[name] = p
			if who.uid < 0 {
				c.unowned.add(c.stageOf(p.staged), seenFrom(c.stageOf(p.staged), p.staged))
			}
		case e.IsFile() && exists && !v.dropsAttributes:
			p = c.prepareHeir(p, old)
		case e.IsFile() && (exists || mode != 0 || permissions > 0o777):
			c.modes.add(octal(permissions), p.staged)
		}
		if who != nobodyInParticular {
			c.owners.add(who.String(), p.staged)
		}
		c.parcels = append(c.parcels, p)
	}
	if v.purge {
		c.findExtra(source)
	}
	return c, nil
}

// stageIn gives the staging folder for a folder.
func (c *changes) stageIn(folder string) string {
	c.staging[folder] = true
	return path.Join(folder, c.stage)
}

// stages lists the staging folders.
func (c *changes) stages() (stages []string) {
	for _, folder := range slices.Sorted(maps.Keys(c.staging)) {
		stages = append(stages, path.Join(folder, c.stage))
	}
	return stages
}

// prepareFolder changes single bits, since a number would take away an inherited set-group-id bit.
func (c *changes) prepareFolder(p parcel, name string, inherited uint32) parcel {
	for _, bit := range []struct {
		value  uint32
		change string
	}{{syscall.S_ISUID, "u+s"}, {syscall.S_ISGID, "g+s"}, {syscall.S_ISVTX, "+t"}} {
		if p.granted&^inherited&bit.value != 0 {
			c.modes.add(bit.change, p.staged)
		}
	}
	if p.granted&0o700 != 0o700 { // it could be neither filled nor moved
		c.lastModes.add("u="+strings.ReplaceAll(fs.FileMode(p.granted&0o700).String(), "-", ""), name)
	}
	p.granted |= 0o700 | inherited
	return p
}

// prepareHeir readies a file that replaces another. Copying the old one's attributes needs it to be
// writable and brings the old mode, and chown clears the set-id bits.
func (c *changes) prepareHeir(p parcel, old host.Entry) parcel {
	c.heirs.add(path.Dir(old.Name), old.Name)
	if p.Size > 0 {
		c.witness = p.staged
	}
	if p.granted != old.Permissions() || p.granted > 0o777 || p.granted&0o200 == 0 {
		c.modes.add(octal(p.granted), p.staged)
	}
	p.granted |= 0o200
	return p
}

// inheritedMode keeps the mode that the host has, but a file that has become a program gets its x
// bits, and one that changes hands loses set-id bits, as with chown.
func inheritedMode(old, e host.Entry, who owner) uint32 {
	permissions := old.Permissions()
	if e.IsFile() && e.Mode&0o100 != 0 && permissions&0o111 == 0 {
		permissions |= permissions & 0o444 >> 2
	}
	if e.IsFile() && who != (owner{old.UID, old.GID}) {
		permissions &^= setID
	}
	return permissions
}

func (c *changes) adjust(old host.Entry, permissions uint32, who owner) {
	newOwner := who != owner{old.UID, old.GID}
	if newOwner || permissions != old.Permissions() {
		c.touched = append(c.touched, old)
	}
	if newOwner {
		c.owners.add(who.String(), old.Name)
	}
	if old.IsFile() && (permissions != old.Permissions() || newOwner && permissions&setID != 0) {
		c.modes.add(octal(permissions), old.Name)
	}
}

func octal(permissions uint32) string { return fmt.Sprintf("%04o", permissions) }
