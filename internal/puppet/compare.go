package puppet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
)

// Equal is ==, for which the case of ASCII letters does not count, and 1 equals 1.0.
func Equal(a, b Value) bool { return equal(a, b, FoldCase) }

// Same is Equal, except that case counts.
func Same(a, b Value) bool { return equal(a, b, func(text string) string { return text }) }

func equal(a, b Value, fold func(string) string) bool {
	switch a := a.(type) {
	case String:
		b, ok := b.(String)
		return ok && len(a) == len(b) && fold(string(a)) == fold(string(b))
	case Int, Float, Timespan, Timestamp, SemVer:
		order, err := Compare(a, b)
		return err == nil && order == 0
	case Array:
		b, ok := b.(Array)
		return ok && slices.EqualFunc(a, b, func(x, y Value) bool { return equal(x, y, fold) })
	case *Hash:
		b, ok := b.(*Hash)
		return ok && a.Len() == b.Len() && all(a.Keys(), func(key Value) bool {
			x, _ := a.Lookup(key)
			y, found := b.Lookup(key)
			return found && equal(x, y, fold)
		})
	case *Type:
		b, ok := b.(*Type)
		return ok && a.Includes(b) && b.Includes(a)
	}
	return TypeNameOf(a) == TypeNameOf(b) && hashKey(a) == hashKey(b)
}

// FoldCase lowers the ASCII letters of text.
func FoldCase(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
}

// Compare orders two values as < does.
func Compare(a, b Value) (int, error) {
	if TypeNameOf(a) == TypeNameOf(b) {
		switch a := a.(type) {
		case String:
			return cmp.Compare(FoldCase(string(a)), FoldCase(string(b.(String)))), nil
		case Int:
			return cmp.Compare(a, b.(Int)), nil
		case Float:
			return cmp.Compare(a, b.(Float)), nil
		case Timespan:
			return cmp.Compare(a, b.(Timespan)), nil
		case Timestamp:
			return a.Compare(b.(Timestamp).Time), nil
		case SemVer:
			return a.Compare(b.(SemVer).Version), nil
		}
	}
	x, okX := Seconds(a)
	y, okY := Seconds(b)
	_, isNumberA := AsFloat(a)
	_, isNumberB := AsFloat(b)
	if okX && okY && (isNumberA || isNumberB) {
		return cmp.Compare(x, y), nil
	}
	return 0, fmt.Errorf("%s cannot be compared with %s", Describe(a), Describe(b))
}

// Seconds returns a number as it is, the length of a Timespan, or a Timestamp since 1970.
func Seconds(v Value) (float64, bool) {
	switch v := v.(type) {
	case Timespan:
		return time.Duration(v).Seconds(), true
	case Timestamp:
		return float64(v.Unix()) + float64(v.Nanosecond())/1e9, true
	}
	return AsFloat(v)
}

// ParseSemVer reads a version with all three of its numbers.
func ParseSemVer(text string) (SemVer, error) {
	version, err := semver.StrictNewVersion(text)
	if err != nil {
		return SemVer{}, fmt.Errorf("not a semantic version such as 1.2.3: %w", err)
	}
	return SemVer{version}, nil
}

// ParseSemVerRange reads a range such as >=1.2.0 <2.0.0, or 1.x.
func ParseSemVerRange(text string) (SemVerRange, error) {
	constraints, err := semver.NewConstraint(text)
	if err != nil {
		return SemVerRange{}, fmt.Errorf("not a range of versions: %w", err)
	}
	return SemVerRange{text, constraints}, nil
}

func compareWith(op string, a, b Value) (Value, error) {
	if strings.HasPrefix(op, ">") {
		a, b = b, a
	}
	orEqual := strings.HasSuffix(op, "=")
	narrow, isType := a.(*Type)
	if wide, ok := b.(*Type); ok && isType {
		return Bool(wide.Includes(narrow) && (orEqual || !narrow.Includes(wide))), nil
	}
	order, err := Compare(a, b)
	return Bool(order < 0 || order == 0 && orEqual), err
}

// matchOperator is =~.
func (f *frame) matchOperator(v, pattern Value) (bool, error) {
	text, isText := v.(String)
	switch p := pattern.(type) {
	case *Type, SemVerRange:
		return f.matches(v, pattern)
	case String:
		compiled, err := f.in.regexp(string(p))
		if err != nil {
			return false, err
		}
		return f.matchOperator(v, compiled)
	case *Regexp:
		if !isText {
			return false, fmt.Errorf("only a String can be matched against a regular expression, not %s", Describe(v))
		}
		return f.matches(text, p)
	}
	return false, fmt.Errorf("the right side of a match must be a regular expression or a type, not %s", Describe(pattern))
}

// matches is the test of a case or selector. A regular expression that matches sets $0, $1 and so on.
func (f *frame) matches(v, pattern Value) (bool, error) {
	text, isText := v.(String)
	switch pattern := pattern.(type) {
	case Default:
		return true, nil
	case *Type:
		return pattern.Holds(v)
	case *Regexp:
		if !isText {
			return false, nil
		}
		groups, err := pattern.Find(string(text))
		if groups != nil {
			f.groups = groups
		}
		return groups != nil, err
	case SemVerRange:
		version, isVersion := v.(SemVer)
		if parsed, err := ParseSemVer(string(text)); err == nil {
			version, isVersion = parsed, true
		}
		return isVersion && pattern.Check(version.Version), nil
	case Array:
		items, ok := v.(Array)
		if !ok || len(items) != len(pattern) {
			return false, nil
		}
		for i, item := range items {
			if matched, err := f.matches(item, pattern[i]); !matched {
				return false, err
			}
		}
		return true, nil
	case *Hash:
		hash, ok := v.(*Hash)
		if !ok {
			return false, nil
		}
		return f.matches(ArrayOf(pattern.Keys(), func(key Value) Value { field, _ := hash.Lookup(key); return field }), pattern.Values())
	}
	return Equal(pattern, v), nil
}

// contains is the operator in.
func (f *frame) contains(container, sought Value) (bool, error) {
	switch container := container.(type) {
	case String:
		if text, ok := sought.(String); ok {
			return strings.Contains(strings.ToLower(string(container)), strings.ToLower(string(text))), nil
		} else if _, ok := sought.(*Regexp); ok {
			return f.matches(container, sought)
		}
	case SemVerRange:
		return f.matches(sought, container)
	case *Hash:
		return f.contains(container.Keys(), sought)
	case Array:
		switch sought.(type) {
		case *Regexp, *Type:
			for _, item := range container {
				if matched, err := f.matches(item, sought); matched || err != nil {
					return matched, err
				}
			}
		default:
			return slices.ContainsFunc(container, func(item Value) bool { return Equal(sought, item) }), nil
		}
	}
	return false, nil
}
