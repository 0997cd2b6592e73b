package bolt

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"starter/internal/puppet"
	"starter/internal/puppet/syntax"
)

// This file has what stands for Bolt's objects in an apply block, since the host's Puppet has none of them.

// objectsIn returns Bolt's objects among the arrays and hashes of v.
func objectsIn(v val) (objects array) {
	switch v := v.(type) {
	case array:
		for _, item := range v {
			objects = append(objects, objectsIn(item)...)
		}
	case *hash:
		return objectsIn(v.Values())
	case resultSet:
		return append(v.Items(), v)
	case target, *result:
		return array{v}
	}
	return objects
}

func holdsResults(v val) bool {
	return slices.ContainsFunc(objectsIn(v), func(object val) bool { return object.TypeName() != "Target" })
}

// standIn returns plain data that behaves as v does: a Target is its name, a Result its value with
// the name of its target, and a ResultSet an array.
func standIn(v val) val {
	switch v := v.(type) {
	case array:
		return puppet.ArrayOf(v, standIn)
	case resultSet:
		return standIn(v.Items())
	case *result:
		return v.value.Merge(nil).Set(str("_target"), str(v.target.name))
	case *hash:
		plain := &hash{}
		for key, field := range v.All() {
			plain.Set(standIn(key), standIn(field))
		}
		return plain
	}
	return v
}

// attributes returns, by name, the methods that a block can call. None is a function of Puppet's own.
// Each gives its value in an array, or nil for an object that does not have the method.
func attributes() map[string]func(line, val) val {
	all := map[string]func(line, val) val{}
	for _, attribute := range targetAttributes() {
		all[attribute.name] = func(l line, v val) val {
			if t, ok := v.(target); ok {
				if host, err := l.current(t); err == nil {
					return array{attribute.get(l.run, host)}
				}
			}
			return nil
		}
	}
	for _, name := range []string{"target", "value", "ok", "status", "message", "report", "results", "targets", "names", "ok_set", "error_set"} {
		all[name] = func(_ line, v val) val {
			for _, class := range []puppet.Class{resultClass(), applyResultClass(), resultSetClass()} {
				at := slices.IndexFunc(class.Methods, func(method puppet.Function) bool { return method.Name == name })
				if at >= 0 && (class.Name == v.TypeName() || slices.Contains(class.Subclasses, v.TypeName())) {
					got, _ := class.Methods[at].Run(&call{Self: v}) // an attribute cannot fail
					return array{got}
				}
			}
			return nil
		}
	}
	return all
}

func isAttribute(name string) bool { return attributes()[name] != nil }

// methodsFor defines each method that the block calls, as a table of its value for each object that the block can reach.
func (l line) methodsFor(block *syntax.Apply, used array) string {
	known, tables := attributes(), map[string]*hash{}
	callsFirst := false
	syntax.Walk(block.Body, func(node syntax.Node) bool {
		if c, ok := node.(*syntax.Call); ok && known[c.Name] != nil {
			tables[c.Name] = &hash{}
		} else if ok && c.Name == "first" {
			callsFirst = true
		}
		return true
	})
	names, seen := slices.Sorted(maps.Keys(tables)), &hash{}
	for queue := objectsIn(used); len(queue) > 0; queue = queue[1:] {
		if seen.Has(queue[0]) {
			continue
		}
		seen.Set(queue[0], nil)
		for _, name := range names {
			if got, has := known[name](l, queue[0]).(array); has {
				tables[name].Set(standIn(queue[0]), standIn(got))
				queue = append(queue, objectsIn(got)...)
			}
		}
	}
	var code strings.Builder
	for _, name := range names {
		if tables[name].Len() > 0 {
			fmt.Fprintf(&code, "function %s($of) { $all = %s $all[$of].lest || { fail('%[1]s() is for the targets and results that the block has from the plan') }[0] }\n", name, puppet.Literal(tables[name]))
		}
	}
	if callsFirst {
		code.WriteString("function first(Array $items) { $items[0] }\n") // stdlib has it, which Bolt brings along
	}
	return code.String()
}
