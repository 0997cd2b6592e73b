package shell

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"starter/internal/value"
)

// Script is shell text with holes for values. Render puts each value in a variable ahead of
// the text, and a reference to it in the hole. No value is ever part of what the shell parses
// as a command, so the worst that a misjudged context could do is split a word.
type Script struct {
	// literals holds the text before, between and after Holes.
	literals []string
	Holes    []Hole
}

// Hole says where a value stands.
type Hole struct {
	// Program names the program that gets the value on its command line, if one does.
	Program string
	// Interpreter names the shell that the text starts with the value inside its -c script, if it does.
	Interpreter string

	context context
}

type context uint8

const (
	unplaced     context = iota
	comment              // dropped
	words                // a whole unquoted argument, where a list spreads
	unquoted             // elsewhere outside quotes
	singleQuoted         // the quotes are closed round it
	expanded             // in double quotes or a here-document
	arithmetic
)

// Error is a mistake in shell text.
type Error struct {
	// Hole is the index of the hole at fault, or else -1.
	Hole int
	// Line counts from 1, with each hole taking no line, where Hole is -1.
	Line          int
	Cause, Remedy string
}

func (e Error) Error() string { return e.Cause + "\n  " + e.Remedy }

// A hole is parsed as its index between two private-use characters, which make up a word in
// every context and can be no part of a name.
const markOpen, markClose = "\uE000", "\uE001"

var (
	mark           = regexp.MustCompile(markOpen + `(\d+)` + markClose)
	spacedContinue = regexp.MustCompile(`\\[ \t]+\n`)
)

var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.Variant(syntax.LangPOSIX), syntax.KeepComments(true)) }}

// Compile parses the POSIX sh text that has a hole between each two literals. It returns every
// mistake that it finds, or a Script.
func Compile(literals []string) (*Script, []Error) {
	var marked strings.Builder
	for i, literal := range literals {
		if at := strings.IndexAny(literal, "\x00"+markOpen+markClose); at >= 0 {
			line := 1 + strings.Count(marked.String()+literal[:at], "\n")
			return nil, []Error{{-1, line, "shell text cannot hold the characters NUL, U+E000 and U+E001", "write it with printf"}}
		}
		if i > 0 {
			marked.WriteString(markOpen + strconv.Itoa(i-1) + markClose)
		}
		marked.WriteString(literal)
	}
	text := marked.String()
	parser, _ := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, []Error{syntaxError(err)}
	}
	p := placer{text: text, literals: literals, holes: make([]Hole, len(literals)-1), refused: map[int]bool{}}
	p.place(file)
	if len(p.errors) > 0 {
		return nil, p.errors
	}
	return &Script{literals: mark.Split(applyEdits(text, p.edits), -1), Holes: p.holes}, nil
}

func syntaxError(err error) Error {
	found := Error{Hole: -1, Line: 1, Cause: err.Error(), Remedy: "commands are POSIX sh; for another language, use a script step"}
	if parse, ok := errors.AsType[syntax.ParseError](err); ok {
		found.Line, found.Cause = int(parse.Pos.Line()), parse.Text
		if parse.Incomplete {
			found.Remedy = "close what was opened"
		}
	}
	if lang, ok := errors.AsType[syntax.LangError](err); ok {
		found.Line, found.Cause = int(lang.Pos.Line()), "POSIX sh has no "+lang.Feature
	}
	found.Cause = "invalid shell: " + mark.ReplaceAllLiteralString(found.Cause, "${{ … }}")
	return found
}

// Render returns the text to run, with the same line numbers as the source. It asks for the
// value of each hole that is not in a comment. A failure comes with the index of its hole.
func (s *Script) Render(valueOf func(hole int) (value.Value, error)) (text string, failed int, err error) {
	var r renderer
	for i, hole := range s.Holes {
		r.body.WriteString(s.literals[i])
		if hole.context == comment {
			continue
		}
		v, err := valueOf(i)
		if err == nil {
			err = r.fill(hole, v)
		}
		if err != nil {
			return "", i, err
		}
	}
	r.body.WriteString(s.literals[len(s.Holes)])
	if r.hasNewline {
		return newlineVariable + `=$(printf '\n.'); ` + newlineVariable + "=${" + newlineVariable + "%.}; " + r.head.String() + r.body.String(), 0, nil
	}
	return r.head.String() + r.body.String(), 0, nil
}

// Admits says why a value of this kind cannot stand in the hole, if it cannot.
func (h Hole) Admits(kind value.Kind) error {
	switch {
	case h.context == comment:
	case kind == value.KindNull:
		return errors.New("the value is null, which has no text in a command\n  give it a default, or choose with x != null ? x : ''")
	case h.context == arithmetic && kind != value.KindInt:
		return fmt.Errorf("only an integer can stand in shell arithmetic, and this is %s\n  convert it with int()", kind)
	case h.context == unquoted && kind == value.KindList:
		return errors.New("a list gives one word per element, and only one word fits here\n  let it stand alone as an argument, or use join() or json.encode()")
	}
	return nil
}

const newlineVariable = "_starter_nl"

type renderer struct {
	head, body strings.Builder
	variables  int
	hasNewline bool
}

func (r *renderer) fill(hole Hole, v value.Value) error {
	if err := hole.Admits(v.Kind()); err != nil {
		return err
	}
	items := []value.Value{v}
	if hole.context == words && v.Kind() == value.KindList {
		items = v.List()
	}
	if len(items) == 0 {
		// An empty expansion gives no word, yet keeps what follows from becoming an assignment or keyword.
		r.body.WriteString(r.assign(""))
	}
	around := map[context][2]string{words: {`"`, `"`}, unquoted: {`"`, `"`}, singleQuoted: {`'"`, `"'`}, arithmetic: {"(", ")"}}[hole.context]
	for i, item := range items {
		text, err := wordText(item)
		if err != nil {
			return err
		}
		if i > 0 {
			r.body.WriteByte(' ')
		}
		r.body.WriteString(around[0] + r.assign(text) + around[1])
	}
	return nil
}

func wordText(v value.Value) (string, error) {
	switch v.Kind() {
	case value.KindNull:
		return "", errors.New("an element of the list is null, which has no text in a command\n  leave it out with filter(x, x != null)")
	case value.KindString:
		if strings.ContainsRune(v.Str(), 0) {
			return "", errors.New("the value holds a NUL byte, which no shell word can\n  pass it through stdin, or encode it with base64.encode()")
		}
		return v.Str(), nil
	default:
		text, err := v.MarshalJSON()
		return string(text), err
	}
}

// assign puts text in a new variable, taking up no line, and returns a reference to it.
func (r *renderer) assign(text string) string {
	r.variables++
	name := "_starter_" + strconv.Itoa(r.variables)
	r.hasNewline = r.hasNewline || strings.Contains(text, "\n")
	r.head.WriteString(name + "=" + strings.ReplaceAll(Quote(text), "\n", `'"$`+newlineVariable+`"'`) + "; ")
	return "${" + name + "}"
}
