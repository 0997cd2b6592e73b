package ledger

import (
	"cmp"
	"slices"
	"time"

	"starter/internal/plan/outline"
)

// Seq orders the records of a run. The first is 1.
type Seq int

// Run is where a run stands: the sum of its records so far.
type Run struct {
	Header
	// Begin and End are the latest execution's. End is nil while it goes on, or if its worker died.
	Begin     Begin
	BeganAt   time.Time
	End       *End
	EndedAt   time.Time
	Steps     map[outline.Path]*Step
	Work      map[Unit]*Work
	Decisions Decisions
	// Outlines are those of the executions, oldest first. Listed has the step of each unit.
	Outlines      [][]outline.Step
	Listed        map[Unit]Listing
	SecretsPolicy SecretsPolicy
	// Redone is the place of the latest attempt at work that had finished.
	Redone Seq
	// Made holds, by the key of a program, the call that each of its units serves.
	Made map[outline.Path]map[Unit]Sequenced[*Call]
	// Machines holds each machine that an attempt has reached.
	Machines map[string]bool
	// Sightings are by query, and StateChanges by Terraform state; both oldest first.
	Sightings    map[string][]Sequenced[Sighting]
	StateChanges map[string][]Sequenced[outline.Path]
	Secrets      [][]byte
	Footholds    [][]byte
	Seq          Seq
	// Asked is the place of the latest Begin that is no takeover.
	Asked Seq

	began      Seq // the place of Begin
	programs   map[outline.Path]program
	executions []Execution
}

// Sequenced is something with its place in the ledger.
type Sequenced[T any] struct {
	Seq  Seq
	Item T
}

// Step is the latest word on a step. It is pending in the present execution unless Execution
// is the run's.
type Step struct {
	StepEvent
	Execution int
	// Order is the place of the step's first event in Execution.
	Order Seq
	// Started and Ended span the step's work. For a kept step that is in an earlier execution.
	Started, Ended time.Time
	// WasDone is set if the step's last end, in whichever execution, was a success.
	WasDone bool
	// Successes has the place and the execution of each such end.
	Successes []Sequenced[int]

	lastStarted, lastEnded time.Time
}

// Work is the latest word on a unit.
type Work struct {
	Attempt Attempt // Number is 0 if there has been none
	Began   Seq
	BeganAt time.Time
	// Result is nil while Attempt is open.
	Result  *Result
	Ended   Seq
	EndedAt time.Time
	// Adopted is set if Result is an earlier success, recorded again for a new input.
	Adopted bool
	// Stdout and Stderr name the blobs that an open attempt is streaming to.
	Stdout, Stderr string
	// Mark is set if it is from this execution, and newer than Attempt and Result.
	Mark *Mark
	// Setback is the latest Mark with a Machine, from any execution, if it is newer than Attempt and Result.
	Setback Sequenced[*Mark]
	// Approved is set when the operator has said yes to the question that Attempt asked.
	Approved bool
	// Failures counts the attempts that have failed since Run.Asked.
	Failures int
	// Changed is the place of the latest attempt that changed something, or may have.
	Changed Seq
	// Spent counts attempts that were made under this unit's name, for work that has moved.
	Spent int
	// left has the machines of earlier attempts, apart from Attempt's own unless the unit has come back to it.
	left []string
	// Tidied is set once the host is known to have removed Attempt's output.
	Tidied bool
}

// NextAttempt returns the number of the unit's next attempt.
func (w Work) NextAttempt() int { return max(w.Attempt.Number, w.Spent) + 1 }

// NextOffset returns the Offset of the unit's next attempt, on this machine. It is 0 wherever another could repeat a number there.
func (w Work) NextOffset(machine string) int {
	switch {
	case w.Spent > 0 || slices.Contains(w.left, machine):
		return 0
	case w.Attempt.Machine == machine:
		return w.Attempt.Offset
	}
	return w.Attempt.Number
}

// Open reports whether an attempt was dispatched, or about to be, and has no result.
func (w Work) Open() bool { return w.Attempt.Number > 0 && w.Result == nil }

// Tried reports whether the unit has had an attempt, or has been found done without one.
func (w Work) Tried() bool { return w.Attempt.Number > 0 || w.Result != nil }

// Finished reports whether the unit's result leaves nothing to do.
func (w Work) Finished() bool { return w.Result != nil && w.Result.Status.Done() }

// DoneSince returns the place from which the unit's result speaks for the machine.
func (w Work) DoneSince() Seq {
	if w.Result != nil && w.Result.Status == outline.Skipped {
		return w.Ended // its `unless` held, and there was no attempt
	}
	return w.Began
}

// Machine returns the machine that the unit's latest result or attempt belongs to.
func (w Work) Machine() string {
	if w.Result != nil {
		return w.Result.Machine
	}
	return w.Attempt.Machine
}

// Standing returns the unit's status and the reason for it.
func (w Work) Standing() (outline.Status, string) {
	switch {
	case w.Mark != nil:
		return w.Mark.Status, w.Mark.Message
	case w.Result != nil:
		return w.Result.Status, w.Result.Message
	case w.Open():
		return outline.Running, ""
	}
	return outline.Pending, ""
}

// NewRun returns a run with no records.
func NewRun(header Header) *Run {
	return &Run{
		Header:       header,
		Steps:        map[outline.Path]*Step{},
		Listed:       map[Unit]Listing{},
		Work:         map[Unit]*Work{},
		Made:         map[outline.Path]map[Unit]Sequenced[*Call]{},
		programs:     map[outline.Path]program{},
		Machines:     map[string]bool{},
		Sightings:    map[string][]Sequenced[Sighting]{},
		StateChanges: map[string][]Sequenced[outline.Path]{},
	}
}

// Apply takes in the run's next record.
func (r *Run) Apply(record Record) {
	r.Seq++
	r.audit(record)
	switch {
	case record.Begin != nil:
		r.begin(record.At, *record.Begin)
	case record.Step != nil:
		r.step(record.At, *record.Step)
	case record.Call != nil:
		r.call(record.Call)
	case record.Attempt != nil:
		r.attempt(record.At, *record.Attempt)
	case record.Stream != nil && record.Stream.Stderr:
		r.work(record.Stream.Unit).Stderr = record.Stream.Blob
	case record.Stream != nil:
		r.work(record.Stream.Unit).Stdout = record.Stream.Blob
	case record.Result != nil:
		r.result(record.At, record.Result)
	case record.Mark != nil:
		r.mark(record.Mark)
	case record.Handover != nil:
		r.work(record.Handover.Unit).Attempt.Worker = record.Handover.Worker
	case record.Move != nil:
		r.move(*record.Move)
	case record.Sighting != nil:
		query := record.Sighting.Query
		r.Sightings[query] = append(r.Sightings[query], Sequenced[Sighting]{r.Seq, *record.Sighting})
	case record.Secret != nil:
		r.Secrets = append(r.Secrets, record.Secret)
	case record.Foothold != nil:
		r.Footholds = append(r.Footholds, record.Foothold)
	case record.End != nil:
		r.End, r.EndedAt = record.End, record.At
		for _, work := range r.Work {
			work.Tidied = work.Tidied || r.End.Tidied && work.Began > r.began && work.Result != nil
		}
	}
}

func (r *Run) work(unit Unit) *Work {
	if r.Work[unit] == nil {
		r.Work[unit] = &Work{}
	}
	return r.Work[unit]
}

func (r *Run) begin(at time.Time, begin Begin) {
	r.Begin, r.began, r.BeganAt, r.End = begin, r.Seq, at, nil
	r.Outlines = append(r.Outlines, begin.Outline)
	r.SecretsPolicy = cmp.Or(begin.Secrets, r.SecretsPolicy)
	for _, decision := range begin.Decisions {
		r.Decisions = append(r.Decisions, Sequenced[Decision]{r.Seq, decision})
	}
	if !begin.Takeover {
		r.Asked = r.Seq
	}
	for _, work := range r.Work {
		if work.Mark = nil; !begin.Takeover {
			work.Failures = 0
		}
	}
	for _, question := range begin.Approve {
		if work := r.work(question.Unit); work.Attempt.Number == question.Attempt {
			work.Approved = true
		}
	}
}

// Questions returns what the run is waiting to have approved.
func (r *Run) Questions() []Question {
	var questions []Question
	for unit, work := range r.Work {
		if work.Mark != nil && work.Mark.Question {
			questions = append(questions, Question{unit, work.Attempt.Number})
		}
	}
	return questions
}

func (r *Run) step(at time.Time, event StepEvent) {
	step := r.Steps[event.Path]
	if step == nil {
		step = &Step{}
		r.Steps[event.Path] = step
	}
	if step.Execution != r.Begin.Execution {
		step.Execution, step.Order, step.Started, step.Ended = r.Begin.Execution, r.Seq, at, time.Time{}
	} else if event.Status != outline.Running {
		event.Key, event.Targets, event.Parts = step.Key, step.Targets, step.Parts
	}
	step.StepEvent = event
	if event.Status == outline.Running {
		for _, target := range event.Targets {
			r.Listed[Unit{event.Key, target}] = Listing{event.Path, r.Begin.Execution}
		}
		return
	}
	if event.Status.Done() {
		step.Successes = append(step.Successes, Sequenced[int]{r.Seq, r.Begin.Execution})
	}
	step.Ended, step.WasDone = at, event.Status.Done()
	if event.Kept && !step.lastEnded.IsZero() {
		step.Started, step.Ended = step.lastStarted, step.lastEnded
	}
	step.lastStarted, step.lastEnded = step.Started, step.Ended
}

func (r *Run) result(at time.Time, result *Result) {
	work := r.work(result.Unit)
	if result.Attempt < work.Attempt.Number {
		return // from a worker that had lost the run
	}
	if work.Result == nil || result.Status == outline.Skipped {
		work.EndedAt = at // otherwise it is the same result, kept for a new input
	}
	if result.Status == outline.Failed {
		work.Failures++
	}
	if result.Changed && !result.Carried && work.Result == nil {
		work.Changed = work.Began
	}
	work.Adopted = work.Result != nil && work.Result.Status == outline.Succeeded && result.Status == outline.Succeeded
	work.Result, work.Ended, work.Mark, work.Setback = result, r.Seq, nil, Sequenced[*Mark]{}
}

func (r *Run) mark(mark *Mark) {
	work := r.work(mark.Unit)
	if work.Mark = mark; mark.Machine != "" {
		work.Setback = Sequenced[*Mark]{r.Seq, mark}
	}
	if !mark.Deadline.IsZero() {
		work.Attempt.Deadline = mark.Deadline
	}
}

func (r *Run) attempt(at time.Time, attempt Attempt) {
	work := r.work(attempt.Unit)
	if work.Finished() {
		r.Redone = r.Seq
	}
	if work.Attempt.Number > 0 && work.Attempt.Machine != attempt.Machine {
		work.left = append(slices.Clip(work.left), work.Attempt.Machine)
	}
	*work = Work{Attempt: attempt, Began: r.Seq, BeganAt: at, Failures: work.Failures, Changed: work.Changed, Spent: work.Spent, left: work.left}
	r.Machines[attempt.Machine] = true
	if attempt.State != "" {
		r.StateChanges[attempt.State] = append(r.StateChanges[attempt.State], Sequenced[outline.Path]{r.Seq, attempt.Step})
	}
}
