package syntax

import (
	"strconv"
	"strings"
)

// precedence is higher for an operator that binds tighter, and 0 for anything else.
func precedence(op string) int {
	switch op {
	case "or":
		return 1
	case "and":
		return 2
	case "?":
		return 3
	case "<", "<=", ">", ">=":
		return 4
	case "==", "!=":
		return 5
	case "<<", ">>":
		return 6
	case "+", "-":
		return 7
	case "*", "/", "%":
		return 8
	case "=~", "!~":
		return 9
	case "in":
		return 10
	}
	return 0
}

func (p *parser) expression() Node { return p.binary(0) }

// binary parses operators that bind tighter than floor.
func (p *parser) binary(floor int) Node {
	defer p.restore(p.depth)
	left := p.unary()
	for op := p.peek(); op.kind <= wordToken && precedence(op.text) > floor; op = p.peek() {
		p.descend(p.next().pos)
		if op.is("?") {
			left = p.postfix(p.selector(left))
		} else {
			left = &Binary{At{op.pos}, op.text, left, p.binary(precedence(op.text))}
		}
	}
	return left
}

func (p *parser) unary() Node {
	defer p.restore(p.depth)
	t := p.peek()
	p.descend(t.pos)
	if p.accept("!") || p.accept("-") || p.accept("*") {
		return &Unary{At{t.pos}, t.text, p.unary()}
	}
	return p.postfix(p.primary())
}

func (p *parser) postfix(node Node) Node {
	for {
		switch t := p.peek(); {
		case t.is("[") && !t.afterSpace:
			p.next()
			if p.peek().is("]") {
				p.unexpected("a key or an index")
			}
			node = &Access{At{t.pos}, node, p.arguments("]")}
		case p.accept("."):
			name := p.expectKind(wordToken, "the name of a function")
			node = p.call(&Call{At: At{name.pos}, Name: name.text, Args: []Node{node}, Method: true})
		case p.atArguments() && isType(node):
			node = p.call(&Call{At: At{node.Position()}, Name: "new", Args: []Node{node}})
		case t.is("<|") || t.is("<<|"):
			node = p.collector(node)
		default:
			return node
		}
		p.descend(p.last.pos)
	}
}

func isType(node Node) bool {
	if access, ok := node.(*Access); ok {
		node = access.Operand
	}
	_, ok := node.(*TypeName)
	return ok
}

func (p *parser) atArguments() bool { return p.peek().is("(") && !p.peek().firstOnLine }

// call adds to call the arguments and the lambda that follow.
func (p *parser) call(call *Call) Node {
	if p.atArguments() {
		p.next()
		call.Args = append(call.Args, p.arguments(")")...)
	}
	if p.atLambda() {
		lambda := &Lambda{At: At{p.next().pos}, Parameters: p.parameters("|")}
		lambda.Returns, lambda.Body = p.returnType(), p.block()
		call.Lambda = lambda
	}
	return call
}

// atLambda tells the bar that opens a lambda from one that closes a parameter list after a default.
func (p *parser) atLambda() bool {
	following := p.second()
	return p.peek().is("|") && (following.kind == variableToken || following.kind == typeToken || following.is("|") || following.is("*"))
}

// arguments gathers each series of key => value into one hash.
func (p *parser) arguments(closer string) []Node {
	var args []Node
	var pairs *Hash
	p.list(closer, func() {
		arg := p.key()
		if !p.accept("=>") {
			args, pairs = append(args, arg), nil
			return
		}
		if pairs == nil {
			pairs = &Hash{At: At{arg.Position()}}
			args = append(args, pairs)
		}
		pairs.Pairs = append(pairs.Pairs, Pair{arg, p.assignment()})
	})
	return args
}

func (p *parser) key() Node {
	if t := p.peek(); t.kind == wordToken && isKeyword(t.text) && p.second().is("=>") {
		return bareWord(p.next())
	}
	return p.assignment()
}

func bareWord(t token) Node { return &String{At{t.pos}, t.text} }

func (p *parser) primary() Node {
	t := p.peek()
	at := At{t.pos}
	switch {
	case t.kind == wordToken && (!isKeyword(t.text) || t.is("if") || t.is("unless") || t.is("case")):
		return p.word(p.next())
	case t.kind == typeToken:
		return &TypeName{at, strings.TrimPrefix(p.next().text, "::")}
	case t.kind == variableToken:
		return &Variable{at, p.next().text}
	case t.kind == numberToken:
		return number(p.next())
	case t.kind == stringToken:
		return p.stringNode(p.next())
	case t.kind == regexToken:
		p.next()
		return &Regex{at, strings.ReplaceAll(t.text[1:len(t.text)-1], `\/`, "/")}
	case p.accept("["):
		return &Array{at, p.arguments("]")}
	case p.accept("{"):
		hash := &Hash{At: at}
		p.list("}", func() {
			key := p.key()
			p.expect("=>")
			hash.Pairs = append(hash.Pairs, Pair{key, p.assignment()})
		})
		return hash
	case p.accept("("):
		inner := p.assignment()
		p.expect(")")
		return inner
	}
	p.unexpected("a value")
	return nil
}

func number(t token) Node {
	text := strings.ToLower(t.text)
	if !strings.ContainsAny(text, "_op") && !strings.HasPrefix(text, "0b") {
		if n, err := strconv.ParseInt(text, 0, 64); err == nil {
			return &Int{At{t.pos}, n}
		}
		decimal := strings.ContainsAny(text, ".e") && (text[0] != '0' || text[1] == '.')
		if f, err := strconv.ParseFloat(text, 64); err == nil && decimal {
			return &Float{At{t.pos}, f}
		}
	}
	fail(t.pos, t.text+" is not a number that Puppet can hold", "put it in quotes; a leading 0 means octal")
	return nil
}

func (p *parser) word(t token) Node {
	at := At{t.pos}
	switch t.text {
	case "true", "false":
		return &Bool{at, t.text == "true"}
	case "undef":
		return &Undef{at}
	case "default":
		return &Default{at}
	case "if", "unless":
		return p.conditional(t)
	case "case":
		return p.caseStatement(at)
	}
	if definition := p.definition(t); definition != nil {
		return definition
	}
	if !p.atArguments() {
		return bareWord(t)
	}
	call := &Call{At: at, Name: strings.TrimPrefix(t.text, "::")}
	p.call(call)
	if call.Name == "apply" && p.peek().is("{") {
		return p.apply(call)
	}
	return call
}
