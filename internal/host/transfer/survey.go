package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"starter/internal/base/lists"
	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

// An owner has -1 for what is not set.
type owner struct{ uid, gid int }

var nobodyInParticular = owner{-1, -1}

func (o owner) over(fallback owner) owner {
	if o.uid < 0 {
		o.uid = fallback.uid
	}
	if o.gid < 0 {
		o.gid = fallback.gid
	}
	return o
}

// String is chown's argument.
func (o owner) String() string {
	return strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%d:%d", o.uid, o.gid), "-1"), ":-1")
}

// A survey is what a host has where a source is to go.
type survey struct {
	base     string // an existing folder; names are relative to it
	root     string // the name that the source's "." gets
	owner    owner  // as asked for
	purge    bool
	existing map[string]host.Entry

	privileged  bool            // the shell is root's
	holdsOthers map[string]bool // the folders in which something is listed that is not root's

	// These are set by findOverwrites.
	overwrites   map[string]overwrite
	physicalBase string // base, with no link in it
	elsewhere    string // a folder that can be written, or ""
	// dropsAttributes says that a rename cannot keep a file's ACL and extended attributes.
	dropsAttributes bool
}

func (v *survey) place(name string) string { return path.Join(v.root, name) }

// takeSurvey also makes the folders that lead to the destination, unless the placement only compares.
func takeSurvey(ctx context.Context, s *session.Session, source *host.Tree, p host.Placement) (*survey, error) {
	if p.Destination == "" || strings.Contains(p.Destination+p.Owner, "\x00") {
		return nil, errors.New("the destination is empty or holds a NUL byte")
	}
	destination, err := absolute(ctx, s, p.Destination)
	if err != nil {
		return nil, err
	}
	isTree := source.Entries[0].IsFolder()
	v := &survey{base: path.Dir(destination), root: path.Base(destination), purge: p.Purge && isTree, existing: map[string]host.Entry{}}
	v.privileged, v.holdsOthers = s.Privileged, map[string]bool{}
	if v.owner, err = lookUpOwner(ctx, s, p.Owner); p.Compare.Only && errors.As(err, new(missingOwner)) {
		v.owner = ownerToCome
	} else if err != nil {
		return nil, err
	}
	parent, rootInside := v.base, "."
	if !isTree {
		if rootInside = source.Name; strings.HasSuffix(p.Destination, "/") && source.Name != "" {
			parent = destination
		}
	}
	names := lists.Map(source.Entries, func(e host.Entry) string { return path.Join(cmp.Or(rootInside, "."), e.Name) })
	if !isTree {
		names = append(names, ".")
	}
	const missingIsFine = " 2>/dev/null; true"
	inside := batches("_stat", names, missingIsFine)
	if v.purge {
		inside = []string{purgeGuard + "_stat_tree"}
	}
	// The last letter says whether the destination is a folder.
	request := fmt.Sprintf("if [ -d %s ]; then %s && printf i; else %s && printf b; fi",
		shell.Quote(destination), within(destination, inside...), within(v.base, batches("_stat .", []string{v.root}, missingIsFine)...))
	if p.Compare.Only {
		request = ifFolder(parent, request)
	} else {
		request = fmt.Sprintf("{ [ -d %s ] || (umask %s && _make_folder %[1]s); } && %[3]s", shell.Quote(parent), shell.Quote(s.Umask), request)
	}
	known := newMemory(s, source, destination)
	text, err := s.Call(ctx, known.request()+request)
	if text = known.read(text); err != nil {
		if _, byHost := errors.AsType[session.Complaint](err); byHost {
			err = session.Failure(text, "1")
		}
		return nil, err
	}
	text, isFolder := strings.CutSuffix(text, "i")
	switch {
	case rootInside == "" && (isFolder || strings.HasSuffix(p.Destination, "/")):
		return nil, fmt.Errorf("%s is a folder; the destination must name the file", destination)
	case text == missingMark && parent == destination:
		v.base, v.root, text = destination, rootInside, ""
	case text == missingMark:
		text = ""
	case isFolder:
		v.base, v.root = destination, rootInside
	case len(text) <= 1:
		return nil, errors.New("the host has no working stat command")
	default:
		text = text[:len(text)-1]
	}
	listing, err := parseListing(text)
	if err != nil {
		return nil, err
	}
	for _, e := range listing {
		if v.existing[e.Name] = e; e.UID != 0 {
			v.holdsOthers[path.Dir(e.Name)] = true
		}
	}
	return v, v.addSums(ctx, s, source, known)
}

// absolute resolves a path as the host would: ".." after a link leads to the parent of its target.
func absolute(ctx context.Context, s *session.Session, name string) (string, error) {
	end := strings.LastIndex("/"+name+"/", "/../")
	if end < 0 {
		return s.Absolute(name), nil
	}
	start, rest := name[:end+2], name[end+2:]
	if inHome, found := strings.CutPrefix(start, "~/"); found {
		start = s.Home + "/" + inHome
	} else if !path.IsAbs(start) {
		start = s.StartDir + "/" + start
	}
	folder, err := s.Call(ctx, "(cd -P "+shell.Quote(start)+` && printf %s "$PWD")`)
	return path.Join(folder, rest), err
}

// addSums fills in the sums of whatever exists and may be unchanged.
func (v *survey) addSums(ctx context.Context, s *session.Session, source *host.Tree, known *memory) error {
	var same, alike, originals []host.Entry
	for _, e := range source.Entries {
		switch old, found := v.existing[v.place(e.Name)]; {
		case !found || old.Kind() != e.Kind() || e.IsFolder() || e.IsFile() && old.Size != e.Size:
		case len(known.tokens) > 0 && known.tokens[known.token(old, e.Sum)]:
			old.Sum = e.Sum
			v.existing[old.Name], same = old, append(same, old)
		default:
			alike, originals = append(alike, old), append(originals, e)
		}
	}
	question := ""
	if known.file != "" && slices.ContainsFunc(alike, host.Entry.IsFile) {
		question = askClock
	}
	clock, sums, err := readSums(ctx, s, v.base, question, alike)
	if err != nil {
		return err
	}
	for i, old := range alike {
		if old.Sum, err = originals[i].OwnSum(sums[old.Name]); err != nil {
			return err
		}
		if v.existing[old.Name] = old; old.Sum == originals[i].Sum {
			same = append(same, old)
		}
	}
	return known.save(ctx, s, clock, v.existing["."], same)
}

// lookUpOwner reads "user", "user:group" or ":group", by name or number.
func lookUpOwner(ctx context.Context, s *session.Session, text string) (owner, error) {
	user, group, _ := strings.Cut(text, ":")
	o := owner{session.Number(user), session.Number(group)}
	if user != "" && o.uid < 0 {
		printed, err := s.Call(ctx, "id -u -- "+shell.Quote(user)+" 2>/dev/null; true")
		if o.uid = session.Number(strings.TrimSpace(printed)); o.uid < 0 {
			return o, cmp.Or[error](err, missingOwner{"user", user})
		}
	}
	if group != "" && o.gid < 0 {
		// BusyBox has no getent, and no groups but those of the file.
		printed, err := s.Call(ctx, "getent group -- "+shell.Quote(group)+" 2>/dev/null || cat /etc/group")
		for line := range strings.Lines(printed) {
			if fields := strings.Split(line, ":"); len(fields) > 2 && fields[0] == group {
				return owner{o.uid, session.Number(fields[2])}, nil
			}
		}
		return o, cmp.Or[error](err, missingOwner{"group", group})
	}
	return o, nil
}
