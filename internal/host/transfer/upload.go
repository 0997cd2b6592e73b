// Package transfer moves files to, from and between hosts, through their shells.
package transfer

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"starter/internal/base/checksum"
	"starter/internal/base/diag"
	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

// A Host moves files through a host's shells.
type Host struct {
	*session.Host
	// Execute runs a placement's Verify.
	Execute host.ExecFunc
	// copiesAttributes is set once the host is known to have a cp that can.
	copiesAttributes atomic.Bool
}

// Upload implements host.Host. A file is installed by a rename wherever that loses nothing.
func (h *Host) Upload(ctx context.Context, runAs string, source *host.Tree, p host.Placement) (changed bool, err error) {
	return h.place(ctx, runAs, p, canGlance(source, p), func() (*host.Tree, error) { return source, nil })
}

// An upload is what the tries at one Placement share.
type upload struct {
	host       *Host
	runAs      string
	placement  host.Placement
	prefix     string   // of this host's staging folders, which a shared file system may show to others
	abandoned  []string // staging folders of earlier tries, whose shells may not yet know that their link is dead
	inlineFile string   // where the last putRequest stages its file
	lost       string   // the identity of a shell that was lost with a putRequest
	changed    bool
	reported   bool     // it has told the placement of the differences
	relogin    bool     // it has changed what a login reads
	deleted    []string // by any try
	replaces   bool     // the last try had files to replace
	failure    error    // of a try that renamed files, after which the next writes in place what it must
}

func (h *Host) place(ctx context.Context, runAs string, p host.Placement, small bool, list func() (*host.Tree, error)) (bool, error) {
	if _, err := h.Connect(ctx, runAs); err != nil {
		return false, err
	}
	u := &upload{host: h, runAs: runAs, placement: p, prefix: stagePrefix + checksum.Of(fmt.Append(nil, h.Endpoint.Host, h.Endpoint.Port))[:8]}
	try := func(source *host.Tree) error {
		if small && len(u.abandoned) == 0 {
			return u.trySmall(ctx, source)
		}
		return h.Use(ctx, runAs, func(s *session.Session) error { return u.try(ctx, s, source) })
	}
	err := h.Persist(ctx, nil, func(func()) error {
		source, err := list()
		if err != nil {
			return err
		}
		err = try(source)
		if _, byHost := errors.AsType[session.Complaint](err); byHost && u.replaces && u.failure == nil {
			u.failure = err
			err = try(source)
		}
		if _, rejected := errors.AsType[*host.RejectedError](err); err != nil && !rejected {
			return fmt.Errorf("cannot %s %s: %w", map[bool]string{false: "write", true: "compare"}[p.Compare.Only], p.Destination, err)
		}
		return err
	})
	if u.relogin {
		h.LogInAgain()
	}
	deleted := slices.Compact(slices.Sorted(slices.Values(u.deleted)))
	switch {
	case len(deleted) == 0:
	case err != nil:
		err = fmt.Errorf("%w; purge may have deleted %s", err, diag.Abridge(deleted, 20))
	case p.Deleted != nil:
		p.Deleted(deleted)
	}
	return u.changed && err == nil, err
}

func (u *upload) try(ctx context.Context, s *session.Session, source *host.Tree) error {
	if len(u.abandoned) > 0 {
		request := within("/", batches("rm -rf", u.abandoned, "")...)
		if u.lost != "" { // see _put
			request = `_open_journal && true >"$_journal"/.lost.` + shell.Quote(u.lost) + "; " + request
		}
		if _, err := s.Call(ctx, request); err != nil {
			return err
		}
		u.abandoned = nil
	}
	v, err := takeSurvey(ctx, s, source, u.placement)
	if err != nil {
		return err
	}
	if u.placement.Compare.Only {
		return u.compareOnly(ctx, s, source, v)
	}
	replaced := v.replaced(source)
	u.replaces = len(replaced) > 0
	hardLinked := slices.ContainsFunc(replaced, func(old host.Entry) bool { return old.Links > 1 })
	if u.failure != nil || hardLinked || u.replaces && !u.host.copiesAttributes.Load() {
		cpFailed := u.failure != nil && strings.HasPrefix(u.failure.Error(), "cp: ")
		if err := v.findOverwrites(ctx, s, replaced, u.host.Endpoint.TmpDir, cpFailed); err != nil {
			return err
		}
		u.host.copiesAttributes.Store(!v.dropsAttributes)
		if u.failure != nil && len(v.overwrites) == 0 && !cpFailed {
			return u.failure
		}
	}
	suffix := s.Identity + "." + rand.Text()[:10]
	c, err := planChanges(v, source, u.placement.Mode, u.prefix+"."+suffix)
	if err != nil || !c.any() {
		return err
	}
	if err := u.report(ctx, s, source, v, c); err != nil {
		return err
	}
	u.changed = true
	u.relogin = slices.ContainsFunc(source.Entries, func(e host.Entry) bool { return s.ReadsAtLogin(path.Join(v.base, v.place(e.Name))) })
	if len(c.parcels) == 0 {
		u.deleted = append(u.deleted, c.deleted()...)
		_, err := s.Call(ctx, within(v.base, c.commands()...))
		return err
	}
	return u.send(ctx, s, source, c, suffix)
}
