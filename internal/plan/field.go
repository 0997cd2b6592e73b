package plan

import (
	"fmt"
	"slices"

	"starter/internal/expr"
	"starter/internal/value"
)

// Field is a key of a plan whose value may hold expressions.
type Field[T any] struct {
	eval     func(expr.Scope) (T, error)
	fallback T
	// constant is set if the key holds no expression, and so was converted as the plan compiled.
	constant bool
	data     data
}

// IsSet reports whether the plan gives the key.
func (f Field[T]) IsSet() bool { return f.eval != nil }

// Eval gives the key's value. An optional key that is not set, or comes out as null, gives its
// default: T's zero unless the field says otherwise. Callers must not change the result.
func (f Field[T]) Eval(scope expr.Scope) (T, error) {
	if f.eval == nil {
		return f.fallback, nil
	}
	return f.eval(scope)
}

// known returns the value if it is the same in every run.
func (f Field[T]) known() (T, bool) {
	if !f.constant {
		return f.fallback, false
	}
	v, err := f.eval(expr.Scope{})
	return v, err == nil
}

// conversion turns the data of a key into what the step needs.
type conversion[T any] struct {
	// want says what fits, and kinds of what kinds it may be. No kinds means any.
	want    string
	kinds   []value.Kind
	convert func(value.Value) (T, error)
	// choices lists the values, if they are few.
	choices []string
	// typed keeps YAML's numbers and booleans, which are otherwise taken as the text that was typed.
	typed bool
	// whole takes a list or map as one piece of JSON, in which they are kept too.
	whole    bool
	fallback T
	required bool
}

// or gives the key a default.
func (c conversion[T]) or(fallback T) conversion[T] {
	c.fallback = fallback
	return c
}

// needed makes it a mistake to leave the key out, or for it to come out as null.
func (c conversion[T]) needed() conversion[T] {
	c.required = true
	return c
}

// textLevels is how many levels of the key's value hold text: the value itself, and then its parts.
func (c conversion[T]) textLevels() int {
	switch {
	case c.typed:
		return 0
	case c.whole:
		return 1
	}
	return 2
}

func (c conversion[T]) admits(kind value.Kind) error {
	if c.kinds != nil && !slices.Contains(c.kinds, kind) {
		return fmt.Errorf("expected %s, got %s", c.want, kind)
	}
	return nil
}

func (c conversion[T]) apply(v value.Value) (T, error) {
	if v.IsZero() && !c.required {
		return c.fallback, nil
	}
	if err := c.admits(v.Kind()); err != nil {
		return c.fallback, err
	}
	return c.convert(v)
}

// field compiles one key. A constant goes through the same conversion as a computed value, at once.
func field[T any](keys *keyReader, key string, at site, c conversion[T]) Field[T] {
	if shape := keys.shape(key); shape != nil {
		shape.want, shape.kinds, shape.choices = c.want, c.kinds, c.choices
	}
	node := keys.take(key, c.required)
	if node == nil {
		return Field[T]{fallback: c.fallback}
	}
	d := at.data(node, nil, c.textLevels())
	f := Field[T]{fallback: c.fallback, data: d, constant: d.ok && !d.computed}
	f.eval = func(scope expr.Scope) (T, error) {
		v, err := d.eval(scope)
		if err != nil {
			return c.fallback, err
		}
		converted, err := c.apply(v)
		if err != nil {
			return c.fallback, fmt.Errorf("%s: %s: %w", node.Pos, key, err)
		}
		return converted, nil
	}
	var err error
	if kind, known := d.typ.Kind(); f.constant {
		var converted T
		converted, err = c.apply(d.constant())
		f.eval, f.constant = func(expr.Scope) (T, error) { return converted, nil }, err == nil
	} else if known && d.ok {
		err = c.admits(kind)
	}
	if err != nil {
		keys.report(node.Pos, key, err)
	}
	return f
}

// setting reads a key that must be known before the run.
func setting[T any](keys *keyReader, key string, c conversion[T]) T {
	f := field(keys, key, site{source: keys.source, literalOnly: key}, c)
	v, _ := f.known()
	return v
}
