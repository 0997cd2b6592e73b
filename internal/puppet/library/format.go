package library

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"starter/internal/puppet"
)

func formatFunctions() []function {
	return []function{
		define("sprintf", "String $format, *$values", "Formats values as Ruby does.", func(c *call) (val, error) { return sprintf(c.Str(0), c.Args[1:]) }),
		define("shellquote", "*$words", "Quotes words for a POSIX shell, and joins them.", func(c *call) (val, error) {
			words, err := mapItems(puppet.Flatten(c.Args), shellQuote)
			return str(joinWords(words)), err
		}),
		total("shell_escape", "$word", "Escapes a word for a POSIX shell, with backslashes.", func(c *call) val { return shellEscape(c.Args[0]) }),
		total("shell_join", "Array $words", "Escapes each word, and joins them.", func(c *call) val { return str(joinWords(puppet.ArrayOf(c.Array(0), shellEscape))) }),
	}
}

// shellQuote gives exactly the text that Puppet does, which plans nest inside other quoting.
func shellQuote(v val) (val, error) {
	word := puppet.Text(v)
	switch {
	case !is[str](v) && v != nil:
		return nil, fmt.Errorf("shellquote(): expected a String, got %s", puppet.Describe(v))
	case word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("@%_+=:,./-", r) }):
		return v, nil
	case strings.ContainsAny(word, "!\"`$\\") && !strings.Contains(word, "'"):
		return str("'" + word + "'"), nil
	}
	return str(`"` + strings.NewReplacer(`!`, `\!`, `"`, `\"`, "`", "\\`", `$`, `\$`, `\`, `\\`).Replace(word) + `"`), nil
}

func shellEscape(v val) val {
	var escaped strings.Builder
	for _, r := range rubyText(v) {
		switch {
		case r == '\n':
			escaped.WriteString("'\n'")
		case isAlphanumeric(r) || strings.ContainsRune("_-.,:+/@", r):
			escaped.WriteRune(r)
		default:
			escaped.WriteString(`\` + string(r))
		}
	}
	return str(cmp.Or(escaped.String(), "''"))
}

// rubyText is Ruby's to_s, which shows through wherever a function hands a value to Ruby.
func rubyText(v val) string {
	if is[array](v) || is[*hash](v) {
		return rubyInspect(v)
	}
	return puppet.Text(v)
}

func rubyInspect(v val) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "nil"
	case str:
		return strings.NewReplacer("#{", `\#{`, "#$", `\#$`, "#@", `\#@`).Replace(strconv.Quote(string(v)))
	case array:
		for _, item := range v {
			parts = append(parts, rubyInspect(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case *hash:
		for key, field := range v.All() {
			parts = append(parts, rubyInspect(key)+"=>"+rubyInspect(field))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return puppet.Text(v)
}

func pad(text string, width int, filler string) string {
	return strings.Repeat(filler, max(0, width-int(length(str(text))))) + text
}

// directive captures a name or position, the flags, the width and precision, and the verb.
var directive = regexp.MustCompile(`%(?:\{(\w+)\}|(?:<(\w+)>|(\d{1,4})\$)?([-+ #0]*)(\d{0,5}(?:\.\d{0,5})?)((?s).?))`)

func sprintf(format string, values array) (val, error) {
	var result strings.Builder
	end, next := 0, 0
	for _, at := range directive.FindAllStringIndex(format, -1) {
		result.WriteString(format[end:at[0]])
		end = at[1]
		d := directive.FindStringSubmatch(format[at[0]:end])
		if d[0] == "%%" {
			result.WriteByte('%')
			continue
		}
		index, name := next, d[1]+d[2]
		if position, err := strconv.Atoi(d[3]); err == nil {
			index = position - 1
		} else if name == "" {
			next++
		}
		if index < 0 || index >= len(values) {
			return nil, errors.New("sprintf(): there are too few values for the format")
		}
		v := values[index]
		if named, _ := v.(*hash); name != "" {
			if v = named.Get(name); !named.Has(str(name)) {
				return nil, fmt.Errorf("sprintf(): the values have no key %q", name)
			}
		}
		if d[1] != "" {
			d[6] = "s"
		}
		text, err := formatOne(d[4], d[5], d[6], v)
		if err = cmp.Or(err, puppet.CheckSize(result.Len()+len(text))); err != nil {
			return nil, err
		}
		result.WriteString(text)
	}
	return str(result.String() + format[end:]), nil
}

func formatOne(flags, size, verb string, v val) (string, error) {
	switch verb {
	case "s", "p":
		text := rubyText(v)
		if verb == "p" {
			text = rubyInspect(v)
		}
		return fmt.Sprintf("%"+strings.Repeat("-", min(1, strings.Count(flags, "-")))+size+"s", text), nil
	case "d", "i", "u", "x", "X", "o", "b":
		n, err := toInteger(v, 0)
		switch {
		case err != nil || is[boolean](v):
			return "", cannotConvert(v, "Integer")
		case verb == "d" || verb == "i" || verb == "u":
			verb = "d"
		case n.(integer) < 0 && !strings.ContainsAny(flags, "+ "):
			return "", fmt.Errorf("%%%s of a negative number is not supported; write %%+%[1]s", verb)
		}
		return fmt.Sprintf("%"+flags+size+verb, int64(n.(integer))), nil
	case "f", "e", "E", "g", "G":
		number, err := toNumber(v)
		f, _ := puppet.AsFloat(number)
		if !strings.Contains(size, ".") {
			size += ".6"
		}
		return fmt.Sprintf("%"+flags+size+verb, f), err
	}
	return "", fmt.Errorf("the format %%%s is not supported", verb)
}

// formatString is String(v, format), for a value that is not a collection.
func formatString(v val, format string) (val, error) {
	d := directive.FindStringSubmatch(format)
	if d == nil || d[0] != format || d[1]+d[2]+d[3] != "" {
		return nil, fmt.Errorf("%q is not a format such as %%d or %%-10s", format)
	}
	flags, size, verb := d[4], d[5], d[6]
	changes := map[string]func(string) string{
		"u": strings.ToUpper, "d": strings.ToLower, "c": capitalize, "t": strings.TrimSpace,
		"C": func(text string) string { return capitalizeParts(text, "::", "::") },
	}
	switch text, isText := v.(str); {
	case verb == "p":
		v, verb = str(puppet.Inspect(v)), "s"
	case isText && changes[verb] != nil:
		v, verb = str(changes[verb](string(text))), "s"
	case is[array](v) || is[*hash](v) || isText && verb != "s":
		return nil, fmt.Errorf("the format %s is not supported for %s", format, puppet.Describe(v))
	}
	text, err := formatOne(flags, size, verb, v)
	return str(text), err
}
