package ptype

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"starter/internal/diag"
)

// signatures gives, for each type, the arguments that it takes as a pattern over their kinds:
// T a type, N a number or default, W a word or quoted string, R a regular expression, H a hash.
var signatures = map[string]string{
	"Any": "", "Data": "", "Scalar": "", "ScalarData": "", "Undef": "", "Boolean": "", "Target": "", "TargetSpec": "",
	"Numeric": "N{0,2}", "Integer": "N{0,2}", "Float": "N{0,2}", "String": "N{0,2}",
	"Enum": "W*", "Pattern": "[RW]*",
	"Optional": "[TW]?", "NotUndef": "[TW]?", "Sensitive": "T?", "Variant": "T+",
	"Array": "T?N{0,2}", "Tuple": "T*N{0,2}", "Hash": "(TT)?N{0,2}", "Struct": "H?",
}

const maxDepth = 64

var token = regexp.MustCompile(`(?s)^\s*(=>|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|/(?:[^/\\]|\\.)*/|-?\d[\w.]*|\w[\w:-]*|\S)`)

// Parse reads a type string such as Optional[Array[String[1]]]. The error is a diag.Problem with no place.
func Parse(text string) (*Type, error) {
	p := parser{rest: text}
	t, err := p.typ(0)
	if err == nil && p.peek() != "" {
		err = fmt.Errorf("unexpected %s", p.peek())
	}
	if err == nil {
		return t, nil
	}
	if problem, ok := errors.AsType[diag.Problem](err); ok {
		return nil, problem
	}
	return nil, diag.Problem{Cause: fmt.Sprintf("invalid type %q: %v", text, err), Remedy: "write a Puppet type, such as Integer[1, 9] or Optional[Array[String]]"}
}

type parser struct{ rest string }

func (p *parser) peek() string { return strings.TrimSpace(token.FindString(p.rest)) }

func (p *parser) next() string {
	match := token.FindString(p.rest)
	p.rest = p.rest[len(match):]
	return strings.TrimSpace(match)
}

// list reads comma-separated elements up to and including end.
func (p *parser) list(end string, element func() error) error {
	for p.peek() != end {
		if p.peek() == "" {
			return fmt.Errorf("%s is missing", end)
		}
		if err := element(); err != nil {
			return err
		}
		if next := p.peek(); next == "," {
			p.next()
		} else if next != end && next != "" {
			return fmt.Errorf("expected , or %s before %s", end, next)
		}
	}
	p.next()
	return nil
}

func (p *parser) typ(depth int) (*Type, error) {
	start := p.rest
	t := &Type{name: strings.TrimPrefix(p.next(), "Boltlib::"), min: math.Inf(-1), max: math.Inf(1)}
	signature, known := signatures[t.name]
	if !known {
		return nil, diag.Problem{Cause: fmt.Sprintf("unknown type %q", t.name), Remedy: diag.Suggest(t.name, slices.Collect(maps.Keys(signatures)))}
	}
	if depth > maxDepth {
		return nil, fmt.Errorf("it nests deeper than the limit of %d", maxDepth)
	}
	var shape []byte
	if p.peek() == "[" {
		p.next()
		err := p.list("]", func() error {
			kind, err := p.argument(t, shape, depth+1)
			shape = append(shape, kind)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	t.source = strings.TrimSpace(start[:len(start)-len(p.rest)])
	if fits, _ := regexp.Match("^"+signature+"$", shape); !fits || t.min > t.max {
		return nil, fmt.Errorf("%s does not take these arguments", t.name)
	}
	if t.name == "Tuple" && len(t.of) > 0 && !slices.Contains(shape, 'N') {
		t.min, t.max = float64(len(t.of)), float64(len(t.of))
	}
	return t, nil
}

// argument adds one argument to t, which already has those in shape, and returns its kind.
func (p *parser) argument(t *Type, shape []byte, depth int) (byte, error) {
	switch first := p.peek(); {
	case first[0] >= 'A' && first[0] <= 'Z':
		argument, err := p.typ(depth)
		t.of = append(t.of, argument)
		return 'T', err
	case first == "{":
		p.next()
		return 'H', p.list("}", func() error { return p.member(t, depth) })
	case first == "default":
		p.next()
		return 'N', nil
	case first[0] == '/' && len(first) > 1:
		p.next()
		return 'R', t.addPattern(first[1 : len(first)-1])
	case t.name == "Enum" && (first == "true" || first == "false"):
		t.foldCase = p.next() == "true"
		return 'W', nil
	}
	if word, ok := unquote(p.peek()); ok {
		p.next()
		return 'W', t.addWord(word)
	}
	number, err := strconv.ParseFloat(p.peek(), 64)
	if err != nil {
		return 0, fmt.Errorf("unexpected %s", p.peek())
	}
	p.next()
	if slices.Contains(shape, 'N') {
		t.max = number
	} else {
		t.min = number
	}
	return 'N', nil
}

func (t *Type) addWord(word string) error {
	switch t.name {
	case "Pattern":
		return t.addPattern(word)
	case "Enum":
		t.words = append(t.words, word)
	default:
		t.of = append(t.of, &Type{name: "Enum", source: "'" + word + "'", words: []string{word}})
	}
	return nil
}

// addPattern compiles a Ruby expression, in which ^ and $ match at every line.
func (t *Type) addPattern(source string) error {
	pattern, err := regexp.Compile("(?m)" + strings.NewReplacer(`\\`, `\\`, `\Z`, `\n?\z`, `\h`, `[[:xdigit:]]`).Replace(source))
	t.patterns = append(t.patterns, pattern)
	return err
}

func (p *parser) member(t *Type, depth int) error {
	wrapper, text := "", p.next()
	if text == "Optional" || text == "NotUndef" {
		opening, inner, closing := p.next(), p.next(), p.next()
		if opening+closing != "[]" {
			return fmt.Errorf("write a key as %s[name]", text)
		}
		wrapper, text = text, inner
	}
	key, ok := unquote(text)
	if !ok || p.next() != "=>" {
		return errors.New("write each member of a Struct as name => Type")
	}
	typ, err := p.typ(depth)
	t.members = append(t.members, member{key: key, typ: typ, optional: wrapper == "Optional" || wrapper == "" && typ.Optional()})
	return err
}

// unquote reads a quoted string or a bare word.
func unquote(text string) (string, bool) {
	switch {
	case text == "":
		return "", false
	case len(text) > 1 && (text[0] == '\'' || text[0] == '"'):
		return strings.NewReplacer(`\\`, `\`, `\`+text[:1], text[:1]).Replace(text[1 : len(text)-1]), true
	}
	return text, text[0] == '_' || text[0] >= 'a' && text[0] <= 'z'
}
