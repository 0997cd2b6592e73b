package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"starter/internal/diag"
	"starter/internal/expr"
	"starter/internal/ptype"
	"starter/internal/value"
	"starter/internal/yamlfile"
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
	// typed keeps YAML's numbers and booleans, which are otherwise taken as the text that was typed.
	typed    bool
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
	node := keys.take(key, c.required)
	if node == nil {
		return Field[T]{fallback: c.fallback}
	}
	d := at.data(node, nil, !c.typed)
	f := Field[T]{fallback: c.fallback, data: d, constant: d.ok && len(d.exprs) == 0}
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
		v, _ := d.eval(expr.Scope{}) // with no expression, nothing can fail
		var converted T
		converted, err = c.apply(v)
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

// data is a YAML value whose strings may be templates.
type data struct {
	pos  diag.Pos
	eval func(expr.Scope) (value.Value, error)
	// text renders a template whole, and is nil for anything else.
	text  func(expr.Scope) (string, error)
	typ   *expr.Type
	exprs []*expr.Expr
	// ok is false if a mistake in it has been reported.
	ok bool
}

// data compiles node. Scalars without quotes are read for typ, or if asText just as they were typed.
func (at site) data(node *yamlfile.Node, typ *ptype.Type, asText bool) data {
	switch {
	case node.Kind() == value.KindList:
		return at.listData(node, typ, asText)
	case node.Kind() == value.KindMap:
		return at.mapData(node, typ, asText)
	case strings.Contains(node.Text(), expr.Opening):
		template := at.template(node, false)
		if template == nil {
			return data{pos: node.Pos}
		}
		d := data{pos: node.Pos, eval: template.Eval, text: template.Text, typ: expr.String, exprs: template.Exprs, ok: true}
		if whole := template.Whole(); whole != nil {
			d.typ = whole.Type()
		}
		return d
	}
	v := typ.Read(node)
	if asText && node.IsScalar() {
		v = value.String(node.Text())
	}
	if comment := node.Comment(); len(comment) > 1 && comment[1] != ' ' && comment[1] != '#' {
		at.problems.Warn(node.Pos, fmt.Sprintf("YAML drops %q as a comment", comment), "if it is part of the value, put the whole value in quotes")
	}
	return data{pos: node.Pos, eval: func(expr.Scope) (value.Value, error) { return v, nil }, typ: typeOfKind(v.Kind(), nil), ok: true}
}

func (d *data) include(part data) {
	d.exprs, d.ok = append(d.exprs, part.exprs...), d.ok && part.ok
}

func (at site) listData(node *yamlfile.Node, typ *ptype.Type, asText bool) data {
	d := data{pos: node.Pos, typ: expr.ListOf(nil), ok: true}
	parts := make([]data, len(node.Items()))
	for i, item := range node.Items() {
		parts[i] = at.data(item, typ.Part(value.KindList, strconv.Itoa(i)), asText)
		d.include(parts[i])
	}
	d.eval = func(scope expr.Scope) (_ value.Value, err error) {
		items := make([]value.Value, len(parts))
		for i := 0; i < len(parts) && err == nil; i++ {
			items[i], err = parts[i].eval(scope)
		}
		return value.List(items...), err
	}
	return d
}

func (at site) mapData(node *yamlfile.Node, typ *ptype.Type, asText bool) data {
	var pairs [][2]data
	for _, entry := range node.Entries() {
		pairs = append(pairs, [2]data{at.keyData(entry), at.data(entry.Value, typ.Part(value.KindMap, entry.Key), asText)})
	}
	return mapOf(node.Pos, pairs)
}

func (at site) keyData(entry yamlfile.Entry) data {
	d := data{ok: true, eval: func(expr.Scope) (value.Value, error) { return value.String(entry.Key), nil }}
	if strings.Contains(entry.Key, expr.Opening) {
		template := at.templateText(entry.KeyPos, entry.Key, false)
		if d.ok = template != nil; d.ok {
			d.exprs = template.Exprs
			d.eval = func(scope expr.Scope) (value.Value, error) {
				text, err := template.Text(scope)
				return value.String(text), err
			}
		}
	}
	return d
}

// mapOf makes a map of keys and their values.
func mapOf(pos diag.Pos, pairs [][2]data) data {
	d := data{pos: pos, typ: expr.MapOf(nil), ok: true}
	for _, pair := range pairs {
		d.include(pair[0])
		d.include(pair[1])
	}
	d.eval = func(scope expr.Scope) (value.Value, error) {
		fields := make(value.Fields, len(pairs))
		for _, pair := range pairs {
			key, err := pair[0].eval(scope)
			if err != nil {
				return value.Value{}, err
			}
			if fields[key.Str()], err = pair[1].eval(scope); err != nil {
				return value.Value{}, err
			}
		}
		return value.Map(fields), nil
	}
	return d
}
