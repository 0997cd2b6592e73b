package library

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"starter/internal/puppet"
)

const space = " \t\n\v\f\r\x00"

func stringFunctions() []function {
	onText := func(name, doc string, change func(string) string) function {
		return define(name, "Variant[String, Numeric, Array[Variant[String, Numeric]]] $text", doc, func(c *call) (val, error) {
			return changeText(c.Args[0], change)
		})
	}
	onAllText := func(name, doc string, change func(string) string) function {
		return define(name, "Variant[String, Numeric, Collection] $text", doc, func(c *call) (val, error) { return changeText(c.Args[0], change) })
	}
	hasAffix := func(name, doc string, has func(text, affix string) bool) function {
		return total(name, "String $text, Variant[String[1], Array[String[1], 1]] $affixes", doc, func(c *call) val {
			return boolean(slices.ContainsFunc(concat(c.Args[1:]), func(affix val) bool { return has(c.Str(0), puppet.Text(affix)) }))
		})
	}
	return []function{
		onAllText("upcase", "In upper case.", strings.ToUpper),
		onAllText("downcase", "In lower case.", strings.ToLower),
		onText("capitalize", "With only its first letter in upper case.", capitalize),
		onText("camelcase", "Turns snake_case into CamelCase.", func(text string) string { return capitalizeParts(text, "_", "") }),
		onText("strip", "Without white space at either end.", func(text string) string { return strings.Trim(text, space) }),
		onText("lstrip", "Without white space at the start.", func(text string) string { return strings.TrimLeft(text, space) }),
		onText("rstrip", "Without white space at the end.", func(text string) string { return strings.TrimRight(text, space) }),
		onText("chomp", "Without one line ending at the end.", func(text string) string {
			return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
		}),
		onText("chop", "Without its last character.", func(text string) string {
			if trimmed, ok := strings.CutSuffix(text, "\r\n"); ok {
				return trimmed
			}
			_, size := utf8.DecodeLastRuneInString(text)
			return text[:len(text)-size]
		}),
		onText("dos2unix", "With LF line endings.", toLF),
		onText("unix2dos", "With CRLF line endings.", func(text string) string { return strings.ReplaceAll(toLF(text), "\n", "\r\n") }),
		onText("regexpescape", "Escaped for use in a regular expression.", escapeRegexp),
		onText("uriescape", "With what cannot stand in a URI percent-encoded.", escapeURI),
		hasAffix("stdlib::start_with", "Whether the text starts with any of them.", strings.HasPrefix),
		hasAffix("stdlib::end_with", "Whether the text ends with any of them.", strings.HasSuffix),
		total("basename", "String[1] $path, String $suffix = ''", "The last part of a path, without the suffix.", func(c *call) val {
			base, suffix := path.Base(c.Str(0)), c.Str(1)
			if suffix == ".*" {
				suffix = extension(base)
			}
			if base == suffix {
				return str(base)
			}
			return str(strings.TrimSuffix(base, suffix))
		}),
		total("dirname", "String[1] $path", "A path without its last part.", func(c *call) val {
			dir, _ := path.Split(strings.TrimRight(c.Str(0), "/"))
			if trimmed := strings.TrimRight(dir, "/"); trimmed != "" {
				return str(trimmed)
			} else if path.IsAbs(c.Str(0)) {
				return str("/")
			}
			return str(".")
		}),
		total("stdlib::extname", "String $path", "The extension of a file name, with its dot.", func(c *call) val { return str(extension(path.Base(c.Str(0)))) }),
	}
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func extension(name string) string { return path.Ext(strings.TrimLeft(name, ".")) }

func capitalize(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToTitle(first)) + strings.ToLower(text[size:])
}

func capitalizeParts(text, separator, joiner string) string {
	parts := strings.Split(text, separator)
	for i, part := range parts {
		parts[i] = capitalize(part)
	}
	return strings.Join(parts, joiner)
}

// changeText changes every string in v, keys included, and lets numbers be.
func changeText(v val, change func(string) string) (val, error) {
	switch v := v.(type) {
	case str:
		return str(change(string(v))), nil
	case integer, puppet.Float:
		return v, nil
	case array:
		return mapItems(v, func(item val) (val, error) { return changeText(item, change) })
	case *hash:
		pairs, err := changeText(v.Pairs(), change)
		if err != nil {
			return nil, err
		}
		changed, _ := puppet.HashFromArray(pairs.(array))
		return changed, nil
	}
	return nil, cannotConvert(v, "String")
}

func escapeRegexp(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if i := strings.IndexRune("\n\t\r\f\v", r); i >= 0 {
			escaped.WriteString(`\` + "ntrfv"[i:i+1])
			continue
		}
		if strings.ContainsRune(`[]{}()|-*.\?+^$# `, r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func isAlphanumeric(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func escapeURI(text string) string {
	var escaped []byte
	for _, b := range []byte(text) {
		if isAlphanumeric(rune(b)) || strings.IndexByte("-_.!~*'();/?:@&=+$,[]", b) >= 0 {
			escaped = append(escaped, b)
		} else {
			escaped = append(escaped, '%', "0123456789ABCDEF"[b>>4], "0123456789ABCDEF"[b&15])
		}
	}
	return string(escaped)
}
