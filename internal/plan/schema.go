package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
	"starter/internal/plan/outline"
)

// survey holds, for each map of a plan, the keys that the compiler has asked it for.
type survey map[*yamlfile.Node]map[string]*keyShape

// keyShape is what a key may hold. Its zero value allows anything.
type keyShape struct {
	want     string
	kinds    []value.Kind
	choices  []string
	required bool
}

// shape returns the survey's record of a key, or nil if no survey is being made.
func (k *keyReader) shape(key string) *keyShape {
	if k.survey == nil {
		return nil
	}
	if k.survey[k.node] == nil {
		k.survey[k.node] = map[string]*keyShape{}
	}
	if k.survey[k.node][key] == nil {
		k.survey[k.node][key] = &keyShape{}
	}
	return k.survey[k.node][key]
}

// Schema returns a JSON Schema of plans, for editors. It is made by compiling a specimen of each
// kind of step and noting what the compiler asks for, so the two cannot drift apart. It accepts
// every valid plan, and catches unknown keys, missing ones and values of the wrong shape.
func Schema(kinds []Kind) (*jsonschema.Schema, error) {
	all := withContainers(kinds)
	var text strings.Builder
	text.WriteString("starter: 1\nparameters: {p: {}}\nsteps:\n")
	for _, k := range all {
		text.WriteString(k.specimen())
	}
	root, err := yamlfile.Parse("specimen", []byte(text.String()))
	if err != nil {
		return nil, err
	}
	seen := survey{}
	(&source{compiler: &compiler{Options: Options{Kinds: all}, survey: seen}, plan: &Plan{}}).readRoot(root)

	steps := &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{}}
	definitions := map[string]*jsonschema.Schema{"steps": steps}
	for i, node := range root.Get("steps").Items() {
		step := seen.object(node)
		// What the specimen gives is read only if given, and so is optional, but for the kind's own key.
		step.Required = append(slices.DeleteFunc(step.Required, func(key string) bool { return node.Get(key) != nil }), all[i].Key)
		step.Title = all[i].noun()
		if retry := node.Get("retry"); retry != nil {
			definitions["retry"] = seen.object(retry)
			step.Properties["retry"] = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Ref: "#/definitions/retry"}, keyShape{kinds: NumberKinds}.schema()}}
		}
		if all[i].Key == outline.KindGroup {
			step.Properties["steps"] = &jsonschema.Schema{Ref: "#/definitions/steps"}
		}
		steps.Items.AnyOf = append(steps.Items.AnyOf, step)
	}
	parameter := seen.object(root.Get("parameters").Get("p"))
	parameter.Types = append(parameter.Types, "null")

	plan := seen.object(root)
	plan.Schema, plan.Title, plan.Definitions = "http://json-schema.org/draft-07/schema#", "A starter plan", definitions
	plan.Required = append(plan.Required, "starter")
	plan.PatternProperties = map[string]*jsonschema.Schema{"^x-": {}}
	plan.Properties["steps"] = &jsonschema.Schema{Ref: "#/definitions/steps"}
	plan.Properties["parameters"] = &jsonschema.Schema{Types: []string{"object", "null"}, AdditionalProperties: parameter}
	return plan, nil
}

// specimen is a step that gives every key which the compiler reads only where it is given.
func (k *Kind) specimen() string {
	values := map[string]string{"retry": "{}", k.Key: k.Word}
	text := "- for_each:\n"
	for _, key := range append([]string{k.Key}, k.Shared...) {
		text += fmt.Sprintf("  %s: %s\n", key, values[key])
	}
	return text
}

func (s survey) object(node *yamlfile.Node) *jsonschema.Schema {
	object := &jsonschema.Schema{
		Types: []string{"object"}, Properties: map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for key, shape := range s[node] {
		if object.Properties[key] = shape.schema(); shape.required {
			object.Required = append(object.Required, key)
		}
	}
	slices.Sort(object.Required)
	return object
}

var jsonTypes = map[value.Kind]string{value.KindInt: "number", value.KindFloat: "number", value.KindBool: "boolean", value.KindList: "array", value.KindMap: "object"}

func (s keyShape) schema() *jsonschema.Schema {
	// The choices are not an enum, since letter case is free.
	schema := &jsonschema.Schema{Description: s.want, Examples: lists.Map(s.choices, func(choice string) any { return choice })}
	if s.kinds == nil {
		return schema
	}
	// Text fits everywhere, since it may be an expression.
	schema.Types = []string{"string"}
	kinds := s.kinds
	if slices.Contains(kinds, value.KindString) {
		// A scalar is read as it was typed, so `mode: 0644` is text to us, and a number to an editor.
		kinds = append([]value.Kind{value.KindInt, value.KindBool}, kinds...)
	}
	for _, kind := range kinds {
		if name := jsonTypes[kind]; name != "" && !slices.Contains(schema.Types, name) {
			schema.Types = append(schema.Types, name)
		}
	}
	return schema
}
