package puppet

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Holds reports whether v is an instance of t. It fails only when a pattern takes too long.
func (t *Type) Holds(v Value) (bool, error) {
	var j judge
	holds := j.holds(t, v)
	return holds, j.err
}

// Optional reports whether undef is an instance of t.
func (t *Type) Optional() bool { return new(judge).holds(t, nil) }

// judge decides what is an instance, and keeps the first error that a pattern gave.
type judge struct{ err error }

func (j *judge) holds(t *Type, v Value) bool {
	if _, unknown := v.(Unknown); unknown {
		return true
	}
	t = t.Resolved()
	switch t.Name {
	case "Optional":
		return v == nil || len(t.Of) > 0 && j.holds(t.Of[0], v)
	case "NotUndef":
		return v != nil && j.holds(t.Argument(0), v)
	case "Variant":
		return slices.ContainsFunc(t.Of, func(option *Type) bool { return j.holds(option, v) })
	}
	if !t.admits(v) || !t.within(magnitude(v)) {
		return false
	}
	switch v := v.(type) {
	case String:
		return j.matches(t, string(v))
	case *Error:
		return j.matches(t, v.Kind)
	case Bool:
		return len(t.arguments) == 0 || t.arguments[0] == Value(v)
	case *Regexp:
		return len(t.Patterns) == 0 || t.Patterns[0].Source == v.Source
	case SemVer:
		return len(t.Words) == 0 || slices.ContainsFunc(t.Words, func(text string) bool {
			versions, err := ParseSemVerRange(text)
			return err == nil && versions.Check(v.Version)
		})
	case Sensitive:
		return j.holds(t.Argument(0), v.Value)
	case *Type:
		return t.Name != "Type" || t.Argument(0).Includes(v)
	case Array:
		return j.firstMisfit(t, v) < 0
	case *Hash:
		return j.holdsEntries(t, v)
	}
	return true
}

// admits judges by the kind of v alone.
func (t *Type) admits(v Value) bool {
	if _, isObject := v.(Object); isObject && t.class != nil {
		return v.TypeName() == t.Name || slices.Contains(t.class.Subclasses, v.TypeName())
	}
	if t.Name == "Iterable" {
		return isIterable(v)
	}
	return t.admitsKind(TypeNameOf(v))
}

func (t *Type) admitsKind(kind string) bool {
	switch t.Name {
	case "Any", kind:
		return true
	case "RichData":
		return kind != "Iterator"
	case "Data":
		return isPlain(kind) || kind == "Undef" || kind == "Array" || kind == "Hash"
	case "ScalarData":
		return isPlain(kind)
	case "Scalar":
		return isPlain(kind) || kind == "Regexp" || kind == "Timestamp" || kind == "Timespan" || kind == "SemVer"
	case "Numeric":
		return kind == "Integer" || kind == "Float"
	case "Collection":
		return kind == "Array" || kind == "Hash"
	}
	return t.Kind() == kind
}

// Kind returns the TypeName of t's instances, where they all have the same: String for an Enum.
func (t *Type) Kind() string {
	switch t.Name {
	case "Enum", "Pattern":
		return "String"
	case "Tuple":
		return "Array"
	case "Struct":
		return "Hash"
	}
	return t.Name
}

func isPlain(kind string) bool {
	return kind == "String" || kind == "Integer" || kind == "Float" || kind == "Boolean"
}

func isIterable(v Value) bool {
	switch v := v.(type) {
	case Array, Iterator, *Hash, Iterable, String:
		return true
	case Int:
		return v >= 0
	case *Type:
		v = v.Resolved()
		return v.Name == "Enum" || v.Name == "Integer" && v.Min != nil && v.Max != nil
	}
	return false
}

// magnitude returns what the bounds of a type apply to. It is lazy, since most types have none.
func magnitude(v Value) func() Value {
	return func() Value {
		switch v := v.(type) {
		case String:
			return Int(utf8.RuneCountInString(string(v)))
		case Array:
			return Int(len(v))
		case *Hash:
			return Int(v.Len())
		}
		return v
	}
}

func (t *Type) within(magnitude func() Value) bool {
	return (t.Min == nil || ordered(t.Min, magnitude())) && (t.Max == nil || ordered(magnitude(), t.Max))
}

func ordered(low, high Value) bool {
	order, err := Compare(low, high)
	return err == nil && order <= 0
}

func (j *judge) matches(t *Type, text string) bool {
	return len(t.Words)+len(t.Patterns) == 0 && t.Name != "Enum" ||
		slices.ContainsFunc(t.Words, func(word string) bool { return word == text || t.FoldCase && strings.EqualFold(word, text) }) ||
		slices.ContainsFunc(t.Patterns, func(pattern *Regexp) bool {
			groups, err := pattern.Find(text)
			j.err = cmp.Or(j.err, err)
			return groups != nil
		})
}

// part returns the type of the item at index i of an array, or of the keys (0) or values (1) of a hash.
func (t *Type) part(i int) *Type {
	if t.Name == "Data" {
		return t
	}
	return t.Argument(i)
}

func (j *judge) firstMisfit(t *Type, items Array) int {
	if len(t.Of) > 0 || t.Name == "Data" {
		for i, item := range items {
			if !j.holds(t.part(i), item) {
				return i
			}
		}
	}
	return -1
}

func (j *judge) holdsEntries(t *Type, hash *Hash) bool {
	if t.Name == "Struct" {
		given := 0
		for _, member := range t.Members {
			v, found := hash.Lookup(String(member.Key))
			if found {
				given++
			}
			if found && !j.holds(member.Type, v) || !found && !member.Optional() {
				return false
			}
		}
		return given == hash.Len()
	}
	if t.Name == "Data" || t.Name == "Hash" && len(t.Of) > 0 {
		for key, v := range hash.All() {
			if t.Name == "Data" && TypeNameOf(key) != "String" || !j.holds(t.part(0), key) || !j.holds(t.part(1), v) {
				return false
			}
		}
	}
	return true
}
