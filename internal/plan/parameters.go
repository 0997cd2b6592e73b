package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
	"starter/internal/plan/expr"
	"starter/internal/plan/ptype"
)

// Parameter is one input of a plan.
type Parameter struct {
	Name, Description string
	Pos               diag.Pos
	Type              *ptype.Type
	Sensitive         bool
	// Default is null for a parameter that is Required.
	Default  value.Value
	Required bool
}

var identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (s *source) readParameters(node *yamlfile.Node) {
	fields := expr.Fields{}
	for _, entry := range s.keysOf(node, `"parameters"`).node.Entries() {
		if !identifier.MatchString(entry.Key) {
			s.problems.Add(entry.KeyPos, fmt.Sprintf("%q cannot name a parameter", entry.Key), "use letters, digits and _, and start with a letter")
		}
		parameter := s.readParameter(entry)
		s.plan.Parameters = append(s.plan.Parameters, parameter)
		fields[entry.Key] = typeOfParameter(parameter.Type)
	}
	s.params = expr.Object("the plan's params", fields)
}

func (s *source) readParameter(entry yamlfile.Entry) Parameter {
	p := Parameter{Name: entry.Key, Pos: entry.KeyPos}
	if entry.Value.IsScalar() {
		s.problems.Add(entry.Value.Pos, fmt.Sprintf("the parameter %q must be a map", p.Name), "write it as {type: String, default: …, description: …}")
		return p
	}
	keys := s.keysOf(entry.Value, "a parameter")
	defer keys.finish()
	if text := keys.take("type", false); text != nil && !text.IsScalar() {
		s.problems.Add(text.Pos, "a type must be text, not "+text.Kind().String(), `write it in quotes, such as "Array[String]"`)
	} else if text != nil {
		var err error
		p.Type, err = ptype.Parse(text.Text())
		s.problems.AddError(text.Pos, err)
	}
	p.Description = description(keys)
	p.Sensitive = setting(keys, "sensitive", AsBool) || p.Type.Sensitive()
	given := keys.raw("default")
	if given == nil {
		p.Required = p.Type == nil || !p.Type.Optional()
		return p
	}
	p.Default = p.Type.Read(given)
	if err := p.check(p.Default); err != nil {
		s.problems.Add(given.Pos, "the default of "+err.Error(), "change the default or the type; a value in quotes is always text")
	}
	if strings.Contains(p.Default.Text(), expr.Opening) {
		s.problems.Add(given.Pos, "a default is never evaluated, so it cannot hold an expression", "make the type Optional, and choose where it is used: params.x != null ? params.x : …")
	}
	if _, isBool := given.Bool(); isBool && given.IsPlain() && p.Type == nil && p.Default.Kind() == value.KindString {
		s.problems.Warn(given.Pos, fmt.Sprintf("with no type, the default %s is text and not a boolean", given.Text()), "add type: Boolean or type: String")
	}
	return p
}

// check never shows a sensitive value.
func (p Parameter) check(v value.Value) error {
	err := p.Type.Check(v)
	const worthShowing = 80
	switch {
	case err == nil:
		return nil
	case p.Sensitive:
		return fmt.Errorf("parameter %q: expected %s", p.Name, p.Type)
	case v.IsZero() || len(v.Text()) > worthShowing:
		return fmt.Errorf("parameter %q: %w", p.Name, err)
	}
	shown, _ := v.MarshalJSON() // too long to get here if it cannot be written
	return fmt.Errorf("parameter %q: %w: %s", p.Name, err, shown)
}

func (p *Plan) parameter(name string) (Parameter, bool) {
	at := slices.IndexFunc(p.Parameters, func(parameter Parameter) bool { return parameter.Name == name })
	if at < 0 {
		return Parameter{}, false
	}
	return p.Parameters[at], true
}

func (p *Plan) noun() string {
	if p.IsTask {
		return "the task " + p.Name
	}
	return "the plan " + p.Name
}

func (p *Plan) unknownParameter(pos diag.Pos, name string) diag.Problem {
	names := lists.Map(p.Parameters, func(parameter Parameter) string { return parameter.Name })
	return diag.Problem{Pos: pos, Cause: fmt.Sprintf("%s has no parameter %q", p.noun(), name), Remedy: cmp.Or(diag.Suggest(name, names), "it takes none")}
}
