package transfer

import (
	"cmp"
	"context"
	"path"
	"strings"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

// send stages the parcels and installs them, in one request.
func (u *upload) send(ctx context.Context, s *session.Session, source *host.Tree, c *changes, suffix string) error {
	stages := c.stages()
	var lines []string
	for _, stage := range stages {
		u.abandoned = append(u.abandoned, resolve(c.survey.base, stage))
		lines = append(lines, "_stage "+relative(path.Join(path.Dir(stage), u.prefix))+" "+shell.Quote(suffix))
	}
	shipments, err := c.shipments(s)
	if err != nil {
		return err
	}
	for _, shipped := range shipments {
		lines = append(lines, shipped.request)
	}
	if u.placement.Verify == "" {
		stages = nil
	}
	for _, stage := range stages {
		if c.exposed(stage) {
			lines = append(lines, c.inside(stage, "read -r _pid _ </proc/self/stat", "printf /proc/$_pid/cwd", "_await_consent"))
		} else {
			lines = append(lines, "_await_consent")
		}
	}
	install := within(c.survey.base, append(lines, c.commands()...)...)
	request := install + " 2>&1; _code=$?\n" + within(c.survey.base, batches("rm -rf", c.stages(), "")...) + "\n_end_upload $_code"
	return s.Exchange(ctx, request, func() error {
		for _, shipped := range shipments {
			if err := shipped.write(ctx, source); err != nil {
				return err
			}
		}
		for _, stage := range stages {
			if err := u.verify(ctx, s, c, stage); err != nil {
				return err
			}
		}
		u.deleted = append(u.deleted, c.deleted()...)
		_, err := succeeded(s)
		return err
	})
}

// verify runs the placement's Verify on the files of a staging folder, in another shell, while s waits.
// It then tells s whether to go on.
func (u *upload) verify(ctx context.Context, s *session.Session, c *changes, stage string) error {
	// If the folder is exposed, s gives a path to it that nobody can redirect.
	folder, err := succeeded(s)
	if err != nil {
		return err
	}
	if !c.exposed(stage) {
		folder = resolve(c.survey.base, stage)
	}
	for _, p := range c.parcels {
		if !p.IsFile() || c.stageOf(p.staged) != stage {
			continue
		}
		staged, final := path.Join(folder, seenFrom(stage, p.staged)), path.Join(c.survey.base, c.survey.place(p.Name))
		if err := u.placement.VerifyFile(ctx, u.host.Execute, u.runAs, staged, final); err != nil {
			// The reply comes once the staged files are gone. If none does, they may have gone too soon.
			_, _ = s.Write([]byte("no\n"))
			_, _, lost := s.TextFrame()
			return cmp.Or(lost, err)
		}
	}
	_, err = s.Write([]byte("yes\n"))
	return err
}

// succeeded reads a frame, and makes an error of one that reports failure.
func succeeded(s *session.Session) (printed string, err error) {
	printed, status, err := s.TextFrame()
	if err == nil && status != "0" {
		// The first line is the cause. GNU tar does not name that of a short write.
		cause, _, _ := strings.Cut(printed, "\n")
		if strings.Contains(cause, "Wrote only") {
			cause += " (No space left on device, or a quota is used up)"
		}
		return "", session.Failure(withoutStages(cause), status)
	}
	return printed, err
}
