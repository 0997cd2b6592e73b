package expr

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"

	"starter/internal/base/diag"
)

// This file rewords CEL's complaints for the author of a plan.

// posOf returns the line on which word first appears.
func (e *Expr) posOf(word string) diag.Pos {
	return below(e.pos, e.source[:max(strings.Index(e.source, word), 0)])
}

func (e *Expr) syntaxProblem(issue *cel.Error) diag.Problem {
	message, _, _ := strings.Cut(strings.TrimPrefix(issue.Message, "Syntax error: "), " expecting {")
	problem := diag.Problem{
		Pos:   down(e.pos, issue.Location.Line()-1),
		Cause: fmt.Sprintf("invalid CEL in %s: %s", e.quoted(), strings.Replace(message, "mismatched input '<EOF>'", "it ends too soon", 1)),
	}
	switch odd := oddName.FindStringSubmatch(e.source); {
	case pastLimit.MatchString(message):
		problem.Remedy = splitIt
	case strings.Contains(e.source, "${{"):
		problem.Remedy = "this is an expression already: leave out the ${{ }}"
	case strings.Contains(message, "'= '") || strings.Contains(message, "at: '="):
		problem.Remedy = "compare with =="
	case odd != nil:
		problem.Remedy = fmt.Sprintf("this name is written %s['%s']", odd[1], odd[2])
	case wordOperator.MatchString(e.source):
		problem.Remedy = "CEL spells them &&, || and !"
	default:
		problem.Remedy = "check that quotes and brackets pair up, and that each operator has its operands"
	}
	return problem
}

const splitIt = "compute its parts in eval steps"

var (
	wordOperator = regexp.MustCompile(`\b(and|or|not) `)
	pastLimit    = regexp.MustCompile(`^expression .*limit|^max recursion`)
	oddName      = regexp.MustCompile(`\b(params|steps|groups)\.(\d[\w-]*|(?:in|true|false|null)\b)`)
	undeclared   = regexp.MustCompile(`^undeclared reference to '([^']*)'`)
	noOverload   = regexp.MustCompile(`^found no matching overload for '([^']*)' applied to '(.*)'$`)
)

func (e *Expr) typeProblem(issue *cel.Error, env *cel.Env, place *Place) diag.Problem {
	problem := diag.Problem{Pos: down(e.pos, issue.Location.Line()-1), Cause: fmt.Sprintf("in %s: %s", e.quoted(), issue.Message)}
	if pastLimit.MatchString(issue.Message) {
		problem.Remedy = splitIt
	}
	if match := noOverload.FindStringSubmatch(issue.Message); match != nil {
		problem.Cause = fmt.Sprintf("wrong types in %s: %s does not apply to %s", e.quoted(), strings.Trim(match[1], "_@"), match[2])
		problem.Remedy = "convert with string(), int() or double(), or use dyn() to mix types"
		if match[1] == "@in" && match[2] == "(string, string)" {
			problem.Remedy = "`in` looks in a list or map; for text, write text.contains(part)"
		}
	}
	if match := undeclared.FindStringSubmatch(issue.Message); match != nil {
		problem.Cause = fmt.Sprintf("unknown name %q in %s", match[1], e.quoted())
		problem.Remedy = e.suggestName(match[1], env, place)
	}
	return problem
}

func (e *Expr) suggestName(name string, env *cel.Env, place *Place) string {
	if name == "raw" {
		return "raw() works only as the whole of a ${{ }} in shell text"
	}
	if !strings.Contains(e.source, name+"(") {
		names := append(slices.Sorted(maps.Keys(place.locals)), roots...)
		return cmp.Or(diag.DidYouMean(name, names), "put text in quotes, or start from one of: "+strings.Join(names, ", "))
	}
	functions := slices.Collect(maps.Keys(env.Functions()))
	for _, macro := range env.Macros() {
		functions = append(functions, macro.Function())
	}
	return cmp.Or(diag.DidYouMean(name, functions), "the plan reference, docs/reference/plans.md, lists the functions")
}

func (e *Expr) missProblem(m miss, place *Place) diag.Problem {
	problem := diag.Problem{
		Pos:    e.posOf(m.field),
		Cause:  fmt.Sprintf("%s has no field %q, in %s", m.object.noun, m.field, e.quoted()),
		Remedy: diag.Suggest(m.field, m.object.fieldNames()),
	}
	if m.object == place.Params {
		problem.Cause = fmt.Sprintf("unknown parameter %q", m.field)
		if problem.Remedy == "" {
			problem.Remedy = "declare it under parameters"
		}
	}
	return problem
}

// withRemedy adds what usually helps to an error that arose as an expression was evaluated.
func (e *Expr) withRemedy(err error) error {
	if err == nil {
		return nil
	}
	key, isMissing := strings.CutPrefix(err.Error(), "no such key: ")
	ofStep := slices.IndexFunc(e.references, func(r Reference) bool { return r.Path[0] == NameSteps && len(r.Path) > 2 && r.Path[2] == key })
	switch {
	case isMissing && ofStep >= 0:
		return fmt.Errorf("%w\n  the step %q did not run, or ran on several hosts, whose results are in its fields results and on", err, e.references[ofStep].Path[1])
	case isMissing:
		return fmt.Errorf("%w\n  where a key may be absent, write x.?key.orValue(…) or has(x.key)", err)
	case errors.Is(err, errTooCostly):
		return fmt.Errorf("%w\n  move work that is the same for every element out of the loop, with cel.bind or an eval step", err)
	case strings.HasPrefix(err.Error(), "no such overload"):
		return fmt.Errorf("a value is null or of the wrong type (%w)", err)
	case strings.HasPrefix(err.Error(), "type conversion error from 'string'"):
		return fmt.Errorf("%w\n  a command's output usually ends in a newline: remove it with trim()", err)
	}
	return err
}
