package syntax

import "strings"

// templateTokens reads EPP as code in which each piece of text is a token. Of the tags, only
// <%= and the %> that closes it remain.
func (l *lexer) templateTokens() []token {
	l.inTemplate = true
	var tokens []token
	for {
		start := l.offset
		pos := l.pos(start)
		if text := l.templateText(); text != "" {
			tokens = append(tokens, token{kind: textToken, text: text, pos: pos})
		}
		opened := l.pos(l.offset)
		if l.rest() == "" {
			return append(tokens, token{pos: opened})
		}
		l.offset += len("<%")
		prints := byteAt(l.rest(), 0) == '='
		if prints {
			tokens = append(tokens, token{text: "<%=", pos: opened})
		}
		if prints || byteAt(l.rest(), 0) == '-' {
			l.offset++
		}
		t := l.next(tokens)
		for ; !t.is("%>") && !t.is("-%>"); t = l.next(tokens) {
			if t.is(endOfText) {
				fail(opened, "this tag is never closed", "add %>")
			}
			tokens = append(tokens, t)
		}
		if t.is("-%>") {
			l.skipLineEnd()
		}
		if prints {
			tokens = append(tokens, token{text: "%>", pos: t.pos})
		}
	}
}

// templateText reads up to the next tag that holds code.
func (l *lexer) templateText() string {
	var text []byte
	trimIndent := func() {
		for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
			text = text[:len(text)-1]
		}
	}
	for l.rest() != "" {
		switch rest := l.rest(); {
		case strings.HasPrefix(rest, "<%%"):
			text, l.offset = append(text, "<%"...), l.offset+3
		case strings.HasPrefix(rest, "%%>"):
			text, l.offset = append(text, "%>"...), l.offset+3
		case strings.HasPrefix(rest, "<%#"):
			comment, _, closed := strings.Cut(rest, "%>")
			if !closed {
				fail(l.pos(l.offset), "this comment is never closed", "add %>")
			}
			if l.offset += len(comment) + len("%>"); strings.HasPrefix(comment, "<%#-") {
				trimIndent()
			}
			if strings.HasSuffix(comment, "-") {
				l.skipLineEnd()
			}
		case strings.HasPrefix(rest, "<%-"):
			trimIndent()
			return string(text)
		case strings.HasPrefix(rest, "<%"):
			return string(text)
		default:
			text, l.offset = append(text, rest[0]), l.offset+1
		}
	}
	return string(text)
}

func (l *lexer) skipLineEnd() {
	l.offset = len(l.text) - len(strings.TrimPrefix(strings.TrimLeft(l.rest(), " \t"), "\n"))
}

func (p *parser) template() *Template {
	template := &Template{At: At{p.start}}
	if first := p.peek(); first.kind == textToken && p.tokens[1].is("|") {
		fail(first.pos, "the parameters of a template must come before any text", "open their tag with <%- on the first line")
	}
	if p.accept("|") {
		template.Parameters, template.Declared = p.parameters("|"), true
	}
	template.Body = p.statements(endOfText)
	return template
}
