package estate

import (
	"fmt"

	"starter/internal/base/diag"
	"starter/internal/run/installation"
	"starter/internal/state/store"
)

// unsaved is a Terraform state that its backend has refused. On a cluster it is in one run's tree on
// one worker's disk, where no other run would see it, so the store has to say that it is there.
type unsaved struct {
	Worker string `json:"worker"`
	Path   string `json:"path"`
}

func unsavedKey(run string) string { return "runs/" + run + "/unsaved-state" }

func loadUnsaved(inst installation.Installation, run string) (unsaved, error) {
	state, err := installation.Load[unsaved](inst, unsavedKey(run))
	return state, store.UnlessMissing(err)
}

// NoteUnsaved records whether a cluster's worker has such a state of the run, once an execution has ended there.
func NoteUnsaved(inst installation.Installation, run, worker string) error {
	if path := inst.Tree(run).Find("errored.tfstate"); path != "" {
		return installation.Save(inst, unsavedKey(run), unsaved{worker, path})
	}
	if state, err := loadUnsaved(inst, run); state.Worker != worker {
		return err
	}
	return ForgetUnsaved(inst, run)
}

// ForgetUnsaved lets other runs go ahead, whatever state the run has left.
func ForgetUnsaved(inst installation.Installation, run string) error {
	return inst.Ledger.Store.Delete(unsavedKey(run))
}

// checkUnsaved refuses an estate whose last run has left such a state. A plan would not know of the resources in it.
func checkUnsaved(inst installation.Installation, run string) error {
	if inst.Cluster() == nil {
		return nil
	}
	state, err := loadUnsaved(inst, run)
	if state.Path == "" {
		return err
	}
	return Busy{Stuck: true, error: diag.Problem{
		Cause:  fmt.Sprintf("run %s has left a Terraform state that its backend refused, in %s on worker %s", run, state.Path, state.Worker),
		Remedy: fmt.Sprintf("push that file and remove it, and then `starter resume %s`; if the worker is gone for good, `starter cancel --force %[1]s`", run),
	}}
}
