package syntax

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// stringPart is literal text, or the tokens of an interpolated expression.
type stringPart struct {
	text   string
	tokens []token
}

// stringForm says how one kind of string is read.
type stringForm struct {
	// A string ends at its quote, or, if it has none, at the offset end.
	quote byte
	end   int
	// escapes are the characters that mean something after a backslash.
	escapes     string
	interpolate bool
	margin      string
}

func (l *lexer) quoted() []stringPart {
	form := stringForm{quote: l.text[l.offset], end: len(l.text), escapes: `\'`}
	if form.quote == '"' {
		form.escapes, form.interpolate = "\\'\"$nrtsu\n", true
	}
	opened := l.pos(l.offset)
	l.offset++
	parts := l.stringParts(form)
	if l.offset >= len(l.text) {
		fail(opened, "this string is never closed", fmt.Sprintf("add a %c", form.quote))
	}
	l.offset++
	return parts
}

func (l *lexer) stringParts(form stringForm) []stringPart {
	var parts []stringPart
	var text strings.Builder
	interpolate := func(tokens []token) {
		parts = append(parts, stringPart{text: text.String()}, stringPart{tokens: tokens})
		text.Reset()
	}
	for l.offset < form.end {
		if form.margin != "" && l.text[l.offset-1] == '\n' && strings.HasPrefix(l.rest(), form.margin) {
			if l.offset += len(form.margin); l.offset >= form.end {
				break
			}
		}
		rest := l.text[l.offset:form.end]
		switch c := rest[0]; {
		case c == form.quote && c != 0:
			form.end = l.offset
		case c == '\\' && len(rest) > 1 && strings.IndexByte(form.escapes, rest[1]) >= 0:
			text.WriteString(l.escape(rest))
		case form.interpolate && strings.HasPrefix(rest, "${"):
			l.offset += 2
			interpolate(l.tokens(true))
		case form.interpolate && c == '$' && variableLength(rest[1:]) > 0:
			name := rest[1 : 1+variableLength(rest[1:])]
			interpolate([]token{{kind: variableToken, text: name, pos: l.pos(l.offset)}, {}})
			l.offset += 1 + len(name)
		default:
			text.WriteByte(c)
			l.offset++
		}
	}
	return append(parts, stringPart{text: text.String()})
}

var unicodeEscape = regexp.MustCompile(`^\\u(?:([[:xdigit:]]{4})|\{([[:xdigit:]]{1,6})\})`)

func (l *lexer) escape(rest string) string {
	if digits := unicodeEscape.FindStringSubmatch(rest); digits != nil {
		code, err := strconv.ParseInt(digits[1]+digits[2], 16, 32)
		if err != nil || !utf8.ValidRune(rune(code)) {
			fail(l.pos(l.offset), digits[0]+" is not a Unicode character", "")
		}
		l.offset += len(digits[0])
		return string(rune(code))
	}
	l.offset += 2
	if i := strings.IndexByte("nrtsu\n", rest[1]); i >= 0 {
		return []string{"\n", "\r", "\t", " ", `\u`, ""}[i]
	}
	return rest[1:2]
}

var heredocTag = regexp.MustCompile(`^@\(([^:/\n)]+)(?::[ \t]*[a-z][\w+]+[ \t]*)?(/[trnsuL$]*)?[ \t]*\)`)

// heredoc reads the tag at the offset, and the text on the lines below it.
func (l *lexer) heredoc() []stringPart {
	opened := l.pos(l.offset)
	spec := heredocTag.FindStringSubmatch(l.rest())
	if spec == nil {
		fail(opened, "this is not the tag of a heredoc", `write @(END), or @("END"/L) with escapes from t, r, n, s, u, L and $`)
	}
	var form stringForm
	tag := strings.TrimSpace(spec[1])
	if len(tag) > 2 && tag[0] == '"' && tag[len(tag)-1] == '"' {
		tag, form.interpolate = strings.TrimSpace(tag[1:len(tag)-1]), true
	}
	if spec[2] != "" {
		form.escapes = `\` + strings.ReplaceAll(cmp.Or(spec[2][1:], "trnsuL$"), "L", "\n")
	}
	afterTag := l.offset + len(spec[0])
	tagLine, _, _ := strings.Cut(l.rest(), "\n")
	start := min(max(l.offset+len(tagLine)+1, l.afterHeredoc), len(l.text))

	form.end = start
	for line := range strings.Lines(l.text[start:]) {
		head, found := strings.CutSuffix(strings.TrimRight(line, " \t\n"), tag)
		head, trim := strings.CutSuffix(strings.TrimRight(head, " \t"), "-")
		head, hasMargin := strings.CutSuffix(strings.TrimRight(head, " \t"), "|")
		if !found || tag == "" || strings.Trim(head, " \t") != "" {
			form.end += len(line)
			continue
		}
		after := form.end + len(line)
		if hasMargin {
			form.margin = head
		}
		if trim {
			form.end--
		}
		l.offset, l.afterHeredoc = start, 0
		parts := l.stringParts(form)
		if l.offset > after-len(line) {
			fail(opened, "a ${ in this heredoc is never closed", "add a }")
		}
		l.offset, l.afterHeredoc = afterTag, after
		return parts
	}
	fail(opened, "this heredoc is never closed", "end it with a line that holds | "+tag)
	return nil
}

func (p *parser) stringNode(t token) Node {
	if len(t.parts) == 1 {
		return &String{At: At{t.pos}, Value: t.parts[0].text}
	}
	node := &Interpolation{At: At{t.pos}}
	for _, part := range t.parts {
		if part.tokens != nil {
			node.Parts = append(node.Parts, newParser(p.source, part.tokens).interpolated())
		} else if part.text != "" {
			node.Parts = append(node.Parts, &String{At: node.At, Value: part.text})
		}
	}
	return node
}

// interpolated parses the inside of ${ }, where a leading name is a variable without its $.
func (p *parser) interpolated() Node {
	if first := &p.tokens[0]; first.kind == wordToken || first.kind == numberToken {
		next := p.tokens[1]
		alone := next.is(endOfText) || next.is(".") || next.is("[") && !next.afterSpace
		if alone && variableLength(first.text) == len(first.text) && !first.is("true") && !first.is("false") {
			first.kind = variableToken
		}
	}
	node := p.assignment()
	if !p.peek().is(endOfText) {
		p.unexpected("}")
	}
	return node
}
