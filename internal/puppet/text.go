package puppet

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Text returns v as a string interpolates it.
func Text(v Value) string {
	switch v := v.(type) {
	case nil:
		return ""
	case String:
		return string(v)
	case Float:
		return floatText(float64(v))
	case Default:
		return "default"
	case Binary:
		return base64.StdEncoding.EncodeToString([]byte(v))
	case Timestamp:
		return v.UTC().Format("2006-01-02T15:04:05.000000000 UTC")
	case Timespan:
		return timespanText(time.Duration(v))
	case SemVerRange:
		return v.Source
	case Object:
		return v.String()
	case Iterator:
		return "Iterator-Value"
	case Array, *Hash:
		return joinParts(v, Text)
	}
	return fmt.Sprint(v)
}

// Inspect returns v with its strings in quotes, as String(v) writes the parts of a collection.
func Inspect(v Value) string {
	switch v := v.(type) {
	case nil:
		return "undef"
	case String:
		return Quote(string(v))
	case Array, *Hash:
		return joinParts(v, Inspect)
	}
	return Text(v)
}

// Literal returns Puppet code that evaluates to v, with each object replaced by its Data.
// It reveals what is Sensitive, wrapped in Sensitive(): treat the result as a secret.
func Literal(v Value) string {
	switch v := v.(type) {
	case Sensitive:
		return "Sensitive(" + Literal(v.Value) + ")"
	case Binary, Timestamp, SemVer, SemVerRange:
		return v.TypeName() + "(" + Quote(Text(v)) + ")"
	case Timespan:
		return fmt.Sprintf("Timespan({'nanoseconds' => %d})", int64(v))
	case *Regexp:
		return "Regexp(" + Quote(v.Source) + ")"
	case Float:
		return strings.Replace(Text(v), "e+", "e", 1)
	case Int:
		if v == math.MinInt64 {
			return fmt.Sprintf("(%d - 1)", v+1)
		}
	case Iterator:
		return Literal(Array(v))
	case Array, *Hash:
		return joinParts(v, Literal)
	case Object:
		return Literal(v.Data())
	}
	return Inspect(v)
}

func joinParts(collection Value, show func(Value) string) string {
	var parts []string
	if hash, ok := collection.(*Hash); ok {
		for key, v := range hash.All() {
			parts = append(parts, show(key)+" => "+show(v))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	for _, item := range collection.(Array) {
		parts = append(parts, show(item))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// Quote returns text as a Puppet string: in single quotes, unless it has control characters.
func Quote(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return "'" + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), "'", `\'`) + "'"
	}
	var quoted strings.Builder
	for _, r := range text {
		switch i := strings.IndexRune("\n\r\t\"\\$", r); {
		case i >= 0:
			quoted.WriteString(`\` + `nrt"\$`[i:i+1])
		case unicode.IsControl(r):
			fmt.Fprintf(&quoted, `\u{%X}`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}

// floatText writes as Ruby does: always with a point, and with an exponent only at the extremes.
func floatText(f float64) string {
	format := byte('f')
	if size := math.Abs(f); size >= 1e16 || size != 0 && size < 1e-4 {
		format = 'e'
	}
	digits, exponent, hasExponent := strings.Cut(strconv.FormatFloat(f, format, -1, 64), "e")
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	if hasExponent {
		return digits + "e" + exponent
	}
	return digits
}

func timespanText(span time.Duration) string {
	sign := ""
	if span < 0 {
		sign, span = "-", span.Abs()
	}
	fraction := strings.TrimRight(fmt.Sprintf("%09d", span%time.Second), "0")
	if fraction == "" {
		fraction = "0"
	}
	return fmt.Sprintf("%s%d-%02d:%02d:%02d.%s", sign, span/(24*time.Hour), span/time.Hour%24, span/time.Minute%60, span/time.Second%60, fraction)
}
