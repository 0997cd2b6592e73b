package plan

import (
	"fmt"
	"strconv"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
	"starter/internal/plan/expr"
	"starter/internal/plan/ptype"
)

// data is a YAML value whose strings may be templates.
type data struct {
	pos  diag.Pos
	eval func(expr.Scope) (value.Value, error)
	// text renders a template whole, and is nil for anything else.
	text func(expr.Scope) (string, error)
	typ  *expr.Type
	// computed is set if it holds an expression.
	computed bool
	flows    flows
	// ok is false if a mistake in it has been reported.
	ok bool
}

// data compiles node. Scalars without quotes are read for typ, but in the top textLevels
// levels of node they are the text that was typed.
func (at location) data(node *yamlfile.Node, typ *ptype.Type, textLevels int) data {
	switch {
	case node.Kind() == value.KindList:
		return at.listData(node, typ, textLevels-1)
	case node.Kind() == value.KindMap:
		return at.mapData(node, func(entry yamlfile.Entry) data {
			return at.data(entry.Value, typ.Part(value.KindMap, entry.Key), textLevels-1)
		})
	case strings.Contains(node.Text(), expr.Opening):
		template := at.template(node, false)
		if template == nil {
			return data{pos: node.Pos}
		}
		d := data{pos: node.Pos, eval: template.Eval, text: template.Text, typ: expr.String, computed: true, flows: at.flowsOf(template.Exprs...).blurred(), ok: true}
		if whole := template.Whole(); whole != nil {
			d.typ, d.flows = whole.Type(), at.flowsOf(whole)
		}
		return d
	}
	at.warnOfUnevaluated(node)
	v := typ.Read(node)
	if textLevels > 0 && node.IsScalar() {
		v = value.String(node.Text())
	}
	if comment := node.Comment(); len(comment) > 1 && comment[1] != ' ' && comment[1] != '#' {
		at.problems.Warn(node.Pos, fmt.Sprintf("YAML drops %q as a comment", comment), "if it is part of the value, put the whole value in quotes")
	}
	return data{pos: node.Pos, eval: func(expr.Scope) (value.Value, error) { return v, nil }, typ: typeOfKind(v.Kind(), nil), ok: true}
}

// constant returns the value of data that is ok and not computed, for which nothing can fail.
func (d *data) constant() value.Value {
	v, _ := d.eval(expr.Scope{})
	return v
}

func (d *data) include(part data, placed flows) {
	d.computed, d.flows, d.ok = d.computed || part.computed, append(d.flows, placed...), d.ok && part.ok
}

func (at location) listData(node *yamlfile.Node, typ *ptype.Type, textLevels int) data {
	d := data{pos: node.Pos, typ: expr.ListOf(nil), ok: true}
	parts := make([]data, len(node.Items()))
	for i, item := range node.Items() {
		parts[i] = at.data(item, typ.Part(value.KindList, strconv.Itoa(i)), textLevels)
		d.include(parts[i], parts[i].flows.blurred())
	}
	d.eval = func(scope expr.Scope) (value.Value, error) {
		items, err := lists.TryMap(parts, func(part data) (value.Value, error) { return part.eval(scope) })
		return value.List(items...), err
	}
	return d
}

// mapData compiles a map, each of whose values compile takes care of.
func (at location) mapData(node *yamlfile.Node, compile func(yamlfile.Entry) data) data {
	d := data{pos: node.Pos, typ: expr.MapOf(nil), ok: true}
	keys, parts := make([]*expr.Template, len(node.Entries())), make([]data, len(node.Entries()))
	for i, entry := range node.Entries() {
		keys[i], parts[i] = at.templateText(entry.KeyPos, entry.Key, false), compile(entry)
		if keys[i] != nil && len(keys[i].Exprs) == 0 {
			d.include(parts[i], parts[i].flows.under(entry.Key))
		} else {
			d.include(data{computed: true, ok: parts[i].ok && keys[i] != nil}, parts[i].flows.blurred())
		}
	}
	d.eval = func(scope expr.Scope) (value.Value, error) {
		fields := make(value.Fields, len(keys))
		for i, template := range keys {
			key, err := template.Text(scope)
			if err != nil {
				return value.Value{}, err
			}
			if fields[key], err = parts[i].eval(scope); err != nil {
				return value.Value{}, err
			}
		}
		return value.Map(fields), nil
	}
	return d
}
