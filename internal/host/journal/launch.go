package journal

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"strconv"
	"time"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

// A report is the wrapper's own reply, which for a quick job is all that is needed.
type report struct {
	record  string
	outputs [2]string // each empty unless it came whole
	err     error
}

// launch asks a shell to claim and run the job, if it may still be started. The channel is nil if not.
func (f *follower) launch(ctx context.Context) (<-chan report, error) {
	if f.noticeHalt(); f.claimed || f.job.AttachOnly || f.halt != 0 {
		return nil, nil
	}
	s, err := f.host.Acquire(ctx, f.job.RunAs)
	if err != nil {
		return nil, err
	}
	// A shell lives within one boot, so this cannot change before the request runs. A halt may have come during the wait for it.
	if f.noticeHalt(); f.rebooted(s) || f.halt != 0 {
		s.Release()
		return nil, nil
	}
	token := rand.Text()
	scratch, err := f.scratch(ctx, s, token)
	if err != nil {
		s.Release()
		return nil, err
	}
	resent := ""
	if f.sent {
		resent = f.job.Journal
	}
	f.job.Journal = cmp.Or(f.job.Journal, s.Contact.Journal, "none")
	request := fmt.Sprintf("_script=%s _timeout=%s _resent=%s\n_start %s %s %s %s",
		shell.Quote(f.host.script(f.job, s, scratch)), f.timeLeft(), shell.Quote(resent), shell.Quote(f.name), s.Contact.BootID, token, shell.Quote(scratch))
	f.sent, s.Journaled = true, true
	reports := make(chan report, 1)
	go func() {
		var r report
		r.err = s.Exchange(ctx, request, func() error { return r.receive(s) })
		s.Occupy(f.name)
		s.Release()
		reports <- r
	}()
	return reports, nil
}

// timeLeft is in hundredths of a second. The host is told a length of time, since its clock may differ from ours.
func (f *follower) timeLeft() string {
	const unit, longest = 10 * time.Millisecond, 1<<31 - 1 // mksh counts in 32 bits
	left := time.Until(f.job.Deadline)/unit + 1
	if f.job.Deadline.IsZero() || left > longest {
		return ""
	}
	return strconv.FormatInt(int64(max(left, 1)), 10)
}

func (f *follower) rebooted(s *session.Session) bool {
	f.job.BootID = cmp.Or(f.job.BootID, s.Contact.BootID)
	return f.job.BootID != s.Contact.BootID
}

// scratch names the folder for the job's program, if it has one.
func (f *follower) scratch(ctx context.Context, s *session.Session, token string) (folder string, err error) {
	switch {
	case f.job.Program == nil:
		return "", nil
	case f.host.Endpoint.TmpDir != "":
		return path.Join(s.Absolute(f.host.Endpoint.TmpDir), "starter-"+token), nil
	case s.Journal == "":
		if s.Journal, err = s.Call(ctx, `_open_journal && printf %s "$_journal"`); err != nil {
			s.Journal = ""
			return "", journalError(err)
		}
	}
	return path.Join(s.Journal, f.name+".d"), nil
}

func journalError(err error) error {
	return fmt.Errorf("cannot write the journal on the host, so nothing was started: %w; "+
		"its disk may be full or read-only (the journal is in ~/.starter-journal, or else /var/tmp)", err)
}

func (r *report) receive(s *session.Session) error {
	text, status, err := s.TextFrame()
	if err != nil {
		return err
	}
	if status != "0" {
		return journalError(session.Failure(text, status))
	}
	r.record = text
	for i := range r.outputs {
		text, size, err := s.TextFrame()
		if err != nil {
			return err
		}
		if size == strconv.Itoa(len(text)) {
			r.outputs[i] = text
		}
	}
	return nil
}

// accept gives an outcome if the report shows a plain exit, with all of the output.
func (f *follower) accept(r report) (host.Outcome, error) {
	if r.err != nil {
		return host.Outcome{}, r.err
	}
	f.claimed = true
	rec, err := f.read(r.record)
	if err != nil || rec.token == "" {
		return host.Outcome{}, err
	}
	for i, s := range f.streams() {
		if err := s.take(0, []byte(r.outputs[i])); err != nil {
			return host.Outcome{}, err
		}
	}
	if rec.exited && rec.leader != 0 && rec.stop == 0 && f.out.ended && f.err.ended {
		return host.Outcome{State: host.Exited, ExitCode: rec.exitCode}, nil
	}
	return host.Outcome{}, nil
}
