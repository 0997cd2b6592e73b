package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"starter/internal/base/diag"
	"starter/internal/inventory"
	"starter/internal/plan/outline"
)

// This file has what a partial run does otherwise than a full one.

const limitedMessage = "--limit leaves it no host"

// hostLimit is what --limit has come to so far. Lookups may add to the hosts that its words name.
type hostLimit struct {
	execution *Execution

	mu sync.Mutex
	// named has the hosts of each word. It is final once no step is left that may change them.
	named map[string]map[string]bool
	final bool
	// unmatched has the words that have named no host of the inventory or of any step, with the reason.
	unmatched map[string]error
	// admitted is set once some step has had a host.
	admitted bool
	// narrowed has each step, as it is written, that the limit has taken hosts from.
	narrowed map[outline.Path]bool
}

// mayFindHosts reports whether a step that has yet to end may make or look up hosts.
func (l *hostLimit) mayFindHosts() bool {
	e := l.execution
	for path, step := range e.Plan.All() {
		if (step.FillsGroup || step.Kind == "terraform") && !e.part.LeftOut[path] && !l.hasPassed(path) {
			return true
		}
	}
	return false
}

// hasPassed reports whether the step at path, or one that holds it, has ended.
func (l *hostLimit) hasPassed(path outline.Path) bool {
	for ; path != ""; path, _, _ = path.Split() {
		if s := l.execution.steps.Get(path); s != nil && s.ended.isRaised() {
			return true
		}
	}
	return false
}

// resolve looks the words of the limit up. One that names nothing is an error, unless a later step may find it.
func (l *hostLimit) resolve() error {
	e := l.execution
	if l.final || len(e.part.Limit) == 0 {
		return nil
	}
	final := !l.mayFindHosts()
	for _, word := range e.part.Limit {
		hosts, err := e.Select([]string{strings.TrimPrefix(word, "!")})
		if err != nil && (final || e.unforeseeable(err)) {
			return limitProblem(word, err)
		}
		if _, seen := l.named[word]; !seen {
			l.unmatched[word] = cmp.Or(err, errors.New("neither the inventory nor any step has this host"))
		}
		l.named[word] = map[string]bool{}
		for _, host := range hosts {
			if l.named[word][host.Name] = true; !host.AdHoc {
				delete(l.unmatched, word)
			}
		}
	}
	l.final = final
	return nil
}

func limitProblem(word string, err error) error {
	return fmt.Errorf("--limit %s: %w\n  a resume keeps the limit, so if it is mistyped, start a new run", word, err)
}

// within returns the targets that the limit lets the run work on.
func (l *hostLimit) within(targets []*inventory.Target) ([]*inventory.Target, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.resolve(); err != nil {
		return nil, err
	}
	onlyExcludes := !slices.ContainsFunc(l.execution.part.Limit, func(word string) bool { return word[0] != '!' })
	return slices.DeleteFunc(slices.Clone(targets), func(target *inventory.Target) bool {
		included, excluded := onlyExcludes, false
		for word, hosts := range l.named {
			if hosts[target.Name] {
				delete(l.unmatched, word)
				included, excluded = included || word[0] != '!', excluded || word[0] == '!'
			}
		}
		return excluded || !included
	}), nil
}

// narrow returns those of the step's own targets that the run works on.
func (l *hostLimit) narrow(s *Step, targets []*inventory.Target) ([]*inventory.Target, error) {
	if len(l.execution.part.Limit) == 0 {
		return targets, nil
	}
	kept, err := l.within(targets)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.admitted = l.admitted || len(kept) > 0; len(kept) < len(targets) {
		s.narrowed, l.narrowed[s.Path.Plain()] = true, true
		s.leaveUnmet()
	}
	return kept, nil
}

// withoutHosts is the outcome of a step whose `targets` come to none.
func (s *Step) withoutHosts() outcome {
	if s.narrowed {
		return outcome{status: outline.Skipped, message: limitedMessage}
	}
	return outcome{status: outline.Skipped, message: "its group is empty"}
}

// check refuses work that the limit would make wrong: without its drain, or from the results of only some hosts.
func (l *hostLimit) check(s *Step) error {
	if len(s.Execution.part.Limit) == 0 {
		return nil
	}
	e, path := s.Execution, s.Path.Plain()
	for _, companion := range e.part.Companions[path] {
		// What cannot be worked out from here is for that step to report.
		words, _ := companion.Targets.Eval(s.asking(s.scope()))
		hosts, _ := e.Select(words)
		if kept, err := l.within(hosts); err == nil && len(hosts) > 0 && len(kept) == 0 {
			return diag.Problem{
				Pos: s.Pos, Cause: fmt.Sprintf("%s belongs with this step, and --limit leaves it no host", companion.Path),
				Remedy: "start a run whose --limit also has " + diag.Abridge(namesOf(hosts), hostsNamed),
			}
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, source := range e.part.Gathers[path] {
		for narrowed := range l.narrowed {
			if narrowed.Covers(source) || source.Covers(narrowed) {
				return diag.Problem{
					Pos: s.Pos, Cause: fmt.Sprintf("this step uses the results of %s for all its hosts, and --limit has left some out", source),
					Remedy: fmt.Sprintf("start a run with a wider --limit, or with --skip %s; groups.NAME holds every host", path),
				}
			}
		}
	}
	return nil
}

// unmatchedAtEnd says what is wrong with a limit that has named no host by the end of the run, or is nil.
// Only if every step is done can it tell that none has had a host.
func (l *hostLimit) unmatchedAtEnd(done bool) error {
	e := l.execution
	if len(e.part.Limit) == 0 || !e.states.seesAllHosts() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.resolve(); err != nil {
		return err
	}
	for _, word := range e.part.Limit {
		if err := l.unmatched[word]; err != nil {
			return limitProblem(word, err)
		}
	}
	if done && !l.admitted {
		return diag.Problem{Cause: "--limit " + strings.Join(e.part.Limit, ",") + " matches no host of the steps that were chosen", Remedy: "`starter graph PLAN` shows the hosts of each step"}
	}
	return nil
}

// noteUnpaid says which on_change steps a partial run leaves to a later one.
func (d *debts) noteUnpaid() {
	e := d.execution
	if len(e.part.LeftOut) == 0 || e.DryRun {
		return
	}
	var unpaid []string
	for _, trigger := range e.steps.Values() {
		for _, handler := range trigger.Handlers {
			if trigger.isPart || !trigger.ended.isRaised() || trigger.changedSeq == 0 {
				continue
			}
			if path := trigger.parent.Path.Plain().Child(string(handler.Path)); e.part.LeftOut[path] {
				unpaid = append(unpaid, string(path))
			}
		}
	}
	if slices.Sort(unpaid); len(unpaid) > 0 {
		e.Notify("Left out, and owed to the hosts that have changed until a later run does it: " + diag.Abridge(slices.Compact(unpaid), hostsNamed))
	}
}
