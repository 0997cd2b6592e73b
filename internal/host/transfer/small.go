package transfer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

// maxInline is the size up to which a text travels in the request that installs it.
const maxInline = 32 << 10

// plainOwner matches what chown reads as lookUpOwner does.
var plainOwner = regexp.MustCompile(`^[\w-]*(:[\w-]+)?$`)

// trySmall is try for a source that canGlance. A text that the host lacks is installed by the request that looks
// for it, and one that differs by a second. Any other change is left to try.
func (u *upload) trySmall(ctx context.Context, source *host.Tree) error {
	g := &glance{source: source, placement: u.placement}
	text, inline, err := u.inlineText(ctx, source)
	if err != nil {
		return err
	}
	return u.host.Use(ctx, u.runAs, func(s *session.Session) error {
		if inline {
			if done, err := u.create(ctx, s, g, text); done || err != nil {
				return err
			}
			if done, err := u.replace(ctx, s, g, text); done || err != nil {
				return err
			}
		} else if u.placement.Compare.Only {
			if err := takeGlances(ctx, s, g); err != nil {
				return err
			} else if g.survey != nil {
				return u.compareOnly(ctx, s, source, g.survey)
			}
		}
		return u.try(ctx, s, source)
	})
}

// inlineText gives the source's content, if _put can install it.
func (u *upload) inlineText(ctx context.Context, source *host.Tree) (text string, inline bool, err error) {
	p, file := u.placement, source.Entries[0]
	if p.Compare.Only || p.Verify != "" || file.Size > maxInline || u.permissions(file) > 0o777 || !plainOwner.MatchString(p.Owner) {
		return "", false, nil
	}
	var content bytes.Buffer
	err = source.Read(ctx, source.Entries, func(next host.FileWriter) error { return next(&content, file) })
	return content.String(), utf8.Valid(content.Bytes()) && !bytes.Contains(content.Bytes(), []byte{0}), err
}

// permissions are those that a new file gets.
func (u *upload) permissions(file host.Entry) uint32 {
	return cmp.Or(host.UnixMode(u.placement.Mode), file.Permissions())
}

// create installs the text if the host has nothing of that name, and otherwise completes the glance.
func (u *upload) create(ctx context.Context, s *session.Session, g *glance, text string) (done bool, err error) {
	destination, permissions := s.Absolute(u.placement.Destination), u.permissions(g.source.Entries[0])
	var prepare string
	if u.placement.Owner != "" {
		prepare = "chown -- " + u.placement.Owner + " /proc/self/fd/8 && "
	}
	if prepare != "" || permissions&0o111 != 0 {
		prepare += "chmod " + octal(permissions) + " /proc/self/fd/8"
	}
	put := u.putRequest(s, text, permissions, prepare)
	reply, done, err := u.put(ctx, s, g, fmt.Sprintf("if [ -e %s ] || [ -h %[1]s ]; then %s; else %s; fi", shell.Quote(destination), glanceRequest(s, g), put))
	if err != nil || reply != installed {
		readGlances(s, reply, g)
		return false, err
	}
	v := &survey{base: path.Dir(destination), root: path.Base(destination), owner: nobodyInParticular}
	c, err := planChanges(v, g.source, u.placement.Mode, u.prefix)
	if err == nil {
		err = u.report(ctx, s, g.source, v, c)
	}
	return done, err
}

// replace installs the text if the glance has found a file that keeps its mode and owner, and has no other name.
func (u *upload) replace(ctx context.Context, s *session.Session, g *glance, text string) (done bool, err error) {
	if g.survey == nil {
		return false, nil
	}
	c, err := planChanges(g.survey, g.source, u.placement.Mode, u.prefix)
	if err != nil || !c.any() {
		return true, err
	}
	if d := c.differences[0]; d.Old.Links != 1 || d.New.Mode != d.Old.Mode || d.Old.Permissions() > 0o777 {
		return false, nil
	}
	if err := u.report(ctx, s, g.source, g.survey, c); err != nil {
		return false, err
	}
	_, done, err = u.put(ctx, s, g, u.putRequest(s, text, 0, "_inherit "+shell.Quote(c.differences[0].Path)))
	return done, err
}

// putRequest is the shell text that installs a text. If the file must first be prepared, nobody can read it until then.
func (u *upload) putRequest(s *session.Session, text string, permissions uint32, prepare string) string {
	if prepare != "" {
		permissions = 0o200
	}
	destination, suffix := s.Absolute(u.placement.Destination), s.Identity+"."+rand.Text()[:10]
	prefix := path.Join(path.Dir(destination), u.prefix)
	u.inlineFile = prefix + "." + suffix
	words := []string{destination, prefix, suffix, octal(0o777 &^ permissions), fmt.Sprintf("%o", permissions), prepare}
	return "_content=" + shell.Quote(text) + "; _put " + shell.QuoteAll(words) + " || printf " + declined
}

// The words in the reply to a putRequest. Both mean that the file is in place, and could not be flushed by name.
const installed, declined = "installed", "declined"

// put sends a request that may install the file. If that is not done, try has to finish the work.
func (u *upload) put(ctx context.Context, s *session.Session, g *glance, request string) (reply string, done bool, err error) {
	reply, err = s.Call(ctx, request)
	if err != nil {
		// Nobody can tell whether the request has changed the file, and it may even be yet to arrive.
		u.abandoned, u.lost = append(u.abandoned, u.inlineFile), s.Identity
	}
	if err != nil || strings.HasPrefix(reply, installed) {
		u.changed, u.relogin, g.survey = true, s.ReadsAtLogin(s.Absolute(u.placement.Destination)), nil
	}
	if reply == installed+declined {
		_, err = s.Call(ctx, "sync")
		return installed, false, err
	}
	return reply, reply == installed, err
}
