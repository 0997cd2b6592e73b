package expr

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"starter/internal/base/value"
)

// adapter converts the parts of a list or map as they are touched.
type adapter struct{}

func (adapter) NativeToValue(native any) ref.Val {
	if v, ok := native.(value.Value); ok {
		return toCEL(v)
	}
	return types.DefaultTypeAdapter.NativeToValue(native)
}

// toCEL takes constant time, whatever the size of v, except to first open a list that is held as text.
func toCEL(v value.Value) ref.Val {
	switch v.Kind() {
	case value.KindBool:
		return types.Bool(v.Bool())
	case value.KindInt:
		return types.Int(v.Int())
	case value.KindFloat:
		return types.Double(v.Float())
	case value.KindString:
		return types.String(v.Str())
	case value.KindList:
		return scopeList{types.NewDynamicList(adapter{}, v.List()), &v}
	case value.KindMap:
		if v.Encoded() != "" {
			return scopeMap{encodedMap{&v}, &v}
		}
		return scopeMap{types.NewDynamicMap(adapter{}, v.Map()), &v}
	case value.KindUnavailable:
		return types.WrapErr(v.Err())
	default:
		return types.NullValue
	}
}

// scopeList and scopeMap remember the Value that they show, so that it comes back without a copy.
type (
	scopeList struct {
		traits.Lister
		shown *value.Value
	}
	scopeMap struct {
		traits.Mapper
		shown *value.Value
	}
)

func shownValue(v ref.Val) (value.Value, bool) {
	switch v := v.(type) {
	case scopeList:
		return *v.shown, true
	case scopeMap:
		return *v.shown, true
	}
	return value.Value{}, false
}

func fromCEL(v ref.Val) (value.Value, error) {
	v = completed(v)
	if shown, ok := shownValue(v); ok {
		return shown, nil
	}
	switch v := v.(type) {
	case types.Null:
		return value.Value{}, nil
	case types.Bool:
		return value.Bool(bool(v)), nil
	case types.Int:
		return value.Int(int64(v)), nil
	case types.Uint:
		return fromCEL(v.ConvertToType(types.IntType))
	case types.Double:
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return value.Value{}, errors.New("the result is not a finite number")
		}
		return value.Float(float64(v)), nil
	case types.String:
		return value.String(string(v)), nil
	case types.Bytes:
		return value.String(string(v)), nil
	case types.Duration, types.Timestamp:
		return fromCEL(v.ConvertToType(types.StringType))
	case *types.Optional:
		if !v.HasValue() {
			return value.Value{}, nil
		}
		return fromCEL(v.GetValue())
	case traits.Lister:
		return listFromCEL(v)
	case traits.Mapper:
		return mapFromCEL(v)
	case *types.Err:
		return value.Value{}, v
	}
	return value.Value{}, fmt.Errorf("a value of type %s cannot be used as data", v.Type().TypeName())
}

func listFromCEL(list traits.Lister) (value.Value, error) {
	items := make([]value.Value, 0, length(list))
	for item := range each(list) {
		converted, err := fromCEL(item)
		if err != nil {
			return value.Value{}, err
		}
		items = append(items, converted)
	}
	return value.List(items...), nil
}

func mapFromCEL(mapper traits.Mapper) (value.Value, error) {
	fields := make(value.Fields, length(mapper))
	for key := range each(sorted(mapper)) {
		name, err := fromCEL(key)
		if err != nil {
			return value.Value{}, err
		}
		if fields[name.Text()], err = fromCEL(mapper.Get(key)); err != nil {
			return value.Value{}, err
		}
	}
	return value.Map(fields), nil
}

func each(iterable traits.Iterable) iter.Seq[ref.Val] {
	return func(yield func(ref.Val) bool) {
		for it := iterable.Iterator(); it.HasNext() == types.True; {
			if !yield(it.Next()) {
				return
			}
		}
	}
}

func length(sizer traits.Sizer) int {
	size, _ := sizer.Size().(types.Int)
	return int(size)
}

// sortedMap iterates in key order, so that the same expression always renders the same text.
type sortedMap struct {
	traits.Mapper
	keys []ref.Val
}

func sorted(mapper traits.Mapper) sortedMap {
	return sortedMap{mapper, slices.SortedFunc(each(mapper), func(a, b ref.Val) int {
		order := types.IntZero
		if comparer, ok := a.(traits.Comparer); ok {
			order, _ = comparer.Compare(b).(types.Int)
		}
		return cmp.Or(cmp.Compare(a.Type().TypeName(), b.Type().TypeName()), int(order))
	})}
}

func (m sortedMap) Iterator() traits.Iterator {
	return types.NewRefValList(adapter{}, m.keys).Iterator()
}

// unavailableIn returns the reason of an unavailable part of v, if it has one.
func unavailableIn(v value.Value) (reason error) {
	v.Leaves(func(leaf value.Value) {
		if reason == nil {
			reason = leaf.Err()
		}
	})
	return reason
}
