package library

import (
	"fmt"
	"regexp"
	"strings"

	"starter/internal/puppet"
)

func patternFunctions() []function {
	const pattern = "Variant[String, Regexp] $pattern"
	selecting := func(name, doc string, wanted bool) function {
		return define(name, "Array[String] $items, "+pattern, doc, func(c *call) (val, error) {
			matches, err := match(c)
			var kept array
			for i, item := range c.Array(0) {
				if err == nil && (matches.(array)[i] != nil) == wanted {
					kept = append(kept, item)
				}
			}
			return kept, err
		})
	}
	return []function{
		define("match", "Variant[String, Array[String]] $text, "+pattern, "The match and its groups, or undef.", match),
		define("split", "String $text, "+pattern, "Cuts text at each match of a regular expression.", split),
		define("regsubst", `Variant[String, Array[String]] $text, `+pattern+`, Variant[String, Hash[String, String]] $replacement, Optional[Pattern[/\A[GEIM]*\z/]] $flags = undef`,
			"Replaces the first match, or every match with the flag G.", substitute),
		selecting("grep", "The items that match.", true),
		selecting("reject", "The items that do not match.", false),
	}
}

func toRegexp(pattern val) (*puppet.Regexp, error) {
	if compiled, ok := pattern.(*puppet.Regexp); ok {
		return compiled, nil
	}
	return puppet.CompileRegexp(puppet.Text(pattern))
}

// eachText applies to a string, or to each of an array.
func eachText(v val, apply func(string) (val, error)) (val, error) {
	if items, ok := v.(array); ok {
		return mapItems(items, func(item val) (val, error) { return apply(puppet.Text(item)) })
	}
	return apply(puppet.Text(v))
}

func match(c *call) (val, error) {
	pattern, err := toRegexp(c.Args[1])
	if err != nil {
		return nil, err
	}
	return eachText(c.Args[0], func(text string) (val, error) {
		groups, err := pattern.Find(text)
		if groups == nil {
			return nil, err
		}
		return groups, nil
	})
}

func indexInText(c *call) (val, error) {
	if pattern, ok := c.Args[1].(*puppet.Regexp); ok {
		matches, err := pattern.FindAll([]rune(c.Str(0)), 1)
		if len(matches) == 0 {
			return nil, err
		}
		return integer(matches[0].Start), nil
	}
	if before, _, found := strings.Cut(c.Str(0), c.Str(1)); found {
		return length(str(before)), nil
	}
	return nil, nil
}

func findAll(pattern *puppet.Regexp, text []rune) ([]puppet.Match, error) {
	matches, err := pattern.FindAll(text, puppet.MaxCount+1)
	if err != nil {
		return nil, err
	}
	return matches, puppet.CheckCount(float64(len(matches)))
}

// split is Ruby's: groups are kept, and empty pieces at the end are not.
func split(c *call) (val, error) {
	pattern, err := toRegexp(c.Args[1])
	if err != nil {
		return nil, err
	}
	text := []rune(c.Str(0))
	matches, err := findAll(pattern, text)
	var pieces array
	start := 0
	for _, m := range matches {
		if m.End == start || m.Start == len(text) {
			continue
		}
		pieces = append(pieces, str(text[start:m.Start]))
		pieces = append(pieces, withoutUndef(m.Groups[1:]).(array)...)
		start = m.End
	}
	for pieces = append(pieces, str(text[start:])); len(pieces) > 0 && isBlank(pieces[len(pieces)-1]); {
		pieces = pieces[:len(pieces)-1]
	}
	return pieces, err
}

func substitute(c *call) (val, error) {
	source, flags := c.Args[1], c.Str(3)
	if options := strings.NewReplacer("G", "", "E", "x", "I", "i", "M", "m").Replace(flags); options != "" {
		if !is[str](source) {
			return nil, fmt.Errorf("regsubst(): only the flag G goes with a Regexp, not %s", flags)
		}
		source = str("(?" + options + ")" + c.Str(1))
	}
	pattern, err := toRegexp(source)
	if err != nil {
		return nil, err
	}
	return eachText(c.Args[0], func(subject string) (val, error) {
		text := []rune(subject)
		matches, err := findAll(pattern, text)
		if !strings.Contains(flags, "G") {
			matches = matches[:min(1, len(matches))]
		}
		var result strings.Builder
		end := 0
		for _, m := range matches {
			result.WriteString(string(text[end:m.Start]))
			if err := writeReplacement(&result, c.Args[2], pattern, text, m); err != nil {
				return nil, err
			}
			end = m.End
		}
		return str(result.String() + string(text[end:])), err
	})
}

var backReference = regexp.MustCompile("\\\\(?:[0-9&`'\\\\]|k<\\w+>)")

func writeReplacement(result *strings.Builder, replacement val, pattern *puppet.Regexp, text []rune, m puppet.Match) error {
	if table, ok := replacement.(*hash); ok {
		result.WriteString(puppet.Text(table.Get(puppet.Text(m.Groups[0]))))
		return puppet.CheckSize(result.Len())
	}
	template, end := puppet.Text(replacement), 0
	for _, at := range backReference.FindAllStringIndex(template, -1) {
		result.WriteString(template[end:at[0]])
		end = at[1]
		group := -1
		switch reference := template[at[0]+1 : end]; reference[0] {
		case '\\':
			result.WriteByte('\\')
		case '`':
			result.WriteString(string(text[:m.Start]))
		case '\'':
			result.WriteString(string(text[m.End:]))
		case '&':
			group = 0
		case 'k':
			if group = pattern.GroupNumber(reference[2 : len(reference)-1]); group < 0 {
				return fmt.Errorf(`%s has no group for \%s`, pattern, reference)
			}
		default:
			group = int(reference[0] - '0')
		}
		if group >= 0 && group < len(m.Groups) {
			result.WriteString(puppet.Text(m.Groups[group]))
		}
		if err := puppet.CheckSize(result.Len()); err != nil {
			return err
		}
	}
	result.WriteString(template[end:])
	return puppet.CheckSize(result.Len())
}
