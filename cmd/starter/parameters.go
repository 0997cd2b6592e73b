package main

import (
	"io"
	"os"
	"strings"

	"starter/internal/diag"
	"starter/internal/value"
	"starter/internal/yamlfile"
)

// readParameters reads what --params gives: JSON, @FILE, or - for standard input.
func readParameters(argument string) (value.Fields, error) {
	var document *yamlfile.Node
	var err error
	switch file, isFile := strings.CutPrefix(argument, "@"); {
	case argument == "":
		return value.Fields{}, nil
	case isFile:
		document, err = yamlfile.Load(file)
	case argument == "-":
		var text []byte
		if text, err = io.ReadAll(io.LimitReader(os.Stdin, yamlfile.MaxBytes+1)); err == nil {
			document, err = yamlfile.Parse("standard input", text)
		}
	default:
		document, err = yamlfile.Parse("--params", []byte(argument))
	}
	if err != nil {
		return nil, err
	}
	if kind := document.Kind(); kind != value.KindMap && kind != value.KindNull {
		return nil, diag.Problem{Pos: document.Pos, Cause: "parameters must be a map of names to values", Remedy: `write {"name": "value"}, or @FILE for a file`}
	}
	return document.Value().Map(), nil
}
