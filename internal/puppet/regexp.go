package puppet

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
)

// matchTimeout ends a match that backtracks without end.
const matchTimeout = 5 * time.Second

// Regexp is a regular expression in Ruby's dialect.
type Regexp struct {
	Source   string
	compiled *regexp2.Regexp
}

// TypeName implements Value.
func (*Regexp) TypeName() string { return "Regexp" }

func (r *Regexp) String() string { return "/" + strings.ReplaceAll(r.Source, "/", `\/`) + "/" }

// CompileRegexp reads Ruby's dialect, in which ^ and $ match at every line.
func CompileRegexp(source string) (*Regexp, error) {
	translated, options, err := translateRegexp(source)
	r := &Regexp{Source: source}
	if err == nil {
		r.compiled, err = regexp2.Compile(translated, options)
	}
	if err != nil {
		return nil, fmt.Errorf("the regular expression %s is invalid or not supported: %w", r, err)
	}
	r.compiled.MatchTimeout = matchTimeout
	return r, nil
}

var (
	inlineFlags = regexp.MustCompile(`^\(\?[imx]*(?:-[imx]+)?[:)]`)
	namedGroup  = regexp.MustCompile(`^\(\?[<'][A-Za-z_]`)
	posixClass  = regexp.MustCompile(`^\[:\^?[a-z]+:\]`)
)

// unicodeClasses are the POSIX classes that in Ruby reach beyond ASCII.
var unicodeClasses = map[string]string{
	"[:alpha:]": `\p{L}\p{M}`, "[:alnum:]": `\p{L}\p{M}\p{Nd}`, "[:word:]": `\p{L}\p{M}\p{Nd}\p{Pc}`, "[:upper:]": `\p{Lu}`, "[:lower:]": `\p{Ll}`,
}

// translateRegexp rewrites what Ruby and the engine spell differently.
func translateRegexp(source string) (string, regexp2.RegexOptions, error) {
	var out strings.Builder
	options := regexp2.RegexOptions(regexp2.RE2 | regexp2.Multiline)
	classes := 0
	for source != "" {
		token, inClass := source[:1], classes > 0
		if token == `\` {
			token = source[:min(2, len(source))]
		} else if class := posixClass.FindString(source); inClass && class != "" {
			token = class
		} else if flags := inlineFlags.FindString(source); !inClass && flags != "" {
			token = flags
		} else if strings.HasPrefix(source, "[^") || strings.HasPrefix(source, "&&") || strings.HasPrefix(source, "{,") {
			token = source[:2]
		}
		written := token
		switch {
		case inClass && (token == "[^" || token == "&&"), token == `\R`, token == `\K`, token == `\X`, token == `\g`, inClass && token == `\H`:
			return "", 0, errors.New(token + " is not available here")
		case token == "[" || token == "[^":
			if classes++; inClass {
				written = ""
			}
		case inClass && token == "]":
			if classes--; classes > 0 {
				written = ""
			}
		case unicodeClasses[token] != "":
			written = unicodeClasses[token]
		case inClass && token == `\h`:
			written = "0-9a-fA-F"
		case inClass:
		case token == `\h`:
			written = "[0-9a-fA-F]"
		case token == `\H`:
			written = "[^0-9a-fA-F]"
		case token == `\Z`:
			written = `(?=\n?\z)`
		case token == "^":
			written = `(?:\A|^(?!\z))`
		case token == "{,":
			written = "{0,"
		case strings.HasPrefix(token, "(?"):
			written = strings.ReplaceAll(token, "m", "s")
		case namedGroup.MatchString(source):
			options |= regexp2.ExplicitCapture
		}
		out.WriteString(written)
		source = source[len(token):]
	}
	return out.String(), options, nil
}

// Match is one place where a Regexp matched.
type Match struct {
	// Start and End count characters.
	Start, End int
	// Groups holds the whole match and then each group, undef for one that took no part.
	Groups Array
}

// Find returns the groups of the first match in text, or nil.
func (r *Regexp) Find(text string) (Array, error) {
	matches, err := r.FindAll([]rune(text), 1)
	if len(matches) == 0 {
		return nil, err
	}
	return matches[0].Groups, nil
}

// FindAll returns the first limit matches in text.
func (r *Regexp) FindAll(text []rune, limit int) ([]Match, error) {
	var matches []Match
	found, err := r.compiled.FindRunesMatch(text)
	for ; found != nil; found, err = r.compiled.FindNextMatch(found) {
		groups := ArrayOf(found.Groups(), func(group regexp2.Group) Value {
			if len(group.Captures) == 0 {
				return nil
			}
			return String(group.String())
		})
		if matches = append(matches, Match{found.Index, found.Index + found.Length, groups}); len(matches) == limit {
			break
		}
	}
	if err != nil {
		// The engine's own error quotes the text, which may be a secret.
		return nil, fmt.Errorf("matching %s took longer than the limit of %s", r, matchTimeout)
	}
	return matches, nil
}

// GroupNumber returns the place in Match.Groups of a named group, or -1.
func (r *Regexp) GroupNumber(name string) int { return r.compiled.GroupNumberFromName(name) }
