// Package help describes the steps and keys of plans, for `starter help` and the reference. The
// compiler says which there are, and keys.yaml says what they mean.
package help

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"starter/internal/plan"
)

//go:embed keys.yaml
var written []byte

// meanings has a description for each key of a map.
type meanings map[string]string

type step struct {
	Does, Example, Gives, See string
	Keys                      meanings
}

// Reference holds Markdown that also reads well in a terminal.
type Reference struct {
	// Steps has a section for each kind of step, and Shared a line for each key that several kinds take.
	Steps, Shared map[string]string
	// Plan, Parameter and Retry list the keys of those maps.
	Plan, Parameter, Retry string
}

// Describe fails unless keys.yaml describes exactly the kinds and keys that the compiler accepts.
func Describe(kinds []plan.Kind) (Reference, error) {
	var text struct {
		Plan, Parameter, Shared, Retry meanings
		Steps                          map[string]step
	}
	schema, err := plan.Schema(kinds)
	if err := errors.Join(err, yaml.Unmarshal(written, &text)); err != nil {
		return Reference{}, err
	}
	var d describer
	reference := Reference{
		Steps: map[string]string{}, Shared: map[string]string{},
		Plan:      d.list("a plan", schema, text.Plan),
		Parameter: d.list("a parameter", schema.Properties["parameters"].AdditionalProperties, text.Parameter),
		Retry:     d.list("retry", schema.Definitions["retry"], text.Retry),
	}
	byKind := stepsOf(schema)
	d.compare("the kinds of step", slices.Collect(maps.Keys(byKind)), slices.Collect(maps.Keys(text.Steps)))
	for name, own := range byKind {
		var shared []string
		for key, meaning := range text.Shared {
			if own.Properties[key] != nil {
				shared, reference.Shared[key] = append(shared, key), fmt.Sprintf("- `%s`: %s\n", key, meaning)
				delete(own.Properties, key)
			}
		}
		delete(own.Properties, name)
		reference.Steps[name] = text.Steps[name].section(d.list(name, own, text.Steps[name].Keys), shared)
	}
	d.compare("the shared keys", slices.Collect(maps.Keys(reference.Shared)), slices.Collect(maps.Keys(text.Shared)))
	return reference, d.err
}

// stepsOf returns the schema of each kind of step, by its key. The two forms of `wait` become one.
func stepsOf(schema *jsonschema.Schema) map[string]*jsonschema.Schema {
	byKind := map[string]*jsonschema.Schema{}
	for _, form := range schema.Definitions["steps"].Items.AnyOf {
		name := form.Required[len(form.Required)-1] // Schema puts the kind's own key last
		if other := byKind[name]; other != nil {
			maps.Copy(form.Properties, other.Properties)
		}
		byKind[name] = form
	}
	return byKind
}

func (s step) section(keys string, shared []string) string {
	text := fmt.Sprintf("%s\n\n```yaml\n%s\n```\n\n", s.Does, strings.TrimSpace(s.Example))
	if keys != "" {
		text += keys + "\n"
	}
	if s.Gives != "" {
		text += "Gives " + s.Gives + "\n\n"
	}
	slices.Sort(shared)
	text += "Shared keys: `" + strings.Join(shared, "`, `") + "`.\n"
	if s.See != "" {
		text += fmt.Sprintf("\nSee [%s](%[1]s).\n", s.See)
	}
	return text
}

// describer collects every difference between the compiler and keys.yaml.
type describer struct{ err error }

func (d *describer) compare(what string, accepted, described []string) {
	slices.Sort(accepted)
	if slices.Sort(described); !slices.Equal(accepted, described) {
		d.err = errors.Join(d.err, fmt.Errorf("for %s, the compiler accepts %v, and internal/steps/help/keys.yaml describes %v", what, accepted, described))
	}
}

// list describes the keys of a map, the required ones first.
func (d *describer) list(what string, object *jsonschema.Schema, described meanings) string {
	keys := slices.Sorted(maps.Keys(described))
	d.compare(what, slices.Collect(maps.Keys(object.Properties)), keys)
	var required, optional string
	for _, key := range keys {
		if slices.Contains(object.Required, key) {
			required += fmt.Sprintf("- `%s` (required): %s\n", key, described[key])
		} else {
			optional += fmt.Sprintf("- `%s`: %s\n", key, described[key])
		}
	}
	return required + optional
}
