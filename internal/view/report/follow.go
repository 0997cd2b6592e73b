package report

import (
	"cmp"
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"starter/internal/base/backoff"
	"starter/internal/state/ledger"
)

const pollInterval = 100 * time.Millisecond

// Follower shows an execution's progress: a line for each thing that has happened and, on a
// terminal, a live view of what is running below those. It never reads the terminal or changes
// its mode, and no failure of its own fails the run.
type Follower struct {
	stop context.CancelFunc

	mu        sync.Mutex // held while reading, drawing or paused
	reader    *ledger.Reader
	execution int
	progress  *progress
	out       *os.File
	live      *live // nil unless out is a terminal
	finished  bool
}

// Follow shows one execution of a run, and any that take it over, on stderr until Stop.
// The execution need not have begun.
func (s Source) Follow(id string, execution int, stderr *os.File) (*Follower, error) {
	reader, err := s.Ledger.Follow(id)
	if err != nil {
		return nil, err
	}
	return s.FollowFrom(reader, execution, stderr), nil
}

// FollowFrom is Follow with a reader that may have read earlier executions, and now belongs to the follower.
func (s Source) FollowFrom(reader *ledger.Reader, execution int, stderr *os.File) *Follower {
	polling, stop := context.WithCancel(context.Background())
	f := &Follower{stop: stop, reader: reader, execution: execution, out: stderr}
	f.progress = newProgress(s.Ledger, reader.Run, paletteFor(stderr), !takesSequences(stderr))
	if takesSequences(stderr) {
		f.live = &live{screen: screen{out: stderr}, ledger: s.Ledger, progress: f.progress}
	}
	go f.poll(polling)
	return f
}

func (f *Follower) poll(ctx context.Context) {
	for pause := pollInterval; backoff.Sleep(ctx, pause) == nil; {
		f.mu.Lock()
		began := time.Now()
		f.show(true)
		pause = min(max(pollInterval, 5*time.Since(began)), time.Second) // a bucket is slow, and charges by the request
		f.mu.Unlock()
	}
}

// show prints what is new. Unless more is to come at once, it holds nothing back and leaves no live view.
func (f *Follower) show(more bool) {
	if f.finished {
		return
	}
	present := func() bool { return f.reader.Run.Begin.Execution >= f.execution }
	readErr := f.reader.Read(func(record ledger.Record) {
		if record.Begin != nil {
			f.progress.running = nil // in a takeover, each starts again
		}
		if present() {
			f.progress.take(record)
		}
	})
	lines, err := f.progress.drain(more)
	if err = cmp.Or(readErr, err); err != nil && !more { // otherwise the next poll reads what this one could not
		lines = append(lines, oneLine("Some progress cannot be shown: "+err.Error()))
	}
	switch {
	case f.live != nil:
		f.live.show(lines, more && present() && f.reader.Run.End == nil)
	case len(lines) > 0:
		_, _ = f.out.WriteString(strings.Join(lines, "\n") + "\n") // whoever hosts the run notices a closed terminal
	}
}

// Pause shows what has happened so far, clears the live view and calls ask, which has the terminal
// to itself until it returns.
func (f *Follower) Pause(ask func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.show(false)
	ask()
}

// Stop shows what is left, at once, and clears the live view. Nothing is printed after it returns.
// It waits for a Pause to end.
func (f *Follower) Stop() {
	f.stop()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.show(false)
	f.finished = true
}
