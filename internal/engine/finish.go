package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
)

// conclusion is how an execution has ended, and why. err is set if that could not be recorded.
type conclusion struct {
	end    ledger.End
	reason string
	err    error
}

// Finish records how the execution ended, once the workflow has no more steps to ask for. Every
// call gives the same answer, even after Close.
func (e *Execution) Finish() (ledger.End, error) {
	concluded := e.finish()
	return concluded.end, concluded.err
}

// Reason says why the run did not succeed, once it has finished.
func (e *Execution) Reason() string { return e.finish().reason }

// Finished is closed once Finish has recorded the outcome.
func (e *Execution) Finished() <-chan struct{} { return e.finished.done() }

func (e *Execution) end() conclusion {
	defer e.finished.raise()
	var refusal error // why the plan's steps were not started
	if e.root.ended.isRaised() {
		refusal = e.root.err
	}
	result, err := e.root.block.sum()
	end := ledger.End{Status: result.status}
	if e.debts.noteUnpaid(); refusal == nil && (end.Status.Done() || e.DryRun && end.Status == outline.Pending) {
		refusal = e.hostLimit.unmatchedAtEnd(end.Status.Done())
	}
	if !e.DryRun && refusal == nil && (end.Status.Done() || e.halted.Err() != nil) {
		e.strays.carryOut(e, true)
		if queries := e.inquiry.dropped(e, true); len(queries) > 0 && end.Status.Done() && e.halted.Err() == nil {
			e.inquiry.queries.Store(&queries)
		} else if len(queries) > 0 {
			end.Status = outline.Cancelled
		}
	}
	if queries := e.inquiry.all(); len(queries) > 0 {
		end.Queries = queries
		result.cause = e.oneLine(fmt.Sprintf("step %s: %s", end.Queries[0].Unit, end.Queries[0].Reason))
	}
	switch {
	case end.Queries != nil && !e.DryRun && e.halted.Err() == nil && end.Status != outline.Failed:
		end.Status = outline.Waiting
	case refusal != nil && !errors.Is(refusal, errQuestions):
		end.Status, end.Message = outline.Failed, e.Mask(refusal.Error())
	case e.Check && e.halted.Err() != nil:
		end.Status = outline.Cancelled
	case e.Check && (end.Status == outline.Pending || e.unforeseeable(err)):
		end.Status = outline.Succeeded
	case e.DryRun && (end.Status == outline.Pending || e.unforeseeable(err)):
		end.Status = outline.Pending
	case err != nil:
		end.Status, end.Message = outline.Failed, e.Mask(err.Error())
	case e.DryRun && end.Status.Done():
		end.Status = outline.Succeeded
	case end.Status.Done():
		end.Status, end.Result = outline.Succeeded, e.MaskValue(result.fields()["value"])
	case e.halted.Err() != nil:
		end.Status = outline.Cancelled
	case end.Status == outline.Pending:
		end.Status = outline.Failed
	}
	// While a command may be running, only --force frees the estate.
	if open := e.stillOpen(); len(open) > 0 && !e.DryRun && e.forced.Err() == nil && (end.Status == outline.Failed || end.Status == outline.Cancelled) {
		end.Status = outline.Unknown
		end.Message = strings.TrimSpace(fmt.Sprintf("%s\n%s may still be running, so the run keeps its estate. A resume collects it, and `starter cancel --force %s` gives it up.",
			end.Message, diag.Abridge(open, hostsNamed), e.header.ID))
	}
	_ = e.Writer.Sync() // which frees the last outputs for removal; Finish reports a failure
	if e.Plan.Program != nil && end.Status == outline.Failed {
		if described, ok := errors.AsType[Described](e.root.block.members()[0].err); ok {
			end.Error = e.MaskValue(described.Value())
		}
	}
	if e.Check {
		e.tidyCheck()
	} else if !e.DryRun && end.Status == outline.Succeeded {
		e.debts.close()
	}
	if err := e.machines.pool.Close(); err != nil {
		e.Notify(fmt.Sprintf("Some output is still on a host, readable only by its owner: %v", err))
	} else {
		end.Tidied = true
	}
	if makesSecretsOfParameters(e.Plan.Steps) {
		e.recordParameters(false)
	}
	return conclusion{end, cmp.Or(end.Message, result.cause, string(end.Status)), e.Writer.End(end)}
}

// stillOpen names the commands that have no result, and that no --skip covers.
func (e *Execution) stillOpen() (open []string) {
	for _, unit := range ledger.Look(e.Writer, openCommands) {
		if !e.decisions.Of(unit).Skipped() {
			open = append(open, unit.String())
		}
	}
	slices.Sort(open)
	return open
}
