package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"

	"starter/internal/base/diag"
	"starter/internal/base/pathname"
	"starter/internal/base/value"
)

// A savedPlan is all that an apply needs.
type savedPlan struct {
	Plan      []byte `json:"plan"`
	Pointer   []byte `json:"pointer,omitempty"`
	Workspace string `json:"workspace"`
}

func (s *session) plan(ctx context.Context, c Config, f folder) (Changes, error) {
	given, err := c.optionsOf(planning)
	if err = errors.Join(err, c.check(s.location), s.checkUnsaved()); err != nil {
		return Changes{}, err
	}
	workspace, err := s.prepare(ctx)
	if err != nil || c.InitOnly {
		return Changes{}, err
	}
	file, err := s.hold("plan", nil)
	if err != nil {
		return Changes{}, err
	}
	varFiles, err := s.varFiles()
	if err != nil {
		return Changes{}, err
	}
	// terraform-exec puts its own values for the last four on the command line, where they outrank the environment's.
	options := []tfexec.PlanOption{
		tfexec.Out(file), tfexec.Destroy(c.Destroy), tfexec.RefreshOnly(c.RefreshOnly),
		tfexec.Refresh(given.enabled("refresh", true)), tfexec.Lock(given.enabled("lock", true) && !c.NoLock),
		tfexec.LockTimeout(given.last("lock-timeout", "")), tfexec.Parallelism(given.parallelism()),
	}
	if c.Instead != "" {
		options = append(options, tfexec.State(s.file)) //nolint:staticcheck // it is how Bolt chooses a state
	}
	for _, address := range c.Targets {
		options = append(options, tfexec.Target(address))
	}
	for _, path := range varFiles {
		options = append(options, tfexec.VarFile(path))
	}
	for _, address := range c.Replace {
		options = append(options, tfexec.Replace(address))
	}
	if workspace != defaultWorkspace {
		s.say("Workspace: " + workspace)
	}
	events, err := s.onState(ctx, planning, workspace, given, func(events *events) (err error) {
		events.changes.Pending, err = s.tf.PlanJSON(ctx, events, options...)
		return err
	})
	if err != nil {
		return Changes{}, err
	}
	// Approval rests on this list, so a Terraform that words its plan otherwise must not get past.
	if named := len(events.changes.Deletes); events.changes.Pending && !events.summarised || named < events.changes.Destroy {
		return Changes{}, fmt.Errorf("cannot tell from the output of %s what its plan would destroy", s.binary)
	}
	slices.SortFunc(events.changes.Deletes, func(a, b Resource) int { return cmp.Compare(a.Address, b.Address) })
	slices.SortFunc(events.changes.Resources, func(a, b Planned) int { return cmp.Compare(a.Address, b.Address) })
	saved := savedPlan{Workspace: workspace}
	if saved.Plan, err = os.ReadFile(file); err != nil {
		return Changes{}, err
	}
	if saved.Pointer, err = readIfAny(s.path(pointerFile)); err != nil {
		return Changes{}, err
	}
	return events.changes, f.put(filepath.Join(f.dir, savedPlanFile), saved)
}

func (s *session) apply(ctx context.Context, c Config, f folder) error {
	saved, err := get[savedPlan](f, filepath.Join(f.dir, savedPlanFile))
	if err != nil {
		return err
	}
	if saved == nil || saved.Workspace != s.workspace && (s.workspace != defaultWorkspace || !s.backend.hosted()) {
		return failure{ErrStale, "no plan was saved for the workspace " + s.workspace}
	}
	given, err := c.optionsOf(applying)
	if err = errors.Join(err, s.checkRoomForUnsaved()); err == nil && pathname.Exists(filepath.Join(f.dir, importedFile)) {
		_, err = s.prepare(ctx)
	}
	if err != nil {
		return err
	}
	file, err := s.hold("plan", saved.Plan)
	if err = errors.Join(err, s.usePointer(saved.Pointer)); err != nil {
		return err
	}
	options := []tfexec.ApplyOption{
		tfexec.DirOrPlan(file), tfexec.Lock(given.enabled("lock", true)),
		tfexec.LockTimeout(given.last("lock-timeout", "")), tfexec.Parallelism(given.parallelism()),
	}
	if c.Instead != "" {
		options = append(options, tfexec.State(s.file)) //nolint:staticcheck // it is how Bolt chooses a state
	}
	kept := given.without(planningOptions...)
	// A plan leaves out ephemeral variables, and may be encrypted with a variable. Where neither is
	// so, older versions refuse to be given any.
	if s.backend.opaque && !s.unparsed || slices.ContainsFunc(slices.Collect(maps.Values(s.variables)), func(v variable) bool { return v.ephemeral }) {
		varFiles, err := s.varFiles()
		if err != nil {
			return err
		}
		kept = slices.Concat(kept, given.only(variableOptions...), varFileOptions(varFiles))
	}
	_, err = s.onState(ctx, applying, saved.Workspace, kept, func(events *events) error { return s.tf.ApplyJSON(ctx, events, options...) })
	return err
}

// onState runs a command that takes the state's lock, after any of our own that has it.
func (s *session) onState(ctx context.Context, p phase, workspace string, given options, command func(*events) error) (*events, error) {
	held, err := s.lock(ctx, s.key())
	if err != nil {
		return nil, err
	}
	defer held.Close()
	// The apply that had the lock may have left a state unsaved.
	if err := errors.Join(s.checkUnsaved(), s.selectWorkspace(workspace), exportOptions(string(p), given)); err != nil {
		return nil, err
	}
	seen := &events{dir: s.dir, say: s.say, phase: p}
	err = command(seen)
	if seen.unsaved != nil {
		s.rescue(seen.unsaved)
	}
	if err == nil {
		return seen, nil
	}
	unsaved := s.checkUnsaved()
	// Terraform says that it has written the file also when it could not create it.
	if unsaved == nil && slices.ContainsFunc(seen.problems, func(p diag.Problem) bool { return p.Cause == "Failed to persist state to backend" }) {
		return nil, failure{ErrStateLost, fmt.Sprintf("the backend refused the new state, and Terraform could not create %s in %s; "+
			"what this apply made exists without being in the state, so import or remove that before it is applied again\n%v", unsavedFile, s.dir, seen.problems)}
	}
	return nil, errors.Join(s.explain(ctx, p, err, seen.problems), unsaved)
}

// varFiles lists the variable files, weakest first.
func (s *session) varFiles() ([]string, error) {
	if len(s.source.Vars) == 0 {
		return s.source.VarFiles, nil
	}
	vars, err := value.Map(s.source.Vars).MarshalJSON()
	if err != nil {
		return nil, err
	}
	file, err := s.hold(varsFile, vars)
	return append(slices.Clone(s.source.VarFiles), file), err
}

const varsFile = "vars.tfvars.json"
