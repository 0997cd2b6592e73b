package request

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
	"starter/internal/inventory"
	"starter/internal/plan"
	"starter/internal/plan/expr"
	"starter/internal/run/project"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// readParameters resolves each reference once: an answer travels with the request to whichever process serves it.
func (p *Prepared) readParameters(files plan.ParameterFiles) (value.Fields, []string, error) {
	return p.Project.Plan.ReadReferences(files, func(reference *yamlfile.Node) (answer plan.Answer, err error) {
		key := reference.Value().Text()
		answer, answered := p.Answers[key]
		if !answered {
			answer.Value, answer.Secret, err = p.Project.Inventory.Resolve(context.Background(), p.Project.Root, inventory.Hooks{Prompt: p.Prompt}, reference)
		}
		if err == nil {
			p.Answers[key] = answer
		}
		return answer, err
	})
}

// gather returns the parameters that the user has given, now or earlier, and those with the environment's below them.
func (p *Prepared) gather(earlier value.Fields) (given, all value.Fields, problems diag.Problems) {
	compiled, spec := p.Project.Plan, &p.Project.Spec
	given, all = value.Fields{}, value.Fields{}
	for name, v := range earlier {
		if compiled.CheckParameterName(diag.Pos{}, name) == nil { // one that the plan has lost since is not the user's mistake
			given[name] = v
		}
	}
	arguments, err := compiled.ParseArguments(p.Arguments)
	problems.AddError(diag.Pos{}, err)
	filed, secret, err := p.readParameters(p.Parameters)
	problems.AddError(diag.Pos{}, err)
	maps.Copy(given, filed)
	maps.Copy(given, arguments)
	if name := cmp.Or(compiled.TargetsParameter(), "targets"); len(p.Targets) > 0 {
		switch {
		case !arguments[name].IsZero() || !filed[name].IsZero():
			problems.Add(diag.Pos{}, fmt.Sprintf("the parameter %q is given twice: by name, and by --targets", name), "give it once")
		case compiled.Program != nil && compiled.TargetsParameter() == "":
			problems.Add(diag.Pos{}, fmt.Sprintf("--targets would go unused, since the plan %s does not have exactly one of the parameters targets and nodes", compiled.Name), "give the hosts as name=value")
		default:
			given[name] = value.String(strings.Join(p.Targets, ","))
		}
	}

	// The environment's file is read anew by each resume, as its inventory is.
	files, found := p.Project.EnvironmentParameters()
	shared, sharedSecret, err := p.readParameters(files)
	problems = slices.Concat(problems, found, diag.Of(err))
	maps.Copy(all, shared)
	maps.Copy(all, given)
	spec.Sensitive = slices.Compact(slices.Sorted(slices.Values(slices.Concat(spec.Sensitive, secret, sharedSecret))))
	for i, parameter := range compiled.Parameters {
		compiled.Parameters[i].Sensitive = parameter.Sensitive || slices.Contains(spec.Sensitive, parameter.Name)
	}
	return given, all, problems
}

func (p *Prepared) bind(earlier value.Fields) diag.Problems {
	given, all, problems := p.gather(earlier)
	if slices.ContainsFunc(problems, func(problem diag.Problem) bool { return problem.File != "" && !problem.Warning }) {
		return problems // the values of a file that cannot be read would be reported as missing too
	}
	var bindErr, sealErr error
	p.Bound, bindErr = p.Project.Plan.Bind(all)
	p.Begin.Parameters, sealErr = secret.SealJSON(p.Key, value.Map(given))
	return slices.Concat(problems, diag.Of(bindErr), diag.Of(sealErr))
}

// EstateNames are the estate that a plan names, if any, and the one that it would have without that.
type EstateNames struct{ Named, Folder string }

// EstateOf works out a plan's estate. It needs only the parameters that the name uses, and resolves no reference.
func EstateOf(spec project.Spec, arguments []string) (names EstateNames, _ error) {
	loaded, problems := project.Load(spec, inventory.Hooks{})
	if err := problems.Err(); err != nil {
		return names, err
	}
	files, _ := loaded.EnvironmentParameters() // a run reports its mistakes
	given, _, _ := loaded.Plan.ReadReferences(files, func(*yamlfile.Node) (plan.Answer, error) { return plan.Answer{}, nil })
	typed, err := loaded.Plan.ParseArguments(arguments)
	if err != nil {
		return names, err
	}
	maps.Copy(given, typed)
	values := value.Fields{}
	for _, parameter := range loaded.Plan.Parameters {
		v, isGiven := given[parameter.Name]
		if !isGiven {
			v = parameter.Default
		}
		if values[parameter.Name] = v; v.IsZero() && (isGiven || parameter.Required) {
			values[parameter.Name] = value.Unavailable(fmt.Errorf("the estate's name needs the parameter %q", parameter.Name))
		}
	}
	named, err := loaded.Plan.Estate.Eval(expr.Scope{Params: values})
	if err != nil {
		return names, diag.Problem{Cause: err.Error()}
	}
	if names.Folder = ledger.InEnvironment(loaded.Folder(), spec.Environment); named != "" {
		names.Named = ledger.InEnvironment(named, spec.Environment)
	}
	return names, nil
}
