package steps

import (
	"fmt"
	"regexp"
	"strings"

	"starter/internal/base/shell"
	"starter/internal/plan"
	"starter/internal/steps/kind"
)

var _ = define(plan.OnHosts("command", plan.JudgedKeys), func(*Project) kind.Action { return &Command{} })

// Command runs shell text on hosts.
type Command struct {
	Text  plan.Shell
	Env   plan.Field[map[string]string]
	Stdin plan.Field[string]
	// LoginShell has the login user's own shell read the text, as in Bolt.
	LoginShell bool
}

func (c *Command) Read(r *plan.Reader) {
	c.Text, c.Env, c.Stdin = r.Shell("command"), plan.Key(r, "env_vars", asEnv), plan.Key(r, "stdin", plan.AsText)
}

func (*Command) SendsFiles() bool { return false }

func (c *Command) Work(kind.Step) (kind.Work, error) { return kind.Work{OnHosts: c.task}, nil }

func (c *Command) task(site *kind.Site) (kind.Task, error) {
	k := &keys{scope: site.Scope}
	text, env, stdin := get(k, c.Text), get(k, c.Env), get(k, c.Stdin)
	return kind.Task{Input: []string{text, flatten(env), stdin}, Env: env, Reattaches: true, Do: func(a *kind.Attempt) (kind.Report, error) {
		job := a.Job()
		job.Script, job.Env, job.Stdin = text, env, []byte(stdin)
		if endpoint := site.On.Endpoint; c.LoginShell && !endpoint.IsLocal() && (a.User == "" || a.User == endpoint.User) {
			job.Script = shell.InLoginShell(text)
		}
		return a.Run(job)
	}}, k.err
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// IsVariableName reports whether a shell can export name.
func IsVariableName(name string) bool { return identifier.MatchString(name) }

var asEnv = plan.Refined(plan.AsTextMap, func(env map[string]string) (map[string]string, error) {
	for name, text := range env {
		if !IsVariableName(name) {
			return nil, fmt.Errorf("%q cannot name an environment variable\n  use letters, digits and _", name)
		}
		if strings.ContainsRune(text, 0) {
			return nil, fmt.Errorf("%s holds a NUL byte, which the environment cannot\n  pass it through stdin", name)
		}
	}
	return env, nil
})
