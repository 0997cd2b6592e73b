package engine

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"

	"starter/internal/base/memo"
	"starter/internal/engine/debt"
	"starter/internal/host"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// This file has the part of on_change that falls to a trigger: a step that some on_change names.

// debts is what an execution knows of the changes that on_change steps owe a reaction to.
type debts struct {
	execution *Execution
	// books is by machine and host key.
	books memo.Table[[2]string, *debt.Book]
	// planned is findTriggers, and loopItems has the itemDigests of the loops that a debt has been compared with.
	planned   func() []debt.Traits
	loopItems memo.Once[outline.Path, []string]
}

// watch is what a trigger has done in this execution, by host.
type watch struct {
	mu     sync.Mutex
	visits map[string][]visit
}

// visit is one unit of a trigger. Its site is nil if the unit was left out.
type visit struct {
	site *kind.Site
	work ledger.Work
}

func (v visit) isUndecided() bool {
	status, _ := v.work.Standing()
	return !status.Done()
}

func (w *watch) on(host string) []visit {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.visits[host]
}

// enclosingTriggers returns the triggers among the unit's step and those round it.
func (u *unit) enclosingTriggers() (triggers []*Step) {
	for s := u.step; s != nil && u.target != nil; s = s.parent {
		if len(s.Handlers) > 0 && !s.isPart {
			triggers = append(triggers, s)
		}
	}
	return triggers
}

// noteVisit tells handlers what the unit has come to. Under run_on, that counts for both hosts.
func (u *unit) noteVisit() {
	for _, trigger := range u.enclosingTriggers() {
		hosts, w := []string{u.Target}, &trigger.watch
		if u.site != nil && proxyOf(u.site) != "" {
			hosts = append(hosts, u.site.On.Name)
		}
		w.mu.Lock()
		if w.visits == nil {
			w.visits = map[string][]visit{}
		}
		for _, name := range hosts {
			w.visits[name] = append(w.visits[name], visit{u.site, u.work()})
		}
		w.mu.Unlock()
	}
}

// bookAt returns the marks of a site's machine, with those of its user.
func (d *debts) bookAt(site *kind.Site, contact host.Contact) *debt.Book {
	book := d.books.Obtain([...]string{identityOf(site.On.Endpoint), contact.HostKey}, debt.NewBook)
	book.Add(userAt(site), contact)
	return book
}

func userAt(site *kind.Site) debt.User { return debt.User{Host: site.Host, RunAs: site.RunAs} }

// entry is the record, on a host, of a change that an attempt may make.
type entry struct {
	book *debt.Book
	debt.Change
}

// compareFirst has a trigger's task compare its host, where that needs no journal. If they are the same,
// the report stands for the attempt, so that nothing is owed even if starter is killed.
func (a *attempt) compareFirst() (report kind.Report, compared bool) {
	if !a.task.Compares || a.task.Reattaches {
		return report, false
	}
	s := a.step
	report, err := a.task.Do(&kind.Attempt{
		Site: a.site, Control: a, User: a.record.RunAs, Deadline: a.record.Deadline, Check: true,
		Stdout: io.Discard, Stderr: io.Discard, Halt: s.halt, Stop: s.stop, Attached: s.Execution.Run.Attached,
	})
	return report, err == nil && report.OK && report.Status == "" && report.CannotTell == ""
}

// incur puts the debts of the attempt on its host, before it can change anything there.
func (a *attempt) incur() error {
	e, triggers := a.step.Execution, a.enclosingTriggers()
	if len(triggers) == 0 || e.DryRun || a.resumed && !a.task.Reattaches {
		return nil
	}
	if report, compared := a.compareFirst(); compared {
		if a.compared, a.record.Idle = &report, !report.Changed; a.record.Idle {
			return nil
		}
	}
	contact, err := a.connect(a.step.stop, a.site, kind.Patience{})
	if err != nil {
		return err
	}
	for _, trigger := range triggers {
		change := debt.Change{Trigger: asTrigger(trigger, a.Target), Run: debt.Digest(e.header.ID), Attempt: debt.Digest(e.job(a.record).Key)}
		book := e.debts.bookAt(a.site, contact)
		a.debts = append(a.debts, entry{book, change})
		if err := book.Record(e.Run.Attached, userAt(a.site), change, strconv.Itoa(int(e.began))); err != nil {
			return fmt.Errorf("cannot record what on_change is owed: %w", err)
		}
	}
	return nil
}

// settleDebts takes the attempt's debts back if it has turned out to change nothing. A failure may have changed something.
func (a *attempt) settleDebts(result *ledger.Result) {
	unchanged := result.Status == outline.Pending || result.Status == outline.Succeeded && !result.Changed
	if result.Status == outline.Failed && a.compared != nil { // as when `verify` has refused a file
		again, compared := a.compareFirst()
		unchanged = compared && again.Changed && slices.EqualFunc(again.Changes, a.compared.Changes, func(x, y kind.Change) bool {
			return x.Subject == y.Subject && x.Summary == y.Summary
		})
	}
	var err error
	for _, d := range a.debts {
		settle := d.book.Confirm
		if unchanged {
			settle = d.book.Withdraw
		}
		err = cmp.Or(err, settle(a.step.Execution.Run.Attached, d.Change))
	}
	if err != nil && unchanged {
		a.step.Execution.Notify(fmt.Sprintf("%s has changed nothing, but its on_change steps stay due: %v", a.Unit, err))
	}
}
