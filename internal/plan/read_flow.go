package plan

import (
	"fmt"
	"maps"

	"starter/internal/diag"
	"starter/internal/expr"
	"starter/internal/value"
	"starter/internal/yamlfile"
)

// This file reads the keys of the steps that compute, ask, or hold other steps.

func (a *Guard) read(r *stepReader) {
	a.Condition = condition(r.keyReader, "guard", r.once)
	a.Message = prose(r, "message", r.once, false)
}

func (a *Eval) read(r *stepReader) {
	r.gives = expr.Fields{"value": nil}
	if a.Expression = expression(r.keyReader, "eval", r.once); a.Expression == nil {
		return
	}
	r.gives["value"] = r.unlessSkipped(a.Expression.Type())
	r.secret = r.secret || r.once.secretIn(a.Expression) != ""
}

// unlessSkipped is the type of a step's value, which is null if the step is skipped or fails.
func (r *stepReader) unlessSkipped(typ *expr.Type) *expr.Type {
	if r.step.When != nil || r.step.CatchErrors {
		return typ.OrNull()
	}
	return typ
}

func (a *Message) read(r *stepReader) { a.Text = prose(r, "message", r.once, true) }

func (a *Approve) read(r *stepReader) { a.Question = prose(r, "approve", r.once, true) }

func (a *Secret) read(r *stepReader) {
	a.Name = field(r.keyReader, "secret", r.once, asName.needed())
	a.Format = setting(r.keyReader, "format", oneOf("password", "hex", "base64", "uuid").or("password"))
	if a.Format == "uuid" {
		r.noun = "a secret step that makes a uuid"
	} else {
		a.Length = setting(r.keyReader, "length", intBetween(8, 4096).or(32))
	}
	r.gives, r.secret = expr.Fields{"value": r.unlessSkipped(expr.String)}, true
}

func (a *Group) read(r *stepReader) {
	r.inner = r.readBlock(r.take("steps", true), r.entry)
	a.Steps = r.inner.steps()
	r.hold(r.inner.effects)
	inner := expr.Fields{}
	for name, e := range r.inner.entries {
		inner[name] = e.typ
	}
	r.gives = expr.Fields{"steps": expr.Object("the group "+r.step.Name, inner)}
}

// hold takes on the effects of the steps inside.
func (r *stepReader) hold(inner effects) {
	r.fills, r.count, r.depth = maps.Clone(inner.fills), inner.count, inner.depth
	r.uses = append(r.uses, inner.uses...)
	if r.node.Get("targets") == nil {
		r.hostless = append(r.hostless, inner.hostless...)
	}
}

func (a *SubPlan) read(r *stepReader) {
	r.gives = expr.Fields{"value": nil}
	sub := r.loadSubPlan()
	given := r.raw("parameters")
	if sub == nil || !sub.readable {
		a.Parameters = field(r.keyReader, "parameters", r.once, asFields)
		return
	}
	a.Plan = sub.plan
	r.hold(sub.effects)
	r.gives["value"] = r.unlessSkipped(sub.returnType)
	r.secret = r.secret || sub.returnSecret
	if given != nil && given.Kind() != value.KindMap {
		// A computed map can only be checked when it is bound.
		a.Parameters = field(r.keyReader, "parameters", r.once, asFields)
		return
	}
	var pairs [][2]data
	for _, entry := range given.Entries() {
		pairs = append(pairs, [2]data{r.once.keyData(entry), r.argument(sub.plan, entry)})
	}
	all := mapOf(r.step.Pos, pairs)
	a.Parameters.eval = func(scope expr.Scope) (value.Fields, error) {
		v, err := all.eval(scope)
		return v.Map(), err
	}
	for _, parameter := range sub.plan.Parameters {
		if parameter.Required && given.Get(parameter.Name) == nil {
			r.problems.Add(r.step.Pos, fmt.Sprintf("the plan %s needs the parameter %q (%s)", sub.plan.Name, parameter.Name, parameter.Type), `give it under "parameters"`)
		}
	}
}

// loadSubPlan returns nil after reporting why there is none.
func (r *stepReader) loadSubPlan() *source {
	path := setting(r.keyReader, "plan", r.asPath().needed())
	if path == "" {
		return nil
	}
	file, err := Locate(r.shown(path))
	var sub *source
	if err == nil {
		sub, err = r.load(file)
	}
	r.problems.AddError(r.node.Get("plan").Pos, err)
	return sub
}

// argument compiles what is passed for one parameter of sub, and checks it as far as it is known.
func (r *stepReader) argument(sub *Plan, entry yamlfile.Entry) data {
	parameter, known := sub.parameter(entry.Key)
	d := r.once.data(entry.Value, parameter.Type, false)
	if !known {
		r.problems = append(r.problems, sub.unknownParameter(entry.KeyPos, entry.Key))
		return d
	}
	wanted, wantsOne := parameter.Type.Kind()
	remedy := "it is declared at " + diag.Pos{File: parameter.Pos.File, Line: parameter.Pos.Line}.String()
	if kind, isOne := d.typ.Kind(); d.ok && len(d.exprs) == 0 {
		v, _ := d.eval(expr.Scope{}) // with no expression, nothing can fail
		if err := parameter.check(v); err != nil && (!v.IsZero() || parameter.Required) {
			r.problems.Add(d.pos, err.Error(), remedy)
		}
	} else if wantsOne && isOne && kind != wanted {
		r.problems.Add(d.pos, fmt.Sprintf("parameter %q: expected %s, got %s", entry.Key, parameter.Type, kind), remedy)
	}
	if secret := r.once.secretIn(d.exprs...); secret != "" && !parameter.Sensitive {
		r.problems.Warn(d.pos, fmt.Sprintf("the secret %s goes to the parameter %q, which is not marked sensitive", secret, entry.Key),
			"add sensitive: true to it, so that its uses are checked; "+remedy)
	}
	return d
}
