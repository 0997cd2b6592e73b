package ledger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"starter/internal/state/store"
)

// Writer appends the records of one execution, and keeps the run that they add up to.
// It is safe for concurrent use. After one failure it writes nothing more, so that a ledger can
// be cut short but never has a gap.
type Writer struct {
	ledger    Ledger
	segment   store.Appender // nil for a rehearsal
	execution int
	broken    chan struct{}

	mu     sync.RWMutex // guards the fields below it
	run    *Run
	sum    checksum
	blobs  int
	err    error
	closed bool
	// rehearsed holds the records that have no segment to go to.
	rehearsed []Record
	// waiting holds what AddThen was given since the last sync.
	waiting []func()

	syncing sync.Mutex // held while syncing; guards synced
	synced  Seq
}

// Begin starts the next execution of run, which now belongs to the writer. Of two callers that
// have seen the same number of earlier executions, one fails with fs.ErrExist.
func (l Ledger) Begin(run *Run, begin Begin) (*Writer, error) {
	segment, err := l.Store.Append(segmentKey(run.ID, begin.Execution))
	if err != nil {
		return nil, err
	}
	w := l.begin(run, begin, segment)
	return w, w.Sync()
}

// Begin is Ledger.Begin for a run whose last writer may only be slow. That writer can sync nothing
// once this execution exists, and all that it did sync is read first.
func (r *Reader) Begin(begin Begin) (*Writer, error) {
	segment, err := r.ledger.Store.Append(segmentKey(r.Run.ID, begin.Execution))
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(r.Read(func(Record) {}), r.Run.Whole()); err != nil {
		return nil, errors.Join(err, segment.Close())
	}
	w := r.ledger.begin(r.Run, begin, segment)
	return w, w.Sync()
}

// Rehearse is Begin for a dry run: records change run, and none is stored.
func (l Ledger) Rehearse(run *Run, begin Begin) *Writer { return l.begin(run, begin, nil) }

// Rehearsed returns the records of a dry run, which another process can apply to its own copy of the run.
func (w *Writer) Rehearsed() []Record { return Look(w, func(*Run) []Record { return w.rehearsed }) }

func (l Ledger) begin(run *Run, begin Begin, segment store.Appender) *Writer {
	begin.Format = Format
	w := &Writer{ledger: l, segment: segment, execution: begin.Execution, run: run, broken: make(chan struct{})}
	w.Add(Record{Begin: &begin})
	return w
}

// Add appends a record. Any failure shows in Sync.
func (w *Writer) Add(record Record) { w.add(record, func() {}) }

// add calls added with w.mu held.
func (w *Writer) add(record Record, added func()) {
	record.At = time.Now().UTC()
	var line []byte
	var err error
	if w.segment != nil {
		line, err = json.Marshal(record)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	w.run.Apply(record)
	added()
	if w.segment == nil {
		w.rehearsed = append(w.rehearsed, record)
	}
	if err == nil && w.err == nil && w.segment != nil {
		_, err = w.segment.Write(w.sum.sign(line))
	}
	w.failLocked(err)
}

// Sync returns once every record added so far is durable. Callers that wait together share one
// sync, so its cost does not grow with the number of hosts.
func (w *Writer) Sync() error { return w.syncTo(w.Seq()) }

func (w *Writer) syncTo(wanted Seq) error {
	w.syncing.Lock()
	defer w.syncing.Unlock()
	if w.synced < wanted && w.Err() == nil {
		w.flush()
	}
	return w.Err()
}

// flush is called with w.syncing held.
func (w *Writer) flush() {
	w.mu.Lock()
	waiting := w.waiting
	w.synced, w.waiting = w.run.Seq, nil
	w.mu.Unlock()
	if w.segment != nil {
		w.fail(w.segment.Sync())
		w.fail(w.checkTurn())
	}
	if w.Err() == nil {
		for _, durable := range waiting {
			durable()
		}
	}
}

// syncDelay is the longest that a record of AddThen waits for somebody else's Sync.
const syncDelay = 50 * time.Millisecond

// AddThen is Add for a record that may share the next Sync, which saves one for each quick step.
// That Sync calls durable, which must be quick, before it returns. If writing fails it is never called.
func (w *Writer) AddThen(record Record, durable func()) {
	w.add(record, func() {
		if w.waiting = append(w.waiting, durable); len(w.waiting) > 1 {
			return
		}
		place := w.run.Seq
		time.AfterFunc(syncDelay, func() { _ = w.syncTo(place) }) // Broken shows a failure
	})
}

// ErrOvertaken is the failure of a writer once a later execution has begun.
var ErrOvertaken = errors.New("another worker has taken the run over")

func (w *Writer) checkTurn() error {
	next, err := w.ledger.Store.Open(segmentKey(w.run.ID, w.execution+1), 0)
	if err != nil {
		return store.UnlessMissing(err)
	}
	return errors.Join(ErrOvertaken, next.Close())
}

// Seq returns the place of the latest record.
func (w *Writer) Seq() Seq { return Look(w, func(run *Run) Seq { return run.Seq }) }

// Look calls read with the run, which does not change meanwhile.
func Look[T any](w *Writer, read func(*Run) T) T {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return read(w.run)
}

// Work returns the latest word on unit.
func (w *Writer) Work(unit Unit) Work {
	return Look(w, func(run *Run) Work { return *cmp.Or(run.Work[unit], &Work{}) })
}

// End records how the execution ended, durably.
func (w *Writer) End(end End) error {
	end.Execution = w.execution
	w.Add(Record{End: &end})
	if err := w.Sync(); err != nil || w.segment == nil {
		return err
	}
	audit := Look(w, (*Run).Audit)
	w.fail(put(w.ledger, runKey(w.run.ID, "end.json"), auditedEnd{lastEnd{w.execution, end.Status, time.Now().UTC()}, &audit}))
	return w.Err()
}

var errClosed = errors.New("the ledger is closed")

// Close ends writing. The run no longer changes.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	w.failLocked(errClosed)
	if w.segment == nil {
		return nil
	}
	return w.segment.Close()
}

// Broken is closed once nothing more can be written. Err then says why.
func (w *Writer) Broken() <-chan struct{} { return w.broken }

// Err returns the failure that ended writing, if any.
func (w *Writer) Err() error {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.err
}

func (w *Writer) fail(err error) {
	if err != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.failLocked(err)
	}
}

func (w *Writer) failLocked(err error) {
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("cannot record the run: %w", err)
		close(w.broken)
	}
}
