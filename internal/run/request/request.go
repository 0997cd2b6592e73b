// Package request checks what a user asks for, a new run or a resume, before anything is stored or started.
package request

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/engine/resume"
	"starter/internal/inventory"
	"starter/internal/plan"
	"starter/internal/plan/outline"
	"starter/internal/run/installation"
	"starter/internal/run/origin"
	"starter/internal/run/project"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
	"starter/workflows"
)

// Request asks for an execution: a new run of Spec, or a resume of Run.
type Request struct {
	// Of Spec, a resume takes only Inventory, and Plan if it is to be read from another checkout.
	Spec project.Spec `json:"spec"`
	Run  string       `json:"run,omitempty"`
	// Parameters and Arguments (name=value) override those that the run had before.
	Parameters plan.ParameterFiles `json:"parameters,omitzero"`
	Arguments  []string            `json:"arguments,omitempty"`
	Targets    []string            `json:"targets,omitempty"`
	// Answers are what the references in parameter files have been found to stand for. Prompt, if set, asks for one.
	Answers map[string]plan.Answer                                    `json:"answers,omitempty"`
	Prompt  func(ctx context.Context, message string) (string, error) `json:"-"`
	// Selection makes a new run partial.
	Selection outline.Selection `json:"selection,omitzero"`
	// Decisions are STEP[@HOST] words.
	Decisions map[ledger.Verb][]string `json:"decisions,omitempty"`
	// Approve lists the questions that the user has seen and says yes to.
	Approve     []ledger.Question `json:"approve,omitempty"`
	AutoApprove bool              `json:"auto_approve,omitempty"`
	DryRun      bool              `json:"dry_run,omitempty"`
	// Check compares the estate with the plan, and is a dry run too. Diff, as in every check, asks for the diffs of files.
	Check bool `json:"check,omitempty"`
	Diff  bool `json:"diff,omitempty"`
	// Moving is set on the dry run of a resume that `store move` makes. The plan may name its new estate already.
	Moving bool `json:"-"`
	// Browser is set if the request comes from the web UI.
	Browser bool `json:"browser,omitempty"`
	// Secrets says what to do about hosts that hold other secrets than the estate's.
	Secrets ledger.SecretsPolicy `json:"secrets,omitzero"`
	// Cancel, if set, makes the execution one that only collects what is running and cleans up.
	Cancel      *workflows.Cancellation `json:"cancel,omitempty"`
	Concurrency uint                    `json:"concurrency,omitempty"`
	Frozen      Frozen                  `json:"frozen,omitzero"`
}

// Prepared is a request that has been checked. Nothing has been started or stored.
type Prepared struct {
	Request
	Header   ledger.Header
	Warnings diag.Problems

	Installation installation.Installation
	Key          *secret.Key
	Project      *project.Project
	// Bound holds the plan's parameters, with their defaults filled in.
	Bound value.Fields
	// Stored is what the ledger has of the run so far. Reader has read it, and is nil for a new run.
	Stored *ledger.Run
	Reader *ledger.Reader
	// Begin is the execution's first record, and Queue is its own task queue.
	Begin ledger.Begin
	Queue string

	// FromSnapshot is set if the run goes on with the files of earlier, the job that it was last given.
	FromSnapshot bool
	earlier      Job
	namesEstate  bool
	// Origin waits for git, which is asked while the rest of the launch goes on.
	Origin func() ledger.Origin
}

// Prepare checks a request, and reports every mistake in it and in the plan at once.
func Prepare(inst installation.Installation, request Request) (*Prepared, error) {
	p := &Prepared{Request: request, Installation: inst, Stored: ledger.NewRun(ledger.Header{}), Begin: ledger.Begin{Execution: 1, Approve: request.Approve, Secrets: request.Secrets}}
	p.DryRun, p.Begin.Check, p.Begin.Diff = p.DryRun || p.Check, p.Check, p.Diff || p.Check
	p.Queue, p.Begin.Takeover = "execution-"+ledger.NewID(), request.Frozen.Takeover
	defer func() {
		if p.FromSnapshot {
			_ = p.Frozen.Tree.Remove() // the sweep gets whatever is left
		}
	}()
	var err error
	if p.Key, err = inst.Key(); err != nil {
		return nil, err
	}
	p.Answers = map[string]plan.Answer{}
	maps.Copy(p.Answers, request.Answers)
	if inst.IsRunner() {
		if p.Frozen.Worker, err = inst.RunnerName(); err != nil {
			return nil, err
		}
	}
	var given value.Fields
	if request.Run != "" {
		if given, err = p.recall(); err != nil {
			return nil, err
		}
	}
	if err := p.checkPlanIsHere(); err != nil {
		return nil, err
	}
	p.Frozen.Move = p.Spec.Move
	var problems diag.Problems
	p.Project, problems = project.Load(moved(p.Spec, p.Frozen.Tree.Path), inventory.Hooks{})
	if p.Project == nil || p.Project.Plan == nil {
		return nil, problems
	}
	p.Origin = sync.OnceValue(p.findOrigin)
	go p.Origin()
	problems = append(problems, p.bind(given)...)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	original := moved(p.Project.Spec, p.Frozen.Tree.Original)
	p.Begin.Outline, p.Begin.Inventory, p.Begin.Job = p.Project.Plan.Outline(), original.Inventory, p.Frozen.Job
	p.Begin.Spec, err = secret.SealJSON(p.Key, original)
	if err == nil && p.Frozen.Job == "" { // so that the web UI can tell whether it has the environment to carry the run on
		p.Begin.Variables, err = secret.SealJSON(p.Key, origin.VariablesOf(os.Environ(), p.Key))
	}
	problems.AddError(diag.Pos{}, err)
	problems.AddError(diag.Pos{}, p.decide())
	problems.AddError(diag.Pos{}, p.choosePart())
	problems.AddError(diag.Pos{}, p.name())
	p.Warnings = append(p.Warnings, problems...)
	if err := problems.Err(); err != nil {
		return p, err
	}
	if inst.IsRunner() {
		err = p.checkShareable()
	}
	if !p.Moving {
		err = errors.Join(err, inst.CheckNotMoved(p.Header.Estate))
	}
	return p, errors.Join(err, p.checkSecrets(), p.useRunKey())
}

func (p *Prepared) useRunKey() (err error) {
	if p.Key, err = p.Key.ForRun(p.Header.Key); err != nil {
		return diag.Problem{Cause: fmt.Sprintf("run %s cannot be carried on in this store: %v", p.Header.ID, err), Remedy: "start a new run"}
	}
	return nil
}

// checkSecrets refuses an estate whose secrets cannot be read, which a run could neither use nor mask.
func (p *Prepared) checkSecrets() error {
	if p.Header.AdHoc {
		return nil
	}
	secrets, err := p.Installation.Ledger.Secrets(p.Header.Estate)
	if errors.Is(err, ledger.ErrDamaged) {
		return diag.Problem{Cause: fmt.Sprintf("a secret of estate %s cannot be read: %v", p.Header.Estate, err)}
	}
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		if !p.Key.Opens(secrets[name]) {
			return diag.Problem{Cause: fmt.Sprintf("the secret %q of estate %s was sealed with another key", name, p.Header.Estate), Remedy: p.Installation.KeyRemedy()}
		}
	}
	return err
}

func (p *Prepared) decide() error {
	if len(p.Decisions) == 0 {
		return nil
	}
	var problems diag.Problems
	steps := p.Stored.FillAll(p.Begin.Outline)
	for _, verb := range slices.Sorted(maps.Keys(p.Decisions)) {
		for _, word := range p.Decisions[verb] {
			decision, err := resume.ParseDecision(verb, word, p.Stored, steps, p.Project.Inventory.Names())
			problems.AddError(diag.Pos{}, err)
			p.Begin.Decisions = append(p.Begin.Decisions, decision)
		}
	}
	return problems.Err()
}

// Unfinished returns the earlier runs that this new one would make impossible to resume, newest first.
func (p *Prepared) Unfinished() ([]ledger.Summary, error) {
	if p.Run != "" || p.DryRun || p.Header.AdHoc {
		return nil, nil
	}
	return p.overtaken()
}

// overtaken returns the plan's unfinished runs whose work this one does again. A full run does that of
// every run, and a partial one only that of a run with the same selection.
func (p *Prepared) overtaken() (unfinished []ledger.Summary, _ error) {
	entries, err := p.Installation.Ledger.Entries()
	for _, entry := range entries {
		if entry.ID == p.Header.ID || !entry.Of(p.Header) {
			continue
		}
		earlier, err := p.Installation.Ledger.Summary(entry.ID)
		if errors.Is(err, fs.ErrNotExist) { // only its index entry is left
			continue
		} else if err != nil {
			return nil, err
		}
		same := earlier.Selection.Equal(p.Selection)
		if earlier.Resumable() && (same || p.Selection.IsZero()) {
			unfinished = append(unfinished, earlier)
		}
		if same || earlier.Selection.IsZero() { // which has superseded those before it
			break
		}
	}
	return unfinished, err
}
