package steps

import (
	"fmt"
	"path/filepath"

	"starter/internal/base/checksum"
	"starter/internal/base/memo"
	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/plan"
	"starter/internal/puppet/task"
	"starter/internal/steps/kind"
)

var _ = define(plan.OnHosts("script", plan.JudgedKeys), func(*Project) kind.Action { return &Script{} })

// Script sends a local file to hosts and runs it.
type Script struct {
	File, Stdin plan.Field[string]
	Arguments   plan.Field[[]string]
	Env         plan.Field[map[string]string]
	// Interpreters has it run by the interpreter that the inventory gives for its extension, if there is one.
	Interpreters bool
}

func (s *Script) Read(r *plan.Reader) {
	s.File, s.Arguments = r.Path("script", r.AsPath().Required(), plan.AFile), plan.Key(r, "arguments", plan.AsTexts)
	s.Env, s.Stdin = plan.Key(r, "env_vars", asEnv), plan.Key(r, "stdin", plan.AsText)
	r.Exposes(s.Arguments, "the script")
}

func (*Script) SendsFiles() bool { return false }

func (s *Script) Work(step kind.Step) (kind.Work, error) {
	var files memo.Once[string, localFile]
	return kind.Work{OnHosts: func(site *kind.Site) (kind.Task, error) {
		k := &keys{scope: site.Scope}
		path, arguments, env, stdin := get(k, s.File), get(k, s.Arguments), get(k, s.Env), get(k, s.Stdin)
		if k.err != nil {
			return kind.Task{}, k.err
		}
		file, err := files.Do(path, func() (localFile, error) {
			content, err := readFile(step, path)
			return scriptOf(content), err
		})
		if s.Interpreters {
			file = file.runBy(task.Host{Options: site.On.Options()}.Interpreter(filepath.Ext(path)), filepath.Base(path))
		}
		return kind.Task{
			Input: []string{file.digest, fmt.Sprintf("%q", arguments), flatten(env), stdin}, Env: env, Reattaches: true,
			Do: func(a *kind.Attempt) (kind.Report, error) {
				job := a.Job()
				job.Program = &host.Program{Name: filepath.Base(path), Content: file.content, Arguments: arguments}
				job.Env, job.Stdin = env, []byte(stdin)
				return a.Run(job)
			},
		}, err
	}}, nil
}

type localFile struct {
	content []byte
	digest  string
}

// runBy returns a script that saves this one under its name, and has the interpreter run it.
func (f localFile) runBy(interpreter []string, name string) localFile {
	if interpreter == nil {
		return f
	}
	path := `"$0.d"/` + shell.Quote(name)
	script := fmt.Sprintf("#!/bin/sh\n(umask 077 && mkdir \"$0.d\" && %s >%s) || exit\nexec %s %[2]s \"$@\"\n", shell.Printing(f.content), path, shell.QuoteAll(interpreter))
	return localFile{[]byte(script), f.digest + shell.QuoteAll(interpreter)}
}

// scriptOf returns a script as it will be run, so that saving it with other line ends changes no input.
func scriptOf(content []byte) localFile {
	content, _ = shell.Runnable(content)
	return localFile{content, checksum.Of(content)}
}
