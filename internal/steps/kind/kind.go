// Package kind is the contract between the engine and the kinds of step. A kind turns its keys and
// one host's scope into a Task. The engine decides whether that task is due, and records what comes of it.
package kind

import (
	"context"
	"errors"
	"sync"

	"starter/internal/base/home"
	"starter/internal/base/pathname"
	"starter/internal/base/value"
	"starter/internal/host"
	"starter/internal/inventory"
	"starter/internal/plan"
	"starter/internal/plan/expr"
	"starter/internal/plan/outline"
	"starter/internal/state/secret"
	"starter/internal/state/snapshot"
)

// Action is a step of some kind, with its keys.
type Action interface {
	plan.Action
	// Work says what the step has to do. It changes no host, since dry runs call it too.
	Work(Step) (Work, error)
}

// Foreseeable is an Action whose Work and tasks may be worked out before the step is due, since that only reads
// local files. Hosts can then be asked about a series of steps at once.
type Foreseeable interface {
	// SendsFiles reports whether its tasks say what they place. Otherwise only an `unless` can be asked ahead.
	SendsFiles() bool
}

// Work is what a step has to do. A step with tasks is recorded, and a resume keeps what it has
// finished. A step with none only computes, and every execution computes it again.
type Work struct {
	// OnHosts gives the task for each host, and Once that of a step with no hosts. If both are set,
	// the step runs on hosts if it has any.
	OnHosts, Once Prepare
	// Release, if set, is called when all the tasks have ended.
	Release func()

	// Message and Fields are what a step with no tasks says, and what later steps can read of it.
	Message string
	Fields  value.Fields
	// WouldChange, in a check, says that such a step has something to make and keep.
	WouldChange bool
}

// Prepare works out a step's task for one site. It changes nothing.
type Prepare func(*Site) (Task, error)

// Step is what a kind knows of its step.
type Step struct {
	*Run
	// Scope is what the step's expressions see, apart from target and result.
	Scope expr.Scope
	// Unbatched is the step's path without its batches, and so the same throughout a roll.
	Unbatched string
	// Sensitive is set if the step, or one that encloses it, is marked so.
	Sensitive bool
	// Ahead is set if the step is not due yet. A task that is costly to work out then gives ErrNotYet.
	Ahead bool
	// SiteOf returns a site on the one host that a key of the step names.
	SiteOf func(key string, hosts plan.Field[[]string], scope expr.Scope) (*Site, error)
	// Remember returns what read gave the first time that this step asked under this name, for any host, batch or item.
	Remember func(name string, read func() ([]byte, error)) ([]byte, error)
}

// Discreet returns text, unless the step is sensitive.
func (s Step) Discreet(text string) string {
	if s.Sensitive {
		return secret.Placeholder
	}
	return text
}

// Site is where one task happens. For a step with no hosts it has only a Scope.
type Site struct {
	Scope expr.Scope
	// Target is the host that the work is for, and On the one that does it. They differ under run_on.
	Target, On *inventory.Target
	Host       host.Host
	RunAs      string
}

// Run is what all the steps of one execution share.
type Run struct {
	Setting
	ID string
	// Environment is the one that --environment named, or "".
	Environment string
	// Folder is where the run was started, as this execution reaches it.
	Folder      string
	Home        home.Dir
	Key         *secret.Key
	AutoApprove bool
	// Check is set if the execution only compares.
	Check     bool
	Secrets   Secrets
	Memory    Memory
	Inventory *inventory.Inventory
	Fleet     *inventory.Fleet
	Hosts     host.Pool
	// Describe returns what expressions see of these hosts.
	Describe func([]*inventory.Target) value.Value
	// Linking is held while links are made in Tree.
	Linking sync.Mutex
	// Attached ends when the execution lets go. Work that outlives starter is waited for under it.
	Attached context.Context
	// Standing returns where a top-level step stands on a host, and why.
	Standing func(step, target string) (outline.Status, string)
	// Sight answers a query on the Terraform state of this name, by calling read. The version that
	// read is given changes whenever the state may have. If a step that is still ahead has already
	// started on the state, the answer is the one from before that start.
	Sight func(state, query string, read func(version int) ([]byte, error)) ([]byte, error)
}

// Setting is how an execution differs that runs from a snapshot, from another checkout or in a shared store.
type Setting struct {
	Tree snapshot.Tree `json:"tree,omitzero"`
	// Move leads from the checkout in which the run was started to the present one.
	Move pathname.Move `json:"move,omitzero"`
	// Worker names the state folder of a cluster's worker, or of a runner that shares its store.
	Worker string `json:"worker,omitempty"`
	// Unattended has a dry run fail on whatever would need a person: a passphrase, an agent or an approval.
	Unattended bool `json:"unattended,omitempty"`
}

// AsStarted gives each path in text as it was where the run was started, so that no fingerprint depends on where its files now are.
func (s Setting) AsStarted(text string) string { return s.Move.Back(s.Tree.Original(text)) }

// IsRunner reports whether the run's next execution may be on another machine, with no snapshot and no way back to this disk.
func (s Setting) IsRunner() bool { return s.Worker != "" && s.Tree.Root == "" }

// Secrets keeps a run's secrets out of what is stored and shown.
type Secrets interface {
	// Hide masks text from now on, in this execution and in every later one.
	Hide(text string)
	// HideValue hides every string and number in v.
	HideValue(v value.Value)
	// HideOutput hides what a sensitive step gave, and each string and number in it if it is JSON.
	HideOutput(text string)
	// Mask returns text with every secret in it masked.
	Mask(text string) string
	// MaskValue returns v with every secret in it masked.
	MaskValue(v value.Value) value.Value
	// OfEstate returns the estate's secret of this name. If it had none, fresh becomes that secret.
	// Hosts that are given a credential are marked, so that no other store replaces it unasked.
	OfEstate(name, fresh string, credential bool) (string, error)
	// IsGiven reports whether the user has set the estate's secret of this name.
	IsGiven(name string) bool
	// Vouch fails if Terraform's input has secrets that have only just been made, and its plan changes what exists.
	Vouch(input string, changesExisting bool) error
}

// Memory keeps sets of facts, each under a name, for the rest of a run. They are sealed.
type Memory interface {
	// Remember replaces the facts of that name.
	Remember(name string, facts map[string]string) error
	// Inherited returns what an earlier execution last remembered, unless this one has since.
	Inherited(name string) (map[string]string, error)
	// KeepFirst adds the facts that have no value yet, and returns all that there are.
	KeepFirst(name string, facts map[string]string) (map[string]string, error)
}

// ErrNotYet is what a dry run meets in place of anything that only a real run can find out.
var ErrNotYet = errors.New("it depends on steps that have not run yet")
