package puppet

import (
	"strings"

	"starter/internal/puppet/syntax"
)

func (f *frame) unary(n *syntax.Unary) (Value, error) {
	v, err := f.eval(n.Operand)
	switch {
	case err != nil:
		return nil, err
	case n.Op == "!":
		return Bool(!Truthy(v)), nil
	case n.Op == "-":
		return arithmetic("*", Int(-1), v)
	case v == nil:
		return Array{}, nil
	}
	if iterator, ok := v.(Iterator); ok {
		return Array(iterator), nil
	}
	return asItems(v), nil
}

func (f *frame) binary(n *syntax.Binary) (Value, error) {
	if err := unsupported(n); err != nil {
		return nil, err
	}
	left, err := f.eval(n.Left)
	if err != nil || n.Op == "and" && !Truthy(left) || n.Op == "or" && Truthy(left) {
		return Bool(Truthy(left)), err
	}
	right, err := f.eval(n.Right)
	if err != nil {
		return nil, err
	}
	switch n.Op {
	case "and", "or":
		return Bool(Truthy(right)), nil
	case "==", "!=":
		return Bool(Equal(left, right) == (n.Op == "==")), nil
	case "<", "<=", ">", ">=":
		return compareWith(n.Op, left, right)
	case "=~", "!~":
		matched, err := f.matchOperator(left, right)
		return Bool(matched == (n.Op == "=~")), err
	case "in":
		found, err := f.contains(right, left)
		return Bool(found), err
	}
	return arithmetic(n.Op, left, right)
}

func compareWith(op string, a, b Value) (Value, error) {
	if strings.HasPrefix(op, ">") {
		a, b = b, a
	}
	orEqual := strings.HasSuffix(op, "=")
	narrow, isType := a.(*Type)
	if wide, ok := b.(*Type); ok && isType {
		return Bool(wide.Includes(narrow) && (orEqual || !narrow.Includes(wide))), nil
	}
	order, err := Compare(a, b)
	return Bool(order < 0 || order == 0 && orEqual), err
}
