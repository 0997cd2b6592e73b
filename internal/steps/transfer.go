package steps

import (
	"context"
	"fmt"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/host"
	"starter/internal/steps/kind"
)

// sending is the task of putting a source, which is made of these texts, on a host.
func sending(source *host.Tree, placement host.Placement, texts ...string) kind.Task {
	task := transfer([]string{source.Digest()}, placement, func(ctx context.Context, a *kind.Attempt, p host.Placement) (bool, error) {
		return a.Host.Upload(ctx, a.User, source, p)
	})
	task.Sends, task.Places = texts, &host.File{Source: source, Placement: placement}
	return task
}

// transfer is the task of a file transfer, which the attempt's timeout or a forced cancel ends. source
// identifies what is sent. send must use the placement that it is given, which in a check changes nothing.
func transfer(source []string, placement host.Placement, send func(context.Context, *kind.Attempt, host.Placement) (changed bool, err error)) kind.Task {
	return kind.Task{Input: append(source, placementInput(placement)), Repeatable: true, Compares: true, Do: func(a *kind.Attempt) (report kind.Report, err error) {
		ctx, cancel := a.Bounded()
		defer cancel()
		p := placement
		p.Deleted, p.VerifyOutput = func(paths []string) { a.Notice("purge deleted " + diag.Abridge(paths, 100)) }, a.Stderr
		p.Compare = host.Comparison{Only: a.Check, Found: func(found []host.FileChange) {
			for _, change := range found {
				report.Changes = append(report.Changes, describeFile(change, p.Owner))
			}
		}}
		if a.Diff {
			p.Compare.MaxContent = kind.MaxDiffSize
		}
		report.Changed, err = send(ctx, a, p)
		report.OK = true
		return report, err
	}}
}

// describeFile says what happens to one file. owner is as the plan gives it.
func describeFile(c host.FileChange, owner string) kind.Change {
	change := kind.Change{Subject: c.Path}
	if c.New.IsFolder() || c.New.Mode == 0 && c.Old.IsFolder() {
		change.Subject += "/"
	}
	var words []string
	switch {
	case c.New.Mode == 0:
		words = []string{"delete"}
	case c.Old.Mode == 0:
		words = []string{"create"}
	case c.Old.Kind() != c.New.Kind():
		words = []string{"replace " + c.Old.Describe() + " with " + c.New.Describe()}
	case c.WritesFile():
		words = []string{"content"}
	}
	if c.NewContent && c.New.IsLink() {
		words = append(words, "link to "+c.New.Sum)
	}
	if c.Old.Kind() == c.New.Kind() && c.Old.Mode != c.New.Mode {
		words = append(words, fmt.Sprintf("mode %04o -> %04o", c.Old.Permissions(), c.New.Permissions()))
	}
	if c.NewOwner {
		words = append(words, fmt.Sprintf("owner %d:%d -> %s", c.Old.UID, c.Old.GID, owner))
	}
	if change.Summary = strings.Join(words, ", "); c.WritesFile() {
		isPrivate := func(e host.Entry) bool { return e.IsFile() && e.Mode&0o004 == 0 }
		change.Content = &kind.Content{Before: c.Before, After: c.After, Unread: c.Unread, Private: isPrivate(c.Old) || isPrivate(c.New)}
	}
	return change
}
