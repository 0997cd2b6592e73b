package report

import (
	"io"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// Outcome says how a run ended: its result, or else what went wrong and how to carry on.
func (s Source) Outcome(w io.Writer, run *ledger.Run) error {
	return s.write(w, run, func(v *view, p page) {
		v.writeHeadline(p)
		v.writeEnding(p)
	})
}

func (s Source) write(w io.Writer, run *ledger.Run, write func(*view, page)) error {
	v, err := s.view(run)
	if err != nil {
		return err
	}
	p := newPage(w)
	write(v, p)
	return p.Flush()
}

func (v *view) writeHeadline(p page) {
	state := p.as(v.status, statusPhrase(v.status))
	switch {
	case v.lost:
		state = p.as(v.status, "has "+lostWorker) + ", so its status is unknown"
	case v.status == outline.Succeeded:
		state += " in " + Duration(v.took())
	case v.status == outline.Running && v.took() > 0:
		state += ", for " + Duration(v.took()) + " so far"
	case v.End != nil:
		state += " after " + Duration(v.took())
	}
	p.linef("Run %s of %s %s.", p.bold(v.ID), oneLine(v.Plan), state)
	v.writeSelection(p)
}

func (v *view) writeSelection(p page) {
	if !v.Selection.IsZero() {
		p.linef("It is partial: %s", SelectionFlags(v.Selection))
	}
}

func (v *view) writeEnding(p page) {
	if v.End != nil {
		p.lines("  ", cleanLines(v.End.Message))
	}
	if v.Damage != "" {
		p.linef("Its ledger is damaged, so steps may be missing here, and it cannot be resumed: %s", oneLine(v.Damage))
	}
	v.writeTolerated(p)
	v.writeStops(p)
	if v.End != nil && !v.End.Result.IsZero() {
		writeIndented(pageWriter{p}, v.End.Result)
	}
	if !v.status.Done() {
		p.linef("")
	}
	v.writeDebts(p)
	if v.status.Done() {
		return
	}
	if never := v.neverRan(); len(never) > 0 && v.status != outline.Running {
		p.linef("Never ran: %s", oneLine(diag.Abridge(never, 20)))
	}
	if command := v.logsCommand(); command != "" {
		p.linef("Whole output: %s", command)
	}
	if v.supersededBy != "" {
		p.linef("This run cannot be resumed: run %s has gone ahead since.", oneLine(v.supersededBy))
	}
	v.writeChoices(p)
}

func (v *view) writeChoices(p page) {
	for _, choice := range v.choices() {
		p.linef("%s:\n  %s", choice.Purpose, p.bold(choice.Command))
	}
}

// Indented returns a string as it is, and anything else as JSON laid out for reading.
func Indented(result value.Value) string {
	var text strings.Builder
	writeIndented(&text, result)
	return text.String()
}

func writeIndented(w io.Writer, result value.Value) {
	if result.Kind() == value.KindString {
		_, _ = w.Write([]byte(result.Str()))
	} else {
		_ = result.WriteJSON(w, "  ") // what the ledger held can be written
	}
}

// pageWriter takes whole lines.
type pageWriter struct{ page }

func (w pageWriter) Write(lines []byte) (int, error) {
	w.lines("", cleanLines(string(lines)))
	return len(lines), nil
}

// neverRan lists the steps that no execution has finished and this one did not start. A group stands
// for the steps inside it.
func (v *view) neverRan() []string {
	var paths []string
	for _, s := range v.steps {
		if s.status == outline.Pending && !s.doneEarlier && !s.tolerated() && (s.parent == nil || s.parent.status != outline.Pending) {
			paths = append(paths, string(s.path))
		}
	}
	return paths
}
