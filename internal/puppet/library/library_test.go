package library_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/puppet"
	"starter/internal/puppet/library"
	"starter/internal/puppet/syntax"
	"starter/internal/testkit/puppettest"
)

type modules map[string]string

func (m modules) Dir(name string) (string, bool) { return m[name], m[name] != "" }
func (m modules) Names() []string                { return slices.Sorted(maps.Keys(m)) }

func testdata(t testing.TB, name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func config(t testing.TB) puppet.Config {
	return puppet.Config{Registry: library.New(), Modules: modules{"demo": testdata(t, "modules/demo")}, HieraConfig: testdata(t, "project/hiera.yaml")}
}

func evaluate(ctx context.Context, in *puppet.Interpreter, code string) (puppet.Value, error) {
	block, err := syntax.Parse(diag.Pos{File: "test.pp"}, code)
	if err != nil {
		return nil, err
	}
	return in.Eval(ctx, block, nil)
}

func TestMistakesNameTheirPlaceAndCause(t *testing.T) {
	for code, want := range map[string]string{
		"$name = 1\r\n  notice($nam)": "test.pp:2:10: unknown variable $nam\n  did you mean $name?",
		"\ufeff\"é ${[1][a]}\"":       "test.pp:1:9: an index must be an Integer",
		"notice(1 2)":                 "test.pp:1:10: syntax error: expected a comma",
		"$a = 'open":                  "test.pp:1:6: this string is never closed",
		"file { '/a': }":              "test.pp:1:1: a plan cannot declare resources",
		"1 =~ Demo::Circle":           "circle.pp:1:1: the type Demo::Circle is defined as itself",
		`"a" =~ /a++/`:                "invalid or not supported",
		"template('m/a.erb')":         "template() renders ERB",
		"break()":                     "test.pp:1:1: break() has nothing to leave here",
		"assert_type(Array[Integer], [1, 'hunter2'])":     "at index 1: expected Integer, got a string",
		"range(1, 9000000000)":                            "more items than the limit",
		`40.reduce('x') |$s, $_| { "$s$s" }`:              "larger than the limit",
		"60.reduce([]) |$a, $_| { [$a, $a] }":             "larger than the limit",
		"60.reduce({}) |$h, $_| { ({a => $h, b => $h}) }": "larger than the limit",
		"2000.reduce([]) |$a, $_| { [$a] }":               "nests deeper than the limit",
		"demo::factorial(1000)":                           "calls nest deeper than the limit",
		strings.Repeat("[", 5000):                         "nests deeper than the limit",
		strings.Repeat(`"${`, 5000):                       "nests deeper than the limit",
		strings.Repeat("1+", 5000) + "1":                  "nests deeper than the limit",
	} {
		if _, err := evaluate(t.Context(), puppet.New(config(t)), code); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", code, err, want)
		}
	}
}

func TestPlan(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan.pp")
	code := "# @summary Does\n#   things\n# @param n How many\n# @api private\nplan demo(Integer $n, $m = $n + 1, Optional[String] $s) {\n" +
		"  if $s { demo::outer() run_task('a::b') apply([]) { include x } }\n  [1, 2].each |$x| { return [$x, $m] }\n}"
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(code, "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	plan, err := puppet.LoadPlan(path)
	if err != nil {
		t.Fatal(err)
	}
	if doc := plan.Doc; doc.Summary != "Does things" || doc.Parameters["n"] != "How many" || !doc.Private {
		t.Errorf("the comment reads as %+v", doc)
	}
	in := puppet.New(config(t))
	if v, err := in.RunPlan(t.Context(), plan, puppet.HashOf(puppet.Variables{"n": puppet.Int(4)})); err != nil || show(v) != "[1, 5]" {
		t.Errorf("got %s, %v", show(v), err)
	}
	_, err = in.RunPlan(t.Context(), plan, puppet.HashOf(puppet.Variables{"z": puppet.Int(4)}))
	if problems, _ := errors.AsType[diag.Problems](err); len(problems) != 2 {
		t.Errorf("want a missing and an unknown parameter, got %v", err)
	}
	needs := in.Needs(plan)
	for _, want := range []string{`unknown type "Demo::Absent"`, `unknown function "run_task"`} {
		if !strings.Contains(needs.Problems.Error(), want) || len(needs.Problems) != 2 {
			t.Errorf("want %s among two problems, got %v", want, needs.Problems)
		}
	}
	if needs.Tasks[0].Name != "a::b" || needs.Ruby[0].Name != "demo::in_ruby" || needs.Applies[0].Source != " include x " {
		t.Errorf("got %+v", needs)
	}
}

func TestBranchesRaisedErrorsAndCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	setup := config(t)
	setup.Registry.Add(
		puppet.Function{Name: "raise", Run: func(*puppet.Call) (puppet.Value, error) { return nil, &puppet.Error{Kind: "raised"} }},
		puppet.Function{Name: "cancel", Run: func(*puppet.Call) (puppet.Value, error) { cancel(); return nil, nil }},
		puppet.Function{Name: "together", Params: "Array $items", Lambda: puppet.NeedsLambda, Run: func(c *puppet.Call) (puppet.Value, error) {
			var group sync.WaitGroup
			branch, results := c.Lambda.Detach(), make(puppet.Array, len(c.Array(0)))
			for i, item := range c.Array(0) {
				group.Go(func() {
					v, err := branch.Call(c.Ctx, item)
					if raised, ok := puppet.Raised(err); ok {
						v = puppet.String(raised.Kind)
					}
					results[i] = v
				})
			}
			group.Wait()
			return results, nil
		}},
	)
	in := puppet.New(setup)
	v, err := evaluate(ctx, in, "together([1, 2, 3, 4]) |$x| { assert_type(Demo::Tree, $x) case $x { 1: { return lookup(port) } 2: { raise() } 3: { fail() } } $x }")
	if want := "[8140, <raised>, undef, 4]"; err != nil || show(v) != want {
		t.Errorf("got %s, %v; want %s", show(v), err, want)
	}
	if _, err := evaluate(ctx, in, "cancel() 1000.each |$x| { }"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

type recorder struct {
	seen      []value.Value
	replaying bool
}

func (r *recorder) Observe(_ context.Context, _, _ string, read func() (value.Value, error)) (v value.Value, err error) {
	if r.replaying {
		v, r.seen = r.seen[0], r.seen[1:]
		return v, nil
	}
	v, err = read()
	r.seen = append(r.seen, v)
	return v, err
}

func TestReplayGivesTheSameAfterTheFilesAreGone(t *testing.T) {
	dir, world := t.TempDir(), &recorder{}
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	var results []string
	for range 2 {
		in := puppet.New(puppet.Config{Registry: library.New(), World: world, Modules: modules{"demo": dir + "/modules/demo"}, HieraConfig: dir + "/project/hiera.yaml"})
		v, err := evaluate(t.Context(), in, "[Timestamp(), shuffle(range(1, 30)), lookup(url), file('demo/note.txt'), find_file('demo/note.txt'), epp('demo/hello', name => a)]")
		if err = errors.Join(err, os.RemoveAll(dir)); err != nil {
			t.Fatal(err)
		}
		results, world.replaying = append(results, show(v)), true
	}
	if results[0] != results[1] {
		t.Errorf("first %s, then %s", results[0], results[1])
	}
}

func TestManualListsTheFunctions(t *testing.T) {
	registry := library.New()
	types := "\nThe types are `" + strings.Join(registry.TypeNames(), "`, `") + "`.\n\n"
	puppettest.CheckManual(t, "../../../docs/reference/puppet-language.md", "<!-- Generated: go test ./internal/puppet/library -run Manual -update -->\n", types, registry.Functions())
}

// FuzzEvaluate looks for panics, for errors without a place, and for literals that read back as something else.
func FuzzEvaluate(f *testing.F) {
	written, err := os.ReadFile("testdata/snippets.txt")
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(written)) {
		f.Add(strings.ReplaceAll(line, "⏎", "\n"))
	}
	f.Add("<%- | $a | -%> x <%= $a %> class a { @@b { c: d => e } -> B <<| |>> }")
	f.Fuzz(func(t *testing.T, code string) {
		pos := diag.Pos{File: "test.pp"}
		_, templateErr := syntax.ParseTemplate(pos, code)
		_, stringErr := syntax.ParseString(pos, code)
		in := puppet.New(puppet.Config{Registry: library.New(), World: emptyWorld{}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		v, err := evaluate(ctx, in, code)
		for _, err := range []error{templateErr, stringErr, err} {
			if problem, ok := errors.AsType[diag.Problem](err); err != nil && !errors.As(err, new(*puppet.Fault)) && (!ok || problem.Line == 0) {
				t.Errorf("no place in %v", err)
			}
		}
		data := puppet.FromData(puppet.ToData(v))
		if literal := puppet.Literal(data); utf8.ValidString(literal) && len(literal) < 1000 {
			if again, err := evaluate(t.Context(), in, literal); err != nil || !puppet.Same(data, again) {
				t.Errorf("%s reads back as %s, %v", literal, show(again), err)
			}
		}
	})
}

// emptyWorld keeps fuzzed code away from this machine's files.
type emptyWorld struct{}

func (emptyWorld) Observe(context.Context, string, string, func() (value.Value, error)) (value.Value, error) {
	return value.Value{}, nil
}
