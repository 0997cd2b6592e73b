package report

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"starter/internal/base/backoff"
	"starter/internal/state/ledger"
)

// LogQuery says which output to show, and how. Its zero value is all of it, for people.
type LogQuery struct {
	// Step is a step's name as typed; it includes the steps inside it.
	Step    string
	Targets []string
	Stream  string // Stdout or Stderr
	Attempt int
	// Follow goes on until the run ends or loses its worker.
	Follow bool
	Form   LogForm
}

// LogForm is a way to print output.
type LogForm int

// The forms.
const (
	// LogText is cleaned lines, each after its step and host.
	LogText LogForm = iota
	// LogJSON is one object for each line.
	LogJSON
	// LogRaw is the exact bytes of one stream: by default, standard output of the latest attempt.
	LogRaw
)

// ErrLost says that a run that was being followed has lost its worker.
var ErrLost = errors.New("the run has " + lostWorker)

// Logs prints the output of every attempt of every execution, in bounded memory.
func (s Source) Logs(ctx context.Context, w io.Writer, id string, query LogQuery) error {
	chosen, err := s.choose(id, query)
	if err != nil {
		return err
	}
	reader, err := s.Ledger.Follow(id)
	if err != nil {
		return err
	}
	printer := newLogPrinter(w, query.Form)
	lines := newTranscript(s.Ledger, chosen.wants, printer.print)
	for {
		// Asked before reading, so that a worker's last records are never missed.
		alive := query.Follow && s.Alive(id)
		err := reader.Read(func(record ledger.Record) {
			if record.Step != nil {
				chosen.take(*record.Step)
			}
			lines.take(record)
			if note, text := noteOf(record); text != "" && chosen.wants(note) {
				_ = printer.print(note, []byte(text+"\n")) // a failure shows in flush
			}
		})
		last := err != nil || !alive || reader.Run.End != nil
		if err := cmp.Or(lines.poll(last), printer.flush(), err); err != nil {
			return err
		}
		if last && query.Follow && reader.Run.End == nil {
			return ErrLost
		}
		if last {
			return nil
		}
		if backoff.Sleep(ctx, 2*pollInterval) != nil {
			return ctx.Err()
		}
	}
}

// noteStream holds what starter itself says about a step or a unit.
const noteStream = "note"

func noteOf(record ledger.Record) (streamID, string) {
	switch {
	case record.Result != nil && stopsRun(record.Result.Status):
		text := strings.TrimSuffix(string(record.Result.Status)+": "+record.Result.Message, ": ")
		return streamID{record.Result.Unit, record.Result.Attempt, noteStream}, text
	case record.Mark != nil:
		return streamID{record.Mark.Unit, 0, noteStream}, record.Mark.Message
	case record.Step != nil && !record.Step.Kept:
		return streamID{ledger.Unit{Step: record.Step.Path}, 0, noteStream}, record.Step.Message
	}
	return streamID{}, ""
}
