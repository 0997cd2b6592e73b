package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/shell"
	"starter/internal/base/value"
	"starter/internal/plan/expr"
)

// Shell is a key that holds shell text. Eval gives POSIX sh for `eval`, in which every value is
// data, whatever quotes it stands in.
type Shell = Field[string]

var (
	continued    = regexp.MustCompile(`(^|[^\\])(&&|[|;])$`)
	continuation = regexp.MustCompile(`^(&&|[-|])`)
)

// mergesCommands reports whether joining lines with spaces may make one command of two. It cannot
// where an operator stands at the break, or a line starts with an option.
func mergesCommands(lines []string) bool {
	for i := 1; i < len(lines); i++ {
		if strings.HasSuffix(lines[i-1], `\`) || !continued.MatchString(lines[i-1]) && !continuation.MatchString(lines[i]) {
			return true
		}
	}
	return false
}

// shellText compiles a key that holds shell text.
func shellText(keys *keyReader, key string, at location) Shell {
	node := keys.take(key, false)
	if node == nil {
		return Shell{}
	}
	if !node.IsScalar() || strings.TrimSpace(node.Text()) == "" {
		found := node.Kind().String()
		if node.Kind() == value.KindString {
			found = "empty"
		}
		keys.problems.Add(node.Pos, fmt.Sprintf("%q takes shell text, and YAML reads this as %s", key, found),
			"put the whole command in quotes, or below a | on a line of its own")
		return Shell{}
	}
	if mergesCommands(node.PlainLines()) {
		keys.problems.Add(node.Pos, "YAML joins these lines into one, so the later ones would be arguments of the first",
			fmt.Sprintf(`write "%s: |" above several commands, or "%[1]s: >" above one long one`, key))
	}
	template := at.template(node, true)
	if template == nil {
		return Shell{}
	}
	defer keys.blameComment(node, len(keys.problems))
	text := shellTemplate{template, node.TextPos()}
	if slices.ContainsFunc(template.Exprs, (*expr.Expr).IsRaw) {
		// What the text means depends on the raw parts, so it can only be judged once they are known.
		if script, exprs, err := text.compile(func(*expr.Expr) (string, error) { return ":", nil }); err == nil {
			at.warnOfHoles(script, exprs)
		}
		return Shell{eval: text.evalRaw}
	}
	script, _, err := text.compile(nil)
	if keys.problems.AddError(node.Pos, err); err != nil {
		return Shell{}
	}
	for i, e := range template.Exprs {
		if kind, known := e.Type().Kind(); known {
			if err := script.Holes[i].Admits(kind); err != nil {
				keys.report(e.Pos(), "in `"+e.Source()+"`", err)
			}
		}
	}
	at.warnOfHoles(script, template.Exprs)
	return Shell{eval: func(scope expr.Scope) (string, error) { return render(script, template.Exprs, scope) }}
}

func (at location) warnOfHoles(script *shell.Script, exprs []*expr.Expr) {
	for i, hole := range script.Holes {
		if hole.Program != "" {
			at.expose(exposure{exprs[i].Pos(), hole.Program, at.flowsOf(exprs[i])})
		}
		if kind, _ := exprs[i].Type().Kind(); hole.Interpreter != "" && kind != value.KindInt && kind != value.KindBool {
			at.problems.Warn(exprs[i].Pos(), fmt.Sprintf("%s -c will read the value of `%s` as shell code", hole.Interpreter, exprs[i].Source()),
				`pass it as an argument, as in sh -c 'use "$1"' sh ${{ … }}`)
		}
	}
}

type shellTemplate struct {
	*expr.Template
	pos diag.Pos
}

// compile parses the text with each raw expression replaced by what rawText gives for it. It
// returns the other expressions, one for each hole.
func (t shellTemplate) compile(rawText func(*expr.Expr) (string, error)) (*shell.Script, []*expr.Expr, error) {
	literals := []string{t.Literals[0]}
	var exprs []*expr.Expr
	for i, e := range t.Exprs {
		if !e.IsRaw() {
			literals, exprs = append(literals, t.Literals[i+1]), append(exprs, e)
			continue
		}
		text, err := rawText(e)
		if err != nil {
			return nil, nil, err
		}
		literals[len(literals)-1] += text + t.Literals[i+1]
	}
	script, mistakes := shell.Compile(literals)
	var problems diag.Problems
	for _, mistake := range mistakes {
		if mistake.Hole >= 0 {
			problems.Add(exprs[mistake.Hole].Pos(), mistake.Cause, mistake.Remedy)
		} else {
			problems.Add(t.linePos(mistake.Line), mistake.Cause, mistake.Remedy)
		}
	}
	return script, exprs, problems.Err()
}

// linePos finds a line of the shell text in the plan, where expressions may span lines.
func (t shellTemplate) linePos(line int) diag.Pos {
	if line <= 1 {
		return t.pos
	}
	pos := t.pos
	for i, e := range t.Exprs {
		within := strings.Count(t.Literals[i], "\n")
		if line <= within+1 {
			break
		}
		line -= within
		pos.Line = e.Pos().Line + strings.Count(e.Source(), "\n")
	}
	return diag.Pos{File: pos.File, Line: pos.Line + line - 1}
}

func (t shellTemplate) evalRaw(scope expr.Scope) (string, error) {
	script, exprs, err := t.compile(func(e *expr.Expr) (string, error) {
		v, err := e.Eval(scope)
		if err != nil {
			return "", err
		}
		parts, err := texts(v)
		return strings.Join(parts, " "), e.Fail(err)
	})
	if err != nil {
		return "", err
	}
	return render(script, exprs, scope)
}

func render(script *shell.Script, exprs []*expr.Expr, scope expr.Scope) (string, error) {
	var evalErr error
	text, failed, err := script.Render(func(hole int) (v value.Value, _ error) {
		v, evalErr = exprs[hole].Eval(scope)
		return v, evalErr
	})
	if err != nil && evalErr == nil {
		return "", exprs[failed].Fail(err)
	}
	return text, err
}
