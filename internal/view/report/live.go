package report

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"starter/internal/base/lists"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

const (
	maxLiveRows = 24
	// rowsPerStep is the most that one step gets for its hosts and their output.
	rowsPerStep = 8
)

// live is the view of what is running now. Its cost depends on the window, not on the run: only
// what fits is looked at.
type live struct {
	screen   screen
	ledger   ledger.Ledger
	progress *progress
	total    int
	// seen is what the last frame knew of each stream that it showed, and next is this frame's.
	seen, next map[string]streamTail
}

// streamTail is the end of a growing stream.
type streamTail struct {
	size  int64
	grew  time.Time
	lines []string
}

// show prints lines that stay and, if open, the live view below them.
func (l *live) show(lines []string, open bool) {
	width, height := l.screen.size()
	var frame []string
	if open && l.screen.inForeground() {
		// The cursor has a row of its own. Half the window is left, where it can be, for the frame
		// to grow into if a resize rewraps it: what scrolls off the top cannot be erased.
		frame = l.frame(min(max(height/2, rowsPerStep), height-2, maxLiveRows))
	}
	l.screen.draw(lines, frame, width)
}

func (l *live) frame(rows int) []string {
	if rows < 1 {
		return nil
	}
	p := l.progress
	steps := slices.DeleteFunc(slices.Clone(p.running), func(step *ledger.Step) bool { return p.containers[step.Path] })
	shown := steps[:min(len(steps), rows-1)]
	spare := rows - 1 - len(shown)
	l.seen, l.next = l.next, map[string]streamTail{}
	var frame []string
	for i, step := range shown {
		units := unitsOf(p.run, step)
		left := len(shown) - i
		details := l.details(units, min((spare+left-1)/left, rowsPerStep))
		spare -= len(details)
		frame = append(append(frame, l.heading(step, units)), details...)
	}
	return append(frame, l.footer(len(steps)))
}

func (l *live) heading(step *ledger.Step, units []unit) string {
	p := l.progress
	hosts := onHosts(step.Targets)
	if len(units) > 1 {
		hosts = " (" + tally(units) + ")"
	}
	return p.as(outline.Running, fmt.Sprintf("%8s ", elapsed(step.Started))) + p.bold(oneLine(step.Path)) + hosts
}

func elapsed(since time.Time) string {
	d := max(0, time.Since(since))
	if d < time.Minute {
		return fmt.Sprintf("%ds", d/time.Second)
	}
	return Duration(d)
}

func (l *live) footer(running int) string {
	p := l.progress
	if l.total == 0 {
		l.total = len(maps.Collect(outline.All(p.run.Begin.Outline)))
	}
	return p.faint(fmt.Sprintf("%8s run %s: %d of %s, %d running", elapsed(p.run.BeganAt), p.run.ID, len(p.ended), Count(l.total, "step"), running))
}

// details returns up to rows lines on a step's running units: the latest output of each.
func (l *live) details(units []unit, rows int) []string {
	const indent = "           "
	p, alone := l.progress, len(units) == 1
	units = lists.Filter(units, func(u unit) bool { return u.status == outline.Running })
	if rows == 0 || len(units) == 0 {
		return nil
	}
	if alone {
		return lists.Map(l.latest(units[0], rows), func(line string) string { return indent + p.faint(oneLine(line)) })
	}
	var lines []string
	shown := units
	if len(units) > rows {
		// Hosts that have something to say come first.
		slices.SortStableFunc(units, func(a, b unit) int { return a.displayRank() - b.displayRank() })
		shown = units[:max(1, rows-1)]
	}
	width := 0
	for _, u := range shown {
		width = max(width, min(len(u.Target), 32))
	}
	for _, u := range shown {
		line := indent + pad(oneLine(u.Target), width)
		for _, latest := range l.latest(u, 1) {
			line += "  " + p.faint(oneLine(latest))
		}
		lines = append(lines, line)
	}
	if more := len(units) - len(shown); more > 0 && len(lines) < rows {
		lines = append(lines, indent+p.faint(fmt.Sprintf("and %d more", more)))
	}
	return lines
}

func (u unit) displayRank() int {
	switch {
	case u.message != "":
		return 0
	case u.work.Stdout != "" || u.work.Stderr != "":
		return 1
	}
	return 2
}

// latest returns the unit's mark, or else the last lines of the stream that last grew.
func (l *live) latest(u unit, rows int) []string {
	stdout, stderr := l.streamTail(u.work.Stdout), l.streamTail(u.work.Stderr)
	newest := stdout
	if stderr.grew.After(stdout.grew) {
		newest = stderr
	}
	// A note, such as that the step was approved, stands until there is newer output.
	if key := u.String() + "\n" + u.message; u.message != "" {
		if l.next[key] = l.seen[key]; l.next[key].grew.IsZero() {
			l.next[key] = streamTail{grew: time.Now(), lines: cleanLines(u.message)}
		}
		if note := l.next[key]; !newest.grew.After(note.grew) {
			return note.lines[:min(len(note.lines), rows)]
		}
	}
	lines := newest.lines
	return lines[max(0, len(lines)-rows):]
}

func (l *live) streamTail(blob string) streamTail {
	seen := l.seen[blob]
	// A stream that cannot be read now is only missing from this frame.
	if stream, err := measure(l.ledger, ledger.Output{Blob: blob, Size: seen.size}); err == nil && stream.Size > seen.size {
		seen = streamTail{stream.Size, time.Now(), lastLines(l.ledger, stream, rowsPerStep)}
	}
	l.next[blob] = seen
	return seen
}
