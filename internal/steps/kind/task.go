package kind

import (
	"context"
	"io"
	"time"

	"starter/internal/base/value"
	"starter/internal/host"
	"starter/internal/plan/outline"
)

// Task is what a step does at one site.
type Task struct {
	// Input is everything that decides what the task does. If it has changed since the task
	// finished, a resume redoes a repeatable task and asks about any other.
	Input []string
	// Sends holds any further text that the host is given, where Input has only its digest.
	Sends []string
	// Env is the task's own environment, which the step's `unless` gets too.
	Env map[string]string
	// Places, if set, says that the task has nothing to do on a host that has this file.
	Places *host.File
	// Preview, if set, tells a dry run what Do would do. It reaches no host.
	Preview func() (Preview, error)
	Do      func(*Attempt) (Report, error)

	// Compares says that Do changes nothing if the attempt is a Check. See compare.go.
	Compares bool
	// ReadOnly says that Do never changes anything, so that a check calls it too.
	ReadOnly bool
	// Repeatable says that doing the task twice is harmless.
	Repeatable bool
	// Reattaches says that Do picks up an attempt that was left open, rather than doing it again.
	// An error from Do then leaves the attempt open.
	Reattaches bool
	// Boots says that the host may still be starting, and is waited for until the step's timeout.
	Boots bool
	// OwnOutput says that the task hides its own secrets, so that a sensitive step's output is shown.
	OwnOutput bool
	// OnDisk says that the task keeps files on the worker's machine.
	OnDisk bool
	// SendsFile says that the task's input is a file on the worker's machine, which a program that
	// goes on to act there may itself write anew.
	SendsFile bool
	// State names the Terraform state that the task works on. Unless the task ChangesState, it is
	// redone when an earlier step has changed that state.
	State        string
	ChangesState bool
}

// Preview is what a dry run says of a task.
type Preview struct {
	Changes bool
	// Summary says what the task would do.
	Summary string
}

// Report is how an attempt ended.
type Report struct {
	// Status, if set, is final. Pending says that nothing was done, so another attempt follows.
	// Waiting leaves the attempt open until the operator has answered.
	Status outline.Status
	// Portable, with Waiting, says that any worker can take the attempt up.
	Portable bool
	// OK and Changed are the task's own view, which `success` and `changed` override.
	OK, Changed bool
	// Message says why the attempt was not OK, or what it did.
	Message  string
	ExitCode *int
	// Values are further fields for `result` and for later steps.
	Values value.Fields
	// OfTask says that TaskValue gives the value from the output, so that it need not be stored again.
	OfTask bool
	// Changes lists what the attempt has changed or, in a check, what it would change.
	Changes []Change
	// CannotTell, in a check, says why the host could not be compared with the task.
	CannotTell string
}

// Attempt is one try at a task. It is on record before Do is called.
type Attempt struct {
	*Site
	Control
	// Name is the attempt's own, the same in every execution, and fit for a file name.
	Name string
	// User is whom the attempt runs as, and BootID the boot that it began in. An edit of the plan changes neither.
	User, BootID    string
	Began, Deadline time.Time
	// Resumed is set if an earlier execution dispatched the attempt, or was about to. Outdated is set
	// if the task's input has changed since then.
	Resumed, Outdated bool
	Stdout, Stderr    io.Writer
	// Check is set if the attempt must only compare, and change nothing. Diff is set if the operator
	// wants to see the contents of changed files, as in every check. Without it, no file need be read.
	Check, Diff bool
	// Halt ends when the run is cancelled, Stop when running work must stop too, and Attached when
	// the execution lets go of it.
	Halt, Stop, Attached context.Context
}

// Control is what an attempt can ask of the engine.
type Control interface {
	// Job returns the journal entry that runs the attempt at most once. The caller adds what to run.
	Job() host.Job
	// AfterRecording has clean called once the attempt's result is durable.
	AfterRecording(clean func())
	// Notice tells whoever follows the run what the attempt is waiting for.
	Notice(text string)
	// Connect reaches the host of a site, trying again while that may help.
	Connect(*Site, Patience) (host.Contact, error)
	// Approve gets the operator's yes to a question. If it does not, Do returns the report.
	// A yes moves the deadline, so Bounded must be called again.
	Approve(question string) (approved bool, otherwise Report)
}

// Patience says how long to go on trying a host. The zero value is the usual wait.
type Patience struct {
	Until time.Time
	// Booting makes a refused login worth another try.
	Booting bool
	// Quiet leaves out the notes of failed tries, where the step has said what it waits for.
	Quiet bool
}

// Bounded ends at the attempt's deadline, or with Stop.
func (a *Attempt) Bounded() (context.Context, context.CancelFunc) {
	if a.Deadline.IsZero() {
		return context.WithCancel(a.Stop)
	}
	return context.WithDeadline(a.Stop, a.Deadline)
}

// Interrupted is the report of an attempt that ended because Bounded did.
func (a *Attempt) Interrupted() Report {
	if a.Stop.Err() != nil {
		return Report{Status: outline.Cancelled, Message: "stopped"}
	}
	return Report{Status: outline.Failed, Message: "timed out"}
}
