package expr

import (
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"starter/internal/base/value"
)

// program is a checked expression with probes woven in. A probe stands between a node and its
// parent, where it charges the meter and may swap the value for one that behaves better.
type program struct {
	cel    cel.Program
	slots  int
	probes map[int64]probeFunc
	// firstSlots holds, for each call, the slot of its first operand.
	firstSlots map[int64]int

	factory ast.ExprFactory
	nextID  int64
}

type probeFunc func(*meter, ref.Val) ref.Val

const probeFunction = "@probe"

// unprobed lists the calls that CEL plans in a special way. Each takes constant time.
var unprobed = []string{
	operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional, operators.NotStrictlyFalse,
	operators.Index, operators.OptIndex, operators.OptSelect, "or", "orValue",
}

// newProgram takes over checked, and changes it.
func newProgram(checked *ast.AST) (*program, error) {
	env, err := library()
	if err != nil {
		return nil, err
	}
	p := &program{probes: map[int64]probeFunc{}, firstSlots: map[int64]int{}, factory: ast.NewExprFactory(), nextID: ast.MaxID(checked)}
	ast.PostOrderVisit(checked.Expr(), ast.NewExprVisitor(func(node ast.Expr) {
		if node.Kind() == ast.CallKind {
			p.weaveCall(node)
		} else if node.Kind() == ast.ComprehensionKind {
			p.weaveLoop(node)
		}
	}))
	root := p.probe(checked.Expr(), func(m *meter, v ref.Val) ref.Val {
		// What was in the scope already costs nothing to hand back.
		if _, shown := shownValue(v); shown || !isContainer(v) {
			return v
		}
		return orError(v, m.chargeDeep(v))
	})
	woven := ast.NewCheckedAST(ast.NewAST(root, checked.SourceInfo()), checked.TypeMap(), checked.ReferenceMap())
	p.cel, err = env.PlanProgram(woven, cel.CustomDecoratorV2(p.decorate))
	return p, err
}

func orError(v ref.Val, err error) ref.Val {
	if err != nil {
		return types.WrapErr(err)
	}
	return v
}

func (p *program) probe(node ast.Expr, observe probeFunc) ast.Expr {
	p.nextID++
	p.probes[p.nextID] = observe
	return p.factory.NewCall(p.nextID, probeFunction, node)
}

func (p *program) weaveCall(node ast.Expr) {
	call := node.AsCall()
	function := call.FunctionName()
	operands := operandsOf(call)
	if len(operands) == 0 || slices.Contains(unprobed, function) {
		return
	}
	if function == "distinct" {
		p.probes[node.ID()] = (*meter).distinct
		node.SetKindCase(p.factory.NewCall(node.ID(), probeFunction, operands[0]))
		return
	}
	first, last := p.slots, p.slots+len(operands)-1
	p.slots, p.firstSlots[node.ID()] = last+1, first
	for i, operand := range operands {
		slot := first + i
		searched := function == operators.In && slot == last || strings.HasPrefix(function, "sets.")
		operands[i] = p.probe(operand, func(m *meter, v ref.Val) ref.Val {
			m.operands[slot] = v
			if searched {
				v = m.indexed(slot, v)
			}
			if slot < last {
				return v
			}
			return orError(v, m.chargeCall(function, m.operands[first:last+1]))
		})
	}
	if call.IsMemberFunction() {
		node.SetKindCase(p.factory.NewMemberCall(node.ID(), function, operands[0], operands[1:]...))
	} else {
		node.SetKindCase(p.factory.NewCall(node.ID(), function, operands...))
	}
}

// operandsOf returns a new slice of the call's receiver, if it has one, and its arguments.
func operandsOf(call ast.CallExpr) []ast.Expr {
	if call.IsMemberFunction() {
		return append([]ast.Expr{call.Target()}, call.Args()...)
	}
	return slices.Clone(call.Args())
}

func (p *program) weaveLoop(node ast.Expr) {
	loop := node.AsComprehension()
	over := p.probe(loop.IterRange(), func(m *meter, v ref.Val) ref.Val {
		if mapper, ok := v.(traits.Mapper); ok {
			m.chargeShallow(mapper)
			return sorted(mapper)
		}
		return v
	})
	nodes := 0
	ast.PostOrderVisit(loop.LoopStep(), ast.NewExprVisitor(func(ast.Expr) { nodes++ }))
	condition := p.probe(loop.LoopCondition(), func(m *meter, v ref.Val) ref.Val {
		m.charge(1 + nodes/8)
		return v
	})
	node.SetKindCase(p.factory.NewComprehensionTwoVar(node.ID(), over, loop.IterVar(), loop.IterVar2(),
		loop.AccuVar(), loop.AccuInit(), condition, loop.LoopStep(), loop.Result()))
}

func (p *program) decorate(planned interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	call, isCall := planned.(interpreter.InterpretableCall)
	if !isCall {
		return planned, nil
	}
	if call.Function() == probeFunction {
		observe := p.probes[call.ID()]
		return &observedNode{call.ID(), call.Args()[0], func(e *evaluation, operand ref.Val) ref.Val {
			return observe(&e.meter, completed(operand))
		}}, nil
	}
	if derive := derivers[call.Function()]; derive != nil {
		slot := p.firstSlots[call.ID()]
		return &observedNode{call.ID(), planned, func(e *evaluation, result ref.Val) ref.Val {
			if e.scope.Derived != nil && !types.IsError(result) {
				derive(e.operands[slot:], result, e.scope.Derived)
			}
			return result
		}}, nil
	}
	return planned, nil
}

// observedNode passes the value of another node through a function.
type observedNode struct {
	id      int64
	inner   interpreter.InterpretableV2
	observe func(*evaluation, ref.Val) ref.Val
}

func (n *observedNode) ID() int64 { return n.id }

func (n *observedNode) Eval(names interpreter.Activation) ref.Val {
	return n.Exec(interpreter.AsFrame(names))
}

func (n *observedNode) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	return n.observe(evaluationOf(frame), n.inner.Exec(frame))
}

func (p *program) eval(state *evaluation) (value.Value, error) {
	state.operands = make([]ref.Val, p.slots)
	out, _, err := p.cel.Eval(state)
	if err != nil {
		return value.Value{}, err
	}
	return fromCEL(out)
}
