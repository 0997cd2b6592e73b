package simulation

import (
	"strings"

	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// begin takes in the decisions with which an execution begins.
func (m *model) begin(decisions []ledger.Decision) {
	defer m.enter()()
	m.tell("execution %v", decisions)
	m.began, m.justEdited = m.now, false
	for _, p := range positions(&m.estate.Steps) {
		m.toBeUndone[p.step().ID] = (level{step: p.step(), list: *p.list}).undoer() >= 0
	}
	for _, d := range decisions {
		if d.Verb == ledger.Keep {
			m.kept = m.now
		}
		m.answers = append(m.answers, answer{d, m.now})
	}
	m.applyAnswers()
}

// answer is a decision, and when it was given.
type answer struct {
	ledger.Decision
	given moment
}

// applyAnswers notes what each decision covers, which includes work that has come into the plan since.
func (m *model) applyAnswers() {
	unrenamed := func(path outline.Path) outline.Path { return outline.Path(strings.ReplaceAll(string(path), "r", "")) }
	for _, a := range m.answers {
		for _, t := range m.known {
			// A step that is owed to an item that is gone is skipped under the name that it has now.
			_, planned := m.tasks[t.unit]
			covers := a.Step.Covers(t.path) || !planned && a.Verb == ledger.Skip && unrenamed(a.Step).Covers(unrenamed(t.path))
			if covers && (a.Target == "" || a.Target == t.hostName) {
				if m.decided[t.unit] == nil {
					m.decided[t.unit] = map[ledger.Verb]moment{}
				}
				m.decided[t.unit][a.Verb] = max(m.decided[t.unit][a.Verb], a.given)
			}
		}
	}
}
