package shell

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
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
	// counted is set if the value reaches shell arithmetic: directly, through echo or printf, or in a variable.
	counted bool
	// inFormat is set in the ordinary text of a printf's format.
	inFormat bool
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

// A Mistake is a reason to refuse shell text.
type Mistake struct {
	// Hole is the index of the hole at fault, or else -1.
	Hole int
	// Line counts from 1, with each hole taking no line, where Hole is -1.
	Line          int
	Cause, Remedy string
}

// A hole is parsed as its index between two private-use characters, which make up a word in
// every context and can be no part of a name.
const markOpen, markClose = "\uE000", "\uE001"

var (
	mark           = regexp.MustCompile(markOpen + `(\d+)` + markClose)
	spacedContinue = regexp.MustCompile(`\\[ \t]+\n`)
	oldArithmetic  = regexp.MustCompile(`(^|[^\\])(\\\\)*\$\[`)
)

// Compile parses the POSIX sh text that has a hole between each two literals. It returns every
// mistake that it finds, or a Script.
func Compile(literals []string) (*Script, []Mistake) {
	var marked strings.Builder
	for i, literal := range literals {
		if at := strings.IndexAny(literal, "\x00"+markOpen+markClose); at >= 0 {
			line := 1 + strings.Count(marked.String()+literal[:at], "\n")
			return nil, []Mistake{{-1, line, "shell text cannot hold the characters NUL, U+E000 and U+E001", "write it with printf"}}
		}
		if i > 0 {
			marked.WriteString(markOpen + strconv.Itoa(i-1) + markClose)
		}
		marked.WriteString(literal)
	}
	text := marked.String()
	parser := syntax.NewParser(syntax.Variant(syntax.LangPOSIX), syntax.KeepComments(true))
	file, err := parser.Parse(strings.NewReader(text), "")
	if err != nil {
		return nil, []Mistake{syntaxError(err)}
	}
	p := placer{text: text, literals: literals, holes: make([]Hole, len(literals)-1)}
	p.place(file)
	if len(p.mistakes) > 0 {
		return nil, p.mistakes
	}
	return &Script{literals: mark.Split(applyEdits(text, p.edits), -1), Holes: p.holes}, nil
}

func syntaxError(err error) Mistake {
	found := Mistake{Hole: -1, Line: 1, Cause: err.Error(), Remedy: "commands are POSIX sh; for another language, use a script step"}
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
