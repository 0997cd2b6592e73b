package plan

import (
	"maps"

	"starter/internal/base/value"
	"starter/internal/plan/expr"
	"starter/internal/plan/ptype"
)

// The fields that expressions see on a result, and on steps.NAME whatever its kind.
var (
	outputFields   = expr.Fields{"exit_code": expr.Int, "stdout": expr.String, "stderr": expr.String, "value": nil}
	standingFields = expr.Fields{"status": expr.String, "ok": expr.Bool, "changed": expr.Bool, "error": expr.String.OrNull()}
)

func anyType() *expr.Type { return nil }

func union(sets ...expr.Fields) expr.Fields {
	all := expr.Fields{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

// hostFields are those of a step that runs on hosts: a result for each, and a lone one's own.
func hostFields(result expr.Fields) expr.Fields {
	one := union(result, standingFields, expr.Fields{"target": expr.Target})
	typ := expr.Object("a host's result", one)
	return union(one, expr.Fields{"results": expr.ListOf(typ), "on": expr.MapOf(typ)})
}

// stepType is the type of steps.NAME for a step whose one run gives fields.
func stepType(step *Step, noun string, fields expr.Fields) *expr.Type {
	once := union(fields, standingFields)
	part := once
	switch {
	case step.ForEach.IsSet():
		part = union(once, expr.Fields{"item": nil})
		return expr.Object(noun+" with for_each", union(standingFields, expr.Fields{"items": expr.ListOf(expr.Object("an item's result", part))}))
	case step.Batch.IsSet() && fields["results"] == nil:
		noun, once = noun+" with batch", union(standingFields)
		fallthrough
	case step.Batch.IsSet():
		once = union(once, expr.Fields{"batches": expr.ListOf(expr.Object("a batch's result", part))})
	}
	return expr.Object(noun, once)
}

var scalarTypes = map[value.Kind]*expr.Type{value.KindBool: expr.Bool, value.KindInt: expr.Int, value.KindFloat: expr.Float, value.KindString: expr.String}

func typeOfKind(kind value.Kind, element *expr.Type) *expr.Type {
	switch kind {
	case value.KindList:
		return expr.ListOf(element)
	case value.KindMap:
		return expr.MapOf(element)
	default:
		return scalarTypes[kind]
	}
}

func typeOfParameter(t *ptype.Type) *expr.Type {
	kind, known := t.Kind()
	if !known {
		return nil
	}
	typ := typeOfKind(kind, typeOfParameter(t.Element()))
	if t.Optional() {
		return typ.OrNull()
	}
	return typ
}

// typeOfItem is the type of `item` under a for_each of type over.
func typeOfItem(over *expr.Type) *expr.Type {
	if kind, _ := over.Kind(); kind == value.KindMap {
		return entryType
	}
	return over.Element()
}

var entryType = expr.Object("an item of a map", expr.Fields{"key": expr.String, "value": nil})
