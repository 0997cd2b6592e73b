package report

import (
	"io"
	"strings"
	"time"

	"starter/internal/base/lists"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// Listed is one run in a list of runs.
type Listed struct {
	ID           string         `json:"id"`
	Plan         string         `json:"plan"`
	Status       outline.Status `json:"status"`
	Estate       string         `json:"estate"`
	Folder       string         `json:"folder"`
	Started      time.Time      `json:"started,omitzero"`
	Ended        time.Time      `json:"ended,omitzero"`
	Executions   int            `json:"executions"`
	Resumable    bool           `json:"resumable"`
	SupersededBy string         `json:"superseded_by,omitempty"`
	// Message says that the run is damaged, or has lost its worker.
	Message string `json:"message,omitempty"`

	PlanFile    string            `json:"plan_file,omitempty"`
	Environment string            `json:"environment,omitempty"`
	Partial     outline.Selection `json:"partial,omitzero"`
	Audit       ledger.Audit      `json:"audit"`
	// Pruned is set if nothing more is left of the run.
	Pruned bool `json:"pruned,omitempty"`
	AdHoc  bool `json:"-"`
}

// ListPruned describes a run of which only a line is left.
func ListPruned(run ledger.Pruned) Listed {
	return Listed{
		ID: run.ID, Plan: run.Plan, Status: run.Status, Estate: run.Estate, Folder: run.Folder, Started: run.Started, Ended: run.Ended,
		Executions: len(run.Executions), PlanFile: run.PlanFile, Environment: run.Environment, Partial: run.Selection, Audit: run.Audit, Pruned: true,
	}
}

// List describes runs. One that cannot be read is listed with the cause.
func (s Source) List(entries []ledger.Entry) []Listed { return lists.Map(entries, s.listed) }

func (s Source) listed(entry ledger.Entry) Listed {
	run, err := s.readListed(entry)
	if err != nil {
		return Listed{ID: entry.ID, Status: outline.Unknown, Message: err.Error(), Pruned: entry.Pruned}
	}
	return run
}

func (s Source) readListed(entry ledger.Entry) (Listed, error) {
	if entry.Pruned {
		run, err := s.Ledger.Pruned(entry)
		return ListPruned(run), err
	}
	read := func() (ledger.Summary, error) { return s.Ledger.Summary(entry.ID) }
	run, err := read()
	if err != nil {
		return Listed{}, err
	}
	run, lost, err := s.standing(run, read)
	if err != nil {
		return Listed{}, err
	}
	listed := Listed{
		ID: entry.ID, Plan: run.Plan, Status: run.Status, Estate: run.Estate, Folder: run.Folder, Started: run.Started,
		Ended: run.Ended, Executions: run.Executions, Resumable: run.Resumable() && run.Status != outline.Running,
		SupersededBy: run.SupersededBy, Message: run.Damage, AdHoc: run.AdHoc, PlanFile: run.PlanFile, Environment: run.Environment, Partial: run.Selection,
	}
	if lost && run.Damage == "" {
		listed.Message = lostWorker
	}
	listed.Audit, err = s.Ledger.Audit(run)
	return listed, err
}

// Runs prints a table of runs.
func Runs(w io.Writer, runs []Listed) error {
	p := newPage(w)
	rows := [][]string{{"RUN", "STATUS", "STARTED", "TIME", "USER", "COMMIT", "PLAN", "ESTATE", "PARAMETERS", "NOTE"}}
	for _, run := range runs {
		var started, took string
		if !run.Started.IsZero() {
			started = localTime(run.Started)
		}
		if run.Status == outline.Running {
			run.Ended = time.Now()
		}
		if !run.Ended.IsZero() {
			took = Duration(max(0, run.Ended.Sub(run.Started)))
		}
		user, commit, given := auditCells(run.Audit)
		rows = append(rows, []string{oneLine(run.ID), p.status(run.Status), started, took, user, commit, oneLine(run.Plan), oneLine(run.Estate), given, oneLine(run.Note())})
	}
	p.table(rows)
	return p.Flush()
}

// User names who started the run.
func (l Listed) User() string {
	user, _, _ := auditCells(l.Audit)
	return user
}

// Note says in a few words what the status leaves out.
func (l Listed) Note() (note string) {
	switch {
	case l.SupersededBy != "":
		note = "superseded by " + l.SupersededBy
	case l.Message != "":
		note = l.Message
	case l.Pruned:
		note = "pruned"
	case l.Resumable:
		note = "can be resumed"
	case l.Executions > 1:
		note = "resumed " + Count(l.Executions-1, "time")
	}
	if !l.Partial.IsZero() {
		return strings.TrimSuffix("partial, "+note, ", ")
	}
	return note
}
