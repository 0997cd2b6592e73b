package bolt

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"starter/internal/base/diag"
	"starter/internal/plan"
	"starter/internal/plan/outline"
	"starter/internal/puppet"
	"starter/internal/puppet/module"
	"starter/internal/testkit/puppettest"
)

// newProject writes the files of the project `my`.
func newProject(t *testing.T, files map[string]string) *Loader {
	t.Helper()
	t.Setenv("STARTER_HOME", filepath.Join(t.TempDir(), "state"))
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return NewLoader(Config{Dir: dir, Modules: module.Path{Project: "my", ProjectDir: dir, Dirs: []string{filepath.Join(dir, "modules")}}})
}

func (l *Loader) compileOwn(name string) (*plan.Plan, diag.Problems) {
	return l.Compile(filepath.Join(l.Dir, "plans", name))
}

func TestAllThatAPlanLacksIsListedAtOnce(t *testing.T) {
	t.Setenv("STARTER_RUBY", "/absent/ruby")
	l := newProject(t, map[string]string{
		"plans/init.pp": `plan my(TargetSpec $t) {
			my::in_ruby()
			my::helper()
			run_task('my::absent', $t)
			if false { run_task('windows::only', $t) }
			run_plan('my::inner')
			run_plan('my::native')
			run_plan('my::misnamed')
			run_contaiiner('image')
			apply($t) { notify { get_targets('all'): } }
			package { 'vim': }
		}`,
		"plans/inner.yaml":                   "steps:\n- plan: my\n- eval: $x.frobnicate\n- plan: my::gone\n",
		"plans/native.yaml":                  "starter: 1\nsteps: [{plan: deep.pp}]",
		"plans/deep.pp":                      "plan my::deep(Ruby::Thing $x = 1) { run_plan('my::native') }",
		"plans/misnamed.pp":                  "plan my::other() {}",
		"functions/helper.pp":                "function my::helper() { template('my/old.erb') }",
		"lib/puppet/functions/my/in_ruby.rb": "",
	})
	compiled, problems := l.compileOwn("init.pp")
	report := strings.ReplaceAll(problems.Error(), l.Dir+"/", "")
	for _, want := range []string{
		"init.pp:2:4: the function my::in_ruby is written in Ruby, and STARTER_RUBY names /absent/ruby", "install the package puppet-agent",
		`helper.pp:1:25: template() renders ERB`, `init.pp:4:4: there is no task "my::absent"`,
		"init.pp:5:15: warning: cannot find the task windows::only", `unknown function "frobnicate"`, "inner.yaml:4:3: cannot find the plan my::gone",
		`deep.pp:1:15: unknown type "Ruby::Thing"`, "must define the plan my::misnamed, not my::other", `init.pp:9:4: unknown function "run_contaiiner"`,
		"init.pp:10:25: get_targets() cannot be called inside an apply block", "init.pp:11:",
	} {
		if compiled != nil || !strings.Contains(report, want) {
			t.Errorf("%q is not in:\n%s", want, report)
		}
	}
}

func TestWhatCannotWorkInAnApplyBlockIsFoundInTheCodeThatItReaches(t *testing.T) {
	l := newProject(t, map[string]string{
		"plans/init.pp":      "plan my(Target $t) { apply($t) {\n my::outer($t)\n include my\n Target.new('x')\n absent::helper()\n notice(vars($t), $t.facts) } }",
		"functions/outer.pp": "function my::outer(Target $t) { my::inner($t.name) }",
		"functions/inner.pp": "function my::inner($name) { get_target($name) }",
		"manifests/init.pp":  "class my { if $::in_plan { run_command('id', 'all') } }",
	})
	compiled, problems := l.compileOwn("init.pp")
	report := strings.ReplaceAll(problems.Error(), l.Dir+"/", "")
	wanted := []string{
		"inner.pp:1:29: get_target() cannot be called inside an apply block", "manifests/init.pp:1:28: warning: run_command() cannot",
		"a Target cannot be made inside", "init.pp:5:2: no module has the function absent::helper",
	}
	for _, want := range wanted {
		if compiled != nil || len(problems) != len(wanted) || !strings.Contains(report, want) {
			t.Errorf("%q is not one of %d in:\n%s", want, len(wanted), report)
		}
	}
}

func TestMistakesInAYAMLPlanAreRefusedWithTheirCause(t *testing.T) {
	for text, want := range map[string]string{
		"steps: {}":                                                             `"steps" must be a list`,
		"steps: []\nreturns: 1":                                                 `2:1: a Bolt YAML plan has no key "returns"`,
		"steps: [{command: ls}]":                                                `needs "targets"`,
		"steps: [{command: , targets: a}]":                                      `"command" has no value`,
		"steps: [{command: ls, task: a, targets: a}]":                           "has command and task",
		"steps: [{command: ls, targets: a, retry: 3}]":                          `starts with "starter: 1"`,
		"steps: [{terraform: apply}]":                                           "does not say what it does",
		"steps:\n- command: echo ${{ params.x }}\n  targets: a":                 `no "starter: 1" line`,
		"steps:\n- targets: a\n  command: |\n    cd /tmp &&\n    ls":            "what is below a | is Puppet code",
		"steps: [{name: Big, eval: 1}]":                                         `"Big" cannot name`,
		"parameters: {a: }\nsteps: [{name: a, eval: 1}]":                        `"a" is already the name`,
		"parameters: {a: String}\nsteps: []":                                    "a parameter must be a map",
		"parameters: {a: {type: Strng}}\nsteps: []":                             `did you mean "String"`,
		"steps: [{command: ls, targets: a, catch_errors: maybe}]":               "must be true or false",
		"steps: [{resources: [{package: a, file: b}], targets: a}]":             "exactly one type and title",
		"steps: [{task: facts, targets: a, noop: true, parameters: {_noop: }}]": `both "noop" and the parameter "_noop"`,
		"steps:\n- message: \"${1 +}\"":                                         "init.yaml:2:",
	} {
		if _, problems := newProject(t, map[string]string{"plans/init.yaml": text}).compileOwn("init.yaml"); problems.Err() == nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("%q gives %q, want %q", text, problems.Error(), want)
		}
	}
}

// drawn lists a sketch on one line.
func drawn(steps []outline.Step) string {
	var words []string
	for path, step := range outline.All(steps) {
		word := string(path)
		for mark, holds := range map[string]bool{"?": step.Conditional && !step.Repeats, "*": step.Repeats} {
			if holds {
				word += mark
			}
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestASketchShowsTheCallsAsWritten(t *testing.T) {
	compiled, problems := newProject(t, map[string]string{
		"plans/init.pp": `plan my($t) {
			run_command("cd ${t} && /usr/bin/mysql restore -phunter2 more", $t)
			if run_command('true', $t, 'is it up?').ok { apply($t) { notify { 'a': } } }
			$t.each |$one| { run_plan('my::inner') }
		}`,
		"plans/inner.yaml": "steps: [{name: again, plan: my}, {message: hi}, {message: ho}]",
	}).compileOwn("init.pp")
	if problems != nil {
		t.Fatal(problems)
	}
	const want = "command_mysql_restore is_it_up apply? plan_my::inner* plan_my::inner/again plan_my::inner/message plan_my::inner/message.2"
	if got := drawn(compiled.Program.Sketch()); got != want {
		t.Errorf("the sketch is %s", got)
	}
}

func TestAnOriginOutlastsLayoutAndPointsToItsEdit(t *testing.T) {
	load := func(body string) *program {
		compiled, problems := newProject(t, map[string]string{"plans/init.pp": "plan my($t) {" + body + "}"}).compileOwn("init.pp")
		if problems != nil {
			t.Fatal(problems)
		}
		return compiled.Program.(*program)
	}
	origin := slices.Collect(maps.Keys(load(`run_command('apt-get install ngnix', $t)`).written))[0]
	if !load("\r\n$a = 1 # why\r\nif $a { run_command(\r\n\"apt-get install ngnix\",\t$t,) }").Has(origin) {
		t.Error("layout has changed the origin")
	}
	edited := load(`run_command('systemctl reload web', $t) run_command('apt-get install nginx', $t) run_script('/apt-get install ngnix', $t)`)
	alike := slices.Collect(maps.Keys(edited.Resembling(origin)))
	if edited.Has(origin) || len(alike) != 1 || !strings.Contains(alike[0], "install nginx") {
		t.Errorf("the edit is taken to be %q", alike)
	}
}

func TestAPlanThatIsRunByItsFileHidesNoOtherOfItsName(t *testing.T) {
	l := newProject(t, map[string]string{
		"a/facts.yaml": "steps: [{command: ls, targets: a}, {plan: facts, targets: a}]", "b/facts.yaml": "steps: [{command: id, targets: b}]",
	})
	for folder, want := range map[string]string{"a": "command_ls plan_facts plan_facts/task_facts", "b": "command_id"} {
		compiled, problems := l.Compile(filepath.Join(l.Dir, folder, "facts.yaml"))
		if problems != nil {
			t.Fatal(problems)
		}
		p := compiled.Program.(*program)
		if got := drawn(p.Sketch()); got != want {
			t.Errorf("%s has the steps %s", folder, got)
		}
		for origin := range p.written {
			if !p.Has(origin) {
				t.Errorf("%s has lost %q", folder, origin)
			}
		}
	}
}

func TestEveryYAMLPlanOfTheCorpusLoadsOrIsRefusedWithItsCause(t *testing.T) {
	files, _ := filepath.Glob("../../../shared/corpus/yaml-plans/*.yaml")
	if len(files) == 0 {
		t.Skip("the corpus is not beside this checkout")
	}
	// Each has the steps that it shows and, if it needs a module that is not there, what is said of that.
	want := map[string][2]string{
		"cluster-build":             {"plan_nest::kubernetes::pull_images plan_nest::kubernetes::init ", `there is no module "nest"`},
		"cluster-destroy":           {"plan_nest::kubernetes::remove_node Reset_control_plane Remove_VIP Clear_IPVS Remove_Kubeconfig", `there is no module "nest"`},
		"download":                  {"download_file"},
		"eval-arithmetic":           {""},
		"facts-then-classes":        {"message plan_facts plan_facts/task_facts apply_prep install_mysql"},
		"old-source-key":            {"upload_file cleanup"},
		"old-target-key":            {"Shut_down_apache_service Copy_Apache_access_log Remove_Apache"},
		"parameter-kinds":           {"print"},
		"reboot":                    {"plan_reboot plan_reboot/"},
		"script-arguments":          {"run_script"},
		"target-and-targets":        {"run_command"},
		"task-resources-eval-block": {"sample apply_prep apply", "cannot find the task sample"},
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		expected, listed := want[strings.TrimSuffix(filepath.Base(file), ".yaml")]
		if err != nil || !listed {
			t.Fatalf("%s is not expected, or cannot be read: %v", file, err)
		}
		var origins []string
		for _, variant := range []string{string(text), "\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n")} {
			l := newProject(t, map[string]string{"plans/init.yaml": variant})
			_, problems := l.compileOwn("init.yaml")
			if got := fmt.Sprint(problems.Err()); (problems.Err() != nil) != (expected[1] != "") || !strings.Contains(got, expected[1]) {
				t.Errorf("%s: %s", file, got)
			}
			found, err := l.find("my")
			if err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			if got := drawn(found.program.Sketch()); !strings.HasPrefix(got, expected[0]) {
				t.Errorf("%s has the steps %s", file, got)
			}
			origins = append(origins, fmt.Sprint(found.program.written))
		}
		if origins[0] != origins[1] {
			t.Errorf("%s means something else with CRLF and a BOM", file)
		}
	}
}

func TestTheBundledPlansAreValid(t *testing.T) {
	l := newProject(t, nil)
	names := Names(l.Modules)
	if !slices.Contains(names, "reboot") || !slices.Contains(names, "terraform::apply") {
		t.Errorf("the plans are %v", names)
	}
	for _, name := range names {
		file, err := l.Modules.Plan(name)
		if _, problems := l.Compile(file); err != nil || len(problems) > 0 {
			t.Errorf("%s: %v %v", name, err, problems)
		}
	}
}

func TestTheManualListsEveryFunction(t *testing.T) {
	language := puppet.NewRegistry().Functions()
	own := slices.DeleteFunc(addBolts(puppet.NewRegistry()).Functions(), func(f puppet.Function) bool {
		return slices.ContainsFunc(language, func(other puppet.Function) bool { return other.Name == f.Name })
	})
	puppettest.CheckManual(t, "../../docs/reference/bolt-plans.md", "<!-- Generated: go test ./internal/bolt -run Manual -update -->\n", "", own)
}

// FuzzYAMLPlan looks for panics, and for mistakes that are reported without their file.
func FuzzYAMLPlan(f *testing.F) {
	f.Add("parameters: {a: {type: 'Sensitive[String]', default: x}, b: }\nsteps: [{name: c, task: my, targets: $a, parameters: $b}]\nreturn: \"${c}\"")
	f.Add("steps:\n- resources: [{type: a, title: b}, {class: c, parameters: {d: 0644}}]\n  targets: [a]\n- eval: |\n    run_plan('my')\n- plan: my\n")
	f.Add("steps: [{script: my/a, arguments: [yes], env_vars: {A: 1}, target: a, catch_errors: $x}, {source: a, destination: b, targets: c}]")
	f.Fuzz(func(t *testing.T, text string) {
		compiled, problems := newProject(t, map[string]string{"plans/init.yaml": text}).compileOwn("init.yaml")
		if compiled != nil {
			compiled.Preview()
		}
		for _, problem := range problems {
			if problem.File == "" {
				t.Errorf("%v has no file", problem)
			}
		}
	})
}
