package steps

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"starter/internal/base/value"
	"starter/internal/plan/outline"
	"starter/internal/puppet/task"
	"starter/internal/steps/kind"
	"starter/internal/terraform"
)

// terraformTask does one of the terraform:: tasks as a terraform step would, with the task's result.
func terraformTask(s kind.Step, site *kind.Site, operation string, bound value.Fields) (kind.Task, error) {
	if !site.On.Endpoint.IsLocal() {
		return kind.Task{}, fmt.Errorf("the task terraform::%s %s: it runs only on localhost", operation, task.NoImplementationText)
	}
	t, err := terraformStepOf(s, operation, bound)
	if err != nil {
		return kind.Task{}, err
	}
	work, err := t.prepare(site)
	do := work.Do
	work.Do = func(a *kind.Attempt) (kind.Report, error) {
		var progress strings.Builder
		stdout := a.Stdout
		a.Stdout = io.MultiWriter(&progress, a.Stderr)
		report, err := do(a)
		if err != nil || report.Status != "" && report.Status != outline.Failed {
			return report, err
		}
		result, exitCode := value.Fields{"stdout": value.String(progress.String())}, 0
		if report.Status == outline.Failed {
			result, exitCode = (&task.Error{Kind: "terraform/" + operation + "-error", Err: errors.New(report.Message)}).In(nil), 1
		} else if operation == "output" {
			state, err := terraform.ReadState(a.Attached, t.config.Source)
			if err != nil {
				return report, err
			}
			result = state.DescribeOutputs()
		}
		report.ExitCode, report.Values = &exitCode, value.Fields{"value": value.Map(result)}
		_, err = fmt.Fprintln(stdout, s.Secrets.MaskValue(value.Map(result)).Text())
		return report, err
	}
	return work, err
}

func terraformStepOf(s kind.Step, operation string, bound value.Fields) (terraformStep, error) {
	dir := bound["dir"].Str()
	if !filepath.IsAbs(dir) {
		// Not this process's folder, which a resume may change.
		dir = filepath.Join(s.Folder, dir)
	}
	t := terraformStep{step: s, operation: operation, allowDestroy: texts(bound["allow_destroy"]), config: terraform.Config{
		Source: terraform.Source{Dir: dir, Vars: bound["var"].Map(), VarFiles: texts(bound["var_file"])}, Targets: texts(bound["target"]),
		Destroy: operation == "destroy", RefreshOnly: operation == "refresh", InitOnly: operation == "initialize",
	}}
	if operation != "initialize" && operation != "output" {
		if err := checkSeparateTask(s.Environment, bound); err != nil {
			return t, err
		}
	}
	if bound["allow_destroy"].Bool() {
		t.allowDestroy = []string{"*"}
	}
	named := t.config.Source
	named.State = bound["state"].Str()
	switch {
	case operation == "initialize":
		t.operation = "plan"
	case operation == "output":
		t.config.Source = named
	case !bound["state_out"].IsZero() && (terraform.Source{Dir: dir, State: bound["state_out"].Str()}).Key() != named.Key():
		return t, fmt.Errorf("the task terraform::%s %s with a `state_out` that is not its `state`: a resume would start from the old state, and make everything again", operation, task.NoImplementationText)
	case named.Key() != t.config.Key():
		t.config.Instead = named.State
	}
	var err error
	t.config.Source, err = shared(s.Run, t.config.Source)
	return t, err
}

// texts reads one string, or a list of them.
func texts(v value.Value) (all []string) {
	v.Leaves(func(leaf value.Value) {
		if leaf.Str() != "" {
			all = append(all, leaf.Str())
		}
	})
	return all
}
