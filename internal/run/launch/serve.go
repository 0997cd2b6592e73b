package launch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"starter/internal/base/diag"
	"starter/internal/plan/outline"
	"starter/internal/run/estate"
	"starter/internal/run/installation"
	"starter/internal/run/job"
	"starter/internal/run/request"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
	"starter/workflows"
)

// serveJob runs a job. If a lost worker had started it, serveJob resumes it. It takes over the process's
// environment and working folder. After an error, another worker tries the job.
func serveJob(ctx context.Context, inst installation.Installation, order job.Order) (workflows.Outcome, error) {
	// Unlike the job, the order is not sealed, and its names become paths.
	if !ledger.IsJobOf(order.Run, order.Job) {
		return refusal(diag.Problem{Cause: "the job is not one of its run"})
	}
	j, err := request.LoadJob(inst, order.Job)
	if errors.Is(err, fs.ErrNotExist) {
		err = diag.Problem{Cause: "the job is not in the store of worker " + order.Worker, Remedy: "give every worker and user the same " + installation.StoreVariable}
	}
	if err != nil {
		return refusal(err)
	}
	run, err := inst.Ledger.Load(order.Run)
	stored := !errors.Is(err, fs.ErrNotExist)
	if !stored {
		run = ledger.NewRun(ledger.Header{})
	} else if err != nil {
		return refusal(err)
	}
	asked, takeover := j.Request, run.Begin.Job == order.Job
	switch holder := job.PinOf(run); {
	case run.Damage != "":
		return refusal(run.Whole())
	case takeover && run.End != nil:
		return workflows.Outcome{Run: run.ID, Status: run.End.Status, Reason: "see `starter status " + run.ID + "`"}, nil
	case !takeover && run.Begin.Execution > j.Executions:
		return workflows.Outcome{Run: run.ID, Status: outline.Skipped, Refused: true, Reason: "run " + run.ID + " has been carried on by another process"}, nil
	case !takeover && time.Now().After(j.Expires):
		return notBegun(inst, order, workflows.Outcome{Status: outline.Skipped, Refused: true, Reason: "no worker took it in time"}, nil)
	case holder != "" && holder != order.Worker && !order.Anywhere:
		return workflows.Outcome{Pinned: job.QueueOf(holder)}, nil
	case takeover:
		asked.Decisions, asked.Approve = nil, nil // the ledger has them
	}
	if stored {
		asked.Run = run.ID
	}
	asked.Frozen.Job, asked.Frozen.Takeover = order.Job, takeover
	asked.Frozen.Setting = kind.Setting{Tree: inst.Tree(order.Run), Worker: order.Worker, Unattended: asked.Frozen.Unattended}

	outcome, err := serve(ctx, inst, order, j, asked)
	outcome.Reason = job.Abridge(asked.Frozen.Tree.Original(outcome.Reason))
	switch {
	case outcome.Refused && takeover:
		return outcome, errors.New(outcome.Reason) // the last worker may not have let go yet, or another may be better equipped
	case outcome.Refused:
		return notBegun(inst, order, outcome, err)
	}
	return outcome, err
}

func serve(ctx context.Context, inst installation.Installation, order job.Order, j request.Job, asked request.Request) (workflows.Outcome, error) {
	// The connection comes first: a job's variables are not meant for it.
	temporal, err := inst.Connect(ctx)
	if err != nil {
		return workflows.Outcome{}, err
	}
	defer temporal.Close()
	tree := asked.Frozen.Tree
	if err := cmp.Or(j.Export(true), j.Unpack(inst, tree)); err != nil {
		return refusal(err)
	}
	folder := tree.Path(asked.Spec.Folder)
	if err := cmp.Or(os.MkdirAll(folder, 0o700), os.Chdir(folder)); err != nil {
		return refusal(err)
	}
	prepared, err := request.Prepare(inst, asked)
	if err != nil {
		return refusal(err)
	}
	hosted, err := start(ctx, temporal, prepared, nil)
	if err != nil {
		return refusal(err)
	}
	if asked.Frozen.Takeover {
		hosted.execution.Notify("The run's worker was lost. " + cmp.Or(order.Worker, "The daemon") + " has taken it over.")
	}
	run, err := hosted.run(ctx)
	if err != nil {
		return workflows.Outcome{}, err
	}
	if asked.Check && asked.Frozen.Schedule != "" {
		return notBegun(inst, order, watched(run, hosted.execution.Reason()), nil)
	}
	if asked.DryRun {
		_ = tree.Remove() // the sweep gets whatever is left
		return workflows.Outcome{Status: outline.Succeeded}, installation.Save(inst, order.Job+request.DryRunBlob, hosted.execution.Writer.Rehearsed())
	}
	if order.Worker != "" {
		if err := estate.NoteUnsaved(inst, run.ID, order.Worker); err != nil {
			return workflows.Outcome{}, err
		}
	}
	outcome := workflows.Outcome{Run: run.ID, Status: run.End.Status}
	if outcome.Status == outline.Succeeded {
		_ = tree.Shed() // likewise
	} else {
		outcome.Reason = hosted.execution.Reason()
	}
	return outcome, nil
}

// refusal turns a mistake in the job into its outcome. Any other error may be temporary, and stays an error.
func refusal(err error) (workflows.Outcome, error) {
	if !diag.Is(err) {
		return workflows.Outcome{}, err
	}
	outcome := workflows.Outcome{Status: outline.Failed, Refused: true, Reason: err.Error()}
	if busy, ok := errors.AsType[estate.Busy](err); ok {
		outcome.Status, outcome.Stuck = outline.Skipped, busy.Stuck
	}
	return outcome, nil
}

// notBegun passes an outcome on, and clears up after a new run that was never created.
func notBegun(inst installation.Installation, order job.Order, outcome workflows.Outcome, err error) (workflows.Outcome, error) {
	j, _ := request.LoadJob(inst, order.Job)                                       // prune gets a snapshot that is left
	if removed, _ := job.RemoveIfNeverCreated(inst, order.Run, j.Files); removed { // a failure here does not change the outcome
		_ = inst.Tree(order.Run).Remove() // the sweep gets whatever is left
	}
	return outcome, err
}
