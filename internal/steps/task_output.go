package steps

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"

	"starter/internal/base/value"
	"starter/internal/host"
	"starter/internal/plan/outline"
	"starter/internal/puppet/task"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// launcher runs a Puppet task for a step.
type launcher struct {
	step kind.Step
	task *task.Task
	// readOnly says that the task changes nothing in a run either.
	readOnly bool
}

// prepare returns the work of running the task on a host, and the digest of its files.
func (l launcher) prepare(on task.Host, bound value.Fields) (_ kind.Task, digest string, _ error) {
	if l.step.Check && !l.readOnly {
		if bound = maps.Clone(bound); l.task.Compares {
			bound["_check"] = value.Bool(true)
		} else if l.task.SupportsNoop {
			bound["_noop"] = value.Bool(true)
		}
	}
	launch, err := l.task.Launch(on, bound)
	return kind.Task{
		Reattaches: true, ReadOnly: l.readOnly, Compares: l.task.Compares || l.task.SupportsNoop,
		Do: func(a *kind.Attempt) (kind.Report, error) { return l.run(a, launch) },
	}, launch.Digest, err
}

// judge reads what a task's result says of changes. One that says nothing is taken to have made some.
func (l launcher) judge(report *kind.Report, result value.Value) {
	changed := result.Get("changed")
	report.Changed = !l.readOnly && (changed.Bool() || changed.Kind() != value.KindBool)
	if l.task.Compares {
		for _, subject := range result.Get("changes").Keys() {
			report.Changes = append(report.Changes, kind.Change{Subject: subject, Summary: result.Get("changes").Get(subject).Str()})
		}
	}
	switch {
	case !l.step.Check || l.readOnly || !report.OK || changed.Bool():
	case changed.Kind() != value.KindBool:
		report.CannotTell = "the result of its no-op has no `changed`"
	case l.task.Compares:
		report.CannotTell = result.Get("cannot_tell").Str()
	}
}

func (l launcher) run(a *kind.Attempt, launch task.Launch) (kind.Report, error) {
	s := l.step
	stdout, stderr := &taskOutput{log: a.Stdout}, &taskOutput{log: a.Stderr, flowing: true}
	job := a.Job()
	job.Program = &host.Program{Name: "task", Content: launch.Script}
	job.Env, job.Stdin, job.Stdout, job.Stderr = launch.Env, launch.Stdin, stdout, stderr
	report, err := a.Run(job)
	if err != nil || report.ExitCode == nil {
		return report, err
	}
	if stdout.oversize {
		return kind.Report{Status: outline.Failed, Message: fmt.Sprintf("the task exited with status %d, but printed more than the limit of %d MiB", *report.ExitCode, ledger.MaxValue>>20)}, nil
	}
	result := value.Map(task.Interpret(stdout.kept.String(), stderr.kept.String(), *report.ExitCode))
	s.Secrets.HideValue(result.Get(task.SensitiveKey))
	switch capture, isStored := a.Stdout.(*ledger.Capture); {
	case !isStored: // it is only a comparison
		report.Values = value.Fields{"value": result}
	case stdout.flowing:
		report.OfTask = true
	default:
		report.OfTask = true
		if err := logResult(capture, stdout.kept.String(), s.Secrets); err != nil {
			return report, err
		}
	}
	failure := result.Get(task.ErrorKey)
	report.OK = failure.IsZero()
	if l.judge(&report, result); !report.OK {
		report.Message = s.Discreet(gist(failure.Get("msg").Text())) // which may quote its output
	}
	return report, nil
}

// logResult logs output that was held back. JSON is masked leaf by leaf, so that it stays JSON, since
// the result is shown from the log.
func logResult(capture *ledger.Capture, text string, secrets kind.Secrets) error {
	done := 0
	writeUpTo := func(end int) (err error) {
		for ; done < end && err == nil; done = min(done+logPiece, end) {
			_, err = capture.Write([]byte(text[done:min(done+logPiece, end)]))
		}
		return err
	}
	if json.Valid([]byte(strings.TrimPrefix(text, byteOrderMark))) {
		for edit := range value.Edits(text, secrets.Mask, map[string]string{task.SensitiveKey: task.Redacted}) {
			original := text[edit.Start:edit.End]
			if len(original) > value.SmallPart && secrets.Mask(original) == edit.With {
				continue // the capture masks it alike, and puts only the secrets in the ledger
			}
			if err := cmp.Or(writeUpTo(edit.Start), capture.Replace(original, edit.With)); err != nil {
				return err
			}
			done = edit.End
		}
	}
	return writeUpTo(len(text))
}

const (
	byteOrderMark = "\ufeff"
	logPiece      = 256 << 10
)

// gist is a message's first line, and also its last if the first only introduces the rest.
func gist(message string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if !strings.HasSuffix(first, ":") || rest == "" {
		return first
	}
	return first + " " + rest[strings.LastIndexByte(rest, '\n')+1:]
}

// taskOutput keeps a stream for the task's result. It flows to the log as it comes, unless it
// starts like a JSON object, which may hold secrets that are known only once it is whole.
type taskOutput struct {
	log               io.Writer
	kept              strings.Builder
	flowing, oversize bool
}

func (o *taskOutput) Write(data []byte) (int, error) {
	if o.oversize = o.oversize || o.kept.Len()+len(data) > ledger.MaxValue; !o.oversize {
		o.kept.Write(data)
	}
	pending := data
	if !o.flowing && !mayBeObject(o.kept.String()) {
		o.flowing, pending = true, []byte(o.kept.String())
	}
	if !o.flowing {
		return len(data), nil
	}
	_, err := o.log.Write(pending)
	return len(data), err
}

func mayBeObject(start string) bool {
	rest := strings.TrimLeft(strings.TrimPrefix(start, byteOrderMark), " \t\r\n")
	return rest == "" || rest[0] == '{' || strings.HasPrefix(byteOrderMark, start)
}
