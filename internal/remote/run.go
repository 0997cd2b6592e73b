package remote

import (
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"starter/internal/shell"
)

const (
	// quickJob is how long a job may take before a second shell begins to watch it.
	quickJob = 500 * time.Millisecond
	// crowdedJob is added for each job under way, which may be what is keeping this one waiting.
	crowdedJob = 5 * time.Millisecond
	minPoll    = 20 * time.Millisecond
	maxPoll    = 500 * time.Millisecond
)

// A follower takes one job to its outcome, over as many connections as that takes.
type follower struct {
	host     *Host
	job      Job
	name     string
	out, err stream

	sent     bool  // a request to start it has left, or may have
	claimed  bool  // the journal has shown a claim
	halt     State // TimedOut or Stopped, once either is due
	orphaned time.Time
}

// Run starts the job, unless it has been claimed already, and follows it to its end. It reconnects
// and reattaches by itself. An error means that the outcome is still open: a later Run attaches.
func (h *Host) Run(ctx context.Context, job Job) (outcome Outcome, err error) {
	f := &follower{host: h, job: job, sent: !job.Fresh}
	f.out, f.err = stream{file: "out", writer: job.Stdout}, stream{file: "err", writer: job.Stderr}
	if f.name, err = job.name(); err != nil {
		return outcome, err
	}
	if err := job.check(); err != nil {
		return outcome, err
	}
	h.pool.jobs.Add(1)
	defer h.pool.jobs.Add(-1)
	err = h.persist(ctx, job.Notice, func(reached func()) (err error) {
		outcome, err = f.follow(ctx, reached)
		return err
	})
	for _, s := range f.streams() {
		if err == nil {
			err = s.flush()
		}
	}
	if err != nil {
		return Outcome{}, err
	}
	return outcome, nil
}

func (f *follower) streams() [2]*stream { return [2]*stream{&f.out, &f.err} }

// A report is the wrapper's own reply, which for a quick job is all that is needed.
type report struct {
	record  string
	outputs [2]string // each empty unless it came whole
	err     error
}

// follow works until the job has an outcome or a shell is lost.
func (f *follower) follow(ctx context.Context, reached func()) (Outcome, error) {
	ctx, detach := context.WithCancel(ctx)
	defer detach()
	reports, err := f.launch(ctx)
	if err != nil {
		return Outcome{}, err
	}
	var deadline <-chan time.Time
	if !f.job.Deadline.IsZero() {
		deadline = time.After(time.Until(f.job.Deadline))
	}
	stop := f.job.Stop
	pause := time.Duration(0)
	if reports != nil {
		pause = quickJob + time.Duration(f.host.pool.jobs.Load())*crowdedJob
	}
	for {
		select {
		case r := <-reports:
			reports = nil
			if outcome, err := f.accept(r); err != nil || outcome.State != 0 {
				return outcome, err
			}
		case <-time.After(pause):
		case <-deadline:
		case <-stop:
			stop = nil
		case <-ctx.Done():
			return Outcome{}, context.Cause(ctx)
		}
		before := f.out.offset + f.err.offset
		outcome, err := f.watch(ctx, reports != nil)
		if err != nil {
			return Outcome{}, err
		}
		reached()
		switch {
		case outcome.State != 0:
			awaitWrapper(reports)
			return outcome, nil
		case f.out.behind || f.err.behind:
			pause = 0
		case f.halt != 0 || f.out.offset+f.err.offset > before:
			pause = 5 * minPoll
		default:
			pause = min(max(2*pause, minPoll), maxPoll)
		}
	}
}

// awaitWrapper gives a wrapper that is about to reply the time to do so, which keeps its shell.
func awaitWrapper(reports <-chan report) {
	if reports != nil {
		select {
		case <-reports:
		case <-time.After(quickJob):
		}
	}
}

func (f *follower) noticeHalt() {
	if f.halt != 0 {
		return
	}
	select {
	case <-f.job.Stop:
		f.halt = Stopped
	default:
		if !f.job.Deadline.IsZero() && !time.Now().Before(f.job.Deadline) {
			f.halt = TimedOut
		}
	}
}

// launch asks a shell to claim and run the job, if it may still be started. The channel is nil if not.
func (f *follower) launch(ctx context.Context) (<-chan report, error) {
	if f.noticeHalt(); f.claimed || f.job.AttachOnly || f.halt != 0 {
		return nil, nil
	}
	s, err := f.host.acquire(ctx, f.job.RunAs)
	if err != nil {
		return nil, err
	}
	// A shell lives within one boot, so this cannot change before the request runs.
	if f.rebooted(s) {
		s.release()
		return nil, nil
	}
	token := rand.Text()
	scratch, err := f.scratch(ctx, s, token)
	if err != nil {
		s.release()
		return nil, err
	}
	request := fmt.Sprintf("_script=%s\n_start %s %s %s %s",
		shell.Quote(f.job.text(s, scratch)), shell.Quote(f.name), s.contact.BootID, token, shell.Quote(scratch))
	f.sent, s.journaled = true, true
	reports := make(chan report, 1)
	go func() {
		var r report
		r.err = s.exchange(ctx, request, func() error { return r.receive(s) })
		s.release()
		reports <- r
	}()
	return reports, nil
}

func (f *follower) rebooted(s *session) bool {
	if f.job.BootID == "" {
		f.job.BootID = s.contact.BootID
	}
	return f.job.BootID != s.contact.BootID
}

// scratch names the folder for the job's program, if it has one.
func (f *follower) scratch(ctx context.Context, s *session, token string) (folder string, err error) {
	switch {
	case f.job.Program == nil:
		return "", nil
	case f.host.endpoint.TmpDir != "":
		return path.Join(s.absolute(f.host.endpoint.TmpDir), "starter-"+token), nil
	case s.journal == "":
		if s.journal, err = s.call(ctx, `_open_journal && printf %s "$_journal"`); err != nil {
			s.journal = ""
			return "", journalError(err)
		}
	}
	return path.Join(s.journal, f.name+".d"), nil
}

func journalError(err error) error {
	return fmt.Errorf("cannot write the journal on the host, so nothing was started: %w; "+
		"its disk may be full or read-only (the journal is in ~/.starter-journal, or else /var/tmp)", err)
}

func (r *report) receive(s *session) error {
	text, status, err := s.textFrame()
	if err != nil {
		return err
	}
	if status != "0" {
		return journalError(hostError(text, status))
	}
	r.record = text
	for i := range r.outputs {
		text, size, err := s.textFrame()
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
func (f *follower) accept(r report) (Outcome, error) {
	if r.err != nil {
		return Outcome{}, r.err
	}
	f.claimed = true
	rec, err := f.read(r.record)
	if err != nil || rec.token == "" {
		return Outcome{}, err
	}
	for i, s := range f.streams() {
		if err := s.take(0, []byte(r.outputs[i])); err != nil {
			return Outcome{}, err
		}
	}
	if rec.exited && rec.leader != 0 && rec.stop == 0 && f.out.ended && f.err.ended {
		return Outcome{State: Exited, ExitCode: rec.exitCode}, nil
	}
	return Outcome{}, nil
}

func (f *follower) read(text string) (record, error) {
	rec, err := parseRecord(text)
	f.claimed = f.claimed || rec.exists
	if rec.token != "" {
		f.out.expect(rec.token)
		f.err.expect(rec.token)
	}
	return rec, err
}

// look fetches the record, and then what is new in the outputs, in one round trip.
func (f *follower) look(ctx context.Context, s *session) (rec record, err error) {
	outPart, errPart := f.out.next(), f.err.next()
	request := "_look " + shell.Quote(f.name) + "; " + f.out.request(outPart) + "; " + f.err.request(errPart)
	err = s.exchange(ctx, request, func() error {
		text, _, err := s.textFrame()
		if err != nil {
			return err
		}
		living, text, _ := strings.Cut(text, "\n")
		if rec, err = f.read(text); err != nil {
			return err
		}
		if rec.boot == s.contact.BootID {
			for _, pid := range strings.Fields(living) {
				rec.living = append(rec.living, number(pid))
			}
		}
		if err := f.out.receive(s.nextFrame(), outPart); err != nil {
			return err
		}
		return f.err.receive(s.nextFrame(), errPart)
	})
	return rec, err
}
