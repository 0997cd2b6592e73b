package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"starter/internal/base/lists"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// Detail is all that Status says of a run, for the web pages to lay out. Its text has not been cleaned.
// It is valid until its Watch is next used.
type Detail struct {
	*ledger.Run
	Status outline.Status
	// Lost is set if the latest execution has no end, and no worker to give it one.
	Lost         bool
	SupersededBy string
	Took         time.Duration
	Executions   []Execution
	// Attempts holds each unit's, oldest first.
	Attempts map[ledger.Unit][]Attempt
	// Steps holds every step and part, each before those inside it.
	Steps []StepDetail
	// Stops are the steps that kept the run from succeeding, and Tolerated those whose failure did not.
	Stops, Tolerated []Stop
	Choices          []Choice
	Owed             []debt
}

// Execution is the first start of a run, or one resume. Its status is unknown if it lost its worker.
type Execution struct {
	ledger.Execution
	// Begin is nil if the execution began while the run was being read.
	Begin *ledger.Begin
}

// Notes says who started the execution, with which files and parameters, and what they decided.
func (e Execution) Notes() []string {
	notes := []string{strings.TrimLeft(oneLine(startedBy(e.Execution)), ", ")}
	for _, row := range AuditRows(e.Execution)[1:] {
		notes = append(notes, row[1])
	}
	return notes
}

// StepDetail is a step of the plan, or one part of a step that repeats.
type StepDetail struct {
	Timing
	Path outline.Path
	Kind string
	// Summary is the line that Status shows, and Note is all that the step says of itself.
	Summary, Note string
	Caught        bool
	Units         []UnitDetail
}

// UnitDetail is a step's work for one target.
type UnitDetail struct {
	ledger.Unit
	Status        outline.Status
	Message       string
	Kept, Changed bool
	Took          time.Duration
}

// Detail reads what is new, and returns where the run stands.
func (w *Watch) Detail() (*Detail, error) {
	if err := w.reader.Read(w.take); err != nil {
		return nil, err
	}
	v, err := w.source.view(w.reader.Run)
	if err != nil {
		return nil, err
	}
	d := &Detail{
		Run: v.Run, Status: v.status, Lost: v.lost, SupersededBy: v.supersededBy, Took: v.took(),
		Attempts: w.attempts, Stops: v.describeStops(false), Tolerated: v.describeStops(true), Owed: v.debts(), Choices: v.choices(),
	}
	for _, audited := range v.Audit().Executions {
		e := Execution{Execution: audited, Begin: w.begins[audited.Number]}
		if e.Status = cmp.Or(e.Status, outline.Unknown); e.Number == v.Begin.Execution {
			e.Status = v.status
		}
		d.Executions = append(d.Executions, e)
	}
	for _, s := range v.steps {
		units := lists.Map(s.units, func(u unit) UnitDetail {
			return UnitDetail{u.Unit, u.status, u.message, u.kept, u.changed(), v.span(u.work.BeganAt, u.work.EndedAt)}
		})
		d.Steps = append(d.Steps, StepDetail{v.timingOf(s), s.path, s.kind, s.detail(), s.note(), s.caught, units})
	}
	return d, nil
}

// describeStops leaves out the questions that `approve` answers, which ledger.Run lists.
func (v *view) describeStops(tolerated bool) (stops []Stop) {
	for _, parts := range v.stops(tolerated) {
		stopped := stoppedUnits(parts...)
		failed := slices.DeleteFunc(slices.Clone(stopped), unit.asks)
		stop := v.stopOf(parts, failed)
		if tolerated {
			stop.Status, stop.Phrase = outline.Failed, statusPhrase(outline.Failed)
		}
		if len(failed) > 0 || len(stopped) == 0 {
			stops = append(stops, stop)
		}
	}
	slices.SortStableFunc(stops, func(a, b Stop) int { return rank(a.Status) - rank(b.Status) })
	return stops
}
