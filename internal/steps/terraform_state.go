package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"starter/internal/base/diag"
	"starter/internal/base/memo"
	"starter/internal/base/pathname"
	"starter/internal/base/value"
	"starter/internal/inventory"
	"starter/internal/plan"
	"starter/internal/steps/kind"
	"starter/internal/terraform"
	"starter/internal/terraform/tfstate"
)

// Backend is the keys that name a Terraform state.
type Backend struct {
	// Dir is the plan's folder by default.
	Dir, Workspace plan.Field[string]
	BackendConfig  plan.Field[map[string]string]
	Vars           plan.Field[value.Fields]
	VarFiles       plan.Field[[]string]
}

func readBackend(r *plan.Reader) Backend {
	return Backend{
		r.Path("dir", r.AsPath().Or(r.Dir()), plan.AFolder), plan.Key(r, "workspace", plan.AsName), plan.Key(r, "backend_config", plan.AsTextMap),
		plan.Key(r, "vars", plan.AsFields), r.Paths("var_files", plan.AsTexts, plan.AFile),
	}
}

func (b Backend) eval(k *keys) terraform.Source {
	return terraform.Source{
		Dir: get(k, b.Dir), Workspace: get(k, b.Workspace), BackendConfig: get(k, b.BackendConfig), Vars: get(k, b.Vars), VarFiles: get(k, b.VarFiles),
	}
}

// checkSeparate fails if nothing could give an environment a state of its own. Staging would then change production's machines.
func (b Backend) checkSeparate(environment string) error {
	_, sameDir := b.Dir.Known()
	_, sameConfig := b.BackendConfig.Known()
	return requireSeparate(environment, b.Workspace.IsSet() || b.Dir.IsSet() && !sameDir || b.BackendConfig.IsSet() && !sameConfig,
		"give the step `workspace: ${{ run.environment }}`, or a backend_config made from parameters; if they are to share it, write `workspace: default`")
}

// checkSeparateTask is checkSeparate for a task, which sees only the values of its parameters.
func checkSeparateTask(environment string, bound value.Fields) error {
	word := regexp.MustCompile(`(^|[^[:alnum:]])` + regexp.QuoteMeta(environment) + `($|[^[:alnum:]])`)
	return requireSeparate(environment, word.MatchString(bound["dir"].Str()) || word.MatchString(bound["state"].Str()),
		"set TF_WORKSPACE="+environment+", or put that name in the task's `dir` or `state`; if they are to share it, set TF_WORKSPACE=default")
}

func requireSeparate(environment string, separate bool, remedy string) error {
	if environment == "" || separate || os.Getenv("TF_WORKSPACE") != "" {
		return nil
	}
	return diag.Problem{Cause: "the environment " + environment + " would share this step's Terraform state with every other", Remedy: remedy}
}

// stateName is how the ledger knows a Terraform state.
func stateName(run *kind.Run, source terraform.Source) string {
	return run.Key.Fingerprint(source.Key())
}

// RefuseLocalState fails if the source keeps its state on a disk, where a team cannot share it.
func RefuseLocalState(source terraform.Source) error {
	if _, local, err := source.LocalState(); !local {
		return err
	}
	return diag.Problem{
		Cause:  "the Terraform state of " + filepath.Join(source.Dir, source.State) + " is a local file, so each worker or runner would have a state of its own",
		Remedy: "give the configuration a remote backend, and move the state with `terraform init -migrate-state`; or run the plan without a shared store",
	}
}

// refuseCopiedState fails if a run is carried on from another checkout, and its local state is still in the first.
func refuseCopiedState(source terraform.Source) error {
	if source.Move.To == "" {
		return nil
	}
	file, _, err := source.LocalState()
	if first := source.Move.Back(file); first != file && pathname.Exists(first) {
		return diag.Problem{
			Cause:  "the run's Terraform state is the local file " + first + ", which this checkout does not share",
			Remedy: "resume from that checkout, or move the file to " + file,
		}
	}
	return err
}

// shared makes sure that a source in a snapshot is the same state as its original.
func shared(run *kind.Run, source terraform.Source) (terraform.Source, error) {
	tree := run.Tree
	if source.Root, source.Move = tree.Root, run.Move; run.Worker != "" {
		return source, RefuseLocalState(source)
	}
	if source.Root == "" {
		return source, refuseCopiedState(source)
	}
	run.Linking.Lock()
	defer run.Linking.Unlock()
	file, local, err := source.LocalState()
	switch {
	case err != nil:
		return source, err
	case local && file == "":
		return source, fmt.Errorf("only Terraform can find the local state of %s, so a snapshot cannot share it; give the configuration a remote backend", source.Dir)
	case local:
		err = tree.ShareState(file)
	}
	if source.State == "" {
		err = errors.Join(err, tree.Divert(source.Providers(), tree.Original(source.Providers())), tree.Share(source.Unsaved()))
	}
	return source, err
}

// Finder returns the function through which a run's lookups read Terraform states. Each state is
// read once, until a step may have changed it.
func Finder(run *kind.Run) inventory.Finder {
	type reading struct {
		version int
		state   *tfstate.State
	}
	var readings memo.Once[string, reading]
	return func(ctx context.Context, source terraform.Source, query tfstate.Query) (found []tfstate.Found, err error) {
		if source, err = shared(run, source); err != nil {
			return nil, err
		}
		if err := source.CheckSameState(run.Memory); err != nil {
			return nil, err
		}
		name := stateName(run, source)
		encoded, err := run.Sight(name, run.Key.Fingerprint(name, query.Address, query.Pattern, query.Mapping.Text(), query.Identity), func(version int) ([]byte, error) {
			read := func() (reading, error) {
				state, err := terraform.ReadState(ctx, source)
				return reading{version, state}, err
			}
			current, err := readings.Do(name, read)
			if current.version < version {
				readings.Remove(name)
				current, err = readings.Do(name, read)
			}
			if err != nil {
				readings.Remove(name)
				return nil, err
			}
			if found, err = current.state.Find(query); err != nil {
				return nil, err
			}
			for _, machine := range found {
				run.Secrets.HideValue(value.ListOf(machine.Secrets, value.String))
			}
			if len(found) > 0 {
				if err := errors.Join(source.RememberState(run.Memory), followMoves(run, name, found)); err != nil {
					return nil, err
				}
			}
			return json.Marshal(found)
		})
		if err == nil && found == nil {
			err = json.Unmarshal(encoded, &found)
		}
		return found, err
	}
}

// followMoves gives each machine the identity that it first had in this run, so that it keeps its
// finished work when its resource gets another address.
func followMoves(run *kind.Run, state string, found []tfstate.Found) error {
	keys, identities := make([]string, len(found)), map[string]string{}
	for i, machine := range found {
		if machine.ID != "" {
			keys[i] = run.Key.Fingerprint(machine.ID, machine.Target.Text())
			identities[keys[i]] = machine.Machine
		}
	}
	first, err := run.Memory.KeepFirst("machines of "+state, identities)
	for i := range found {
		found[i].Machine = cmp.Or(first[keys[i]], found[i].Machine)
	}
	return err
}
