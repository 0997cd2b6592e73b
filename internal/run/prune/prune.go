// Package prune removes runs that nothing can carry on, with all that they left here and on hosts.
package prune

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"starter/internal/base/diag"
	"starter/internal/base/home"
	"starter/internal/base/lists"
	"starter/internal/engine"
	"starter/internal/state/ledger"
	"starter/internal/state/owner"
	"starter/internal/state/secret"
	"starter/internal/state/store"
	"starter/internal/steps/kind"
)

// batch is how many runs are owned at once. Their hosts are visited together.
const batch = 100

// Pruner removes runs from one state folder.
type Pruner struct {
	Home   home.Dir
	Ledger ledger.Ledger
	// Key is nil if it is lost. The journals on the hosts then stay, since their addresses are sealed.
	Key *secret.Key
	// OlderThan is how long ago a run must have ended.
	OlderThan time.Duration
	// DryRun removes nothing, and contacts no host.
	DryRun bool
}

const inUse = "a process is carrying it on"

// Named removes the runs, or none of them if one must stay.
func (p Pruner) Named(ctx context.Context, ids []string) (Report, error) {
	report := p.newReport()
	runs := p.choose(slices.Compact(slices.Sorted(slices.Values(ids))), true, &report)
	var problems diag.Problems
	for _, run := range slices.Concat(report.Kept, report.Failed) {
		problems.Add(diag.Pos{}, fmt.Sprintf("run %s cannot be pruned: %s", run.ID, run.Reason), "")
	}
	if err := problems.Err(); err != nil {
		return report, err
	}
	p.remove(ctx, runs, &report)
	return report, nil
}

// All removes every run that is old enough and need not stay.
func (p Pruner) All(ctx context.Context) (Report, error) {
	report := p.newReport()
	entries, err := p.Ledger.Entries()
	if err != nil {
		return report, err
	}
	ids := lists.Map(entries, func(entry ledger.Entry) string { return entry.ID })
	slices.Reverse(ids) // oldest first
	p.remove(ctx, p.choose(ids, false, &report), &report)
	return report, nil
}

func (p Pruner) newReport() Report {
	return Report{DryRun: p.DryRun, Removed: []Run{}, Kept: []Run{}, Failed: []Run{}, Unreached: []Unreached{}}
}

func (p Pruner) choose(ids []string, named bool, report *Report) (chosen []ledger.Summary) {
	for _, id := range ids {
		run, err := p.Ledger.Summary(id)
		last := run.Ended
		if last.IsZero() {
			last = run.Started
		}
		switch {
		case errors.Is(err, fs.ErrNotExist): // only its index entry is left
			chosen = append(chosen, ledger.Summary{Header: ledger.Header{ID: id}})
		case err != nil:
			report.Failed = append(report.Failed, Run{ID: id, Reason: err.Error()})
		case p.OlderThan > 0 && time.Since(last) < p.OlderThan:
		case owner.Alive(p.Home, id):
			report.Kept = append(report.Kept, described(run, inUse))
		case run.HoldsEstate() && !run.AdHoc && run.SupersededBy == "" || run.AdHoc && run.Ended.IsZero():
			report.Kept = append(report.Kept, described(run, "it can still be resumed, or ended with `starter cancel "+id+"`"))
		case run.Resumable() && !run.AdHoc && (!named || !p.unreadable(id)):
			report.Kept = append(report.Kept, described(run, "it can still be resumed"))
		default:
			chosen = append(chosen, run)
		}
	}
	return chosen
}

// unreadable reports whether a run is damaged, or was sealed with a key that is not at hand.
func (p Pruner) unreadable(id string) bool {
	run, err := p.Ledger.Load(id)
	return err == nil && (run.Damage != "" || run.Parameters != nil && (p.Key == nil || !p.Key.Opens(run.Parameters)))
}

func (p Pruner) remove(ctx context.Context, runs []ledger.Summary, report *Report) {
	if p.DryRun {
		for _, run := range runs {
			report.Removed = append(report.Removed, described(run, ""))
		}
		return
	}
	hosts := newSweeper(p.Home, p.Ledger)
	for runs := range slices.Chunk(runs, batch) {
		p.removeBatch(ctx, runs, hosts, report)
	}
	report.Unreached = hosts.close()
}

// removeBatch deletes each ledger last: a prune that is cut short can be run again.
func (p Pruner) removeBatch(ctx context.Context, runs []ledger.Summary, hosts *sweeper, report *Report) {
	var owned []ledger.Summary
	for _, run := range runs {
		release, err := owner.Take(p.Home, run.ID)
		if err == nil {
			defer func() { _ = release() }()
			err = p.survey(run, hosts)
		}
		switch {
		case errors.Is(err, owner.ErrTaken):
			report.Kept = append(report.Kept, described(run, inUse))
		case err != nil:
			report.Failed = append(report.Failed, described(run, err.Error()))
		default:
			owned = append(owned, run)
		}
	}
	hosts.sweep(ctx)
	for _, run := range owned {
		if err := p.erase(run); err != nil {
			report.Failed = append(report.Failed, described(run, err.Error()))
		} else {
			report.Removed = append(report.Removed, described(run, ""))
		}
	}
}

// survey notes the hosts of a run that this process now owns.
func (p Pruner) survey(chosen ledger.Summary, hosts *sweeper) error {
	run, err := p.Ledger.Load(chosen.ID)
	if err != nil {
		return store.UnlessMissing(err)
	}
	if run.Begin.Execution > chosen.Executions {
		return owner.ErrTaken // it was carried on after it was chosen
	}
	if len(run.Footholds) > 0 && (p.Key == nil || !p.Key.Opens(run.Footholds[0])) {
		hosts.unknown = append(hosts.unknown, Unreached{Host: "the hosts of run " + run.ID, Cause: "their addresses were sealed with another key"})
		return nil
	}
	footholds, err := engine.Footprint(run, p.Key)
	hosts.add(run.ID, footholds)
	return err
}

func (p Pruner) erase(run ledger.Summary) error {
	if err := kind.RemoveScratch(p.Home, run.ID); err != nil {
		return err
	}
	if err := p.Ledger.KeepAudit(run); err != nil {
		return err
	}
	if err := p.Ledger.Delete(run.Header); err != nil {
		return err
	}
	return owner.Forget(p.Home, run.ID)
}
