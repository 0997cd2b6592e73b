package expr

import (
	"fmt"
	"slices"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"starter/internal/diag"
)

var roots = []string{NameParams, NameSteps, NameGroups, NameTarget, NameTargets, NameResult, NameItem, NameRun}

// Reference is a use of a name with the fields that follow it: steps.install.stdout.
type Reference struct {
	Pos  diag.Pos
	Path []string
}

// nameWalker collects an expression's references, and reports those that its place rules out.
type nameWalker struct {
	expr     *Expr
	place    *Place
	problems diag.Problems
}

func asIndex(node ast.Expr) (operand, key ast.Expr, ok bool) {
	if call := node.AsCall(); call.FunctionName() == operators.Index {
		return call.Args()[0], call.Args()[1], true
	}
	return nil, nil, false
}

// fieldPath peels the field selections off node.
func fieldPath(node ast.Expr) (base ast.Expr, fields []string) {
	for {
		switch call := node.AsCall(); {
		case node.Kind() == ast.SelectKind:
			fields = append(fields, node.AsSelect().FieldName())
			node = node.AsSelect().Operand()
		case call.FunctionName() == operators.OptSelect:
			field, _ := call.Args()[1].AsLiteral().(types.String)
			fields = append(fields, string(field))
			node = call.Args()[0]
		default:
			slices.Reverse(fields)
			return node, fields
		}
	}
}

// walk visits node, in which the names in bound are a comprehension's own.
func (w *nameWalker) walk(node ast.Expr, bound []string) {
	node, fields := fieldPath(node)
	var children []ast.Expr
	switch node.Kind() {
	case ast.IdentKind:
		if name := node.AsIdent(); slices.Contains(roots, name) && !slices.Contains(bound, name) {
			w.use(append([]string{name}, fields...))
		}
	case ast.CallKind:
		children = operandsOf(node.AsCall())
		if operand, key, ok := asIndex(node); ok && operand.AsIdent() == NameGroups && w.place.Absent[NameGroups] == "" {
			children = []ast.Expr{key}
		}
	case ast.ListKind:
		children = node.AsList().Elements()
	case ast.MapKind:
		for _, entry := range node.AsMap().Entries() {
			children = append(children, entry.AsMapEntry().Key(), entry.AsMapEntry().Value())
		}
	case ast.StructKind:
		w.problems.Add(w.expr.pos, "a name stands before { in "+w.expr.quoted(), "write a map as {'key': value}")
	case ast.ComprehensionKind:
		loop := node.AsComprehension()
		children = []ast.Expr{loop.IterRange(), loop.AccuInit()}
		inner := slices.Concat(bound, []string{loop.IterVar(), loop.IterVar2(), loop.AccuVar()})
		for _, part := range []ast.Expr{loop.LoopCondition(), loop.LoopStep(), loop.Result()} {
			w.walk(part, inner)
		}
	default:
	}
	for _, child := range children {
		w.walk(child, bound)
	}
}

func (w *nameWalker) use(path []string) {
	name := path[0]
	pos := w.expr.posOf(name)
	if len(path) > 1 {
		pos = w.expr.posOf(path[1])
	}
	w.expr.references = append(w.expr.references, Reference{Pos: pos, Path: path})
	switch remedy, absent := w.place.Absent[name]; {
	case absent:
		w.problems.Add(pos, fmt.Sprintf("there is no %q here", name), remedy)
	case len(path) == 1 && (name == NameSteps || name == NameGroups):
		w.problems.Add(pos, fmt.Sprintf("%q cannot be used as a whole", name), fmt.Sprintf("name one: %s.NAME or %s['NAME']", name, name))
	case name == NameSteps:
		_, err := w.place.Step(path[1])
		w.problems.AddError(pos, err)
	}
}
