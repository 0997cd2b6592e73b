package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"starter/internal/state/ledger"
)

// model watches what the hosts really do and what the operator says, and knows the promises. It never
// reads the ledger, and shares no rule with the engine.
type model struct {
	fromState bool

	mu     sync.Mutex
	estate estate
	tasks  map[unit]task
	// known has every task that the plan has ever had, under each of its names.
	known []task
	// deeds has the latest deed of each unit, and started the attempts that each machine has started.
	deeds    map[unit]*deed
	started  map[string]bool
	failures []*deed
	answers  []answer
	decided  map[unit]map[ledger.Verb]moment
	// replaced counts each host's earlier machines, and changed says when each file last changed.
	replaced map[int]int
	changed  map[unit]moment
	// reacted says when each handler began its latest success.
	reacted map[unit]moment
	// toBeUndone has the word of the latest execution whose plan had the step.
	toBeUndone map[int]bool

	now moment
	// These say when each last happened.
	began, worked, interrupted, backedUp, restored, kept moment
	// reshaped holds the edits that renamed, moved, added or removed a step.
	reshaped []moment
	// givenCause is set once something has happened that a resume may have to ask about.
	givenCause, justEdited bool

	story  []string
	broken string
}

// moment orders all that the model sees. 0 is never.
type moment int

type fate string

const (
	running   fate = "running"
	succeeded fate = "succeeded"
	failed    fate = "failed"
	stopped   fate = "stopped"
	// lost is that of a command whose machine was rebooted or replaced while it ran.
	lost fate = "lost"
)

// deed is one run of a command, or one transfer of a file.
type deed struct {
	task
	input, output string
	// machine counts the host's earlier machines, and try the unit's deeds in one execution.
	machine, try int
	began, ended moment
	fate         fate
	// early is set if it only looked ahead, and so may not count.
	early bool
}

func newModel(s scenario) *model {
	m := &model{
		fromState: s.FromState, deeds: map[unit]*deed{}, started: map[string]bool{}, decided: map[unit]map[ledger.Verb]moment{},
		replaced: map[int]int{}, changed: map[unit]moment{}, reacted: map[unit]moment{}, toBeUndone: map[int]bool{},
	}
	m.setEstate(s.estate)
	return m
}

// enter begins an event.
func (m *model) enter() (leave func()) {
	m.mu.Lock()
	m.now++
	return m.mu.Unlock
}

func (m *model) tell(format string, values ...any) {
	if m.broken == "" {
		m.story = append(m.story, fmt.Sprintf(format, values...))
	}
}

func (m *model) note(format string, values ...any) {
	defer m.enter()()
	m.tell(format, values...)
}

// fail keeps the first broken promise.
func (m *model) fail(format string, values ...any) {
	m.broken = cmp.Or(m.broken, fmt.Sprintf(format, values...))
}

func (m *model) violate(format string, values ...any) {
	defer m.enter()()
	m.fail(format, values...)
}

func (m *model) violation() string {
	defer m.enter()()
	return m.broken
}

func (t task) String() string { return string(t.path) + "@" + t.hostName }

func (m *model) setEstate(e estate) {
	m.estate, m.tasks = e, map[unit]task{}
	for _, t := range e.tasks() {
		m.tasks[t.unit], m.known = t, append(m.known, t)
	}
}

func (m *model) apply(change edit) {
	defer m.enter()()
	next, fits := m.estate.edited(change)
	switch change.Do {
	case replaceMachine, rebootMachine:
		for _, d := range m.deeds {
			if d.fate == running && d.host == change.Host && !d.own().OnBalancer {
				d.fate, d.ended = lost, m.now
			}
		}
		if change.Do == replaceMachine {
			m.replaced[change.Host]++
		}
	case backUpStore:
		m.backedUp = m.now
	case restoreStore:
		m.restored = m.now
	case startAfresh:
		m.forgetRun()
	case askRedo:
	default:
		if !fits {
			return
		}
		m.setEstate(next)
	}
	m.tell("edit: %v", change)
	if slices.Contains([]verb{renameStep, wrapStep, addStep, removeStep, swapSteps}, change.Do) {
		m.reshaped = append(m.reshaped, m.now)
	}
	harmless := []verb{renameHost, turnHosts, renameStep, wrapStep, addItem, turnItems, backUpStore}
	m.justEdited, m.givenCause = true, m.givenCause || !slices.Contains(harmless, change.Do)
}

// forgetRun leaves only what a new run must know: the changes that a handler has not succeeded since.
func (m *model) forgetRun() {
	unpaid := map[unit]moment{}
	for _, t := range m.known {
		file := t.sibling(t.own().OnChange)
		if t.own().Handler && m.changed[file] > m.reacted[t.unit] && m.restored == 0 {
			unpaid[file] = m.changed[file]
		}
	}
	m.changed, m.interrupted = unpaid, m.unseenAttempt()
	m.deeds, m.started, m.decided = map[unit]*deed{}, map[string]bool{}, map[unit]map[ledger.Verb]moment{}
	m.failures, m.answers, m.backedUp, m.restored = nil, nil, 0, 0
}

func (m *model) interrupt(how string) {
	defer m.enter()()
	m.tell("  %s", how)
	m.interrupted = m.now
}

func (m *model) newDeed(u unit, input string) *deed {
	t, planned := m.tasks[u]
	d := &deed{task: t, input: input, machine: m.replaced[u.host], try: 1, began: m.now, fate: running}
	d.output = fmt.Sprintf("output.%d.%s.%d.%s", u.step, u.items, u.host, input)
	if last := m.deeds[u]; last != nil && last.began > m.began {
		d.try = last.try + 1
	}
	if m.tell("  %s starts with %q", t, input); !planned {
		m.fail("work is done that the plan does not have: %+v", u)
		return d
	}
	m.checkStart(d)
	m.deeds[u], m.worked = d, m.now
	return d
}

func (m *model) start(u unit, attempt, input string) *deed {
	defer m.enter()()
	d := m.newDeed(u, input)
	name := fmt.Sprint(attempt, "@", u.host, "#", d.machine)
	if m.started[name] {
		m.fail("promise 2: an attempt starts twice: %s", d.task)
	}
	m.started[name] = true
	return d
}

func (m *model) end(d *deed, how fate) {
	defer m.enter()()
	if d.fate == running {
		d.fate, d.ended = how, m.now
	}
	if d.fate == succeeded {
		m.reacted[d.unit] = d.began
	}
	if d.fate == failed {
		m.failures = append(m.failures, d)
	}
	m.tell("  %s: %s", d.task, d.fate)
}

func (m *model) wrote(u unit, content string, changed bool) {
	defer m.enter()()
	d := m.newDeed(u, content)
	if d.fate, d.ended = succeeded, m.now; changed {
		m.changed[u] = m.now
	}
}

// sawInPlace stands for a file's transfer, but may come before its step is due.
func (m *model) sawInPlace(u unit, content string) {
	defer m.enter()()
	m.tell("  %s is seen in place", m.tasks[u])
	m.deeds[u] = &deed{task: m.tasks[u], input: content, machine: m.replaced[u.host], began: m.now, ended: m.now, fate: succeeded, early: true}
	m.worked = m.now
}

func (m *model) hasFailure() bool {
	defer m.enter()()
	return len(m.failures) > 0
}
