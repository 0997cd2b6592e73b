// Package ptype reads the Puppet type strings that Bolt uses for parameters, and checks values against them.
package ptype

import (
	"regexp"
	"slices"
	"strconv"

	"starter/internal/value"
	"starter/internal/yamlfile"
)

// Type is a parsed type string. A nil *Type is Any.
type Type struct {
	name   string
	source string
	// of holds the type arguments, in order.
	of []*Type
	// min and max bound a number, or the size of a string, list or map.
	min, max float64
	words    []string
	foldCase bool
	patterns []*regexp.Regexp
	members  []member
}

// member is one key of a Struct.
type member struct {
	key      string
	optional bool
	typ      *Type
}

// String returns the type as it was written.
func (t *Type) String() string {
	if t == nil {
		return "Any"
	}
	return t.source
}

func (t *Type) argument(i int) *Type {
	if t == nil || i >= len(t.of) {
		return nil
	}
	return t.of[i]
}

// Sensitive reports whether any part of a value of this type is a secret.
func (t *Type) Sensitive() bool {
	return t != nil && (t.name == "Sensitive" || slices.ContainsFunc(t.of, (*Type).Sensitive) ||
		slices.ContainsFunc(t.members, func(m member) bool { return m.typ.Sensitive() }))
}

// Optional reports whether null fits.
func (t *Type) Optional() bool { return t.Check(value.Value{}) == nil }

// alternatives lists the types that t chooses among, with wrappers and Undef left out.
func (t *Type) alternatives() []*Type {
	if t == nil {
		return []*Type{nil}
	}
	switch t.name {
	case "Optional", "NotUndef", "Sensitive":
		return t.argument(0).alternatives()
	case "Undef":
		return nil
	case "Variant":
		var all []*Type
		for _, option := range t.of {
			all = append(all, option.alternatives()...)
		}
		return all
	}
	return []*Type{t}
}

var kinds = map[string]value.Kind{
	"Boolean": value.KindBool, "Integer": value.KindInt, "Float": value.KindFloat,
	"String": value.KindString, "Enum": value.KindString, "Pattern": value.KindString,
	"Array": value.KindList, "Tuple": value.KindList, "Hash": value.KindMap, "Struct": value.KindMap,
}

// Kind returns the kind of every value of the type other than null, if there is one such kind.
func (t *Type) Kind() (kind value.Kind, known bool) {
	for _, option := range t.alternatives() {
		if option == nil || kinds[option.name] == value.KindNull || known && kinds[option.name] != kind {
			return value.KindNull, false
		}
		kind, known = kinds[option.name], true
	}
	return kind, known
}

// Element returns the type of every part of an Array or Hash, and Any for other types.
func (t *Type) Element() *Type {
	if options := t.alternatives(); len(options) == 1 && options[0] != nil {
		switch options[0].name {
		case "Array":
			return options[0].argument(0)
		case "Hash":
			return options[0].argument(1)
		}
	}
	return nil
}

// Part returns the type expected under key in a value of the given kind: a list, whose keys
// are its indexes, or a map.
func (t *Type) Part(container value.Kind, key string) *Type {
	for _, option := range t.alternatives() {
		if option == nil || kinds[option.name] != container {
			continue
		}
		switch option.name {
		case "Tuple":
			index, _ := strconv.Atoi(key)
			return option.argument(max(0, min(index, len(option.of)-1)))
		case "Struct":
			if at := slices.IndexFunc(option.members, func(m member) bool { return m.key == key }); at >= 0 {
				return option.members[at].typ
			}
		default:
			return option.Element()
		}
	}
	return nil
}

// Read gives a YAML value as its author meant it for this type: without quotes, yes is a Boolean
// or a String and 1.10 a Float or a String, whichever fits. The result may still fail Check.
func (t *Type) Read(node *yamlfile.Node) value.Value {
	switch kind := node.Kind(); {
	case kind == value.KindList:
		items := make([]value.Value, len(node.Items()))
		for i, item := range node.Items() {
			items[i] = t.Part(kind, strconv.Itoa(i)).Read(item)
		}
		return value.List(items...)
	case kind == value.KindMap:
		fields := value.Fields{}
		for _, entry := range node.Entries() {
			fields[entry.Key] = t.Part(kind, entry.Key).Read(entry.Value)
		}
		return value.Map(fields)
	case !node.IsPlain():
		return node.Value()
	}
	readings := []value.Value{node.Value(), value.String(node.Text())}
	if b, ok := node.Bool(); ok {
		readings = append(readings, value.Bool(b))
	}
	if number, ok := node.Number(); ok {
		readings = append(readings, number)
		if number.Kind() == value.KindInt {
			readings = append(readings, value.Float(float64(number.Int())))
		}
	}
	return readings[max(0, slices.IndexFunc(readings, func(v value.Value) bool { return t.Check(v) == nil }))]
}
