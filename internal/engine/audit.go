package engine

import (
	"regexp"
	"slices"
	"strings"

	"starter/internal/base/value"
	"starter/internal/plan"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// This file writes the engine's part of the audit record.

// secretName matches the names of parameters and keys that are left out, even if the plan does not call them sensitive.
var secretName = regexp.MustCompile(`(?i)(pass(word|wd|phrase)?|pwd|secret|token|credentials?|(api|access|private|secret|license)[-_]?key)s?$`)

// addressPassword matches the login in an address such as ssh://user:password@host, with or without the scheme.
var addressPassword = regexp.MustCompile(`((?:\w+://)?[^\s:/@,]*:)[^\s/][^\s,]*@`)

// recordParameters records the plan's parameters, masked with the secrets that are known by now. While
// a step may yet make a secret of one, those that have any text are held back.
func (e *Execution) recordParameters(holdText bool) {
	const longest = 1000
	if len(e.Parameters) == 0 || e.Plan.IsTask {
		return
	}
	shown := ledger.Parameters{Values: withoutSecrets(e.MaskValue(value.Map(e.Parameters))).Map()}
	for _, parameter := range e.Plan.Parameters {
		given, isGiven := e.Parameters[parameter.Name]
		if !isGiven {
			continue
		}
		if given.Text() != parameter.Default.Text() {
			shown.Given = append(shown.Given, parameter.Name)
		}
		if text := shown.Values[parameter.Name].Text(); parameter.Sensitive && !given.IsZero() {
			shown.Values[parameter.Name] = value.String(secret.Placeholder) // which the masker does not do to a short value
		} else if holdText && hasText(given) {
			shown.Values[parameter.Name] = value.String(heldBack)
		} else if len(text) > longest {
			shown.Values[parameter.Name] = value.String(strings.ToValidUTF8(text[:longest], "") + "…")
		}
	}
	e.Writer.Add(ledger.Record{Parameters: &shown})
}

// heldBack stands for a parameter's value until its execution ends.
const heldBack = "[shown at the end]"

func hasText(v value.Value) (found bool) {
	v.Leaves(func(leaf value.Value) { found = found || leaf.Kind() == value.KindString && leaf.Str() != "" })
	return found
}

func withoutSecrets(v value.Value) value.Value {
	switch v.Kind() {
	case value.KindString:
		return value.String(addressPassword.ReplaceAllString(v.Str(), "${1}"+secret.Placeholder+"@"))
	case value.KindList:
		return value.ListOf(v.List(), withoutSecrets)
	case value.KindMap:
		fields := value.Fields{}
		for name, inner := range v.Map() {
			if fields[name] = withoutSecrets(inner); secretName.MatchString(name) && !inner.IsZero() && inner.Kind() != value.KindBool {
				fields[name] = value.String(secret.Placeholder)
			}
		}
		return value.Map(fields)
	default:
		return v
	}
}

// makesSecretsOfParameters reports whether the steps may hand a parameter to something that takes it
// as sensitive. The parameters are then recorded again at the end.
func makesSecretsOfParameters(steps []*plan.Step) bool {
	return slices.ContainsFunc(steps, func(step *plan.Step) bool {
		sub, isSub := step.Action.(*plan.SubPlan)
		if isSub && sub.Plan != nil && (sub.Plan.Program != nil || slices.ContainsFunc(sub.Plan.Parameters, func(p plan.Parameter) bool { return p.Sensitive })) {
			return true
		}
		return step.Kind == "task" || makesSecretsOfParameters(step.Inner())
	})
}
