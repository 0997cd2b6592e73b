package library

import (
	"fmt"
	"strings"

	"starter/internal/puppet"
)

// Reference lists functions as a Markdown table, for the manual.
func Reference(functions []puppet.Function) string {
	lambdas := map[puppet.LambdaUse]string{puppet.OptionalLambda: ", perhaps with a lambda", puppet.NeedsLambda: " with a lambda"}
	var table strings.Builder
	table.WriteString("| Function | Result |\n|---|---|\n")
	for _, f := range functions {
		fmt.Fprintf(&table, "| `%s(%s)`%s | %s |\n", f.Name, strings.ReplaceAll(f.Params, "|", `\|`), lambdas[f.Lambda], f.Doc)
	}
	return table.String()
}
