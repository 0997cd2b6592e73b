package report

import (
	"io"
	"time"

	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// maxStream is the most of one stream that the JSON document holds.
const maxStream = 16 << 20

type timing struct {
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	Seconds float64   `json:"seconds,omitempty"`
}

func (v *view) timing(started, ended time.Time) timing {
	return timing{started, ended, float64(v.span(started, ended).Milliseconds()) / 1000}
}

// comparison is what a step or a host says of changes. Only a check has findings.
type comparison struct {
	Finding Finding         `json:"finding,omitempty"`
	Changes []ledger.Change `json:"changes,omitempty"`
}

func (v *view) comparison(finding Finding, u unit) comparison {
	if !v.Begin.Check {
		finding = ""
	}
	return comparison{finding, u.changes()}
}

type runFields struct {
	ID           string            `json:"id"`
	Plan         string            `json:"plan"`
	Status       outline.Status    `json:"status"`
	Result       value.Value       `json:"result"`
	Estate       string            `json:"estate"`
	Execution    int               `json:"execution"`
	Message      string            `json:"message,omitempty"`
	SupersededBy string            `json:"superseded_by,omitempty"`
	Next         []string          `json:"next,omitempty"`
	Owed         []debt            `json:"owed,omitempty"`
	Finding      Finding           `json:"finding,omitempty"`
	Hosts        []hostCounts      `json:"hosts"`
	Environment  string            `json:"environment,omitempty"`
	Partial      outline.Selection `json:"partial,omitzero"`
	Audit        ledger.Audit      `json:"audit"`
	timing
}

type stepFields struct {
	Name    outline.Path   `json:"name"`
	Status  outline.Status `json:"status"`
	Kind    string         `json:"kind"`
	Message string         `json:"message,omitempty"`
	Kept    bool           `json:"kept,omitempty"`
	Caught  bool           `json:"caught,omitempty"`
	Changed bool           `json:"changed"`
	comparison
	timing
}

type targetFields struct {
	Target   string         `json:"target"`
	Status   outline.Status `json:"status"`
	ExitCode *int           `json:"exit_code"`
	Changed  bool           `json:"changed"`
	Attempts int            `json:"attempts"`
	On       string         `json:"run_on,omitempty"`
	Message  string         `json:"message,omitempty"`
	Kept     bool           `json:"kept,omitempty"`
	comparison
	timing
}

// JSON prints the run as one document. Output is streamed, so memory does not grow with it.
func (s Source) JSON(w io.Writer, run *ledger.Run) error {
	v, err := s.view(run)
	if err != nil {
		return err
	}
	fields := runFields{
		ID: v.ID, Plan: v.Plan, Status: v.status, Estate: v.Estate, Execution: v.Begin.Execution,
		SupersededBy: v.supersededBy, Owed: v.debts(), timing: v.timing(v.BeganAt, time.Time{}),
	}
	fields.Environment, fields.Partial, fields.Audit = v.Environment, v.Selection, v.Audit()
	if v.End != nil {
		fields.Result, fields.Message, fields.timing = v.End.Result, v.End.Message, v.timing(v.BeganAt, v.EndedAt)
	}
	if v.lost {
		fields.Message = "the run has " + lostWorker
	}
	fields.Next = lists.Map(v.choices(), func(c Choice) string { return c.Command })
	if fields.Hosts = v.countByHost(); v.Begin.Check {
		fields.Finding, fields.Next, fields.Owed = v.verdict(), nil, nil
	}
	e := newEncoder(w)
	e.object(fields)
	e.raw(`,"steps":`)
	list(e, v.steps, func(s *step) { v.encodeStep(e, s) })
	e.raw("}\n")
	return e.flush()
}

func (v *view) encodeStep(e *encoder, s *step) {
	own, hostless := s.own()
	e.object(stepFields{s.path, s.status, s.kind, s.note(), s.kept, s.caught, s.changed(), v.comparison(s.finding(), own), v.timing(s.started, s.ended)})
	if hostless {
		v.encodeOutput(e, own.work)
	}
	e.raw(`,"targets":`)
	list(e, s.hosts(), func(u unit) {
		fields := targetFields{
			Target: u.Target, Status: u.status, Attempts: u.work.Attempt.Number, On: u.work.Attempt.On,
			Message: u.message, Kept: u.kept, comparison: v.comparison(u.finding(), u), timing: v.timing(u.work.BeganAt, u.work.EndedAt),
		}
		if result := u.work.Result; result != nil {
			fields.ExitCode, fields.Changed = result.ExitCode, result.Changed
		}
		e.object(fields)
		v.encodeOutput(e, u.work)
		e.raw("}")
	})
	e.raw("}")
}

func (v *view) encodeOutput(e *encoder, work ledger.Work) {
	stdout, stderr, err := outputs(v.ledger, work)
	e.fail(err)
	v.encodeStream(e, "stdout", stdout)
	v.encodeStream(e, "stderr", stderr)
	if max(stdout.Size, stderr.Size) > maxStream {
		e.raw(`,"truncated":true`)
	}
}

func (v *view) encodeStream(e *encoder, name string, output ledger.Output) {
	stream, err := v.ledger.Open(output, max(0, output.Size-maxStream))
	if err != nil {
		e.fail(err)
		return
	}
	e.raw(`,"` + name + `":`)
	e.text(io.LimitReader(stream, maxStream))
	e.fail(stream.Close())
}
