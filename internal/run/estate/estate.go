// Package estate lets one run at a time work on an estate, and one process at a time carry a run on.
package estate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"starter/internal/base/diag"
	"starter/internal/run/installation"
	"starter/internal/run/request"
	"starter/internal/server"
	"starter/internal/state/ledger"
	"starter/internal/state/store"
	"starter/workflows"
)

// runMemo is the memo field that holds the id of a workflow's run.
const runMemo = "run"

// workflowID is the estate's lock: Temporal lets one workflow of an id be open at a time.
// An id travels in a gRPC header, which takes only printable ASCII, and Temporal bounds its
// length. So any other name is escaped, cut short and followed by its digest.
func workflowID(estate string) string {
	const longest = 400
	quoted := strconv.QuoteToASCII(estate)
	spelled := quoted[1 : len(quoted)-1]
	if spelled == estate && len(estate) <= longest && !strings.HasSuffix(estate, " ") {
		return "estate:" + estate
	}
	return fmt.Sprintf("estate~%.*s~%x", longest, spelled, sha256.Sum256([]byte(estate)))
}

// holder is the open workflow of an estate.
type holder struct {
	run, workflowID, workflowRun string
	waiting                      bool
}

func holderOf(ctx context.Context, temporal client.Client, id string) (holder, error) {
	description, err := temporal.DescribeWorkflow(ctx, id, "")
	if server.NotFound(err) || err == nil && description.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return holder{}, nil
	}
	if err != nil {
		return holder{}, err
	}
	found := holder{workflowID: id, workflowRun: description.WorkflowExecution.RunID, waiting: description.WorkflowType.Name == workflows.WaitingWorkflow}
	return found, description.GetMemoValue(runMemo, &found.run)
}

// takeEstate starts the execution's workflow. If another is open, it is replaced if it is this run's
// own, whose worker is gone, or belongs to a run that has ended or never began.
func takeEstate(ctx context.Context, temporal client.Client, p *request.Prepared, options client.StartWorkflowOptions) (client.WorkflowRun, error) {
	input := workflows.Input{About: aboutOf(p)}
	if options.ID == workflowID(p.Header.Estate) {
		input.WaitQueue = p.Installation.Queue()
	} else { // a dry run, which no list of runs should show
		options.TypedSearchAttributes = client.StartWorkflowOptions{}.TypedSearchAttributes
	}
	for {
		started, err := startWorkflow(ctx, temporal, options, WorkflowType(p), input)
		if _, taken := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); !taken {
			return started, err
		}
		held, err := holderOf(ctx, temporal, workflowID(p.Header.Estate))
		if err != nil {
			return nil, err
		}
		if held.run == "" {
			continue
		}
		if held.run != p.Header.ID {
			if err := busy(p.Installation, p.Header.Estate, held.run); err != nil {
				return nil, err
			}
		}
		if err := held.end(ctx, temporal, carriedOnBy(p)); err != nil {
			return nil, err
		}
	}
}

func carriedOnBy(p *request.Prepared) string {
	return fmt.Sprintf("followed by execution %d of run %s", p.Begin.Execution, p.Header.ID)
}

// busy says how run holds the estate, or returns nil if it has ended and only its workflow is left.
func busy(inst installation.Installation, estate, run string) error {
	summary, err := inst.Ledger.Summary(run)
	alive := inst.Alive(run)
	// A worker owns its run for a moment after the run has ended, and for a moment before a resume begins.
	for until := time.Now().Add(5 * time.Second); alive && err == nil && !summary.HoldsEstate() && time.Now().Before(until); {
		time.Sleep(20 * time.Millisecond)
		alive = inst.Alive(run)
		summary, err = inst.Ledger.Summary(run)
	}
	problem := diag.Problem{Cause: fmt.Sprintf("estate %s is busy: run %s of plan %s ", estate, run, cmp.Or(summary.Plan, "(unknown)"))}
	switch {
	case errors.Is(err, fs.ErrNotExist) && !alive:
		return nil
	case err != nil:
		return err
	case alive:
		problem.Cause += "is running"
		problem.Remedy = fmt.Sprintf("follow it with `starter logs -f %s`, or end it with `starter cancel %[1]s`", run)
		if inst.IsRunner() {
			problem.Remedy += "; if its runner has just died, `starter resume " + run + " --plan PATH` takes it over"
		}
	case summary.HoldsEstate() && summary.Damage != "":
		problem.Cause += "holds it, and has a damaged ledger"
		problem.Remedy = fmt.Sprintf("`starter status %s` shows what is left of it; give it up with `starter cancel --force %[1]s`", run)
	case summary.HoldsEstate():
		problem.Cause += "has stopped midway, and holds it"
		problem.Remedy = fmt.Sprintf("`starter status %s` says why; carry on with `starter resume %[1]s`, or give up with `starter cancel %[1]s`", run)
	default:
		return nil
	}
	return Busy{problem, !alive}
}

// Busy is the refusal of a run whose estate another holds. If Stuck, only a person can free it.
type Busy struct {
	error
	Stuck bool
}

func (b Busy) Unwrap() error { return b.error }

// checkLedger refuses an estate that another run holds according to the ledger. Temporal's lock decides
// between runs that start together, but it is gone if Temporal's database is lost or the workflow is terminated.
// It reports whether the ledger names this run as the holder already.
func checkLedger(inst installation.Installation, run ledger.Header) (recorded bool, err error) {
	if run.AdHoc { // its estate is its own
		return true, nil
	}
	last, err := inst.Ledger.LastHolder(run.Estate)
	if err != nil || last == "" || last == run.ID {
		return last == run.ID, err
	}
	switch summary, err := inst.Ledger.Summary(last); {
	case err != nil:
		return false, store.UnlessMissing(err)
	case !summary.HoldsEstate():
		return false, checkUnsaved(inst, last)
	}
	return false, busy(inst, run.Estate, last)
}
