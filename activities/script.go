package activities

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"starter/internal/engine"
	"starter/internal/memo"
	"starter/internal/plan"
	"starter/internal/remote"
)

type scriptFile struct {
	content []byte
	digest  string
}

func script(s *engine.Step, action *plan.Script) (engine.Outcome, error) {
	var files memo.Once[string, scriptFile]
	return s.OnHosts(func(site *engine.Site) (engine.Task, error) {
		k := &keys{scope: site.Scope}
		path, arguments, env, stdin := read(k, action.File), read(k, action.Arguments), read(k, action.Env), read(k, action.Stdin)
		if k.err != nil {
			return engine.Task{}, k.err
		}
		file, err := files.Do(path, func() (scriptFile, error) { return readScript(path) })
		return engine.Task{
			Input:      []string{file.digest, fmt.Sprintf("%q", arguments), flatten(env), stdin},
			Reattaches: true,
			Do: func(a *engine.Attempt) (engine.Report, error) {
				job := a.Job()
				job.Program = &remote.Program{Name: filepath.Base(path), Content: file.content, Arguments: arguments}
				job.Env, job.Stdin = env, []byte(stdin)
				return runJob(a, job)
			},
		}, err
	})
}

// readScript reads a script as its author meant it. A byte order mark or CRLF on the "#!" line
// shows that an editor put them there, since no host could start the file as it is.
func readScript(path string) (scriptFile, error) {
	content, err := os.ReadFile(path)
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	if first, _, _ := bytes.Cut(content, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) && !bytes.Contains(content, []byte{0}) {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}
	return scriptFile{content, fmt.Sprintf("%x", sha256.Sum256(content))}, err
}
