package simulation

import (
	"fmt"
	"slices"
	"strings"

	"starter/internal/state/ledger"
)

// This file has the promises that are checked whenever work starts.

func (m *model) checkStart(d *deed) {
	last := m.current(d.unit)
	switch {
	case last == nil && d.own().Handler && m.changed[d.sibling(d.own().OnChange)] == 0 && m.unseenAttempt() == 0:
		m.fail("a handler runs though nothing has changed: %s", d.task)
	case last == nil || last.early || m.isUntraceable(last):
	case last.fate == running:
		m.fail("promise 2: two copies of a command overlap: %s", d.task)
	case last.fate == succeeded && !m.mayRepeat(d.task, last):
		m.fail("promises 1 and 4: finished work is repeated unasked: %s", d.task)
	case last.fate == lost && !d.own().Idempotent && m.decided[d.unit][ledger.Redo] < last.began && !m.isOnOldMachine(last):
		m.fail("promise 3: work with an unknown outcome is repeated unasked: %s", d.task)
	case d.try > max(1, d.own().Retry):
		m.fail("a command is tried more often than its retry allows: %s", d.task)
	}
	if wanted, known := m.inputOf(d.task); known && d.input != wanted {
		m.fail("promise 9: work is given an output that its source never gave: %s has %q, not %q", d.task, d.input, wanted)
	}
	if m.restored == 0 { // an older store knows neither who is drained nor who holds a lock
		m.checkLocks(d)
		m.checkDrained(d)
		m.checkBatch(d)
	}
}

func (m *model) isOnOldMachine(d *deed) bool { return d.machine != m.replaced[d.host] }

// current returns the unit's latest deed, unless that went with a machine that has been replaced. Work on
// another host's behalf goes only if a state says which machine it was for.
func (m *model) current(u unit) *deed {
	if d := m.deeds[u]; d != nil && (!m.isOnOldMachine(d) || d.own().OnBalancer && !m.fromState) {
		return d
	}
	return nil
}

// isForgotten reports whether a restored store may know nothing of a deed's end.
func (m *model) isForgotten(d *deed) bool {
	return d.began < m.restored && (d.ended == 0 || d.ended > m.backedUp)
}

// isUntraceable reports whether nothing ties a deed to its task any more. Either the store has forgotten it
// and its name has changed, or its step's name and input both have, and it has also been skipped or has another place.
func (m *model) isUntraceable(d *deed) bool {
	now := m.tasks[d.unit]
	if m.isForgotten(d) && !m.hasOneName(now) {
		return true
	}
	wanted, known := m.inputOf(now)
	edits := len(m.reshaped)
	return now.path != d.path && (wanted != d.input || !known) && (m.isSkipped(d.unit) || edits > 1 && m.reshaped[edits-2] > d.began)
}

func (m *model) isSkipped(u unit) bool { return m.decided[u][ledger.Skip] > 0 }

// inputOf returns what a task should now be given. That is not known if the step whose output it uses has not succeeded.
func (m *model) inputOf(t task) (input string, known bool) {
	input, source := fmt.Sprint(t.own().Version, "-"), t.sibling(t.own().Uses)
	if source.step == 0 {
		return input, true
	}
	d := m.current(source)
	if d == nil || d.fate != succeeded || m.isSkipped(source) || m.isForgotten(d) {
		return "", false
	}
	return input + d.output, true
}

func (m *model) beganAt(u unit) moment {
	if d := m.deeds[u]; d != nil {
		return d.began
	}
	return 0
}

// unseenAttempt returns the latest moment at which the run may have made an attempt that started nothing, and that
// counts as work all the same. An interruption can leave one. With a restored store, any attempt may be one.
func (m *model) unseenAttempt() moment {
	if m.restored > 0 {
		return m.now
	}
	return m.interrupted
}

// mayRepeat reports whether the operator or the plan has asked for finished work again.
func (m *model) mayRepeat(t task, last *deed) bool {
	own := t.own()
	if m.isDueAgain(t, last) {
		return true
	}
	if slices.ContainsFunc(t.levels, func(l level) bool { return l.Always && l.Undoes == 0 }) && max(m.worked, m.unseenAttempt()) > last.began {
		return true
	}
	if own.Undoes != 0 && max(m.beganAt(t.sibling(own.Undoes)), m.unseenAttempt()) > last.began {
		return true
	}
	undoer := own.undoer()
	if undoer < 0 || max(m.beganAt(t.sibling(own.list[undoer].ID)), m.unseenAttempt()) < last.began {
		return false
	}
	for _, other := range m.tasks {
		for at := range own.list {
			if follows(own.list, at, own.at) && follows(own.list, undoer, at) && other.isUnder(own, at) && (other.host == t.host || other.own().Targets != own.Targets) && m.mayHaveWork(other) {
				return true
			}
		}
	}
	// An edit may have taken away the work that an unseen attempt was for.
	return m.restored > 0 || m.givenCause && m.interrupted > last.began
}

// isDueAgain is the part of mayRepeat that does not depend on the steps round the task.
func (m *model) isDueAgain(t task, last *deed) bool {
	own := t.own()
	wanted, known := m.inputOf(t)
	switch {
	case m.decided[t.unit][ledger.Redo] > last.began, m.isOnOldMachine(last):
		return true
	case own.File || own.Idempotent:
		if wanted != last.input || !known || m.unseenAttempt() > last.began {
			return true
		}
	}
	return own.OnChange != 0 && max(m.changed[t.sibling(own.OnChange)], m.beganAt(t.sibling(own.OnChange))*min(m.interrupted, 1)) > last.began
}

func (m *model) mayHaveWork(t task) bool {
	last := m.current(t.unit)
	return last == nil || last.fate != succeeded || m.isDueAgain(t, last) || m.interrupted > last.began || m.isUntraceable(last) ||
		t.own().undoer() >= 0 && len(m.reshaped) > 0 // an edit may have put it inside, and its own work outside
}

// holder names who holds a lock on a task's behalf, or is "".
func holder(t task, lock string) string {
	for _, l := range t.levels {
		switch {
		case l.Lock != lock:
		case l.Steps == nil:
			return fmt.Sprint(t.unit)
		default:
			return fmt.Sprint(l.ID, l.items)
		}
	}
	return ""
}

func (m *model) checkLocks(d *deed) {
	for _, other := range m.deeds {
		if other.fate != running || other.unit == d.unit || m.isSkipped(other.unit) || m.isOnOldMachine(other) {
			continue
		}
		for _, lock := range []string{outerLock, innerLock} {
			ours, theirs := holder(d.task, lock), holder(other.task, lock)
			if ours != "" && theirs != "" && ours != theirs {
				m.fail("two commands hold one lock: %s and %s", d.task, other.task)
			}
		}
	}
}

// isDrained reports whether a step that is later undone has done its work, and has not been undone since.
func (m *model) isDrained(drain *deed) bool {
	own := drain.own()
	if own.undoer() < 0 || !m.toBeUndone[drain.step] || drain.fate != succeeded && drain.fate != running || m.current(drain.unit) == nil {
		return false
	}
	restore := m.deeds[drain.sibling(own.list[own.undoer()].ID)]
	return restore == nil || restore.began < drain.began || restore.fate == failed || restore.fate == stopped
}

// checkDrained checks that work which belongs between a drain and its undoing does not start on a host that is back in service.
func (m *model) checkDrained(d *deed) {
	if slices.ContainsFunc(d.levels, func(l level) bool { return l.Always }) || m.replaced[d.host] > 0 {
		return
	}
	for _, l := range d.levels {
		for at, restore := range l.list {
			if restore.Undoes == 0 || !follows(l.list, at, l.at) || !follows(l.list, l.at, indexOf(l.list, restore.Undoes)) {
				continue
			}
			drain, undone := m.deeds[unit{restore.Undoes, l.outerItems, d.host}], m.deeds[unit{restore.ID, l.outerItems, d.host}]
			if drain != nil && drain.fate == succeeded && undone != nil && undone.fate == succeeded && undone.began > drain.began && !m.isSkipped(drain.unit) {
				m.fail("promise 9: work starts on a host that is no longer drained: %s", d.task)
			}
		}
	}
}

// checkBatch checks that a drain leaves no more hosts drained than a batch has.
func (m *model) checkBatch(d *deed) {
	own, size := d.own(), 0
	for _, l := range d.levels[:len(d.levels)-1] {
		if l.Batch > 0 && (size == 0 || l.Batch < size) {
			size = l.Batch
		}
	}
	if size == 0 || own.undoer() < 0 {
		return
	}
	drained, undoer := []string{d.hostName}, own.list[own.undoer()]
	for _, other := range m.deeds {
		restore := other.sibling(undoer.ID)
		if other.step == d.step && other.items == d.items && other.host != d.host && m.isDrained(other) && !m.isSkipped(restore) && !m.isExcused(other.task, undoer.Catch) {
			drained = append(drained, other.hostName)
		}
	}
	if len(drained) > size {
		m.fail("promise 9: more hosts are drained than a batch has: %s", strings.Join(drained, ", "))
	}
}
