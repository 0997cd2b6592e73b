package plan

import (
	"fmt"

	"starter/internal/diag"
	"starter/internal/value"
	"starter/internal/yamlfile"
)

// ParameterFile is parameters as JSON or YAML. It stays text until the plan is known, since what a
// value without quotes means depends on its parameter's type.
type ParameterFile struct {
	Name string `json:"name"`
	Text []byte `json:"text"`
}

// ReadParameters gives a file's values, each read for its type. Bind reports what does not fit.
func (p *Plan) ReadParameters(file ParameterFile) (value.Fields, error) {
	document, err := yamlfile.Parse(file.Name, file.Text)
	if err != nil {
		return nil, err
	}
	if kind := document.Kind(); kind != value.KindMap && kind != value.KindNull {
		return nil, diag.Problem{Pos: document.Pos, Cause: "parameters must be a map of names to values", Remedy: `write {"name": "value"}, or @FILE for a file`}
	}
	var problems diag.Problems
	given := value.Fields{}
	for _, entry := range document.Entries() {
		if _, repeated := given[entry.Key]; repeated {
			problems.Add(entry.KeyPos, fmt.Sprintf("the parameter %q is given twice", entry.Key), "give it once")
		}
		parameter, _ := p.parameter(entry.Key)
		given[entry.Key] = parameter.Type.Read(entry.Value)
	}
	return given, problems.Err()
}
