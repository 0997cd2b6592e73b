package expr

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"

	"starter/internal/diag"
)

// Place says which names exist where an expression stands, and their types.
type Place struct {
	// Params is an Object.
	Params *Type
	// Step gives the type of steps.NAME, or a diag.Problem that says why it cannot be used here.
	Step func(name string) (*Type, error)
	// Result is an Object.
	Result, Item *Type
	// Absent gives, for each name that does not exist here, the remedy.
	Absent map[string]string
}

// Compiler compiles expressions. It is not safe for concurrent use; the zero value is ready.
type Compiler struct {
	provider *provider
	// envs holds an environment for each type of item, which is the one name that can be a scalar.
	envs map[string]*cel.Env
}

func (c *Compiler) env(place *Place) (*cel.Env, error) {
	base, err := library()
	if err != nil {
		return nil, err
	}
	if c.provider == nil {
		c.provider = &provider{Provider: base.CELTypeProvider(), names: map[*Type]string{}, objects: map[string]*Type{}}
		c.envs = map[string]*cel.Env{}
	}
	c.provider.place, c.provider.misses = place, nil
	item := c.provider.celType(place.Item)
	if c.envs[item.String()] == nil {
		hosts := c.provider.celType(ListOf(Target))
		c.envs[item.String()], err = base.Extend(
			cel.CustomTypeProvider(c.provider),
			cel.Variable(NameParams, types.NewObjectType(paramsNoun)),
			cel.Variable(NameSteps, types.NewObjectType(stepsNoun)),
			cel.Variable(NameResult, types.NewObjectType(resultNoun)),
			cel.Variable(NameGroups, types.NewMapType(types.StringType, hosts)),
			cel.Variable(NameRun, c.provider.celType(runType)),
			cel.Variable(NameTarget, c.provider.celType(Target)),
			cel.Variable(NameTargets, hosts),
			cel.Variable(NameItem, item),
		)
	}
	return c.envs[item.String()], err
}

// Compile parses and type-checks source, which begins at pos. The error is diag.Problems.
func (c *Compiler) Compile(pos diag.Pos, source string, place *Place) (*Expr, error) {
	return c.compile(pos, source, place, false)
}

func (c *Compiler) compile(pos diag.Pos, source string, place *Place, allowRaw bool) (*Expr, error) {
	env, err := c.env(place)
	if err != nil {
		return nil, diag.At(pos, err)
	}
	trimmed := strings.TrimSpace(source)
	if trimmed == "" {
		return nil, diag.Problems{{Pos: pos, Cause: "the expression is empty", Remedy: "write a CEL expression, such as params.NAME"}}
	}
	e := &Expr{pos: below(pos, source[:strings.Index(source, trimmed)]), source: trimmed}
	parsed, issues := env.Parse(e.source)
	if issues.Err() != nil {
		// Later syntax errors only follow from the first.
		return nil, diag.Problems{e.syntaxProblem(issues.Errors()[0])}
	}
	root := parsed.NativeRep().Expr()
	if call := root.AsCall(); allowRaw && call.FunctionName() == "raw" && !call.IsMemberFunction() && len(call.Args()) == 1 {
		e.raw = true
		root.SetKindCase(call.Args()[0])
	}
	indexesToFields(root)
	walker := nameWalker{expr: e, place: place}
	walker.walk(root, nil, Landing{Intact: true})
	problems := walker.problems
	checked, issues := env.Check(parsed)
	for _, m := range c.provider.misses {
		problems = append(problems, e.missProblem(m, place))
	}
	// A wrong name brings type errors in its wake, which would only confuse.
	if len(problems) == 0 {
		for _, issue := range issues.Errors() {
			problems = append(problems, e.typeProblem(issue, env))
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	e.typ = c.provider.typeOf(checked.OutputType())
	e.program = sync.OnceValues(func() (*program, error) { return newProgram(checked.NativeRep()) })
	return e, nil
}

// below returns the place reached from pos by passing over text.
func below(pos diag.Pos, text string) diag.Pos { return down(pos, strings.Count(text, "\n")) }

func down(pos diag.Pos, lines int) diag.Pos {
	if lines <= 0 {
		return pos
	}
	return diag.Pos{File: pos.File, Line: pos.Line + lines}
}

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
	switch {
	case strings.Contains(e.source, "${{"):
		problem.Remedy = "this is an expression already: leave out the ${{ }}"
	case strings.Contains(message, "'= '") || strings.Contains(message, "at: '="):
		problem.Remedy = "compare with =="
	case wordOperator.MatchString(e.source):
		problem.Remedy = "CEL spells them &&, || and !"
	default:
		problem.Remedy = "check that quotes and brackets pair up, and that each operator has its operands"
	}
	return problem
}

var (
	wordOperator = regexp.MustCompile(`\b(and|or|not) `)
	undeclared   = regexp.MustCompile(`^undeclared reference to '([^']*)'`)
	noOverload   = regexp.MustCompile(`^found no matching overload for '([^']*)' applied to '(.*)'$`)
)

func (e *Expr) typeProblem(issue *cel.Error, env *cel.Env) diag.Problem {
	problem := diag.Problem{Pos: down(e.pos, issue.Location.Line()-1), Cause: fmt.Sprintf("in %s: %s", e.quoted(), issue.Message)}
	if match := noOverload.FindStringSubmatch(issue.Message); match != nil {
		problem.Cause = fmt.Sprintf("wrong types in %s: %s does not apply to %s", e.quoted(), strings.Trim(match[1], "_@"), match[2])
		problem.Remedy = "convert with string(), int() or double(), or use dyn() to mix types"
	}
	if match := undeclared.FindStringSubmatch(issue.Message); match != nil {
		problem.Cause = fmt.Sprintf("unknown name %q in %s", match[1], e.quoted())
		problem.Remedy = e.suggestName(match[1], env)
	}
	return problem
}

func (e *Expr) suggestName(name string, env *cel.Env) string {
	if name == "raw" {
		return "raw() works only as the whole of a ${{ }} in shell text"
	}
	if !strings.Contains(e.source, name+"(") {
		if nearest := diag.Nearest(name, roots); nearest != "" {
			return diag.Suggest(name, roots)
		}
		return "put text in quotes, or start from one of: " + strings.Join(roots, ", ")
	}
	functions := slices.Collect(maps.Keys(env.Functions()))
	for _, macro := range env.Macros() {
		functions = append(functions, macro.Function())
	}
	if diag.Nearest(name, functions) == "" {
		return "the plan reference, docs/plans.md, lists the functions"
	}
	return diag.Suggest(name, functions)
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

// indexesToFields turns x['name'] into x.name, so that both are checked alike.
func indexesToFields(root ast.Expr) {
	factory := ast.NewExprFactory()
	ast.PostOrderVisit(root, ast.NewExprVisitor(func(node ast.Expr) {
		if operand, key, ok := asIndex(node); ok {
			if field, ok := key.AsLiteral().(types.String); ok {
				node.SetKindCase(factory.NewSelect(node.ID(), operand, string(field)))
			}
		}
	}))
}
