package syntax

// conditional parses what follows if, elsif or unless.
func (p *parser) conditional(keyword token) Node {
	defer p.restore(p.depth)
	p.descend(keyword.pos)
	node := &If{At: At{keyword.pos}, Condition: p.expression()}
	node.Then = p.block()
	if keyword.is("unless") {
		node.Condition = &Unary{node.At, "!", node.Condition}
	} else if p.accept("elsif") {
		node.Else = p.conditional(p.last)
		return node
	}
	if p.accept("else") {
		node.Else = p.block()
	}
	return node
}

func (p *parser) caseStatement(at At) Node {
	node := &Case{At: at, Subject: p.expression()}
	p.expect("{")
	for !p.accept("}") {
		var option Option
		if p.peek().is(":") {
			p.unexpected("a value to match")
		}
		p.list(":", func() { option.Matches = append(option.Matches, p.expression()) })
		option.Result = p.block()
		node.Options = append(node.Options, option)
	}
	return node
}

func (p *parser) selector(subject Node) Node {
	node := &Case{At: At{p.last.pos}, Subject: subject, Selector: true}
	option := func() {
		match := p.expression()
		p.expect("=>")
		node.Options = append(node.Options, Option{[]Node{match}, p.expression()})
	}
	if p.accept("{") {
		p.list("}", option)
	} else {
		option()
	}
	return node
}

func (p *parser) apply(call *Call) Node {
	brace := p.peek()
	body := p.block()
	body.Pos = brace.pos
	body.Pos.Column++
	if p.last.start < brace.end {
		fail(brace.pos, "an apply block must end in the text in which it starts", "")
	}
	return &Apply{At: call.At, Args: call.Args, Body: body, Source: p.text[brace.end:p.last.start]}
}
