package terraform

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/base/value"
	"starter/internal/terraform/tfstate"
)

const workerVariable = "TEST_WORKER_JOB"

// callLog gets a line from the wrappers on PATH for each time that Terraform is run.
var callLog string

func TestMain(m *testing.M) {
	if Main() {
		return
	}
	if encoded := os.Getenv(workerVariable); encoded != "" {
		job := Job{Cipher: testKey{}}
		if err := json.Unmarshal([]byte(encoded), &[]any{&job.Config, &job.Folder}); err != nil {
			log.Fatal(err)
		}
		log.Fatal(job.Apply(context.Background()))
	}
	dir, err := os.MkdirTemp("", "terraform-wrappers-")
	if err != nil {
		log.Fatal(err)
	}
	callLog = filepath.Join(dir, "calls")
	for _, name := range []string{"terraform", "tofu"} {
		binary, err := exec.LookPath(name)
		if err != nil {
			log.Fatal(err)
		}
		script := fmt.Sprintf("#!/bin/sh\necho \"$(pwd -P) $$ $PPID checkpoint=$CHECKPOINT_DISABLE $*\" >>'%s'\nexec '%s' \"$@\"\n", callLog, binary)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o755); err != nil {
			log.Fatal(err)
		}
	}
	for name, setting := range map[string]string{"PATH": dir + ":" + os.Getenv("PATH"), "CHECKPOINT_DISABLE": "", binaryVariable: "", "TF_DATA_DIR": "", "STARTER_HOME": filepath.Join(dir, "state")} {
		if err := os.Setenv(name, setting); err != nil {
			log.Fatal(err)
		}
	}
	if err := os.Unsetenv(workspaceVariable); err != nil { // a cloud block takes even an empty one for a name
		log.Fatal(err)
	}
	m.Run()
	_ = os.RemoveAll(dir)
}

type testKey struct{}

func (testKey) Key() []byte { return bytes.Repeat([]byte{7}, 32) }

// A project is a configuration folder. The extension of its files chooses between Terraform and OpenTofu.
type project struct {
	*testing.T
	dir, extension string
}

func newProject(t *testing.T, extension, source string) project {
	t.Helper()
	p := project{t, followLinks(t.TempDir()), extension}
	p.write("main"+extension, source)
	return p
}

func withBoth(t *testing.T, source string, test func(project)) {
	t.Parallel()
	for name, extension := range map[string]string{"terraform": ".tf", "tofu": ".tofu"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newProject(t, extension, source))
		})
	}
}

// withEach is withBoth for a test that sets the environment.
func withEach(t *testing.T, source string, test func(project)) {
	for name, extension := range map[string]string{"terraform": ".tf", "tofu": ".tofu"} {
		t.Run(name, func(t *testing.T) { test(newProject(t, extension, source)) })
	}
}

func (p project) write(name, content string) {
	p.Helper()
	path := filepath.Join(p.dir, name)
	require.NoError(p, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(p, os.WriteFile(path, []byte(content), 0o644))
}

func (p project) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(content)
}

func (p project) job(vars value.Fields) Job {
	return Job{Config: Config{Source: Source{Dir: p.dir, Vars: vars}}, Folder: filepath.Join(p.TempDir(), "job"), Cipher: testKey{}, Progress: &progress{}}
}

func (p project) plan(job Job) Changes {
	p.Helper()
	changes, err := job.Plan(p.Context())
	require.NoError(p, err)
	return changes
}

func (p project) apply(job Job) Changes {
	p.Helper()
	changes := p.plan(job)
	require.NoError(p, job.Apply(p.Context()))
	return changes
}

// byHand runs Terraform as the user would. Its arguments reach the callLog, which other tests search for passwords.
func (p project) byHand(arguments ...string) string {
	p.Helper()
	cmd := exec.Command(map[string]string{".tf": "terraform", ".tofu": "tofu"}[p.extension], arguments...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "CHECKPOINT_DISABLE=1")
	output, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%v: %v\n%s", arguments, err, output)
	}
	return string(output)
}

type call struct {
	pid, parent int
	line        string
}

// calls lists the runs of a subcommand in the project, or of all for "".
func (p project) calls(subcommand string) []call {
	logged, _ := os.ReadFile(callLog)
	var calls []call
	for line := range strings.Lines(string(logged)) {
		if words := strings.Fields(line); len(words) > 4 && words[0] == p.dir && (subcommand == "" || words[4] == subcommand) {
			pid, _ := strconv.Atoi(words[1])
			parent, _ := strconv.Atoi(words[2])
			calls = append(calls, call{pid, parent, line})
		}
	}
	return calls
}

func (p project) wantCalls(subcommand string, want int) {
	p.Helper()
	if got := p.calls(subcommand); len(got) != want {
		p.Errorf("%q ran %d times, want %d: %v", subcommand, len(got), want, got)
	}
}

func (p project) wantError(err error, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			p.Fatalf("error = %v, want it to mention %q", err, part)
		}
	}
}

// wantNowhere looks in the regular files under dir.
func (p project) wantNowhere(secret, dir string) {
	p.Helper()
	require.NoError(p, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(secret)) || bytes.HasPrefix(content, []byte("PK\x03\x04")) {
			p.Errorf("%s holds the secret or a plan in clear", path)
		}
		return err
	}))

}

// hosts returns the addresses of the machines in a state.
func (p project) hosts(source Source) (string, error) {
	state, err := ReadState(p.Context(), source)
	if err != nil {
		return "", err
	}
	found, err := state.Find(tfstate.Query{Address: "terraform_data.machine", Mapping: value.Map(value.Fields{"uri": value.String("output.ip")})})
	var addresses []string
	for _, machine := range found {
		addresses = append(addresses, machine.Target.Get("uri").Str())
	}
	return strings.Join(addresses, " "), err
}

func (p project) wantHosts(source Source, want string) {
	p.Helper()
	if got, err := p.hosts(source); err != nil || got != want {
		p.Fatalf("hosts = %q, %v; want %q", got, err, want)
	}
}

type progress struct {
	sync.Mutex
	text strings.Builder
}

func (p *progress) Write(line []byte) (int, error) {
	p.Lock()
	defer p.Unlock()
	return p.text.Write(line)
}

func (p *progress) String() string {
	p.Lock()
	defer p.Unlock()
	return p.text.String()
}

const machines = `
variable "ips" { default = ["192.0.2.1"] }
variable "password" {
  default   = "none"
  sensitive = true
}
resource "terraform_data" "machine" {
  count = length(var.ips)
  input = { ip = var.ips[count.index] }
}
output "password" {
  value     = var.password
  sensitive = true
}
output "count" { value = length(var.ips) }
`

func ips(addresses ...string) value.Fields {
	return value.Fields{"ips": value.ListOf(addresses, value.String)}
}
