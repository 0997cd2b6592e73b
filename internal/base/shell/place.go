package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"starter/internal/base/lists"
)

// placer works out the context of each hole from the parsed text.
type placer struct {
	text     string
	literals []string
	holes    []Hole
	mistakes []Mistake
	edits    []edit
	// functions names those that the text defines.
	functions map[string]bool
	// counters names the variables whose values the shell evaluates as arithmetic.
	counters map[string]bool
	// pastOldArithmetic is set once a $[ has been seen. Only bash knows where that ends.
	pastOldArithmetic bool
	inDoubleBrackets  bool
}

// setting is what the enclosing syntax says about a hole.
type setting struct {
	Hole
	// inQuotes is set inside double quotes or a here-document, also within a ${v#pattern} there.
	inQuotes, inHereDocument bool
	backquoted               bool
	// refusal, if set, is why no value can stand here.
	refusal *refusal
}

type refusal struct{ cause, remedy string }

const viaVariable = "assign it first, as in v=${{ … }}, and use the variable"

func (s setting) in(c context) setting {
	if s.context != arithmetic {
		s.context = c
	}
	return s
}

// consumed is the setting of a value that goes to a command, and not to wherever its output lands.
func (s setting) consumed() setting {
	s.Hole = Hole{context: s.context}
	return s
}

// assigning returns the setting of a value that goes into a variable.
func (p *placer) assigning(variable string, s setting) setting {
	s.counted = s.counted || p.counters[variable]
	return s
}

func (s setting) refuse(cause, remedy string) setting {
	if s.refusal == nil {
		s.refusal = &refusal{cause, remedy}
	}
	return s
}

func (p *placer) place(file *syntax.File) {
	p.functions, p.counters = functionsIn(file), countersIn(file)
	p.children(file, setting{}.in(unquoted))
	for i, hole := range p.holes {
		if hole.context == unplaced {
			p.refuse(i, refusal{"a value cannot stand at this place in a command", viaVariable})
		}
	}
}

func (p *placer) refuse(hole int, why refusal) {
	if !slices.ContainsFunc(p.mistakes, func(m Mistake) bool { return m.Hole == hole }) {
		p.mistakes = append(p.mistakes, Mistake{Hole: hole, Cause: why.cause, Remedy: why.remedy})
	}
}

func (p *placer) source(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(p.text))
	return p.text[min(int(node.Pos().Offset()), end):end]
}

func (p *placer) children(parent syntax.Node, s setting) {
	syntax.Walk(parent, func(node syntax.Node) bool {
		if node != parent && node != nil {
			p.node(node, s)
		}
		return node == parent
	})
}

func (p *placer) node(node syntax.Node, s setting) {
	switch node := node.(type) {
	case *syntax.Comment:
		p.found(node.Text, setting{}.in(comment))
	case *syntax.Lit:
		p.literal(node, s)
	case *syntax.SglQuoted:
		if s.inQuotes || node.Dollar || strings.HasSuffix(p.text[:min(int(node.Pos().Offset()), len(p.text))], "$") {
			s = s.refuse("shells disagree about these single quotes, so a value cannot stand in them", "move the value out of them")
		}
		p.found(node.Value, s.in(singleQuoted))
	case *syntax.DblQuoted:
		s.inQuotes = true
		p.children(node, s.in(expanded))
	case *syntax.ParamExp:
		p.parameter(node, s)
	case *syntax.ArithmExp:
		s.counted = true
		p.children(node, s.in(arithmetic))
	case *syntax.CmdSubst:
		s.inQuotes, s.inHereDocument, s.backquoted = false, false, s.backquoted || node.Backquotes
		if node.Backquotes && strings.Contains(p.source(node), `\`) {
			s = s.refuse("shells disagree about backslashes inside backticks, so a value cannot stand there", "write $( … ) instead")
		}
		s.context = unquoted
		p.children(node, s)
	case *syntax.Subshell:
		if strings.HasPrefix(p.source(node), "((") {
			s = s.refuse("bash would evaluate a value inside (( )) as code", "use $(( … )) for arithmetic, or write ( ( for two subshells")
		}
		p.children(node, s)
	case *syntax.CallExpr:
		p.call(node, s)
	case *syntax.Redirect:
		p.redirect(node, s)
	case *syntax.WordIter:
		for _, item := range node.Items {
			p.argument(item, p.assigning(node.Name.Value, s))
		}
	case *syntax.FuncDecl:
		p.node(node.Body, s)
	default:
		p.children(node, s)
	}
}

func (p *placer) literal(lit *syntax.Lit, s setting) {
	if !s.inQuotes && strings.HasSuffix(lit.Value, `\ `) && s.context != arithmetic {
		rest := p.text[min(max(int(lit.End().Offset())-2, 0), len(p.text)):]
		if line, _, _ := strings.Cut(rest, "\n"); spacedContinue.FindString(line+"\n") == line+"\n" && len(line) < len(rest) {
			p.mistakes = append(p.mistakes, Mistake{-1, int(lit.End().Line()), `a space follows the \ at the end of this line, so the command does not continue`, "remove the trailing space"})
		}
	}
	if end := min(int(lit.End().Offset())+1, len(p.text)); oldArithmetic.MatchString(p.text[min(int(lit.Pos().Offset()), end):end]) {
		p.pastOldArithmetic = true
	}
	if p.pastOldArithmetic {
		s = s.refuse("POSIX sh has no $[ ], and bash would evaluate a value inside it as code", `write $(( … )), or \$[ for the characters themselves`)
	}
	if s.context == arithmetic && mark.FindString(lit.Value) != lit.Value {
		s = s.refuse("in shell arithmetic, a value must stand alone", "compute the whole number inside one ${{ }}")
	}
	for _, hole := range holesIn(lit.Value) {
		before := strings.ReplaceAll(p.literals[hole], "\\\n", "")
		unescaped := strings.TrimSuffix(before, "$")
		if backslashes := len(unescaped) - len(strings.TrimRight(unescaped, `\`)); (backslashes%2 == 1) == (unescaped == before) {
			p.refuse(hole, refusal{`a $ or \ stands right before the value, and would change its meaning`, `write \$ or \\ for the character itself; a literal ${{ is written ${{ '${{' }}`})
		}
	}
	p.found(lit.Value, s)
}

func holesIn(text string) []int {
	return lists.Map(mark.FindAllStringSubmatch(text, -1), func(match []string) int {
		hole, _ := strconv.Atoi(match[1])
		return hole
	})
}

func (p *placer) found(text string, s setting) {
	for _, hole := range holesIn(text) {
		p.holes[hole] = s.Hole
		if s.refusal != nil {
			p.refuse(hole, *s.refusal)
		}
	}
}

func (p *placer) parameter(node *syntax.ParamExp, s setting) {
	if node.Exp == nil || node.Exp.Word == nil {
		return
	}
	switch node.Exp.Op {
	case syntax.RemSmallPrefix, syntax.RemLargePrefix, syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if s.inHereDocument {
			s = s.refuse("inside a here-document, dash takes a value in ${v#…} or ${v%…} for a pattern", "compute it above the here-document")
		}
		// The quotes round the whole expansion do not reach a pattern.
		s = s.in(unquoted)
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if s = p.assigning(node.Param.Value, s); !s.inQuotes {
			s = s.refuse("outside double quotes, the shell splits and globs what ${v:=…} assigns", `put the whole of it in double quotes: "${v:=…}"`)
		}
	default:
	}
	p.node(node.Exp.Word, s)
}

// argument places a word that may become several.
func (p *placer) argument(word *syntax.Word, s setting) {
	if text := word.Lit(); text != "" && mark.FindString(text) == text {
		s = s.in(words)
	}
	p.node(word, s)
}
