package main

import (
	"io"
	"os"
	"strings"

	"starter/internal/diag"
	"starter/internal/plan"
	"starter/internal/yamlfile"
)

// readParameters reads what --params gives: JSON, @FILE, or - for standard input. It reads little
// more than the parser's limit, which the parser then reports.
func readParameters(argument string) (plan.ParameterFile, error) {
	name, isFile := strings.CutPrefix(argument, "@")
	from := os.Stdin
	switch {
	case isFile:
		var err error
		if from, err = os.Open(name); err != nil {
			return plan.ParameterFile{}, diag.Problem{Cause: "cannot read the parameters: " + err.Error()}
		}
		defer func() { _ = from.Close() }()
	case argument == "-":
		name = "standard input"
	default:
		return plan.ParameterFile{Name: "--params", Text: []byte(argument)}, nil
	}
	text, err := io.ReadAll(io.LimitReader(from, yamlfile.MaxBytes+1))
	if err != nil {
		return plan.ParameterFile{}, diag.At(diag.Pos{File: name}, err)
	}
	return plan.ParameterFile{Name: name, Text: text}, nil
}
