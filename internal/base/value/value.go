// Package value holds the data that plans pass around: JSON's types, with whole numbers kept whole.
package value

import (
	"maps"
	"slices"
	"sync"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds. An unavailable value stands for data that cannot be had, and fails whatever uses it.
const (
	KindNull Kind = iota
	KindBool
	KindInt
	KindFloat
	KindString
	KindList
	KindMap
	KindUnavailable
	kindDeferred
)

func (k Kind) String() string {
	return [...]string{"null", "a boolean", "an integer", "a float", "a string", "a list", "a map", "unavailable"}[k]
}

// Value is immutable: nobody changes a slice or map after putting it in one or taking it out.
// The zero Value is null. Each accessor gives its type's zero for a value of another kind.
type Value struct {
	kind Kind
	data any
}

// Fields is the content of a map.
type Fields = map[string]Value

// Bool makes a boolean.
func Bool(b bool) Value { return Value{KindBool, b} }

// Int makes an integer.
func Int[T int | int64](n T) Value { return Value{KindInt, int64(n)} }

// Float makes a float.
func Float(f float64) Value { return Value{KindFloat, f} }

// String makes a string.
func String(s string) Value { return Value{KindString, s} }

// List makes a list.
func List(items ...Value) Value { return Value{KindList, items} }

// Map makes a map.
func Map(fields Fields) Value { return Value{KindMap, fields} }

// Unavailable makes a value whose use fails with reason.
func Unavailable(reason error) Value { return Value{KindUnavailable, reason} }

// Deferred makes a value that is loaded when it is first read, and only once.
func Deferred(load func() Value) Value { return Value{kindDeferred, sync.OnceValue(load)} }

func (v Value) loaded() Value {
	for v.kind == kindDeferred {
		v = v.data.(func() Value)()
	}
	return v
}

// ListOf makes a list by converting each item.
func ListOf[T any](items []T, convert func(T) Value) Value {
	list := make([]Value, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return List(list...)
}

func as[T any](v Value) T {
	data, _ := v.loaded().data.(T)
	return data
}

// Kind says which accessor applies.
func (v Value) Kind() Kind { return v.loaded().kind }

// IsZero reports whether v is null.
func (v Value) IsZero() bool { return v.Kind() == KindNull }

// Bool returns a boolean's value.
func (v Value) Bool() bool { return as[bool](v) }

// Int returns an integer's value.
func (v Value) Int() int64 { return as[int64](v) }

// Float returns a float's value.
func (v Value) Float() float64 { return as[float64](v) }

// Str returns a string's value. Text renders any kind.
func (v Value) Str() string { return as[string](v) }

// List returns a list's items.
func (v Value) List() []Value {
	if e := as[encoded](v); e.text != "" && v.Kind() == KindList {
		return e.open().List()
	}
	return as[[]Value](v)
}

// Map returns a map's fields.
func (v Value) Map() Fields {
	switch data := v.loaded().data.(type) {
	case partial:
		return data.known
	case encoded:
		if v.Kind() == KindMap {
			return data.open().Map()
		}
	}
	return as[Fields](v)
}

// Err returns why a value is unavailable.
func (v Value) Err() error { return as[error](v) }

// Keys returns a map's keys in order.
func (v Value) Keys() []string { return slices.Sorted(maps.Keys(v.Map())) }

// Get returns a map's field, or null.
func (v Value) Get(key string) Value { return v.Map()[key] }

// Merge lays over on top of base. Maps merge at every depth; anything else is replaced.
func Merge(base, over Value) Value {
	if base.Kind() != KindMap || over.Kind() != KindMap {
		return over
	}
	merged := make(Fields, len(base.Map())+len(over.Map()))
	maps.Copy(merged, base.Map())
	for key, field := range over.Map() {
		merged[key] = Merge(merged[key], field)
	}
	return Map(merged)
}

// Leaves calls visit for everything in v that is not a list or a map.
func (v Value) Leaves(visit func(Value)) {
	switch v.Kind() {
	case KindList:
		for item := range v.Items() {
			item.Leaves(visit)
		}
	case KindMap:
		for _, field := range v.fields() {
			field.Leaves(visit)
		}
	default:
		visit(v)
	}
}
