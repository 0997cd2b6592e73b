package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"starter/internal/engine/debt"
	"starter/internal/inventory"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// This file has the part of on_change that falls to a handler: the step that has the key.

const notDueMessage = "nothing in its `on_change` has changed"

// due is what a handler owes on one host.
type due struct {
	// seq is the place of the latest change that the run has made or found there, and 0 if there is none.
	// Work that began after it has reacted to them all.
	seq ledger.Seq
	// err says why the host could not be asked.
	err error
	// debts are paid when the handler succeeds. doubts may be owed too.
	debts, doubts []debt.Debt
	// unmet is set if a step inside a group that is a handler has been left undone.
	unmet atomic.Bool
}

// isHandler reports whether s itself, and not each of its parts, reacts to changes.
func (s *Step) isHandler() bool { return len(s.OnChange) > 0 && !s.repeats() }

// find takes in what the handler h owes on a target. waiting hears why a host is waited for.
func (d *due) find(h *Step, target *inventory.Target, waiting func(error)) {
	for _, name := range h.OnChange {
		d.err = cmp.Or(d.err, d.add(h, h.enclosing().visible(name), target, waiting))
	}
	if d.err == nil && len(d.doubts) > 0 {
		d.err = d.resolveDoubts(h, target.Name)
	}
	if h.Execution.Check && d.seq == 0 && d.err == nil {
		d.err = doubtfulTrigger(h, target.Name)
	}
}

// add takes in the changes of one trigger. The ledger has those of this run, and the host those of every run.
func (d *due) add(h, trigger *Step, target *inventory.Target, waiting func(error)) error {
	e := h.Execution
	if e.DryRun && !e.Check && mayYetChange(trigger, target.Name) {
		return kind.ErrNotYet
	}
	var sites []*kind.Site
	var attempted ledger.Seq
	for _, v := range trigger.watch.on(target.Name) {
		if d.seq, attempted = max(d.seq, v.work.Changed), max(attempted, v.work.Began); v.site != nil && v.work.Tried() {
			sites = append(sites, v.site)
		}
	}
	// A host where the trigger has worked has to answer, unless the handler has dealt with that work already.
	successes := h.before.Successes
	mustAnswer := len(successes) == 0 || successes[len(successes)-1].Seq < attempted
	visited, own := len(sites) > 0, siteOf(h, target)
	if !visited { // so its user may not even exist
		sites = slices.DeleteFunc([]*kind.Site{siteOf(trigger, target), own}, func(site *kind.Site) bool { return site == nil })
	}
	// All the journals are opened first, since one of them may hold what another has only the notice of.
	type place struct {
		book   *debt.Book
		target string
	}
	places := map[place]*kind.Site{}
	for _, site := range sites {
		book, err := openBook(h, site, mustAnswer && (visited || site == own && h.block == nil), waiting)
		if err != nil {
			return err
		}
		if at := (place{book, site.Target.Name}); book != nil && places[at] == nil {
			places[at] = site
		}
	}
	for at, site := range places {
		described := asHandler(h, trigger, site)
		debts, doubts := at.book.Owed(described)
		if slices.ContainsFunc(doubts, func(doubt debt.Debt) bool { return doubt.Foreign }) {
			// The trigger may have been run by another of the users that the plan works as.
			for _, user := range []string{"", cmp.Or(own, site).RunAs} {
				login := *site
				login.RunAs = user
				_, _ = openBook(h, &login, false, waiting) // the doubt stands if that fails
			}
			debts, doubts = at.book.Owed(described)
		}
		d.owe(e, debts)
		d.doubts = append(d.doubts, doubts...)
	}
	return nil
}

// mayYetChange reports whether a dry run has left a trigger with work to do on a host. Of one that
// holds other steps, it can only tell whether there is any on some host.
func mayYetChange(trigger *Step, host string) bool {
	if !trigger.ended.isRaised() || trigger.outcome.status != outline.Pending && trigger.outcome.status != outline.Waiting {
		return false
	}
	visits := trigger.watch.on(host)
	return trigger.block != nil || len(visits) == 0 || slices.ContainsFunc(visits, visit.isUndecided)
}

// siteOf returns where s would work for a target, or nil if that cannot be said.
func siteOf(s *Step, target *inventory.Target) *kind.Site {
	scope := s.scope()
	scope.Target = target.Value()
	if site, err := siteFor(s, target, scope); err == nil {
		return site
	}
	return nil
}

// openBook logs in at a site for the handler h. It returns nil for one that need not answer, and does not.
func openBook(h *Step, site *kind.Site, mustAnswer bool, waiting func(error)) (*debt.Book, error) {
	e, patience := h.Execution, kind.Patience{}
	if e.unreached.Get(loginOf(site)) {
		return nil, cannotTell("an earlier step could not reach the host")
	}
	if !mustAnswer || e.DryRun && !e.Check {
		patience.Until = time.Now()
	}
	contact, err := e.machines.connect(h.halt, site, patience, h.deadline, waiting)
	switch {
	case err == nil:
		return e.debts.bookAt(site, contact), nil
	case !mustAnswer:
		return nil, nil
	case e.DryRun && !e.Check:
		return nil, kind.ErrNotYet
	}
	return nil, err
}

func (d *due) owe(e *Execution, debts []debt.Debt) {
	d.debts = append(d.debts, debts...)
	for _, owed := range debts {
		for _, change := range owed.Changes {
			d.seq = max(d.seq, e.firstSeen(change))
		}
	}
}

// firstSeen returns the place at which the run first found a change in a host's marks.
func (e *Execution) firstSeen(change string) ledger.Seq {
	query := e.Key.Fingerprint("change", change)
	if len(e.sightings(query)) == 0 {
		e.Writer.Add(ledger.Record{Sighting: &ledger.Sighting{Query: query}})
	}
	if sightings := e.sightings(query); len(sightings) > 0 {
		return sightings[0].Seq
	}
	return e.Writer.Seq() // the ledger has been closed
}

// pay tells the host that its handler has succeeded.
func (d *due) pay(h *Step, target string) {
	e := h.Execution
	if e.DryRun {
		return
	}
	for _, owed := range d.debts {
		if err := owed.Pay(e.Run.Attached); err != nil {
			e.Notify(fmt.Sprintf("%s has succeeded on %s, but the next run will do it again: %v", h.Path, target, err))
			return
		}
	}
}

// groupDues is what a group or sub-plan that is a handler owes.
type groupDues struct {
	on map[string]*due
	// seq is the latest among them. doubt is set if a check cannot tell whether some host is owed.
	seq   ledger.Seq
	doubt error
}

// findDues asks the hosts of a group that is a handler, and reports whether its steps are to be walked.
func (b *Block) findDues() (walk bool, err error) {
	s := b.step
	b.dues.on = make(map[string]*due, len(s.targets))
	for _, target := range s.targets {
		b.dues.on[target.Name] = &due{}
	}
	// The steps inside fail on a host that has not answered.
	inParallel(s.targets, s.Execution.Concurrency, func(target *inventory.Target) {
		if !s.decisions(target.Name).Skipped() && !s.tolerance.dropped(target.Name, s.forgivenSeq) {
			b.dues.on[target.Name].find(s, target, func(error) { s.markBusy() })
		}
	})
	for _, target := range s.targets {
		d := b.dues.on[target.Name]
		if errors.Is(d.err, errUndecided) || s.Execution.unforeseeable(d.err) && !s.Execution.Check { // which answers for each host
			return false, d.err
		} else if s.Execution.unforeseeable(d.err) {
			b.dues.doubt = d.err
		}
		b.dues.seq, walk = max(b.dues.seq, d.seq), walk || d.err != nil
	}
	return walk || b.dues.seq > 0 || s.before.Execution > 0 && s.before.Message != notDueMessage, nil
}

// payDues is for a group that is a handler, once its steps have all succeeded.
func (b *Block) payDues() {
	inParallel(b.step.targets, b.step.Execution.Concurrency, func(target *inventory.Target) {
		if d := b.dues.on[target.Name]; d != nil && !d.unmet.Load() {
			d.pay(b.step, target.Name)
		}
	})
}
