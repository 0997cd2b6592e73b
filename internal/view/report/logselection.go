package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"starter/internal/base/diag"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// selection is a LogQuery that has been checked against its run.
type selection struct {
	LogQuery
	step outline.Path
	// batched are the units in the batches that step names; a unit's own path does not say.
	batched map[ledger.Unit]bool
}

func (c *selection) take(event ledger.StepEvent) {
	if c.step.Covers(event.Path) && !c.step.Covers(event.Key) {
		for _, target := range event.Targets {
			c.batched[ledger.Unit{Step: event.Key, Target: target}] = true
		}
	}
}

func (c *selection) covers(unit ledger.Unit) bool {
	return (c.step.Covers(unit.Step) || c.batched[unit]) && (len(c.Targets) == 0 || slices.Contains(c.Targets, unit.Target))
}

func (c *selection) wants(id streamID) bool {
	return (c.Stream == "" || c.Stream == id.name) && (c.Attempt == 0 || c.Attempt == id.attempt) && c.covers(id.Unit)
}

func (s Source) choose(id string, query LogQuery) (*selection, error) {
	c := &selection{LogQuery: query, batched: map[ledger.Unit]bool{}}
	if query.Step == "" && len(query.Targets) == 0 && query.Form != LogRaw {
		return c, nil
	}
	run, err := s.Ledger.Load(id)
	if err != nil {
		return nil, err
	}
	if query.Step != "" {
		if c.step, err = outline.Resolve(run.FillAll(run.Begin.Outline), query.Step); err != nil {
			return nil, err
		}
	}
	for _, step := range run.Steps {
		c.take(step.StepEvent)
	}
	if query.Form == LogRaw {
		return c, c.narrowToOne(run)
	}
	// A run that is still going may yet come to hosts and parts that it has not named.
	if query.Follow && run.End == nil {
		return c, nil
	}
	return c, c.checkNames(run)
}

// checkNames refuses a host or a part that the run never had, which would look like no output.
func (c *selection) checkNames(run *ledger.Run) error {
	hosts, partFound := map[string]bool{}, c.step == c.step.Plain()
	for path, step := range run.Steps {
		partFound = partFound || c.step.Covers(path) || c.step.Covers(step.Key)
		for _, target := range step.Targets {
			hosts[target] = true
		}
	}
	for unit := range run.Work {
		hosts[unit.Target] = true
	}
	delete(hosts, "")
	if !partFound {
		return diag.Problem{Cause: fmt.Sprintf("run %s has no part %q", run.ID, c.step), Remedy: "`starter status " + run.ID + "` lists them"}
	}
	for _, target := range c.Targets {
		if !hosts[target] {
			remedy := oneLine(diag.Suggest(target, slices.Collect(maps.Keys(hosts))))
			return diag.Problem{Cause: fmt.Sprintf("run %s has no host %q", run.ID, target), Remedy: remedy}
		}
	}
	return nil
}

func (c *selection) narrowToOne(run *ledger.Run) error {
	if err := c.checkNames(run); err != nil {
		return err
	}
	var found []string
	var only ledger.Unit
	for unit, work := range run.Work {
		if c.covers(unit) && work.Attempt.Number > 0 {
			found, only = append(found, unit.String()), unit
		}
	}
	if len(found) == 0 {
		return diag.Problem{Cause: "nothing that was asked for has started, so it has no output", Remedy: "see `starter status " + run.ID + "`"}
	}
	if len(found) > 1 {
		slices.Sort(found)
		return diag.Problem{Cause: "--raw gives one stream, and there are several: " + names(found), Remedy: "choose one with --step and --target"}
	}
	latest := run.Work[only].Attempt.Number
	if c.Attempt > latest {
		return diag.Problem{Cause: fmt.Sprintf("%s has had only %s", names(found), Count(latest, "attempt"))}
	}
	c.step, c.Targets, c.batched = only.Step, []string{only.Target}, map[ledger.Unit]bool{}
	c.Stream, c.Attempt = cmp.Or(c.Stream, Stdout), cmp.Or(c.Attempt, latest)
	return nil
}
