package ledger

import (
	"errors"
	"fmt"
	"time"

	"starter/internal/base/diag"
	"starter/internal/plan/outline"
	"starter/internal/state/store"
)

// Summary is where a run stands. For one that has ended, it costs no reading of records.
type Summary struct {
	Header
	Executions int
	// Status is how the latest execution ended. It is running if there is no end, whether or not
	// the worker lives.
	Status outline.Status
	Ended  time.Time
	// SupersededBy is the later run that has made this one impossible to resume.
	SupersededBy string
}

// Resumable reports whether the run has unfinished work that a resume may take up.
func (s Summary) Resumable() bool {
	return s.Status != outline.Succeeded && s.SupersededBy == "" && s.Damage == ""
}

// HoldsEstate reports whether the run is under way, waits for a decision or has lost its worker.
func (s Summary) HoldsEstate() bool {
	return s.Status == outline.Running || s.Status == outline.Waiting || s.Status == outline.Unknown
}

type lastEnd struct {
	Execution int            `json:"execution"`
	Status    outline.Status `json:"status"`
	At        time.Time      `json:"at"`
}

// lastEnd reads end.json. It only repeats a record, so a damaged one counts as missing.
func (l Ledger) lastEnd(id string) (lastEnd, error) {
	end, err := get[lastEnd](l, runKey(id, "end.json"))
	if errors.Is(err, ErrDamaged) || err == nil && end.Status == "" {
		return lastEnd{}, nil
	}
	return end, store.UnlessMissing(err)
}

// Summary says where the run stands by its records. It leaves out SupersededBy, which they do not hold.
func (r *Run) Summary() Summary {
	summary := Summary{Header: r.Header, Executions: r.Begin.Execution, Status: outline.Running}
	if r.End != nil {
		summary.Status, summary.Ended = r.End.Status, r.EndedAt
	}
	return summary
}

// Summary reads a run's summary.
func (l Ledger) Summary(id string) (Summary, error) {
	header, err := l.Header(id)
	if err != nil {
		return Summary{}, err
	}
	executions, listErr := l.executions(id)
	end, endErr := l.lastEnd(id)
	successor, successorErr := l.SupersededBy(id)
	summary := Summary{Header: header, Executions: end.Execution, Status: end.Status, Ended: end.At}
	if end.Execution < max(executions, 1) {
		// The run is under way, or its worker was killed, perhaps between its last record and end.json.
		run, err := l.Load(id)
		if err != nil {
			return summary, err
		}
		if summary = run.Summary(); summary.Executions < executions { // killed before its first record
			summary.Executions, summary.Status, summary.Ended = executions, outline.Running, time.Time{}
		}
	}
	summary.SupersededBy = successor
	return summary, errors.Join(listErr, endErr, successorErr)
}

// SupersededBy returns the later run that has made this one impossible to resume, or "".
func (l Ledger) SupersededBy(id string) (string, error) {
	successor, err := get[string](l, runKey(id, "superseded.json"))
	if errors.Is(err, ErrDamaged) {
		return "(unknown)", nil
	}
	return successor, store.UnlessMissing(err)
}

// Supersede records that run id can no longer be resumed, because run by has gone ahead.
func (l Ledger) Supersede(id, by string) error { return put(l, runKey(id, "superseded.json"), by) }

// Whole returns nil unless the run is damaged. A resume could then repeat the work whose record is lost.
func (h Header) Whole() error {
	if h.Damage == "" {
		return nil
	}
	return diag.Problem{
		Cause:  fmt.Sprintf("run %s cannot be carried on, since its ledger is damaged: %s", h.ID, h.Damage),
		Remedy: fmt.Sprintf("restore the store from a backup; or give the run up with `starter cancel --force %s`, and start a new one", h.ID),
	}
}
