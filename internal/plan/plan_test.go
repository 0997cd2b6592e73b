package plan_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/plan"
	"starter/internal/plan/expr"
	"starter/internal/steps"
)

var kinds = new(steps.Project).Kinds()

type testInventory struct{}

func (testInventory) Names() []string      { return []string{"db-1", "balancer"} }
func (testInventory) GroupNames() []string { return []string{"web", "compilers"} }

// compileFiles compiles text as plan.yaml, in a new current folder. More files may follow it, each
// below a line "-- NAME --".
func compileFiles(t *testing.T, text string) (*plan.Plan, diag.Problems) {
	t.Helper()
	t.Chdir(t.TempDir())
	archive := txtar.Parse([]byte("-- plan.yaml --\n" + text))
	if err := txtar.Write(archive, "."); err != nil {
		t.Fatal(err)
	}
	return plan.Compile("plan.yaml", plan.Options{Kinds: kinds, Known: testInventory{}})
}

func mustCompile(t *testing.T, text string) *plan.Plan {
	t.Helper()
	p, problems := compileFiles(t, text)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return p
}

func gives[T any](t *testing.T, f plan.Field[T], scope expr.Scope, want T) {
	t.Helper()
	if got, err := f.Eval(scope); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v; want %#v", got, err, want)
	}
}

func fails[T any](t *testing.T, f plan.Field[T], scope expr.Scope, want string) {
	t.Helper()
	if _, err := f.Eval(scope); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func params(t *testing.T, text string) expr.Scope {
	t.Helper()
	v, err := value.ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return expr.Scope{Params: v.Map()}
}

var expectation = regexp.MustCompile(`^\s*#! (.*)`)

// Each file in testdata is a plan in which a line "#! TEXT" says that the next other line has a
// problem that mentions TEXT. There must be no other problem.
func TestProblems(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(file), func(t *testing.T) {
			_, problems := compileFiles(t, string(text))
			expected := map[diag.Pos][]string{}
			for _, part := range txtar.Parse(append([]byte("-- plan.yaml --\n"), text...)).Files {
				var waiting []string
				for i, line := range strings.Split(string(part.Data), "\n") {
					if match := expectation.FindStringSubmatch(line); match != nil {
						waiting = append(waiting, match[1])
					} else if waiting != nil {
						expected[diag.Pos{File: part.Name, Line: i + 1}], waiting = waiting, nil
					}
				}
			}
			for _, problem := range problems {
				pos := diag.Pos{File: problem.File, Line: problem.Line}
				if wanted := expected[pos]; len(wanted) == 0 || !strings.Contains(problem.Error(), wanted[0]) {
					t.Errorf("unexpected: %v", problem)
				} else {
					expected[pos] = wanted[1:]
				}
			}
			for pos, missing := range expected {
				if len(missing) > 0 {
					t.Errorf("%s: missing: %q", pos, missing)
				}
			}
		})
	}
}

func TestScalarsMeanWhatTheKeyExpects(t *testing.T) {
	p := mustCompile(t, `starter: 1
steps:
  - {command: true, targets: "web, db-1 h.example.com", always: yes, when: no, timeout: 90, env_vars: {A: yes, B: 1.10, C: 0644, D: True}, retry: 4}
  - {content: 1.10, destination: /v, mode: 4755, targets: [web], batch: 25%, max_failures: 1}
  - {terraform: apply, vars: {n: 3, v: 1.10, on: true, country: no}, allow_destroy: yes, var_files: plan.yaml}
  - {upload: ~/, destination: /v, mode: 0644, purge: on, targets: localhost}
  - {http: "https://example.com/", body: {a: 1}}
`)
	var none expr.Scope
	command := p.Steps[0].Action.(*steps.Command)
	gives(t, command.Text, none, "true")
	gives(t, command.Env, none, map[string]string{"A": "yes", "B": "1.10", "C": "0644", "D": "True"})
	gives(t, p.Steps[0].Targets, none, []string{"web", "db-1", "h.example.com"})
	gives(t, p.Steps[0].Timeout, none, 90*time.Second)
	if step := p.Steps[0]; !step.Always || step.When.Source() != "false" || *step.Retry != (plan.Retry{Attempts: 4, Delay: 5 * time.Second, Backoff: 1}) {
		t.Errorf("misread: %+v", step)
	}
	gives(t, p.Steps[1].Action.(*steps.Content).Text, none, "1.10")
	gives(t, p.Steps[1].Action.(*steps.Content).Mode, none, 0o755|fs.ModeSetuid)
	if batch, _ := p.Steps[1].Batch.Eval(none); batch.Of(10) != 2 {
		t.Errorf("25%% of 10 is %d", batch.Of(10))
	}
	terraform := p.Steps[2].Action.(*steps.Terraform)
	gives(t, terraform.Vars, none, params(t, `{"n": 3, "v": "1.10", "on": true, "country": "no"}`).Params)
	gives(t, terraform.AllowDestroy, none, []string{"*"})
	gives(t, terraform.Dir, none, p.Dir)
	gives(t, terraform.VarFiles, none, []string{p.File})
	gives(t, p.Steps[3].Action.(*steps.Upload).Source, none, filepath.Clean(os.Getenv("HOME")))
	gives(t, p.Steps[3].Action.(*steps.Upload).Mode, none, 0o644)
	gives(t, p.Steps[4].Action.(*steps.HTTP).Method, none, "POST")
}

func TestDataSentAsJSONKeepsItsTypes(t *testing.T) {
	p := mustCompile(t, `starter: 1
steps:
  - {files: {a.json: {port: 80, tls: [true]}, b: True}, destination: /v, targets: web}
  - {command: cat, stdin: {n: 1}, env_vars: {A: [1]}, targets: web}
`)
	gives(t, p.Steps[0].Action.(*steps.Files).Texts, expr.Scope{}, map[string]string{"a.json": `{"port":80,"tls":[true]}`, "b": "True"})
	gives(t, p.Steps[1].Action.(*steps.Command).Stdin, expr.Scope{}, `{"n":1}`)
	gives(t, p.Steps[1].Action.(*steps.Command).Env, expr.Scope{}, map[string]string{"A": "[1]"})
}

func TestEveryRelativePathIsKnownToBeUsed(t *testing.T) {
	p := mustCompile(t, `starter: 1
steps:
  - {terraform: plan, var_files: [a.tfvars]}
  - {http: "https://example.com/", ca: ca.pem}
  - {apply: "include a", modulepath: "modules:/", targets: web}
-- a.tfvars --
-- ca.pem --
-- modules/a --
`)
	if got := strings.ReplaceAll(strings.Join(p.Uses, " "), p.Dir+"/", ""); got != "a.tfvars ca.pem modules" {
		t.Errorf("it uses %s", got)
	}
}

func TestTheOutlineHoldsNoPassword(t *testing.T) {
	p := mustCompile(t, "starter: 1\nsteps: [{command: ls, targets: ['web, u:hunter2@a.example', 'ssh://u:hunter2@b.example']}]")
	if got := p.Outline()[0].Targets; got != "web, u@a.example, ssh://u@b.example" {
		t.Errorf("the targets are %s", got)
	}
}

func TestUnnamedStepsGoByTheirListOrMap(t *testing.T) {
	p := mustCompile(t, "starter: 1\nsteps: [{package: [git, vim], targets: web}, {files: {motd: hi}, destination: /etc, targets: web}]")
	if !strings.HasPrefix(p.Steps[0].Name, "package_git_vim_") || !strings.HasPrefix(p.Steps[1].Name, "files_motd_") {
		t.Errorf("named %s and %s", p.Steps[0].Name, p.Steps[1].Name)
	}
}

func TestComputedKeys(t *testing.T) {
	p := mustCompile(t, `starter: 1
parameters: {x: {}}
steps:
  - content: |
      ${{ params.x }}
    destination: ${{ params.x }}
    mode: ${{ params.x }}
    targets: ${{ params.x }}
    run_as: ${{ params.x }}
    for_each: ${{ params.x }}
  - terraform: apply
    allow_destroy: ${{ params.x }}
    vars: {"${{ 'k' }}": ["${{ params.x }}"]}
`)
	step, content, terraform := p.Steps[0], p.Steps[0].Action.(*steps.Content), p.Steps[1].Action.(*steps.Terraform)
	null := params(t, `{"x": null}`)
	gives(t, content.Text, params(t, `{"x": 5}`), "5\n")
	gives(t, step.RunAs, null, "")
	gives(t, step.Targets, params(t, `{"x": ["a,b", [{"name": "c d"}]]}`), []string{"a", "b", "c d"})
	gives(t, step.ForEach, params(t, `{"x": {"b": 1, "a": 2}}`), params(t, `{"x": [{"key": "a", "value": 2}, {"key": "b", "value": 1}]}`).Params["x"].List())
	gives(t, terraform.Vars, params(t, `{"x": 5}`), params(t, `{"k": [5]}`).Params)
	gives(t, terraform.AllowDestroy, params(t, `{"x": false}`), nil)
	fails(t, step.Targets, null, "plan.yaml:8:14: targets: expected names of hosts or groups, got null")
	fails(t, content.Destination, params(t, `{"x": ""}`), "one line of text")
	fails(t, content.Mode, params(t, `{"x": 420}`), "as a string if computed")
}

func TestRawIsTheOnlyWayOut(t *testing.T) {
	p := mustCompile(t, `starter: 1
parameters: {code: {}, text: {}}
steps:
  - command: printf '<%s>' ${{ raw(params.code) }}${{ params.text }}${{ raw(params.code) }}
    targets: web
`)
	text := p.Steps[0].Action.(*steps.Command).Text
	for _, code := range []string{``, `'`, `\"`} {
		script, err := text.Eval(params(t, `{"code": "`+code+`", "text": "a '\" $(b)"}`))
		if err != nil {
			t.Fatal(err)
		}
		if output, err := exec.Command("sh", "-c", script).CombinedOutput(); err != nil || string(output) != `<a '" $(b)>` {
			t.Errorf("%s printed %s, %v", script, output, err)
		}
	}
	fails(t, text, params(t, `{"code": "(", "text": ""}`), "plan.yaml:4:14: invalid shell")
	fails(t, text, params(t, `{"code": "", "text": null}`), "in `params.text`: the value is null")
}

func TestTemplateInUTF16IsRefused(t *testing.T) {
	_, problems := compileFiles(t, "starter: 1\nsteps: [{template: t, destination: /t, targets: web}]\n-- t --\n\xff\xfe$\x00{\x00{\x00")
	if !strings.Contains(problems.Error(), "UTF-16") {
		t.Error(problems)
	}
}

func TestOrderAndNames(t *testing.T) {
	const unnamed = "  - {command: puppet agent -t, targets: web}\n  - {command: puppet agent -t, targets: db-1}\n  - steps: [{message: hi}]\n"
	p := mustCompile(t, "starter: 1\nsteps:\n  - {name: a, needs: b, message: x}\n  - {name: b, needs: [], message: x, when: 'true'}\n"+unnamed)
	edited := mustCompile(t, "starter: 1\nsteps:\n"+strings.Replace(unnamed, "{message: hi}", "{message: hi}, {wait: 1s}", 1))
	shape := p.Outline()
	if shape[0].Name != "b" || !shape[0].Conditional || shape[1].Needs[0] != "b" || shape[2].Needs[0] != "b" || shape[3].Targets != "db-1" || len(shape[4].Steps) != 1 {
		t.Errorf("wrong shape: %+v", shape)
	}
	for i, step := range edited.Steps {
		if step.Name != shape[i+2].Name || !regexp.MustCompile(`^\w[\w-]{0,99}$`).MatchString(step.Name) {
			t.Errorf("%s became %s", shape[i+2].Name, step.Name)
		}
	}
	if shape[2].Name == shape[3].Name || !strings.HasPrefix(shape[2].Name, "command_puppet_agent_t_") {
		t.Errorf("named %s and %s", shape[2].Name, shape[3].Name)
	}
}

func TestArguments(t *testing.T) {
	p := mustCompile(t, `starter: 1
parameters:
  any: {default: 1}
  n: {type: Integer, default: 2, description: How many}
  s: {type: String, default: 1.10}
  b: {type: Boolean, default: no}
  o: {type: "Optional[Array[String]]"}
  pin: {type: "Sensitive[Integer]"}
steps: []
`)
	for words, want := range map[string]string{
		`pin=1`:                                  `{"any":1,"b":false,"n":2,"o":null,"pin":1,"s":"1.10"}`,
		`pin=1 any=1.10 n=5 s=5 b=yes o=["a=b"]`: `{"any":"1.10","b":true,"n":5,"o":["a=b"],"pin":1,"s":"5"}`,
		`pin=1 any={"a":1} s=null`:               `{"any":{"a":1},"b":false,"n":2,"o":null,"pin":1,"s":"null"}`,
		`nn=1`:                                   `did you mean "n"`,
		`n=1`:                                    `"pin" (Sensitive[Integer]) is required`,
		`pin=1 n=many`:                           "expected Integer, got a string: \"many\"\n  n: How many",
		`pin=hunter2`:                            `"pin": expected Sensitive[Integer]`,
		`pin=1 hunter2`:                          `argument 2 has no =`,
		`pin=1 pin=2`:                            `given twice`,
	} {
		fields, err := p.ParseArguments(strings.Fields(words))
		if err == nil {
			fields, err = p.Bind(fields)
		}
		got := value.Map(fields).Text()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s, want %s", words, got, want)
		}
	}
}

// chain is n steps, each of which uses the one before.
func chain(n int) string {
	var text strings.Builder
	text.WriteString("starter: 1\nsteps:\n  - {name: s0, command: ls, targets: web}\n")
	for i := 1; i < n; i++ {
		fmt.Fprintf(&text, "  - name: s%d\n    command: install --from ${{ steps.s%d.stdout }} > /var/log/%[1]d\n    targets: web\n    success: result.exit_code in [0, 2]\n", i, i-1)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	nested := func(depth, uses int) string {
		var text strings.Builder
		for i := range depth {
			fmt.Fprintf(&text, "starter: 1\nsteps:\n%s-- p%d.yaml --\n", strings.Repeat(fmt.Sprintf("  - plan: p%d.yaml\n", i), uses), i)
		}
		return text.String() + "starter: 1\nsteps: [{message: hi}]\n"
	}
	for i, c := range []struct{ text, want string }{
		{chain(plan.MaxSteps), ""}, {chain(plan.MaxSteps + 1), "limit of 10000 steps"},
		{nested(plan.MaxNesting, 1), ""}, {nested(plan.MaxNesting+1, 1), "limit of 32"}, {nested(30, 10), "limit of 10000 steps"},
	} {
		if _, problems := compileFiles(t, c.text); len(problems) != min(len(c.want), 1) || !strings.Contains(problems.Error(), c.want) {
			t.Errorf("case %d: got %.300v, want %q", i, problems.Error(), c.want)
		}
	}
}

func TestExamplesInTheReference(t *testing.T) {
	var pages []byte
	for _, name := range []string{"reference/plans.md", "reference/steps.md", "guides/rolling-deploy.md", "guides/drift.md"} {
		page, err := os.ReadFile("../../docs/" + name)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, page...)
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(pages), -1)
	// An example that starts with its file's name is there for the others to use.
	named := regexp.MustCompile(`^# (\S+\.yaml)\n`)
	files := "-- terraform/main.tf --\n-- provision/setup.sh --\n-- haproxy.cfg --\n"
	for _, example := range examples {
		files += named.ReplaceAllString(named.FindString(example[1]), "-- $1 --\n")
		if named.MatchString(example[1]) {
			files += example[1]
		}
	}
	for _, example := range examples {
		text := example[1]
		if strings.HasPrefix(text, "- ") {
			text = "steps:\n" + text
		}
		if !named.MatchString(text) && !strings.HasPrefix(text, "starter: 1") {
			text = "starter: 1\n" + text
		}
		if !named.MatchString(text) {
			mustCompile(t, text+files)
		}
	}
	if len(examples) == 0 {
		t.Error("found no example")
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, n := range []int{1_000, 5_000, 10_000} {
		file := filepath.Join(b.TempDir(), "plan.yaml")
		if err := os.WriteFile(file, []byte(chain(n)), 0o600); err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, problems := plan.Compile(file, plan.Options{Kinds: kinds, Known: testInventory{}}); len(problems) > 0 {
					b.Fatal(problems)
				}
			}
		})
	}
}

func FuzzCompile(f *testing.F) {
	files, _ := filepath.Glob("testdata/*.txtar")
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(archive.Comment)
	}
	file := filepath.Join(f.TempDir(), "plan.yaml")
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(file, text, 0o600); err != nil {
			t.Fatal(err)
		}
		if p, problems := plan.Compile(file, plan.Options{Kinds: kinds}); (p == nil) != (problems.Err() != nil) {
			t.Fatalf("got %v with %v", p, problems)
		}
	})
}
