package ptype

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"starter/internal/diag"
	"starter/internal/value"
)

// Check says why v does not fit the type. The error names keys but never shows a value, which
// may be a secret. An unavailable value fits every type.
func (t *Type) Check(v value.Value) error {
	if t == nil || v.Kind() == value.KindUnavailable || t.name == "Optional" && v.IsZero() {
		return nil
	}
	if !t.admits(v) {
		return fmt.Errorf("expected %s, got %s", t, v.Kind())
	}
	switch t.name {
	case "Optional", "NotUndef", "Sensitive":
		return t.argument(0).Check(v)
	case "Variant":
		if !slices.ContainsFunc(t.of, func(option *Type) bool { return option.Check(v) == nil }) {
			return fmt.Errorf("expected %s, got %s that fits none of them", t, v.Kind())
		}
	case "Integer", "Float", "Numeric":
		return t.checkRange(float64(v.Int())+v.Float(), "a number")
	case "String":
		return t.checkRange(float64(utf8.RuneCountInString(v.Str())), "a length")
	case "Enum", "Pattern":
		if !t.matches(v.Str()) {
			return fmt.Errorf("expected %s, got some other string", t)
		}
	case "Array", "Tuple", "TargetSpec":
		return t.checkItems(v)
	case "Hash":
		return t.checkHash(v)
	case "Struct":
		return t.checkStruct(v)
	}
	return nil
}

// admits judges by kind alone.
func (t *Type) admits(v value.Value) bool {
	kind := v.Kind()
	isTarget := v.Get("name").Str() != "" || v.Get("uri").Str() != ""
	switch t.name {
	case "Undef":
		return kind == value.KindNull
	case "NotUndef":
		return kind != value.KindNull
	case "Numeric":
		return kind == value.KindInt || kind == value.KindFloat
	case "Scalar", "ScalarData":
		return kind != value.KindNull && kind != value.KindList && kind != value.KindMap
	case "Target":
		return isTarget
	case "TargetSpec":
		return isTarget || v.Str() != "" || kind == value.KindList
	}
	wanted, fixed := kinds[t.name]
	return !fixed || kind == wanted
}

func (t *Type) matches(text string) bool {
	return len(t.words)+len(t.patterns) == 0 ||
		slices.ContainsFunc(t.words, func(word string) bool { return word == text || t.foldCase && strings.EqualFold(word, text) }) ||
		slices.ContainsFunc(t.patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(text) })
}

func (t *Type) checkRange(n float64, what string) error {
	switch {
	case n < t.min:
		return fmt.Errorf("expected %s, got %s below %s", t, what, bound(t.min))
	case n > t.max:
		return fmt.Errorf("expected %s, got %s above %s", t, what, bound(t.max))
	}
	return nil
}

func bound(n float64) string {
	if n == math.Trunc(n) {
		return fmt.Sprintf("%.0f", n)
	}
	return fmt.Sprint(n)
}

func (t *Type) checkItems(v value.Value) error {
	for i, item := range v.List() {
		typ := t
		if t.name != "TargetSpec" {
			typ = t.argument(max(0, min(i, len(t.of)-1)))
		}
		if err := typ.Check(item); err != nil {
			return fmt.Errorf("at index %d: %w", i, err)
		}
	}
	return t.checkRange(float64(len(v.List())), "a size")
}

func (t *Type) checkHash(v value.Value) error {
	for _, key := range v.Keys() {
		err := t.argument(0).Check(value.String(key))
		// Keys are always text here, so one that spells a number stands for that number.
		if number, parseErr := value.ParseJSON([]byte(key)); err != nil && parseErr == nil {
			err = t.argument(0).Check(number)
		}
		if err != nil {
			return fmt.Errorf("the key %q: %w", key, err)
		}
		if err := t.argument(1).Check(v.Get(key)); err != nil {
			return fmt.Errorf("at %q: %w", key, err)
		}
	}
	return t.checkRange(float64(len(v.Map())), "a size")
}

func (t *Type) checkStruct(v value.Value) error {
	var keys []string
	for _, m := range t.members {
		keys = append(keys, m.key)
	}
	for _, key := range v.Keys() {
		if len(keys) > 0 && !slices.Contains(keys, key) {
			return errors.New(fmt.Sprintf("unknown key %q; ", key) + diag.Suggest(key, keys))
		}
	}
	for _, m := range t.members {
		field, given := v.Map()[m.key]
		if !given && !m.optional {
			return fmt.Errorf("the key %q is missing", m.key)
		}
		if err := m.typ.Check(field); given && err != nil {
			return fmt.Errorf("at %q: %w", m.key, err)
		}
	}
	return nil
}
