package plan

import (
	"fmt"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/plan/expr"
)

// Field is a key of a plan whose value may hold expressions.
type Field[T any] struct {
	eval     func(expr.Scope) (T, error)
	fallback T
	// constant is set if the key holds no expression, and so was converted as the plan compiled.
	constant bool
	data     data
}

// Constant is a field that holds v, for steps that are built from Go values. As a Shell, the text
// is taken as it is.
func Constant[T any](v T) Field[T] {
	return Field[T]{constant: true, eval: func(expr.Scope) (T, error) { return v, nil }}
}

// Computed is a field whose value is worked out where the step needs it: for most keys, on each host.
func Computed[T any](compute func(expr.Scope) (T, error)) Field[T] { return Field[T]{eval: compute} }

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

// Pos returns where the key's value is written.
func (f Field[T]) Pos() diag.Pos { return f.data.pos }

// Known returns the value if it is the same in every run.
func (f Field[T]) Known() (T, bool) {
	if !f.constant {
		return f.fallback, false
	}
	v, err := f.eval(expr.Scope{})
	return v, err == nil
}

// field compiles one key. A constant goes through the same conversion as a computed value, at once.
func field[T any](keys *keyReader, key string, at location, c Conversion[T]) Field[T] {
	if shape := keys.shape(key); shape != nil {
		shape.want, shape.kinds, shape.choices = c.want, c.kinds, c.choices
	}
	node := keys.take(key, c.required)
	if node == nil {
		return Field[T]{fallback: c.fallback}
	}
	d := at.data(node, nil, c.textLevels)
	f := Field[T]{fallback: c.fallback, data: d, constant: d.ok && !d.computed}
	f.eval = func(scope expr.Scope) (T, error) {
		v, err := d.eval(scope)
		if err != nil {
			return c.fallback, err
		}
		converted, err := c.Apply(v)
		if err != nil {
			return c.fallback, fmt.Errorf("%s: %s: %w", node.Pos, key, err)
		}
		return converted, nil
	}
	var err error
	if kind, known := d.typ.Kind(); f.constant {
		var converted T
		converted, err = c.Apply(d.constant())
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
func setting[T any](keys *keyReader, key string, c Conversion[T]) T {
	f := field(keys, key, location{source: keys.source, literalOnly: key}, c)
	v, _ := f.Known()
	return v
}

// Prose compiles a key that is always rendered as text, keeping the white space round a lone expression.
func (r *Reader) Prose(key string, required bool) Field[string] {
	c := AsText
	c.required = required
	node := r.node.Get(key)
	if node.Kind() == value.KindMap || node.Kind() == value.KindList {
		r.problems.Add(r.raw(key).Pos, fmt.Sprintf("%q takes text, and YAML reads this as %s", key, node.Kind()),
			"put the text in quotes or below a |; for data, use ${{ json.encode(…) }} or ${{ yaml.encode(…) }}")
		return Field[string]{}
	}
	if node != nil {
		r.warnOfJinja(node.TextPos(), node.Text(), jinjaBlock, "")
	}
	f := Key(r, key, c)
	if written := node.Text(); f.data.text != nil && strings.TrimSpace(written) != written {
		f.eval = f.data.text
	}
	return f
}
