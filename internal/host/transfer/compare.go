package transfer

import (
	"context"
	"fmt"
	"path"
	"slices"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

// note lists an entry of the source among the differences, unless the host has it as it should be.
// old is the zero Entry if the host has nothing of that name.
func (c *changes) note(name string, old, e host.Entry, permissions uint32, who owner) {
	stays := old.Kind() == e.Kind()
	change := host.FileChange{Path: path.Join(c.survey.base, name), Old: old, New: e, NewContent: !stays || old.Sum != e.Sum, NewOwner: stays && who != owner{old.UID, old.GID}}
	change.New.Mode = e.Kind() | permissions
	if change.NewContent || change.NewOwner || change.New.Mode != old.Mode {
		c.differences = append(c.differences, change)
	}
}

// compareOnly finds and reports the differences.
func (u *upload) compareOnly(ctx context.Context, s *session.Session, source *host.Tree, v *survey) error {
	c, err := planChanges(v, source, u.placement.Mode, u.prefix)
	if u.changed = err == nil && c.any(); !u.changed {
		return err
	}
	return u.report(ctx, s, source, v, c)
}

// report gives the differences to whoever has asked for them. After a lost connection, those of the first try stand.
func (u *upload) report(ctx context.Context, s *session.Session, source *host.Tree, v *survey, c *changes) error {
	if u.reported || u.placement.Compare.Found == nil {
		return nil
	}
	differences := slices.Clone(c.differences)
	for _, name := range c.extra {
		differences = append(differences, host.FileChange{Path: path.Join(v.base, name), Old: v.existing[name]})
	}
	err := u.placement.Compare.Report(ctx, source, differences, func(change host.FileChange) ([]byte, bool) {
		// One byte more than was listed shows a file that has grown since.
		text, err := s.Call(ctx, fmt.Sprintf("head -c %d %s", change.Old.Size+1, shell.Quote(change.Path)))
		return []byte(text), err == nil && int64(len(text)) == change.Old.Size
	})
	u.reported = err == nil
	return err
}

// A missingOwner is a user or group that the host does not have.
type missingOwner struct{ what, name string }

func (m missingOwner) Error() string {
	return fmt.Sprintf("the host has no %s %q to own the files", m.what, m.name)
}

// ownerToCome stands in a comparison for a missing owner, which an earlier step may create. It owns nothing yet.
var ownerToCome = owner{1<<31 - 1, 1<<31 - 1}

// missingMark is what ifFolder prints for a folder that is not there.
const missingMark = "m"

// ifFolder is shell text that runs the request if the folder exists. It fails if something keeps that from being known.
func ifFolder(folder, request string) string {
	return fmt.Sprintf(`if [ -d %s ]; then %s; else (_near=%[1]s; until [ -e "${_near:=/}" ]; do _near=${_near%%/*}; done; cd "$_near") && printf %[3]s; fi`,
		shell.Quote(folder), request, missingMark)
}
