package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"starter/internal/base/lists"
	"starter/internal/base/memo"
	"starter/internal/engine/resume"
	"starter/internal/host"
	"starter/internal/inventory"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// strays looks after the commands that earlier executions left running, and that their own steps will not collect in time.
type strays struct {
	execution *Execution
	// leftOpen holds all that were left running, and awaited the wait for each.
	leftOpen []ledger.Unit
	awaited  memo.Table[ledger.Unit, *vigil]
}

// carryOut records the moves that a review has found, and collects the commands of steps that are
// gone. With over, those are all that no step has claimed. It reports whether it has collected any.
func (c *strays) carryOut(walked *Execution, over bool) (collected bool) {
	e := c.execution
	if walked != e {
		for _, move := range walked.findings.moves {
			e.move(move)
		}
	}
	due := lists.Filter(walked.accounts.Leftovers(), func(old resume.Leftover) bool {
		return e.Writer.Work(old.Unit).Open() && (over || old.Gone != resume.NothingGone) && !e.DryRun && !e.decisions.Of(old.Unit).Skipped()
	})
	var some atomic.Bool
	inParallel(due, e.Concurrency, func(old resume.Leftover) {
		if c.collect(old.Unit, e.Writer.Work(old.Unit).Attempt) { // one that cannot be collected stays open, and is asked about
			some.Store(true)
		}
	})
	return some.Load()
}

// move gives a unit the work that it had under an old name.
func (e *Execution) move(move ledger.Move) {
	e.accounts.Claim(move.From, e.Writer.Work(move.From))
	e.Writer.Add(ledger.Record{Move: &move})
	e.accounts.Expect(move.To, e.Writer.Work(move.To))
	e.findings.add(func() { e.findings.moves = append(e.findings.moves, move) })
	if e.moves.Add(1) <= hostsNamed {
		e.Notify(fmt.Sprintf("%s is taken to be what was %s, and keeps its work.", move.To, move.From))
	}
}

// collect records how a stray has ended. Nothing says any more whether its output is secret, so all of it is.
func (c *strays) collect(unit ledger.Unit, attempt ledger.Attempt) bool {
	e := c.execution
	result := &ledger.Result{Unit: unit, Attempt: attempt.Number, Machine: attempt.Machine, Input: attempt.Input}
	if attempt.Unjournaled {
		result.Status, result.Message, result.Changed = outline.Unknown, lostWorkerMessage, !attempt.Idle
		e.Writer.Add(ledger.Record{Result: result})
		return true
	}
	stdout := e.Writer.Capture(ledger.Stream{Unit: unit, Attempt: attempt.Number}, e.Secrecy(true))
	stderr := e.Writer.Capture(ledger.Stream{Unit: unit, Attempt: attempt.Number, Stderr: true}, e.Secrecy(true))
	on, report, err := c.attach(unit, attempt, stdout, stderr)
	result.Stdout, result.Stderr = stdout.Close(), stderr.Close()
	if err != nil {
		return false
	}
	if result.Status = cmp.Or(report.Status, outline.Failed); report.OK {
		result.Status = outline.Succeeded
	}
	result.ExitCode, result.Message, result.Changed = report.ExitCode, e.Mask(report.Message), result.Status != outline.Pending
	e.Writer.AddThen(ledger.Record{Result: result}, func() { on.Forget(e.job(attempt)) })
	e.Notify(fmt.Sprintf("%s has ended: %s.", unit, cmp.Or(report.Message, string(result.Status))))
	return true
}

// attach waits for a stray to end, on the host as the earlier execution reached it.
func (c *strays) attach(unit ledger.Unit, attempt ledger.Attempt, stdout, stderr io.Writer) (host.Host, kind.Report, error) {
	e := c.execution
	endpoint, found := e.machines.footholdOf(attempt)
	if !found || attempt.Worker != "" && attempt.Worker != e.Worker {
		return nil, kind.Report{}, errors.New("it is not on a host that can be reached from here")
	}
	target := &inventory.Target{Name: endpoint.Name, Endpoint: endpoint}
	site := &kind.Site{Target: target, On: target, Host: e.Run.Hosts.Host(endpoint), RunAs: attempt.RunAs}
	e.Notify(fmt.Sprintf("Waiting for %s, which was left running.", unit))
	if _, err := e.machines.connect(e.forced, site, kind.Patience{}, time.Time{}, func(error) {}); err != nil {
		return nil, kind.Report{}, err
	}
	job := e.job(attempt)
	job.AttachOnly, job.Stop, job.Stdout, job.Stderr = true, e.forced.Done(), stdout, stderr
	report, err := (&kind.Attempt{Site: site, Attached: e.Run.Attached}).Run(job)
	return site.Host, report, err
}

// awaitLater waits, before s changes anything, for the commands that later steps have left running.
// Those steps still collect them. A check that every resume repeats need not wait.
func (c *strays) awaitLater(s *Step) {
	e := c.execution
	if s.redoOnResume {
		return
	}
	for _, unit := range c.leftOpen {
		work := e.Writer.Work(unit)
		path := ledger.Look(e.Writer, func(run *ledger.Run) outline.Path { return run.Listed[unit].Path })
		if work.Open() && work.Began < e.began && !e.decisions.Of(unit).Skipped() && resume.Precedes(e.shape, s.Path, path) {
			_ = c.outlast(e.Run.Attached, work.Attempt) // if its host does not answer, the step may be the very one that mends that
		}
	}
}

// vigil is the wait for one command that was left running. Its err may be read once it is over.
type vigil struct {
	over signal
	err  error
}

// outlast waits for an attempt of an earlier execution to end, and records nothing.
func (c *strays) outlast(ctx context.Context, attempt ledger.Attempt) error {
	e := c.execution
	if attempt.Unjournaled || e.decisions.Of(attempt.Unit).Skipped() {
		return nil
	}
	v := c.awaited.Obtain(attempt.Unit, func() *vigil {
		v := &vigil{}
		go func() {
			defer v.over.raise()
			_, _, v.err = c.attach(attempt.Unit, attempt, nil, nil)
		}()
		return v
	})
	if err := v.over.await(ctx); err != nil {
		return err
	}
	return v.err
}

// openCommands returns the units whose commands may still be running on hosts.
func openCommands(run *ledger.Run) (open []ledger.Unit) {
	for unit, work := range run.Work {
		if work.Open() && work.Attempt.BootID != "" && !work.Attempt.Unjournaled {
			open = append(open, unit)
		}
	}
	return open
}
