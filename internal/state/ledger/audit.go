package ledger

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/plan/outline"
)

// Origin says who asked for an execution, from where, and with which files. The first release recorded none.
type Origin struct {
	User string `json:"user,omitempty"`
	// Machine and Folder are where the command was typed.
	Machine string `json:"machine,omitempty"`
	Folder  string `json:"folder,omitempty"`
	// Browser is set if a button in the web UI stood for the command.
	Browser bool `json:"browser,omitempty"`
	// Job is the page of the CI job that ran the command. Schedule names the schedule that fired; User made it.
	Job      string `json:"job,omitempty"`
	Schedule string `json:"schedule,omitempty"`
	Commit   string `json:"commit,omitempty"`
	Branch   string `json:"branch,omitempty"`
	// Tree is TreeClean or TreeModified, or "" if git could not say.
	Tree string `json:"tree,omitempty"`
}

// How a git checkout compares with its commit.
const (
	TreeClean    = "clean"
	TreeModified = "modified"
)

// Parameters are an execution's parameters, masked. Given names those that differ from their defaults.
type Parameters struct {
	Values value.Fields `json:"values"`
	Given  []string     `json:"given,omitempty"`
}

// Approval is a yes to a unit's question. It was given by the user of the execution that has it.
type Approval struct {
	Unit
	Question string `json:"question,omitempty"`
	// By is set if somebody gave it in a browser, while the terminal of that user was asking.
	By string `json:"by,omitempty"`
	// Automatic is set if --auto-approve gave it.
	Automatic bool `json:"automatic,omitempty"`
}

// Execution is the audit record of one start or resume.
type Execution struct {
	Number  int       `json:"number"`
	Started time.Time `json:"started"`
	// Ended and Status are empty while it goes on, or if its worker died.
	Ended  time.Time      `json:"ended,omitzero"`
	Status outline.Status `json:"status,omitempty"`
	Origin
	Takeover   bool       `json:"takeover,omitempty"`
	Parameters Parameters `json:"parameters,omitzero"`
	Decisions  []Decision `json:"decisions,omitempty"`
	Approvals  []Approval `json:"approvals,omitempty"`
}

// Audit says who did what in a run, and on which hosts. It is all that is left of a pruned run.
type Audit struct {
	// Hosts are those on which the run made an attempt, or found its work done.
	Hosts      []string    `json:"hosts,omitempty"`
	Executions []Execution `json:"executions"`
}

// Audit returns the run's audit record so far.
func (r *Run) Audit() Audit {
	hosts := map[string]bool{}
	for unit, work := range r.Work {
		if work.Tried() {
			hosts[unit.Target], hosts[work.Attempt.On] = true, true
		}
	}
	delete(hosts, "")
	return Audit{Hosts: slices.Sorted(maps.Keys(hosts)), Executions: slices.Clone(r.executions)}
}

// audit adds a record to the audit record. It is called first, since a Begin clears the questions that it answers.
func (r *Run) audit(record Record) {
	if begin := record.Begin; begin != nil {
		execution := Execution{Number: begin.Execution, Started: record.At, Origin: begin.Origin, Takeover: begin.Takeover, Decisions: begin.Decisions}
		for _, question := range begin.Approve {
			approval := Approval{Unit: question.Unit}
			if work := r.Work[question.Unit]; work != nil && work.Mark != nil {
				approval.Question = work.Mark.Message
			}
			execution.Approvals = append(execution.Approvals, approval)
		}
		r.executions = append(r.executions, execution)
	}
	if len(r.executions) == 0 {
		return // the first record has been lost
	}
	switch latest := &r.executions[len(r.executions)-1]; {
	case record.Parameters != nil:
		latest.Parameters = *record.Parameters
	case record.Approval != nil:
		latest.Approvals = append(slices.Clip(latest.Approvals), *record.Approval)
	case record.End != nil:
		latest.Ended, latest.Status = record.At, record.End.Status
	}
}

// auditedEnd is the whole of end.json.
type auditedEnd struct {
	lastEnd
	Audit *Audit `json:"audit,omitempty"`
}

// Audit reads a run's audit record. For a run that has ended, that costs no reading of records.
func (l Ledger) Audit(run Summary) (Audit, error) {
	if end, _ := get[auditedEnd](l, runKey(run.ID, "end.json")); end.Audit != nil && end.Execution == run.Executions { // otherwise the records say
		return *end.Audit, nil
	}
	whole, err := l.Load(run.ID)
	if err != nil {
		return Audit{}, err
	}
	return whole.Audit(), nil
}

const prunedFolder = "pruned"

// Pruned is the line that is kept of a pruned run. Its header has nothing sealed.
type Pruned struct {
	Header
	Status outline.Status `json:"status"`
	Ended  time.Time      `json:"ended,omitzero"`
	Audit
}

// KeepAudit stores the line that outlasts a run. A run that has lost its header leaves none.
func (l Ledger) KeepAudit(run Summary) error {
	if run.Started.IsZero() {
		return nil
	}
	audit, err := l.Audit(run)
	if err != nil {
		return err
	}
	run.Format, run.Parameters, run.Spec, run.Key = Format, nil, nil, nil
	line, err := json.Marshal(Pruned{run.Header, run.Status, run.Ended, audit})
	if err != nil {
		return err
	}
	return l.Store.Put(prunedFolder+"/"+entryName(run.Header), append(line, '\n'))
}

// History lists the runs, and with pruned also those of which only a line is left, newest first.
func (l Ledger) History(pruned bool) ([]Entry, error) {
	entries, err := l.Entries()
	if err != nil || !pruned {
		return entries, err
	}
	gone, err := l.entriesIn(prunedFolder)
	for _, entry := range gone {
		entry.Pruned = true
		entries = append(entries, entry)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(b.name, a.name) })
	// A prune that was cut short leaves both.
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.name == b.name }), err
}

// Pruned reads the line of an entry that is pruned.
func (l Ledger) Pruned(entry Entry) (Pruned, error) {
	line, err := get[Pruned](l, prunedFolder+"/"+entry.name)
	if err != nil {
		return line, err
	}
	return line, checkFormat("run "+entry.ID, line.Format)
}

// PrunedError is the failure to find a run that has been pruned.
type PrunedError struct{ Run Pruned }

func (e PrunedError) Error() string { return e.Unwrap().Error() }

func (e PrunedError) Unwrap() error {
	return diag.Problem{Cause: "there is no run " + e.Run.ID + " any more: it has been pruned", Remedy: "`starter status " + e.Run.ID + "` shows who did what in it"}
}

// findPruned returns the line of the one pruned run whose id starts with prefix, if that can be read.
func (l Ledger) findPruned(prefix string) (_ Pruned, found bool) {
	entries, err := l.entriesIn(prunedFolder)
	entries = startingWith(entries, prefix)
	if err != nil || len(entries) != 1 {
		return Pruned{}, false
	}
	line, err := l.Pruned(entries[0])
	return line, err == nil
}
