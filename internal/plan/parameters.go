package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"starter/internal/diag"
	"starter/internal/expr"
	"starter/internal/ptype"
	"starter/internal/value"
	"starter/internal/yamlfile"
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
	p.Sensitive = setting(keys, "sensitive", asBool) || p.Type.Sensitive()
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
	if p.isTask {
		return "the task " + p.Name
	}
	return "the plan " + p.Name
}

func (p *Plan) unknownParameter(pos diag.Pos, name string) diag.Problem {
	problem := diag.Problem{Pos: pos, Cause: fmt.Sprintf("%s has no parameter %q", p.noun(), name), Remedy: "it takes none"}
	var names []string
	for _, parameter := range p.Parameters {
		names = append(names, parameter.Name)
	}
	if len(names) > 0 {
		problem.Remedy = diag.Suggest(name, names)
	}
	return problem
}

// ParseArguments reads name=value words. As in Bolt, a value is JSON if it parses as JSON and
// then fits the parameter's type, and otherwise text. Bind reports what does not fit.
func (p *Plan) ParseArguments(words []string) (value.Fields, error) {
	var problems diag.Problems
	given := value.Fields{}
	for i, word := range words {
		name, text, found := strings.Cut(word, "=")
		if !found {
			// The word itself may be part of a secret that lost its quotes.
			problems.Add(diag.Pos{}, fmt.Sprintf("parameter argument %d has no =", i+1), "write name=value, in quotes if the value has spaces")
			continue
		}
		if _, repeated := given[name]; repeated {
			problems.Add(diag.Pos{}, fmt.Sprintf("the parameter %q is given twice", name), "give it once")
		}
		parameter, _ := p.parameter(name)
		given[name] = parameter.parse(text)
	}
	return given, problems.Err()
}

func (p Parameter) parse(text string) value.Value {
	readings := []value.Value{value.String(text)}
	if decoded, err := value.ParseJSON([]byte(text)); err == nil {
		readings = []value.Value{decoded, value.String(text)}
		// Where text fits too, 1.10 and 1e3 must not lose their spelling.
		if decoded.Kind() == value.KindFloat && decoded.Text() != text {
			slices.Reverse(readings)
		}
		if decoded.Kind() == value.KindInt {
			readings = append(readings, value.Float(float64(decoded.Int())))
		}
	}
	if b, ok := yamlfile.ParseBool(text); ok {
		readings = append(readings, value.Bool(b))
	}
	return readings[max(0, slices.IndexFunc(readings, func(v value.Value) bool { return p.Type.Check(v) == nil }))]
}

// Bind returns a value for every parameter: the given one or, for one that is missing or null,
// the default. Null stays null where the type is declared to allow it. The error is
// diag.Problems, and never shows a sensitive value.
func (p *Plan) Bind(given value.Fields) (value.Fields, error) {
	if p.Program != nil {
		return p.Program.Bind(given)
	}
	var problems diag.Problems
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, known := p.parameter(name); !known {
			problems = append(problems, p.unknownParameter(diag.Pos{}, name))
		}
	}
	bound := make(value.Fields, len(p.Parameters))
	for _, parameter := range p.Parameters {
		v, isGiven := given[parameter.Name]
		if !isGiven || v.IsZero() && !parameter.Type.Optional() {
			if v = parameter.Default; parameter.Required {
				problems.Add(parameter.Pos, fmt.Sprintf("the parameter %q (%s) is required", parameter.Name, parameter.Type), "give it as "+parameter.Name+"=…")
				continue
			}
		}
		if err := parameter.check(v); err != nil {
			problems.Add(parameter.Pos, err.Error(), remedyFor(parameter.Type))
		}
		bound[parameter.Name] = v
	}
	return bound, problems.Err()
}

func remedyFor(t *ptype.Type) string {
	if kind, _ := t.Kind(); kind == value.KindList || kind == value.KindMap {
		return `on the command line, write a list or map as JSON in single quotes: '["a","b"]'`
	}
	return ""
}
