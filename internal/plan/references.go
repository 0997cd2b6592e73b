package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"starter/internal/base/diag"
	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
	"starter/internal/plan/ptype"
)

// This file reads parameter files, and the `_plugin` references in them.

// Answer is what a reference stands for.
type Answer struct {
	Value  value.Value `json:"value"`
	Secret bool        `json:"secret,omitempty"`
}

// Resolver answers a reference.
type Resolver func(reference *yamlfile.Node) (Answer, error)

// ReadParameters gives the files' values, each read for its type. Bind reports what does not fit.
func (p *Plan) ReadParameters(files ParameterFiles) (value.Fields, error) {
	given, _, err := p.ReadReferences(files, nil)
	return given, err
}

// ReadReferences is ReadParameters with each reference resolved. It also names the parameters that have a secret in them.
func (p *Plan) ReadReferences(files ParameterFiles, resolve Resolver) (given value.Fields, secret []string, _ error) {
	r := &parameterReader{plan: p, given: value.Fields{}}
	for _, file := range files {
		if r.resolve = resolve; file.Inline {
			r.resolve = nil
		}
		r.readFile(file)
	}
	return r.given, r.secret, r.problems.Err()
}

// CheckParameterName fails unless the plan has this parameter.
func (p *Plan) CheckParameterName(pos diag.Pos, name string) error {
	if _, known := p.parameter(name); !known {
		return p.unknownParameter(pos, name)
	}
	return nil
}

type parameterReader struct {
	plan     *Plan
	resolve  Resolver
	given    value.Fields
	secret   []string
	problems diag.Problems
}

func (r *parameterReader) isReference(node *yamlfile.Node) bool {
	return r.resolve != nil && node.Get("_plugin") != nil
}

func (r *parameterReader) answer(reference *yamlfile.Node) Answer {
	answer, err := r.resolve(reference)
	r.problems.AddError(reference.Pos, err)
	return answer
}

func (r *parameterReader) readFile(file ParameterFile) {
	document, err := yamlfile.Parse(file.Name, file.Text)
	r.problems.AddError(diag.Pos{}, err)
	var whole Answer
	entries := document.Entries()
	if r.isReference(document) {
		whole, entries = r.answer(document), nil
	}
	if kind := cmp.Or(whole.Value.Kind(), document.Kind()); kind != value.KindMap && kind != value.KindNull {
		r.problems.Add(document.Pos, "parameters must be a map of names to values", `write {"name": "value"}, or @FILE for a file`)
		return
	}
	for _, name := range whole.Value.Keys() {
		if parameter, known := r.plan.parameter(name); known || !file.Shared {
			r.given[name] = r.take(name, parameter.Type, Answer{whole.Value.Get(name), whole.Secret})
		}
	}
	var seen []string
	for _, entry := range entries {
		if slices.Contains(seen, entry.Key) {
			r.problems.Add(entry.KeyPos, fmt.Sprintf("the parameter %q is given twice", entry.Key), "give it once")
		}
		seen = append(seen, entry.Key)
		if parameter, known := r.plan.parameter(entry.Key); known || !file.Shared {
			r.given[entry.Key] = r.read(entry.Key, parameter.Type, entry.Value)
		}
	}
}

func (r *parameterReader) read(name string, t *ptype.Type, node *yamlfile.Node) value.Value {
	switch kind := node.Kind(); {
	case r.isReference(node):
		return r.take(name, t, r.answer(node))
	case kind == value.KindList:
		items := make([]value.Value, len(node.Items()))
		for i, item := range node.Items() {
			items[i] = r.read(name, t.Part(kind, strconv.Itoa(i)), item)
		}
		return value.List(items...)
	case kind == value.KindMap:
		fields := value.Fields{}
		for _, entry := range node.Entries() {
			fields[entry.Key] = r.read(name, t.Part(kind, entry.Key), entry.Value)
		}
		return value.Map(fields)
	}
	return t.Read(node)
}

// take reads a scalar that does not fit as a word on the command line would be, since most plugins give only text.
func (r *parameterReader) take(name string, t *ptype.Type, answer Answer) value.Value {
	if answer.Secret {
		r.secret = append(r.secret, name)
	}
	if v := answer.Value; t.Check(v) != nil && !v.IsZero() && v.Kind() != value.KindList && v.Kind() != value.KindMap {
		return t.ReadArgument(v.Text())
	}
	return answer.Value
}
