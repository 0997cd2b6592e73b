package plan

import (
	"fmt"
	"maps"
	"strings"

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
	r.flows = r.once.flowsOf(a.Expression).under("value")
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
	r.gives, r.flows = expr.Fields{"value": r.unlessSkipped(expr.String)}, flows{{secret: "steps." + r.step.Name}}.under("value")
}

func (a *Group) read(r *stepReader) {
	r.inner = r.readBlock(r.take("steps", true), r.entry)
	a.Steps = r.inner.steps()
	r.hold(r.inner.effects)
	inner := expr.Fields{}
	for _, e := range r.inner.order {
		inner[e.step.Name] = e.typ()
		r.flows = append(r.flows, e.flows.under("steps", e.step.Name)...)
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
	if sub.plan.Program != nil && r.node.Get("targets") != nil && sub.plan.TargetsParameter() == "" {
		r.problems.Add(r.node.Get("targets").Pos, sub.plan.noun()+" has no parameter `targets` or `nodes` to take these hosts", `give them under "parameters"`)
	}
	r.hold(sub.effects)
	r.gives["value"] = r.unlessSkipped(sub.plan.Return.data.typ)
	a.Parameters = r.arguments(r.once, sub.plan, given)
	passed := a.Parameters.data.flows
	r.flows = sub.plan.Return.data.flows.given(passed).under("value")
	for _, exposed := range sub.exposures {
		exposed.flows = exposed.flows.given(passed)
		r.expose(exposed)
	}
}

// arguments compiles what a step passes to sub.
func (r *stepReader) arguments(at site, sub *Plan, given *yamlfile.Node) Field[value.Fields] {
	if given != nil && given.Kind() != value.KindMap {
		// A computed map can only be checked when it is bound.
		return field(r.keyReader, "parameters", at, asFields)
	}
	for _, parameter := range sub.Parameters {
		takesHosts := sub.Program != nil && parameter.Name == sub.TargetsParameter() && r.node.Get("targets") != nil
		if parameter.Required && given.Get(parameter.Name) == nil && !takesHosts {
			r.problems.Add(r.step.Pos, fmt.Sprintf("%s needs the parameter %q (%s)", sub.noun(), parameter.Name, parameter.Type), `give it under "parameters"`)
		}
	}
	if given == nil {
		return Field[value.Fields]{}
	}
	d := at.mapData(given, func(entry yamlfile.Entry) data { return r.argument(at, sub, entry) })
	return Field[value.Fields]{data: d, eval: func(scope expr.Scope) (value.Fields, error) {
		v, err := d.eval(scope)
		return v.Map(), err
	}}
}

// loadSubPlan returns nil after reporting why there is none.
func (r *stepReader) loadSubPlan() *source {
	path := setting(r.keyReader, "plan", r.asPath().needed())
	if path == "" {
		return nil
	}
	file, err := Locate(r.shown(path))
	if name := r.node.Get("plan").Text(); err != nil && r.namesPlan(name) {
		file, err = r.modules.Plan(name)
	}
	var sub *source
	if err == nil {
		sub, err = r.load(file)
	}
	if r.problems.AddError(r.node.Get("plan").Pos, err); err != nil {
		return nil
	}
	return sub
}

// namesPlan reports whether text is meant as the name of a module's plan, rather than as a path.
func (c *compiler) namesPlan(text string) bool {
	_, isModule := c.modules.Dir(text)
	return isModule || strings.Contains(text, "::")
}

// argument compiles what is passed for one parameter of sub, and checks it as far as it is known.
func (r *stepReader) argument(at site, sub *Plan, entry yamlfile.Entry) data {
	parameter, known := sub.parameter(entry.Key)
	d := at.data(entry.Value, parameter.Type, 0)
	if !known {
		r.problems = append(r.problems, sub.unknownParameter(entry.KeyPos, entry.Key))
		return d
	}
	wanted, wantsOne := parameter.Type.Kind()
	remedy := "it is declared at " + diag.Pos{File: parameter.Pos.File, Line: parameter.Pos.Line}.String()
	if kind, isOne := d.typ.Kind(); d.ok && !d.computed {
		v := d.constant()
		if err := parameter.check(v); err != nil && (!v.IsZero() || parameter.Required) {
			r.problems.Add(d.pos, err.Error(), remedy)
		}
	} else if wantsOne && isOne && kind != wanted {
		r.problems.Add(d.pos, fmt.Sprintf("parameter %q: expected %s, got %s", entry.Key, parameter.Type, kind), remedy)
	}
	return d
}
