// Package adhoc shows an ad hoc run as Bolt would: each host's result as it comes, and a summary.
package adhoc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"starter/internal/bolt/action"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/view/report"
)

const pollInterval = 100 * time.Millisecond

// Watcher follows one execution of an ad hoc run.
type Watcher struct {
	action    action.Action
	results   action.Reader
	execution int
	// human gets Bolt's text, and is nil if that is not wanted. notes gets what Bolt would not say.
	human, notes io.Writer
	stop         chan struct{}

	mu      sync.Mutex // held while reading, printing or paused
	reader  *ledger.Reader
	ended   []action.Result // in order of completion
	seen    map[string]bool
	stopped bool
	err     error
	// readErr is that of the latest read, which goes on from where a failed one stopped.
	readErr error
}

// Watch starts to follow an execution. human may be nil.
func Watch(results action.Reader, id string, execution int, a action.Action, human, notes io.Writer) (*Watcher, error) {
	reader, err := results.Ledger.Follow(id)
	if err != nil {
		return nil, err
	}
	w := &Watcher{
		action: a, results: results, execution: execution, human: human, notes: notes,
		stop: make(chan struct{}), reader: reader, seen: map[string]bool{},
	}
	go func() {
		for {
			select {
			case <-w.stop:
				return
			case <-time.After(pollInterval):
				w.Pause(func() {})
			}
		}
	}()
	return w, nil
}

// Pause shows what has happened so far, and calls ask, which has the terminal to itself.
func (w *Watcher) Pause(ask func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.stopped && w.err == nil {
		w.readErr = w.reader.Read(w.take)
	}
	ask()
}

func (w *Watcher) take(record ledger.Record) {
	switch {
	case w.reader.Run.Begin.Execution < w.execution: // a later one may take over from a lost worker
	case record.Notice != "":
		fmt.Fprintln(w.notes, report.Clean(record.Notice))
	case record.Attempt != nil && w.human != nil && w.isLast(record.Attempt.Unit):
		fmt.Fprintf(w.human, "Started on %s...\n", report.Clean(record.Attempt.Target))
	case record.Result != nil && w.isLast(record.Result.Unit) && record.Result.Status == outline.Succeeded:
		w.settle(record.Result.Unit)
	case record.Result != nil && w.isLast(record.Result.Unit) && record.Result.Status == outline.Failed && w.execution == 1:
		w.settle(record.Result.Unit) // a resume may yet try again what it has only collected
	case record.Mark != nil && record.Mark.Status == outline.Failed:
		w.settle(record.Mark.Unit)
	case record.Mark != nil && (record.Mark.Question || record.Mark.Status == outline.Running):
		fmt.Fprintln(w.notes, report.Clean(record.Mark.Target+": "+record.Mark.Message))
	}
}

// isLast reports whether a unit belongs to the action itself, and not to a step that readies hosts for it.
func (w *Watcher) isLast(unit ledger.Unit) bool {
	steps := w.reader.Run.Begin.Outline
	return string(unit.Step) == steps[len(steps)-1].Name
}

func (w *Watcher) settle(unit ledger.Unit) {
	if w.seen[unit.Target] {
		return
	}
	var work ledger.Work
	if found := w.reader.Run.Work[unit]; found != nil {
		work = *found
	}
	result, err := w.results.Result(w.action, unit.Target, work)
	w.seen[unit.Target], w.err = true, cmp.Or(w.err, err)
	if w.human == nil {
		w.ended = append(w.ended, result)
		return
	}
	w.ended = append(w.ended, action.Result{Target: result.Target, Status: result.Status})
	var log string
	if w.action.Kind == action.Apply && work.Mark == nil && work.Result != nil {
		log, err = w.results.Ledger.Tail(work.Result.Stdout, work.Result.Stdout.Size)
		w.err = cmp.Or(w.err, err)
	}
	writeResult(w.human, result, log)
}

// Stop shows what is left, and returns every target's result in order of completion. One that has
// been shown has only its target and status. The error is also the run's own, if it never got as far as its hosts.
func (w *Watcher) Stop() ([]action.Result, error) {
	close(w.stop)
	w.Pause(func() {
		w.stopped, w.err = true, cmp.Or(w.err, w.readErr)
		run := w.reader.Run
		if run.End == nil {
			return
		}
		cause := run.End.Message
		for _, shape := range slices.Backward(run.Begin.Outline) {
			if step := run.Steps[outline.Path(shape.Name)]; step != nil && step.Execution >= w.execution {
				cause = cmp.Or(cause, step.Message)
				for _, target := range step.Targets {
					w.settle(ledger.Unit{Step: step.Key, Target: target})
				}
			}
		}
		if len(w.ended) == 0 && !run.End.Status.Done() {
			w.err = cmp.Or(w.err, errors.New(cmp.Or(cause, string(run.End.Status))))
		}
	})
	return w.ended, w.err
}
