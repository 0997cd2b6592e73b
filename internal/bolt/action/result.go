package action

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"starter/internal/base/value"
	"starter/internal/plan/outline"
	"starter/internal/puppet/task"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// Result is how an action ended on one target, in Bolt's shape.
type Result struct {
	Target string `json:"target"`
	Action string `json:"action"`
	// Object is nil for a host that was not reached.
	Object *string `json:"object"`
	// Status is "success" or "failure". A failure's Value has task.ErrorKey.
	Status string       `json:"status"`
	Value  value.Fields `json:"-"`
	// Printed is the output from which a task's value was read, if it was. Unlike Value, it has the order of the keys.
	Printed string `json:"-"`
}

// The statuses of a Result.
const (
	Success = "success"
	Failure = "failure"
)

// Reader makes results from what the ledger has.
type Reader struct {
	Ledger ledger.Ledger
	// Key, if set, gives results as hosts wrote them, _sensitive included, for a plan to compute with.
	// Without it they are masked, and fit to show.
	Key *secret.Key
	// Shown opens sealed values with their secrets masked. An apply's result needs it, or Key.
	Shown func(sealed []byte) (value.Value, error)
}

// Result returns the result of an action's work on a target. Work that is not done is a failure.
func (r Reader) Result(a Action, target string, work ledger.Work) (Result, error) {
	result := Result{Target: target, Action: a.Kind, Object: &a.Object, Status: Success}
	var err error
	switch status, message := work.Standing(); {
	case a.Kind == Apply && work.Mark == nil && work.Result != nil && (status.Done() || status == outline.Failed):
		if result.Value, err = r.sealedValue(work.Result); result.Value == nil {
			result.Value = failureOf(a, status, message, true).In(nil)
		}
	case work.Mark == nil && work.Result != nil && (status.Done() || work.Result.ExitCode != nil):
		result.Value, err = r.value(a, target, work.Result, &result.Printed)
	case status.Done():
		result.Value = value.Fields{task.OutputKey: value.String(message)}
	default:
		failure := failureOf(a, status, message, work.Mark == nil)
		if result.Value = failure.In(nil); failure.Kind == connectError {
			result.Object = nil
		}
	}
	if a.Kind == Apply {
		result.Object = nil
	}
	if _, failed := result.Value[task.ErrorKey]; failed {
		result.Status = Failure
	}
	return result, err
}

func (r Reader) text(output ledger.Output) (string, error) {
	if r.Key == nil {
		return r.Ledger.Tail(output, output.Size)
	}
	return r.Ledger.Reveal(output, r.Key)
}

func (r Reader) sealedValue(result *ledger.Result) (value.Fields, error) {
	if result.Values == nil {
		return nil, nil
	}
	if r.Key == nil {
		values, err := r.Shown(result.Values)
		return values.Get("value").Map(), err
	}
	encoded, err := r.Key.Open(result.Values)
	if err != nil {
		return nil, err
	}
	values, err := value.ParseJSON(encoded)
	return values.Get("value").Map(), err
}

func (r Reader) value(a Action, target string, result *ledger.Result, printed *string) (value.Fields, error) {
	switch {
	case a.Kind == Upload:
		return value.Fields{task.OutputKey: value.String(fmt.Sprintf("Uploaded '%s' to '%s:%s'", a.Object, target, a.Destination))}, nil
	case a.Kind == Download:
		said := fmt.Sprintf("Downloaded '%s:%s' to '%s'", target, a.Object, a.Destination)
		return value.Fields{"path": value.String(result.Message), task.OutputKey: value.String(said)}, nil
	case a.Kind == Task && r.Key != nil && result.Values != nil:
		return r.sealedValue(result)
	}
	stdout, stdoutErr := r.text(result.Stdout)
	var stderr string
	var stderrErr error
	if a.Kind != Task || stdout == "" {
		stderr, stderrErr = r.text(result.Stderr)
	}
	if err := errors.Join(stdoutErr, stderrErr); err != nil {
		return nil, err
	}
	exitCode := 0
	if result.ExitCode != nil {
		exitCode = *result.ExitCode
	}
	if a.Kind == Task {
		*printed = stdout
		return task.Interpret(stdout, stderr, exitCode), nil
	}
	fields := value.Fields{
		"stdout": value.String(stdout), "stderr": value.String(stderr), "merged_output": value.String(stdout + stderr), "exit_code": value.Int(exitCode),
	}
	if exitCode == 0 {
		return fields, nil
	}
	failure := &task.Error{
		Kind: commandError, IssueCode: "COMMAND_ERROR", Details: value.Fields{"exit_code": value.Int(exitCode)},
		Err: fmt.Errorf("The command failed with exit code %d", exitCode), //nolint:staticcheck // Bolt's wording, which scripts match
	}
	return failure.In(fields), nil
}

const (
	commandError  = "puppetlabs.tasks/command-error"
	connectError  = "puppetlabs.tasks/connect-error"
	escalateError = "puppetlabs.tasks/escalate-error"
)

// causes gives Bolt's kind for a failure with no exit code, by a phrase of its message, since that
// is all that the ledger keeps. The first match wins.
var causes = []struct{ phrase, kind, issue string }{
	{task.NoImplementationText, task.NoImplementation, ""},
	{"the files of the task", "puppetlabs.tasks/task_file_error", "WRITE_ERROR"},
	{"cannot write ", "puppetlabs.tasks/task_file_error", "WRITE_ERROR"},
	{"cannot download ", "puppetlabs.tasks/task_file_error", "WRITE_ERROR"},
	{"did not accept the password", escalateError, "BAD_PASSWORD"},
	{"a password is required", escalateError, "NO_PASSWORD"},
	{"refused to run /bin/sh", escalateError, "SUDO_DENIED"},
	{"host key", connectError, "HOST_KEY_ERROR"},
	{"no valid certificate", connectError, "HOST_KEY_ERROR"},
	{"login as ", connectError, "AUTH_ERROR"},
}

// unreached tells a host that did not answer from an apply that could not be put together.
var unreached = regexp.MustCompile(`connect|dial |SSH|transport`)

// failureOf describes work that has no exit code. It has begun if its host was reached.
func failureOf(a Action, status outline.Status, message string, begun bool) *task.Error {
	failure := &task.Error{Kind: "starter/" + string(status), Err: errors.New(message)}
	if message == "" {
		failure.Err = errors.New("it has not ended")
	}
	if status != outline.Failed {
		return failure
	}
	for _, cause := range causes {
		if strings.Contains(message, cause.phrase) {
			failure.Kind, failure.IssueCode = cause.kind, cause.issue
			return failure
		}
	}
	switch {
	case !begun && (a.Kind != Apply || unreached.MatchString(message)):
		failure.Kind, failure.IssueCode = connectError, "CONNECT_ERROR"
	case a.Kind == Apply:
		failure.Kind = "bolt/apply-error"
	default:
		failure.Kind, failure.IssueCode = "puppetlabs.tasks/exception-error", "EXCEPTION"
	}
	return failure
}
