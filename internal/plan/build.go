package plan

import "starter/internal/expr"

// Constant is a field that holds v, for steps that are built from Go values. As a Shell, the text
// is taken as it is.
func Constant[T any](v T) Field[T] {
	return Field[T]{constant: true, eval: func(expr.Scope) (T, error) { return v, nil }}
}

// Computed is a field whose value is worked out where the step needs it: for most keys, on each host.
func Computed[T any](compute func(expr.Scope) (T, error)) Field[T] { return Field[T]{eval: compute} }

// IsVariableName reports whether a shell can export name.
func IsVariableName(name string) bool { return identifier.MatchString(name) }
