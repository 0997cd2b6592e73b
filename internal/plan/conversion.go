package plan

import (
	"fmt"
	"slices"
	"strings"

	"starter/internal/base/value"
)

// Conversion turns the data of a key into what the step needs.
type Conversion[T any] struct {
	// want says what fits, and kinds of what kinds it may be. No kinds means any.
	want    string
	kinds   []value.Kind
	convert func(value.Value) (T, error)
	// choices lists the values, if they are few.
	choices []string
	// textLevels is how many levels of the key's value are taken as the text that was typed: none, the
	// value itself, or its parts too. Below them, YAML's numbers and booleans are kept.
	textLevels int
	fallback   T
	required   bool
}

// Or gives the key a default.
func (c Conversion[T]) Or(fallback T) Conversion[T] {
	c.fallback = fallback
	return c
}

// Required makes it a mistake to leave the key out, or for it to come out as null.
func (c Conversion[T]) Required() Conversion[T] {
	c.required = true
	return c
}

func (c Conversion[T]) admits(kind value.Kind) error {
	if c.kinds != nil && !slices.Contains(c.kinds, kind) {
		return fmt.Errorf("expected %s, got %s", c.want, kind)
	}
	return nil
}

// Apply converts a value.
func (c Conversion[T]) Apply(v value.Value) (T, error) {
	if v.IsZero() && !c.required {
		return c.fallback, nil
	}
	if err := c.admits(v.Kind()); err != nil {
		return c.fallback, err
	}
	return c.convert(v)
}

// Converted is the conversion of a value of one of these kinds, with YAML's numbers and booleans as they were typed.
func Converted[T any](want string, kinds []value.Kind, convert func(value.Value) (T, error)) Conversion[T] {
	return Conversion[T]{want: want, kinds: kinds, convert: convert}
}

// Parsed is the conversion of a scalar by its text.
func Parsed[T any](want string, kinds []value.Kind, parse func(string) (T, bool)) Conversion[T] {
	return Conversion[T]{want: want, kinds: kinds, textLevels: 2, convert: func(v value.Value) (T, error) {
		result, ok := parse(strings.TrimSpace(v.Text()))
		if !ok {
			return result, fmt.Errorf("expected %s, got %q", want, v.Text())
		}
		return result, nil
	}}
}

// Refined adds a further step to a conversion.
func Refined[T any](c Conversion[T], refine func(T) (T, error)) Conversion[T] {
	convert := c.convert
	c.convert = func(v value.Value) (T, error) {
		result, err := convert(v)
		if err != nil {
			return result, err
		}
		return refine(result)
	}
	return c
}
