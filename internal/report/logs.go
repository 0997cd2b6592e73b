package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"starter/internal/diag"
	"starter/internal/ledger"
	"starter/internal/outline"
)

// LogQuery says which output to show, and how. Its zero value is all of it, for people.
type LogQuery struct {
	// Step is a step's name as typed; it takes in the steps inside it.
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
			chosen.take(record)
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
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(2 * pollInterval):
		}
	}
}

// noteStream holds what starter itself says about a step or a unit.
const noteStream = "note"

func noteOf(record ledger.Record) (streamID, string) {
	switch {
	case record.Result != nil && troubled(record.Result.Status):
		text := string(record.Result.Status)
		if record.Result.Message != "" {
			text += ": " + record.Result.Message
		}
		return streamID{record.Result.Unit, record.Result.Attempt, noteStream}, text
	case record.Mark != nil:
		return streamID{record.Mark.Unit, 0, noteStream}, record.Mark.Message
	case record.Step != nil && !record.Step.Kept:
		return streamID{ledger.Unit{Step: record.Step.Path}, 0, noteStream}, record.Step.Message
	}
	return streamID{}, ""
}

// selection is a LogQuery that has been checked against its run.
type selection struct {
	LogQuery
	step outline.Path
	// batched are the units in the batches that step names; a unit's own path does not say.
	batched map[ledger.Unit]bool
}

func (c *selection) take(record ledger.Record) {
	if record.Step != nil {
		c.takeStep(*record.Step)
	}
}

func (c *selection) takeStep(event ledger.StepEvent) {
	if c.step.Covers(event.Path) && !c.step.Covers(event.Key) {
		for _, target := range event.Targets {
			c.batched[ledger.Unit{Step: event.Key, Target: target}] = true
		}
	}
}

func (c *selection) covers(unit ledger.Unit) bool {
	return (c.step.Covers(unit.Step) || c.batched[unit]) && (len(c.Targets) == 0 || slices.Contains(c.Targets, unit.Target))
}

func (c *selection) wants(id streamID) bool {
	return (c.Stream == "" || c.Stream == id.name) && (c.Attempt == 0 || c.Attempt == id.attempt) && c.covers(id.Unit)
}

func (s Source) choose(id string, query LogQuery) (*selection, error) {
	c := &selection{LogQuery: query, batched: map[ledger.Unit]bool{}}
	if query.Step == "" && len(query.Targets) == 0 && query.Form != LogRaw {
		return c, nil
	}
	run, err := s.Ledger.Load(id)
	if err != nil {
		return nil, err
	}
	if query.Step != "" {
		if c.step, err = outline.Resolve(run.FillAll(run.Begin.Outline), query.Step); err != nil {
			return nil, err
		}
	}
	for _, step := range run.Steps {
		c.takeStep(step.StepEvent)
	}
	if query.Form == LogRaw {
		return c, c.narrowToOne(run)
	}
	// A run that is still going may yet come to hosts and parts that it has not named.
	if query.Follow && run.End == nil {
		return c, nil
	}
	return c, c.checkNames(run)
}

// checkNames refuses a host or a part that the run never had, which would look like no output.
func (c *selection) checkNames(run *ledger.Run) error {
	hosts, partFound := map[string]bool{}, c.step == c.step.Plain()
	for path, step := range run.Steps {
		partFound = partFound || c.step.Covers(path) || c.step.Covers(step.Key)
		for _, target := range step.Targets {
			hosts[target] = true
		}
	}
	for unit := range run.Work {
		hosts[unit.Target] = true
	}
	delete(hosts, "")
	if !partFound {
		return diag.Problem{Cause: fmt.Sprintf("run %s has no part %q", run.ID, c.step), Remedy: "`starter status " + run.ID + "` lists them"}
	}
	for _, target := range c.Targets {
		if !hosts[target] {
			remedy := oneLine(diag.Suggest(target, slices.Collect(maps.Keys(hosts))))
			return diag.Problem{Cause: fmt.Sprintf("run %s has no host %q", run.ID, target), Remedy: remedy}
		}
	}
	return nil
}

func (c *selection) narrowToOne(run *ledger.Run) error {
	if err := c.checkNames(run); err != nil {
		return err
	}
	var found []string
	var only ledger.Unit
	for unit, work := range run.Work {
		if c.covers(unit) && work.Attempt.Number > 0 {
			found, only = append(found, address(unit)), unit
		}
	}
	if len(found) == 0 {
		return diag.Problem{Cause: "nothing that was asked for has started, so it has no output", Remedy: "see `starter status " + run.ID + "`"}
	}
	if len(found) > 1 {
		slices.Sort(found)
		return diag.Problem{Cause: "--raw gives one stream, and there are several: " + names(found), Remedy: "choose one with --step and --target"}
	}
	latest := run.Work[only].Attempt.Number
	if c.Attempt > latest {
		return diag.Problem{Cause: fmt.Sprintf("%s has had only %s", names(found), Count(latest, "attempt"))}
	}
	c.step, c.Targets, c.batched = only.Step, []string{only.Target}, map[ledger.Unit]bool{}
	c.Stream, c.Attempt = cmp.Or(c.Stream, Stdout), cmp.Or(c.Attempt, latest)
	return nil
}
