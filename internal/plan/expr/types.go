package expr

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/common/types"

	"starter/internal/base/value"
)

// Type is what is known of a value before the run. A nil *Type is any value.
type Type struct {
	scalar *types.Type
	// container is KindList or KindMap, holding element.
	container value.Kind
	element   *Type
	// noun and fields describe an object: a map with known keys.
	noun   string
	fields Fields
}

// Fields gives the type of each key of an object.
type Fields = map[string]*Type

// The scalar types.
var (
	Bool   = &Type{scalar: types.BoolType}
	Int    = &Type{scalar: types.IntType}
	Float  = &Type{scalar: types.DoubleType}
	String = &Type{scalar: types.StringType}
)

// ListOf is the type of a list.
func ListOf(element *Type) *Type { return &Type{container: value.KindList, element: element} }

// MapOf is the type of a map with any keys.
func MapOf(element *Type) *Type { return &Type{container: value.KindMap, element: element} }

// Object is the type of a map with just these keys. Messages call it noun, which must hold a
// space so that CEL never takes it for a name.
func Object(noun string, fields Fields) *Type { return &Type{noun: noun, fields: fields} }

// OrNull is t, or null.
func (t *Type) OrNull() *Type {
	if t == nil || t.scalar == nil {
		return nil
	}
	return &Type{scalar: types.NewNullableType(t.scalar)}
}

// Target is the type of a host.
var Target = Object("a target", Fields{
	"name": String, "uri": String, "host": String, "machine": String, "vars": MapOf(nil), "facts": MapOf(nil),
})

var runType = Object("the run", Fields{"id": String, "plan": String, "estate": String, "environment": String, "dir": String})

// The names under which CEL knows the objects whose keys depend on the expression's place.
const (
	paramsNoun = "the parameters"
	stepsNoun  = "the steps"
	resultNoun = "the result"
)

// provider tells CEL's checker the fields of objects. It never refuses a field: it notes the
// miss, so that the compiler can word it and suggest the nearest.
type provider struct {
	types.Provider
	names   map[*Type]string
	objects map[string]*Type

	// place and misses belong to the expression being checked.
	place  *Place
	misses []miss
}

type miss struct {
	object *Type
	field  string
}

func (p *provider) celType(t *Type) *types.Type {
	switch {
	case t == nil:
		return types.DynType
	case t.scalar != nil:
		return t.scalar
	case t.container == value.KindList:
		return types.NewListType(p.celType(t.element))
	case t.container == value.KindMap:
		return types.NewMapType(types.StringType, p.celType(t.element))
	}
	name, named := p.names[t]
	if !named {
		if name = t.noun; p.objects[name] != nil {
			name = fmt.Sprintf("%s (%d)", name, len(p.objects))
		}
		p.names[t], p.objects[name] = name, t
	}
	return types.NewObjectType(name)
}

// typeOf is the inverse of celType, as far as it is safe to rely on.
func (p *provider) typeOf(t *types.Type) *Type {
	switch t.Kind() {
	case types.BoolKind, types.IntKind, types.DoubleKind, types.StringKind:
		return &Type{scalar: t}
	case types.ListKind:
		return ListOf(p.typeOf(t.Parameters()[0]))
	case types.MapKind:
		// Keys of any type become text as the value leaves the expression.
		return MapOf(p.typeOf(t.Parameters()[1]))
	case types.StructKind:
		return p.object(t.TypeName())
	default:
	}
	return nil
}

func (p *provider) object(name string) *Type {
	switch name {
	case paramsNoun:
		return p.place.Params
	case resultNoun:
		return p.place.Result
	}
	return p.objects[name]
}

func (p *provider) isObject(name string) bool {
	return name == paramsNoun || name == stepsNoun || name == resultNoun || p.objects[name] != nil
}

func (p *provider) FindStructType(name string) (*types.Type, bool) {
	if p.isObject(name) {
		return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
	}
	return p.Provider.FindStructType(name)
}

func (p *provider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	if !p.isObject(name) {
		return p.Provider.FindStructFieldType(name, field)
	}
	var found *Type
	if name == stepsNoun {
		// The compiler has already reported a step that cannot be used.
		found, _ = p.place.Step(field)
	} else if object := p.object(name); object != nil {
		var known bool
		if found, known = object.fields[field]; !known {
			p.misses = append(p.misses, miss{object, field})
		}
	}
	return &types.FieldType{Type: p.celType(found)}, true
}

// Kind returns the kind of every value of this type other than null, if there is one such kind.
func (t *Type) Kind() (kind value.Kind, known bool) {
	switch {
	case t == nil:
		return value.KindNull, false
	case t.scalar != nil:
		return map[types.Kind]value.Kind{
			types.BoolKind: value.KindBool, types.IntKind: value.KindInt,
			types.DoubleKind: value.KindFloat, types.StringKind: value.KindString,
		}[t.scalar.Kind()], true
	case t.noun != "":
		return value.KindMap, true
	}
	return t.container, true
}

// Element returns the type of what a list, or a map with any keys, holds.
func (t *Type) Element() *Type {
	if t == nil {
		return nil
	}
	return t.element
}

func (t *Type) fieldNames() []string { return slices.Sorted(maps.Keys(t.fields)) }
