package syntax

import (
	"fmt"
	"slices"
	"strconv"
)

type parser struct {
	*source
	// tokens always ends with endOfText, which is never consumed.
	tokens []token
	last   token
}

func newParser(s *source, tokens []token) *parser { return &parser{source: s, tokens: tokens} }

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) second() token { return p.tokens[min(1, len(p.tokens)-1)] }

func (p *parser) next() token {
	p.last = p.tokens[0]
	if len(p.tokens) > 1 {
		p.tokens = p.tokens[1:]
	}
	return p.last
}

func (p *parser) accept(text string) bool {
	found := p.peek().is(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(text string) token {
	if !p.accept(text) {
		p.unexpected(describeSymbol(text))
	}
	return p.last
}

func (p *parser) expectKind(kind tokenKind, wanted string) token {
	if p.peek().kind != kind {
		p.unexpected(wanted)
	}
	return p.next()
}

func describeSymbol(text string) string {
	if text == endOfText {
		return "the end of the code"
	}
	return strconv.Quote(text)
}

func (p *parser) unexpected(wanted string) {
	t := p.peek()
	found := describeSymbol(t.text)
	switch t.kind {
	case stringToken:
		found = "a string"
	case textToken:
		found = "the text of the template"
	case variableToken:
		found = "$" + t.text
	}
	fail(t.pos, fmt.Sprintf("syntax error: expected %s, found %s", wanted, found), "")
}

// list calls item for each of a series with commas between, and perhaps after, and takes the closer.
func (p *parser) list(closer string, item func()) {
	for !p.accept(closer) {
		item()
		if !p.accept(",") && !p.peek().is(closer) {
			p.unexpected("a comma or " + describeSymbol(closer))
		}
	}
}

func isKeyword(word string) bool {
	switch word {
	case "and", "or", "in", "if", "elsif", "else", "unless", "case", "inherits":
		return true
	}
	return false
}

// statementCalls are the functions whose arguments need no parentheses.
var statementCalls = []string{
	"include", "contain", "require", "realize", "tag", "debug", "info", "notice", "warning", "err", "fail", "break", "next", "return",
}

func (p *parser) block() *Block {
	p.expect("{")
	return p.statements("}")
}

func (p *parser) statements(closer string) *Block {
	block := &Block{At: At{p.peek().pos}}
	for !p.accept(closer) {
		if p.peek().is(endOfText) {
			p.unexpected(describeSymbol(closer))
		}
		if count := len(block.Statements); count > 0 && hasNoEffect(block.Statements[count-1]) {
			fail(block.Statements[count-1].Position(), "this value has no effect: it is worked out and then forgotten",
				"look for a missing comma, operator or parenthesis; a shell command belongs in quotes")
		}
		block.Statements = append(block.Statements, p.statement())
		p.accept(";")
	}
	return block
}

func hasNoEffect(node Node) bool {
	switch n := node.(type) {
	case *Undef, *Default, *Bool, *Int, *Float, *String, *Regex, *TypeName, *Variable, *Array, *Hash, *Interpolation, *Access, *Unary:
		return true
	case *Binary:
		return precedence(n.Op) > precedence("and") && n.Op != "=~" && n.Op != "!~"
	}
	return false
}

func (p *parser) statement() Node {
	t, following := p.peek(), p.second()
	switch {
	case t.kind == textToken:
		p.next()
		return &Render{At{t.pos}, &String{At: At{t.pos}, Value: t.text}}
	case p.accept("<%="):
		node := &Render{At{t.pos}, p.assignment()}
		p.expect("%>")
		return node
	case t.kind == wordToken && slices.Contains(statementCalls, t.text) && startsArgument(following):
		p.next()
		call := &Call{At: At{t.pos}, Name: t.text, Args: []Node{p.assignment()}}
		for p.accept(",") {
			call.Args = append(call.Args, p.assignment())
		}
		return call
	}
	return p.assignment()
}

func startsArgument(t token) bool {
	if t.kind == symbolToken {
		return t.is("{") || t.is("!") || t.is("-") || t.is("*") || t.is("[") && t.afterSpace || t.is("(") && t.firstOnLine
	}
	return t.kind != textToken
}

func (p *parser) assignment() Node {
	defer p.restore(p.depth)
	p.descend(p.peek().pos)
	left := p.resource()
	for p.accept("->") || p.accept("~>") || p.accept("<-") || p.accept("<~") {
		arrow := p.last
		p.descend(arrow.pos)
		left = &Binary{At{arrow.pos}, arrow.text, left, p.resource()}
	}
	if p.accept("+=") || p.accept("-=") {
		fail(p.last.pos, "Puppet has no "+p.last.text+", since a variable cannot change", "assign the result to a new variable")
	}
	if !p.accept("=") {
		return left
	}
	checkAssignable(left)
	return &Assign{At{left.Position()}, left, p.assignment()}
}

func checkAssignable(target Node) {
	switch n := target.(type) {
	case *Variable:
		if !isLocalName(n.Name) {
			fail(n.Pos, "$"+n.Name+" cannot be assigned", "use a name that starts with a lower-case letter and has no ::")
		}
	case *Array:
		for _, item := range n.Items {
			checkAssignable(item)
		}
	default:
		fail(target.Position(), "only a variable, or an array of variables, can be assigned", "values cannot be changed: make a new one, as in $b = $a + {'key' => 1}")
	}
}

func isLocalName(name string) bool { return isLower(name[0]) && !slices.Contains([]byte(name), ':') }
