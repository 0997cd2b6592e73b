package task

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"starter/internal/base/value"
)

// The keys of a result that have a meaning of their own.
const (
	ErrorKey     = "_error"
	OutputKey    = "_output"
	SensitiveKey = "_sensitive"
)

// Redacted is shown in place of a result's _sensitive.
const Redacted = "Sensitive [value redacted]"

// Failed returns the error of a task that gave none of its own.
func Failed(message string, details value.Fields) *Error {
	return &Error{Kind: "puppetlabs.tasks/task-error", IssueCode: "TASK_ERROR", Details: details, Err: errors.New(message)}
}

// Interpret returns the value of a task that has exited. It has ErrorKey if the task failed.
func Interpret(stdout, stderr string, exitCode int) value.Fields {
	if !utf8.ValidString(stdout) {
		return Failed("The task result contained invalid UTF-8 on stdout", nil).In(nil)
	}
	fields := value.Fields{OutputKey: value.String(stdout)}
	if parsed, err := value.ReadJSON(stdout); err == nil && parsed.Kind() == value.KindMap {
		fields = parsed.Map()
	}
	switch own := fields[ErrorKey]; {
	case own.IsZero() && exitCode == 0:
		delete(fields, ErrorKey)
	case own.IsZero():
		message := fmt.Sprintf("The task failed with exit code %d", exitCode)
		if stdout == "" && stderr == "" {
			message += " and no output"
		} else if stdout == "" {
			message += " and no stdout, but stderr contained:\n" + strings.ToValidUTF8(stderr, "\ufffd")
		}
		return Failed(message, value.Fields{"exit_code": value.Int(exitCode)}).In(fields)
	case own.Get("msg").IsZero():
		invalid := &Error{
			Kind: "bolt/invalid-task-error", Details: value.Fields{"original_error": own},
			Err: errors.New("the task's _error must be an object with a msg"),
		}
		return invalid.In(fields)
	default:
		fields[ErrorKey] = value.Merge(value.Map(value.Fields{"kind": value.String("bolt/error"), "details": value.Map(nil)}), own)
	}
	return fields
}
