// Package puppet evaluates the Puppet language as Bolt plans use it. It knows nothing of hosts or
// runs: whoever embeds it registers the functions and object types that do things.
package puppet

import (
	"fmt"
	"time"

	"github.com/Masterminds/semver/v3"
)

// Value is any Puppet value. nil is undef. Values are immutable once made, so branches share them.
type Value interface {
	// TypeName is the name of the value's type, without parameters.
	TypeName() string
}

// The plain kinds of value. See also Hash, Regexp, Type, Error and Object.
type (
	// Bool is true or false.
	Bool bool
	// Int is an Integer.
	Int int64
	// Float is a Float.
	Float float64
	// String is text.
	String string
	// Binary is bytes.
	Binary string
	// Array is a list.
	Array []Value
	// Iterator is what reverse_each and step give when they have no lambda.
	Iterator []Value
	// Default is the word default.
	Default struct{}
	// Sensitive hides its value from everything but unwrap.
	Sensitive struct{ Value Value }
	// Unknown stands for a value that cannot be had yet. It is an instance of every type.
	Unknown struct{}
	// Timestamp is a moment.
	Timestamp struct{ time.Time }
	// Timespan is a length of time.
	Timespan time.Duration
	// SemVer is a semantic version.
	SemVer struct{ *semver.Version }
	// SemVerRange is a set of semantic versions, and the text that described it.
	SemVerRange struct {
		Source string
		*semver.Constraints
	}
)

func (Bool) TypeName() string        { return "Boolean" }
func (Int) TypeName() string         { return "Integer" }
func (Float) TypeName() string       { return "Float" }
func (String) TypeName() string      { return "String" }
func (Binary) TypeName() string      { return "Binary" }
func (Array) TypeName() string       { return "Array" }
func (Iterator) TypeName() string    { return "Iterator" }
func (Default) TypeName() string     { return "Default" }
func (Sensitive) TypeName() string   { return "Sensitive" }
func (Unknown) TypeName() string     { return "Any" }
func (Timestamp) TypeName() string   { return "Timestamp" }
func (Timespan) TypeName() string    { return "Timespan" }
func (SemVer) TypeName() string      { return "SemVer" }
func (SemVerRange) TypeName() string { return "SemVerRange" }

// String keeps the value out of anything that fmt prints.
func (Sensitive) String() string { return "Sensitive [value redacted]" }

// Object is an instance of a registered Class, whose name is its TypeName.
type Object interface {
	Value
	// String is the object as a string interpolates it.
	String() string
	// Identity is the same for two objects of a class exactly when they are equal.
	Identity() string
	// Data stands for the object in JSON, YAML and literals.
	Data() Value
}

// Slicer is an Indexer that also answers $object[a, b].
type Slicer interface {
	Indexer
	Slice(a, b Value) (Value, error)
}

// Indexer is an Object that answers $object[key].
type Indexer interface {
	Index(key Value) (Value, error)
}

// Iterable is an Object over which each, map and their kin run.
type Iterable interface {
	Items() Array
}

// TypeNameOf is TypeName for a value that may be undef.
func TypeNameOf(v Value) string {
	if v == nil {
		return "Undef"
	}
	return v.TypeName()
}

// Truthy reports whether v is neither undef nor false.
func Truthy(v Value) bool { return v != nil && v != Value(Bool(false)) }

// Unwrap returns the value inside a Sensitive, and any other as it is.
func Unwrap(v Value) Value {
	if secret, ok := v.(Sensitive); ok {
		return secret.Value
	}
	return v
}

// Strings makes an array of strings.
func Strings(texts []string) Array {
	return ArrayOf(texts, func(text string) Value { return String(text) })
}

// ArrayOf makes an array by converting each item.
func ArrayOf[T any](items []T, convert func(T) Value) Array {
	array := make(Array, len(items))
	for i, item := range items {
		array[i] = convert(item)
	}
	return array
}

// AsFloat returns the value of an Int or a Float.
func AsFloat(v Value) (float64, bool) {
	if n, ok := v.(Int); ok {
		return float64(n), true
	}
	f, ok := v.(Float)
	return float64(f), ok
}

// Items returns what iterating over v visits: the characters of a string, the pairs of a hash,
// the numbers below an integer or within an Integer type, the words of an Enum.
func Items(v Value) (Array, error) {
	switch v := v.(type) {
	case Array:
		return v, nil
	case Iterator:
		return Array(v), nil
	case *Hash:
		return v.Pairs(), nil
	case Iterable:
		return v.Items(), nil
	case String:
		if err := CheckCount(float64(len(v))); err != nil {
			return nil, err
		}
		return ArrayOf([]rune(string(v)), func(r rune) Value { return String(r) }), nil
	case Int:
		if v >= 0 {
			return Range(0, v-1, 1)
		}
	case *Type:
		t := v.Resolved()
		from, hasFrom := t.Min.(Int)
		if to, hasTo := t.Max.(Int); t.Name == "Integer" && hasFrom && hasTo {
			return Range(from, to, 1)
		}
		if t.Name == "Enum" {
			return Strings(t.Words), nil
		}
	}
	return nil, fmt.Errorf("this %s cannot be iterated over", TypeNameOf(v))
}

// Range returns the integers from first up to and including last. step must be positive.
func Range(first, last, step Int) (Array, error) {
	if last < first {
		return Array{}, nil
	}
	steps := uint64(last-first) / uint64(step)
	if err := CheckCount(float64(steps)); err != nil {
		return nil, err
	}
	items := make(Array, steps+1)
	for i := range items {
		items[i] = first + Int(i)*step
	}
	return items, nil
}
