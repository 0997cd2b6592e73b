package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// builtins are built into dash, bash and BusyBox alike, so their arguments reach no process list.
	builtins = []string{
		":", ".", "[", "cd", "echo", "exit", "export", "false", "local", "printf", "read", "readonly",
		"return", "set", "shift", "test", "true", "umask", "unset", "wait",
	}
	// evaluators read their arguments as code.
	evaluators = []string{"eval", "trap", "alias", "let"}
	// declarers read their arguments as names, up to an =.
	declarers = []string{"export", "readonly", "local", "declare", "typeset", "unset"}
	// runners run the command that their arguments make up.
	runners = []string{"command", "builtin", "exec", "time"}

	interpreters = []string{"sh", "bash", "dash", "ash", "ksh", "zsh", "su", "runuser"}
	scriptOption = regexp.MustCompile(`^-[a-z]*c$`)
)

// plainText is a word's text without its quoting, and with ? for each expansion.
func plainText(word syntax.Node) string {
	var text strings.Builder
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Word, *syntax.DblQuoted, nil:
			return true
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(node.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(node.Value)
		default:
			text.WriteString("?")
		}
		return false
	})
	return text.String()
}

func (p *placer) call(call *syntax.CallExpr, outer setting) {
	for _, assign := range call.Assigns {
		if assign.Value != nil {
			p.node(assign.Value, outer)
		}
	}
	texts := make([]string, len(call.Args))
	for i, arg := range call.Args {
		texts[i] = plainText(arg)
	}
	nameAt := slices.IndexFunc(texts, func(text string) bool { return !slices.Contains(runners, text) && !strings.HasPrefix(text, "-") })
	name, interpreter := "", ""
	if nameAt >= 0 {
		name = texts[nameAt]
	}
	for i, arg := range call.Args {
		s := p.argumentOf(name, texts[i], outer)
		if interpreter != "" && scriptOption.MatchString(texts[i-1]) {
			s.Interpreter = interpreter
		}
		if slices.Contains(interpreters, path.Base(texts[i])) {
			interpreter = path.Base(texts[i])
		}
		if slices.Contains(declarers, name) {
			// Spreading a list here would let its elements name variables.
			p.node(arg, s)
		} else {
			p.argument(arg, s)
		}
	}
}

// argumentOf returns the setting of an argument of the command called name.
func (p *placer) argumentOf(name, argument string, s setting) setting {
	variable, _, _ := strings.Cut(argument, "=")
	switch {
	case slices.Contains(evaluators, name):
		s = s.refuse(name+" would read the value as shell code", viaVariable+" inside single quotes; or write raw(…) if it is code")
	case name == "[[" || argument == "]]":
		s = s.refuse("POSIX sh has no [[ ]], and bash may evaluate a value there as code", "use [ ] or case")
	case slices.Contains(declarers, name) && mark.MatchString(variable):
		s = s.refuse(name+" would take the value for the name of a variable", "write the name out, or use env_vars")
	case name == "echo" || name == "printf":
		// Inside $( ), what these print lands wherever the substitution does.
	case slices.Contains(builtins, name) || p.functions[name]:
		s.Program, s.Interpreter = "", ""
	default:
		s.Program, s.Interpreter = mark.ReplaceAllLiteralString(name, "…"), ""
	}
	return s
}
