package request

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/plan/outline"
	"starter/internal/run/project"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// recall loads the run to be resumed, and returns the parameters that it was given.
func (p *Prepared) recall() (value.Fields, error) {
	summary, err := p.Installation.Ledger.Summary(p.Run)
	switch {
	case err != nil:
		return nil, err
	case summary.SupersededBy != "":
		return nil, diag.Problem{
			Cause:  fmt.Sprintf("run %s can no longer be resumed: run %s of the same plan has gone ahead since", p.Run, summary.SupersededBy),
			Remedy: "resume that one, or start a new run",
		}
	case summary.Status == outline.Succeeded && len(p.Decisions[ledger.Redo]) == 0:
		return nil, diag.Problem{Cause: fmt.Sprintf("run %s has succeeded, so there is nothing to carry on", p.Run), Remedy: "start a new run, or name a step with --redo"}
	}
	if p.Reader, err = p.Installation.Ledger.Follow(p.Run); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.Reader.Read(func(ledger.Record) {}), p.Reader.Run.Whole()); err != nil {
		return nil, err
	}
	p.Stored, p.Begin.Execution = p.Reader.Run, summary.Executions+1
	parameters, sealedSpec := p.Stored.Begin.Parameters, p.Stored.Begin.Spec
	if parameters == nil {
		parameters, sealedSpec = p.Stored.Parameters, p.Stored.Spec
	}
	given := value.Fields{}
	stored := project.Spec{Plan: p.Stored.PlanFile, Folder: p.Stored.Folder, Inventory: p.Stored.Begin.Inventory}
	err = errors.Join(secret.OpenJSON(p.Key, parameters, &given), secret.OpenJSON(p.Key, sealedSpec, &stored))
	if errors.Is(err, secret.ErrWrongKey) {
		return nil, diag.Problem{
			Cause:  fmt.Sprintf("run %s was sealed with another key", p.Run),
			Remedy: fmt.Sprintf("put that key back; or give the run up with `starter cancel --force %s`, and start a new one", p.Run),
		}
	}
	if err != nil || p.Frozen.Job != "" { // a job says what its snapshot holds
		return given, err
	}
	asked := p.Spec
	if asked.Plan != "" {
		if stored, err = p.inCheckout(stored); err != nil {
			return nil, err
		}
	}
	if p.Spec = stored.Resumed(asked); p.Installation.IsRunner() { // which has no worker to serve a snapshot
		return given, nil
	}
	return given, p.recallJob(stored, asked)
}

// recallJob exports the variables of the run's last job, if it has had one. It also unpacks that job's
// snapshot, for `approve` and `cancel`, or if this machine does not have the original files.
func (p *Prepared) recallJob(stored, asked project.Spec) error {
	jobs, err := p.Installation.Ledger.Jobs(p.Run)
	if err != nil || len(jobs) == 0 {
		return err
	}
	if p.earlier, err = LoadJob(p.Installation, cmp.Or(p.Stored.Begin.Job, jobs[0])); err != nil {
		return p.unreadableJob(err)
	}
	if err := p.earlier.Export(false); err != nil || asked.Plan != "" {
		return err
	}
	_, missing := os.Stat(cmp.Or(stored.Plan, stored.Inventory, stored.Folder))
	ranHere := p.Stored.Begin.Job == "" && p.Stored.Begin.Execution > 0
	answering := p.Cancel != nil || len(p.Approve) > 0
	if !ranHere && !answering {
		p.warnOfOtherFiles(stored.Plan, asked.Folder, missing == nil)
	}
	if ranHere || missing == nil && !answering {
		return nil
	}
	if p.Spec.Inventory != stored.Inventory {
		return diag.Problem{Cause: "the run goes on from its snapshot, which has an inventory of its own", Remedy: "leave out --inventoryfile"}
	}
	p.FromSnapshot, p.Spec = true, p.earlier.Request.Spec
	maps.Copy(p.Answers, p.earlier.Request.Answers)
	p.Spec.NoRerun = true // its project is only a passing copy
	p.Frozen.Estate, p.Frozen.Tree = p.Stored.Estate, p.Installation.Tree(ledger.NewID())
	return p.unreadableJob(p.earlier.Unpack(p.Installation, p.Frozen.Tree))
}

// unreadableJob adds the remedy to the error of a job or snapshot that is damaged or missing.
func (p *Prepared) unreadableJob(err error) error {
	if errors.Is(err, secret.ErrWrongKey) || errors.Is(err, fs.ErrNotExist) {
		return ledger.Header{ID: p.Run, Damage: "its job cannot be read: " + err.Error()}.Whole()
	}
	return err
}

// warnOfOtherFiles tells whoever resumes a run from folder that a checkout of their own is not what it reads.
func (p *Prepared) warnOfOtherFiles(planFile, folder string, exists bool) {
	const remedy = "to carry on with the plan in your own checkout, add --plan PATH"
	relative, _ := filepath.Rel(folder, planFile)
	switch {
	case planFile == "":
	case !exists:
		p.Warnings.Warn(diag.Pos{}, "there is no "+planFile+" on this machine, so the run keeps the plan that it had, and no edit of yours is used", remedy)
	case p.Installation.Cluster() != nil && folder != p.Stored.Folder && !filepath.IsLocal(relative):
		p.Warnings.Warn(diag.Pos{}, "the plan is read from "+planFile+", as when the run was started, and not from this folder", remedy)
	}
}
