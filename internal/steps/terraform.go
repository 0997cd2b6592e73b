package steps

import (
	"fmt"
	"slices"
	"time"

	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
	"starter/internal/plan"
	"starter/internal/plan/expr"
	"starter/internal/steps/kind"
	"starter/internal/terraform"
)

var _ = define(plan.Kind{
	Key: "terraform", Shared: slices.Concat(plan.WorkKeys, []string{"retry"}), Result: plan.OnHosts("", nil).Result,
	Gives: expr.Fields{
		"outputs": expr.MapOf(nil),
		"changes": expr.Object("a count of changes", expr.Fields{"add": expr.Int, "change": expr.Int, "destroy": expr.Int}),
	},
}, func(*Project) kind.Action { return &Terraform{} })

// Terraform runs one operation on a configuration.
type Terraform struct {
	// Operation is apply, plan, destroy or output.
	Operation string
	Backend
	Replace     plan.Field[[]string]
	Parallelism plan.Field[int]
	LockTimeout plan.Field[time.Duration]
	// AllowDestroy holds addresses or globs; `true` gives ["*"].
	AllowDestroy plan.Field[[]string]
}

// asAllowance takes true as everything and false as nothing.
var asAllowance = plan.Converted("true, or addresses of resources", []value.Kind{value.KindBool, value.KindString, value.KindList}, func(v value.Value) ([]string, error) {
	switch all, isBool := yamlfile.ParseBool(v.Text()); {
	case !isBool:
		return plan.AsTexts.Apply(v)
	case all:
		return []string{"*"}, nil
	}
	return nil, nil
})

func (t *Terraform) Read(r *plan.Reader) {
	t.Operation, t.Backend = plan.Setting(r, "terraform", plan.OneOf("apply", "plan", "destroy", "output").Required()), readBackend(r)
	if t.Operation != "" {
		r.Call(fmt.Sprintf("a terraform %s step", t.Operation))
	}
	if t.Operation == "output" {
		r.Informs()
		return
	}
	t.Parallelism = plan.Key(r, "parallelism", plan.IntBetween(1, 10_000))
	t.LockTimeout = plan.Key(r, "lock_timeout", plan.Parsed("a duration such as 90s or 5m", plan.NumberKinds, yamlfile.ParseDuration))
	if t.Operation != "destroy" {
		t.Replace = plan.Key(r, "replace", plan.AsTexts)
	}
	if t.Operation != "plan" {
		t.AllowDestroy = plan.Key(r, "allow_destroy", asAllowance)
	}
}

func (t *Terraform) Work(s kind.Step) (kind.Work, error) {
	k := &keys{scope: s.Scope}
	step := terraformStep{step: s, operation: t.Operation, allowDestroy: get(k, t.AllowDestroy), config: terraform.Config{
		Source: t.eval(k), Replace: get(k, t.Replace), Parallelism: get(k, t.Parallelism),
		Destroy: t.Operation == "destroy", PlanOnly: t.Operation == "plan",
	}}
	if t.LockTimeout.IsSet() {
		step.config.LockTimeout = get(k, t.LockTimeout).String()
	}
	if k.err == nil && (t.Operation == "apply" || t.Operation == "destroy") {
		k.err = t.checkSeparate(s.Environment)
	}
	if k.err == nil {
		step.config.Source, k.err = shared(s.Run, step.config.Source)
	}
	return kind.Work{Once: step.prepare}, k.err
}
