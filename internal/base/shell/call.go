package shell

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"starter/internal/base/lists"
)

var (
	// builtins are built into dash, bash and BusyBox alike, so their arguments reach no process list.
	builtins = []string{
		":", ".", "[", "cd", "echo", "exit", "export", "false", "local", "printf", "read", "readonly",
		"return", "set", "shift", "test", "true", "umask", "unset", "wait",
	}
	// evaluators read their arguments as code.
	evaluators = []string{"eval", "trap", "alias", "let", "compgen"}
	// namers may read any argument as the name of a variable, in which bash evaluates a [subscript].
	namers = []string{"read", "getopts", "wait", "mapfile", "readarray"}
	// declarers read their arguments as names, up to an =.
	declarers = []string{"export", "readonly", "local", "declare", "typeset", "unset"}
	// runners run the command that their arguments make up.
	runners = []string{"command", "builtin", "exec", "time", "coproc"}

	interpreters = []string{"sh", "bash", "dash", "ash", "ksh", "zsh", "su", "runuser"}
	scriptOption = regexp.MustCompile(`^-[a-z]*c$`)
	// typingOption makes a variable an array, an integer or a reference, whose value bash evaluates.
	typingOption = regexp.MustCompile(`^-\w*[aAin]`)
	subscripted  = regexp.MustCompile(`^\w+\[`)
	// unsettledFormat finds, in a format without its quotes and %%, what may be open where a value
	// stands: an expansion, a directive, an escape, or bash's %(date)T.
	unsettledFormat = regexp.MustCompile("[$`]|%[^a-zA-Z]*\\(|(%[^diouxXfFeEgGaAcsbq]*|\\\\)" + markOpen)
)

// plainText is a word's text without its quoting, and with ? for each expansion.
func plainText(word *syntax.Word) string {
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

// invocation is the plain text of a simple command's words.
type invocation struct {
	words []string
	// name is the command that runs, past any runner, and nameAt its index. They are "" and -1 if there is none.
	name   string
	nameAt int
	// typing is set if an option may give a variable a type.
	typing bool
}

func invocationOf(call *syntax.CallExpr) invocation {
	c := invocation{words: lists.Map(call.Args, plainText)}
	c.nameAt = slices.IndexFunc(c.words, func(word string) bool { return !slices.Contains(runners, word) && !strings.HasPrefix(word, "-") })
	if c.nameAt >= 0 {
		c.name = c.words[c.nameAt]
	}
	c.typing = slices.ContainsFunc(c.words, typingOption.MatchString)
	return c
}

func (c invocation) declares() bool { return slices.Contains(declarers, c.name) }

func (c invocation) tests() bool { return c.name == "[" || c.name == "test" }

// formats reports whether word i is the format of a printf, or an option before it.
func (c invocation) formats(i int) bool {
	if c.name != "printf" || i <= c.nameAt {
		return false
	}
	before := c.words[c.nameAt+1 : i]
	if len(before) > 0 && before[0] == "-v" {
		before = before[min(2, len(before)):]
	}
	return len(before) == 0 || len(before) == 1 && strings.HasPrefix(before[0], "-")
}

// printsPlainly reports whether word i, written as source, is a printf's format in which each
// value stands in ordinary text, where escaping makes it literal.
func (c invocation) printsPlainly(i int, source string) bool {
	if !c.formats(i) {
		return false
	}
	format := strings.NewReplacer(`"`, "", "'", "").Replace(source)
	pastOptions := i == c.nameAt+2 && c.words[i-1] == "--" || i == c.nameAt+1 && !strings.HasPrefix(mark.ReplaceAllString(c.words[i], ""), "-")
	return pastOptions && !unsettledFormat.MatchString(strings.ReplaceAll(format, "%%", ""))
}

// refusal says why no value can stand in word i, or is nil.
func (c invocation) refusal(i int) *refusal {
	variable, _, _ := strings.Cut(c.words[i], "=")
	switch {
	case slices.Contains(evaluators, c.name):
		return &refusal{c.name + " would read the value as shell code", viaVariable + " inside single quotes; or write raw(…) if it is code"}
	case subscripted.MatchString(c.name):
		return &refusal{"POSIX sh has no arrays, and bash may evaluate a value in a subscript as code", "use a script step"}
	case c.declares() && mark.MatchString(variable), slices.Contains(namers, c.name),
		c.tests() && i > 0 && (c.words[i-1] == "-v" || mark.MatchString(c.words[i-1])):
		return &refusal{c.name + " could take the value for the name of a variable", "write the name out, or use env_vars"}
	case c.declares() && c.typing:
		return &refusal{"with these options of " + c.name + ", bash would evaluate the value as code", "leave the options out"}
	case c.formats(i):
		return &refusal{"printf could read the value as a directive of its format, or as an option", `write the format out, as in printf '%s\n' ${{ … }}`}
	}
	return nil
}

func (p *placer) call(call *syntax.CallExpr, outer setting) {
	for _, assign := range call.Assigns {
		if assign.Value != nil {
			p.node(assign.Value, p.assigning(assign.Name.Value, outer))
		}
	}
	c, interpreter := invocationOf(call), ""
	// The parser refuses [[ only where a command starts. After bash's `time`, it takes [[ a && b ]] for several commands.
	if p.inDoubleBrackets || c.name == "[[" {
		outer = outer.refuse("POSIX sh has no [[ ]], and bash may evaluate a value there as code", "use [ ] or case")
		p.inDoubleBrackets = !slices.Contains(c.words, "]]")
	}
	for i, arg := range call.Args {
		s := p.receiving(c.name, outer)
		if s.inFormat = c.printsPlainly(i, p.source(arg)); !s.inFormat {
			s.refusal = cmp.Or(s.refusal, c.refusal(i))
		}
		if interpreter != "" && scriptOption.MatchString(c.words[i-1]) {
			s.Interpreter = interpreter
		}
		if slices.Contains(interpreters, path.Base(c.words[i])) {
			interpreter = path.Base(c.words[i])
		}
		// A list does not spread where its elements could name variables, or be a format.
		switch variable, _, _ := strings.Cut(c.words[i], "="); {
		case c.declares():
			p.node(arg, p.assigning(variable, s))
		case c.tests(), s.inFormat:
			p.node(arg, s)
		default:
			p.argument(arg, s)
		}
	}
}

// receiving returns the setting of the arguments of the command called name.
func (p *placer) receiving(name string, s setting) setting {
	// Inside $( ), what these print lands wherever the substitution does.
	if name == "echo" || name == "printf" {
		return s
	}
	s = s.consumed()
	if !slices.Contains(builtins, name) && !p.functions[name] {
		s.Program = mark.ReplaceAllLiteralString(name, "…")
	}
	return s
}
