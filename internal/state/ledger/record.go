// Package ledger is the durable record of runs: what was attempted on which machine, and how it
// ended. Resume is answered from it, and everything shown about a run is read from it.
// docs/internals/ledger.md specifies the stored form.
package ledger

import (
	"strings"
	"time"

	"starter/internal/base/value"
	"starter/internal/plan/outline"
)

// Format is the version of everything that this package stores.
const Format = 2

// Header is what never changes about a run.
type Header struct {
	Format   int       `json:"format"`
	ID       string    `json:"id"`
	Plan     string    `json:"plan"`
	PlanFile string    `json:"plan_file"`
	Folder   string    `json:"folder"` // where the run was started
	Estate   string    `json:"estate"`
	Started  time.Time `json:"started"`
	// Parameters are those of the first execution, in case it dies before it has begun.
	Parameters []byte `json:"parameters,omitempty"`
	Spec       []byte `json:"spec,omitempty"` // likewise
	// Key is that of the run's fingerprints. A run of the first release has none.
	Key []byte `json:"key,omitempty"`
	// KnownAs, on a cluster, stands for PlanFile in telling which runs are of one plan: checkouts have different paths.
	KnownAs string `json:"known_as,omitempty"`
	// Environment is the one that --environment named.
	Environment string `json:"environment,omitempty"`
	// Selection is set on a partial run.
	Selection outline.Selection `json:"selection,omitzero"`
	// AdHoc is set for one action with no plan. Its estate is its own.
	AdHoc bool `json:"ad_hoc,omitempty"`
	// Damage is the first part of the run that was found to be unreadable or missing. It is not stored.
	// A damaged run can be shown, cancelled and pruned, but not resumed.
	Damage string `json:"-"`
}

// InEnvironment returns the name of an estate's counterpart in an environment, which may be "".
func InEnvironment(estate, environment string) string {
	if environment == "" {
		return estate
	}
	return estate + "@" + environment
}

// Record is one line of a run's ledger. Exactly one field besides At is set.
// Text in it is masked; []byte fields are sealed with the store's key.
type Record struct {
	At       time.Time  `json:"at"`
	Begin    *Begin     `json:"begin,omitempty"`
	Step     *StepEvent `json:"step,omitempty"`
	Call     *Call      `json:"call,omitempty"`
	Attempt  *Attempt   `json:"attempt,omitempty"`
	Stream   *Stream    `json:"stream,omitempty"`
	Result   *Result    `json:"result,omitempty"`
	Mark     *Mark      `json:"mark,omitempty"`
	Move     *Move      `json:"move,omitempty"`
	Sighting *Sighting  `json:"sighting,omitempty"`
	Handover *Handover  `json:"handover,omitempty"`
	// Parameters and Approval are only for the audit record.
	Parameters *Parameters `json:"parameters,omitempty"`
	Approval   *Approval   `json:"approval,omitempty"`
	// Secret is a text to mask, and Foothold says how to reach a host that has a journal.
	Secret   []byte `json:"secret,omitempty"`
	Foothold []byte `json:"foothold,omitempty"`
	// Notice tells whoever follows the run something that belongs to no step.
	Notice string `json:"notice,omitempty"`
	End    *End   `json:"end,omitempty"`
}

// Begin opens an execution: the first start of a run, or one resume.
type Begin struct {
	Format      int            `json:"format"`
	Execution   int            `json:"execution"` // counts from 1
	Outline     []outline.Step `json:"outline"`
	Inventory   string         `json:"inventory,omitempty"`
	Parameters  []byte         `json:"parameters"`     // those that the user gave, as a JSON object
	Spec        []byte         `json:"spec,omitempty"` // what the run is made from, as JSON
	Decisions   []Decision     `json:"decisions,omitempty"`
	Approve     []Question     `json:"approve,omitempty"`
	Workflow    string         `json:"workflow"`
	WorkflowRun string         `json:"workflow_run"`
	// Job is the store's key for the job that the execution serves, if the daemon or a worker hosts it.
	Job string `json:"job,omitempty"`
	// Variables has the names of the environment's variables, each with a short fingerprint. A job has none.
	Variables []byte `json:"variables,omitempty"`
	// Takeover is set if nobody asked for the execution: it goes on with one whose worker was lost.
	Takeover bool `json:"takeover,omitempty"`
	// Check is set on a check, which is never stored, and Diff if results are to hold the diffs of files.
	Check bool `json:"check,omitempty"`
	Diff  bool `json:"diff,omitempty"`
	// Secrets, if set, holds for the rest of the run.
	Secrets SecretsPolicy `json:"secrets,omitzero"`
	Origin  Origin        `json:"origin,omitzero"`
}

// SecretsPolicy is what the operator has said about hosts that hold other secrets than the estate's.
type SecretsPolicy struct {
	// From names the estate whose secrets to go on with.
	From     string `json:"from,omitempty"`
	Replace  bool   `json:"replace,omitempty"`
	Separate bool   `json:"separate,omitempty"`
}

// IsZero reports whether the operator has said nothing.
func (p SecretsPolicy) IsZero() bool { return p == SecretsPolicy{} }

// Question is an attempt that has asked for approval. A yes holds for that attempt alone.
type Question struct {
	Unit
	Attempt int `json:"attempt"`
}

// Verb is what an operator decided.
type Verb string

// The verbs, named as their flags.
const (
	Redo Verb = "redo"
	Keep Verb = "keep"
	Skip Verb = "skip"
)

// Decision is one --redo, --keep or --skip. An empty Step or Target covers all.
type Decision struct {
	Verb   Verb         `json:"verb"`
	Step   outline.Path `json:"step,omitempty"`
	Target string       `json:"target,omitempty"`
}

// StepEvent says that a step has started, or how it has ended, in this execution.
// A group, a sub-plan and each part of a repeating step have events of their own.
type StepEvent struct {
	Path   outline.Path   `json:"path"`
	Kind   string         `json:"kind"`
	Status outline.Status `json:"status"`
	// Key is the Step of this step's units, and Targets are their targets ("" for a step that
	// has no hosts). They are given once, in the event that says it is running.
	Key     outline.Path `json:"key,omitempty"`
	Targets []string     `json:"targets,omitempty"`
	// Parts labels, in order, the parts of a step that repeats. It is given with Key.
	Parts []string `json:"parts,omitempty"`
	// Message is what a message step says, what a lookup found, or why the step did not succeed
	// where no one host is the cause.
	Message string `json:"message,omitempty"`
	// Kept is set when the step was answered from earlier executions and did no work.
	Kept bool `json:"kept,omitempty"`
	// Caught is set when the step failed, and counts as a success because of catch_errors.
	Caught bool `json:"caught,omitempty"`
	// WouldChange is set, in a check, on a step with no units that has something to make, such as a secret.
	WouldChange bool `json:"would_change,omitempty"`
}

// Unit is one step's work for one target. Step leaves out the batches in the step's path, so
// that work stays done when hosts fall into other batches.
type Unit struct {
	Step   outline.Path `json:"step"`
	Target string       `json:"target,omitempty"`
}

// String gives the unit as an operator names it: STEP or STEP@HOST.
func (u Unit) String() string { return strings.TrimSuffix(string(u.Step)+"@"+u.Target, "@") }

// HostKeySeparator comes between a machine's place and its host key, where only the key tells it from another.
const HostKeySeparator = " key "

// Attempt is durable before its work is dispatched.
type Attempt struct {
	Unit
	Number  int    `json:"number"` // counts from 1, over all executions
	Machine string `json:"machine,omitempty"`
	Input   string `json:"input"` // a fingerprint
	// Offset is taken from Number in the host's journal. So a new machine counts from 1, where even a store
	// that was restored from before the old machine's attempts looks for its work.
	Offset int `json:"offset,omitempty"`
	// On is the host that does the work, where that is not Target.
	On       string    `json:"on,omitempty"`
	RunAs    string    `json:"run_as,omitempty"`
	BootID   string    `json:"boot_id,omitempty"`
	Journal  string    `json:"journal,omitempty"` // the identity of the host's journal
	Deadline time.Time `json:"deadline,omitzero"`
	// Locks maps each lock that the work holds to its holder.
	Locks map[string]string `json:"locks,omitempty"`
	// State identifies the Terraform state that the work changes.
	State string `json:"state,omitempty"`
	// Worker is set if the work is tied to the disk of this worker of a cluster.
	Worker string `json:"worker,omitempty"`
	// Unjournaled is set on work that cannot be collected once its worker is lost, such as an upload.
	Unjournaled bool `json:"unjournaled,omitempty"`
	// Idle is set if the host has been found to need no change, so that the attempt makes none.
	Idle bool `json:"idle,omitempty"`
}

// Handover replaces the Worker of a unit's open attempt. With none, any worker may take the attempt up.
type Handover struct {
	Unit
	Worker string `json:"worker,omitempty"`
}

// Stream says where to follow output that is large or slow in coming. An attempt that is
// reattached by a later execution starts a new stream, from its first byte.
type Stream struct {
	Unit
	Attempt int    `json:"attempt"`
	Stderr  bool   `json:"stderr,omitempty"`
	Blob    string `json:"blob"`
}

// Result settles the unit's latest attempt, or replaces its result. Its status is succeeded,
// failed, unknown, cancelled, skipped (its `unless` held) or pending (it never started).
type Result struct {
	Unit
	Attempt  int            `json:"attempt"`
	Machine  string         `json:"machine,omitempty"`
	Input    string         `json:"input"`
	Status   outline.Status `json:"status"`
	ExitCode *int           `json:"exit_code,omitempty"`
	Changed  bool           `json:"changed,omitempty"`
	Message  string         `json:"message,omitempty"`
	Stdout   Output         `json:"stdout,omitzero"`
	Stderr   Output         `json:"stderr,omitzero"`
	// Carried is set if only an earlier attempt changed anything.
	Carried bool   `json:"carried,omitempty"`
	Values  []byte `json:"values,omitempty"` // further fields for expressions, as a JSON object
	// OfTask is set if the value is that of a Puppet task which had this output and exit code.
	OfTask bool `json:"of_task,omitempty"`
	// Changes lists what the attempt changed, where its kind of step can say.
	Changes []Change `json:"changes,omitempty"`
}

// Output is one stream of an attempt, masked. It is in Text, or else in Blob.
type Output struct {
	Text string `json:"text,omitempty"`
	Blob string `json:"blob,omitempty"`
	Size int64  `json:"size,omitempty"`
	// Hidden is what the masks replaced, so that later steps can have the true text.
	Hidden []byte `json:"hidden,omitempty"`
	// Oversize is set when the true text is longer than MaxValue.
	Oversize bool `json:"oversize,omitempty"`
}

// Mark says where a unit stands in this execution without settling an attempt: it is
// reconnecting, unreachable, left out, or waiting for a decision.
type Mark struct {
	Unit
	Status  outline.Status `json:"status"`
	Message string         `json:"message"`
	// Machine is set on a failure that came before any attempt. Later executions remember such a mark.
	Machine string `json:"machine,omitempty"`
	// Deadline, if set, replaces that of the open attempt.
	Deadline time.Time `json:"deadline,omitzero"`
	// Question is set when `approve` answers the wait; otherwise --redo or --keep does.
	Question bool `json:"question,omitempty"`
}

// Sighting is what a lookup found. One is written whenever that differs from the one before.
type Sighting struct {
	Query  string `json:"query"`
	Digest string `json:"digest,omitempty"`
	Found  []byte `json:"found"`
}

// End closes an execution. One whose worker died has none.
type End struct {
	Execution int            `json:"execution"`
	Status    outline.Status `json:"status"`
	Result    value.Value    `json:"result,omitzero"`
	// Message is why the run failed, where no step is the cause.
	Message string `json:"message,omitempty"`
	// Error is what a Bolt plan has failed with, in Bolt's shape.
	Error value.Value `json:"error,omitzero"`
	// Queries are what the execution stopped to ask before it came to those steps.
	Queries []Query `json:"queries,omitempty"`
	// Tidied is set if the hosts have removed the output of each attempt that the execution made and has a result for.
	Tidied bool `json:"tidied,omitempty"`
}

// Query is a question on a unit. --redo or --keep answers it, unless it has a Skip or its outcome is Unknown.
type Query struct {
	Unit
	Reason  string    `json:"reason"`
	Unknown bool      `json:"unknown,omitempty"`
	Skip    *Decision `json:"skip,omitempty"`
}
