package expr

import (
	"errors"

	"starter/internal/value"
)

// Expr is a compiled expression.
type Expr struct{ source string }

// Eval computes the value.
func (e *Expr) Eval(Scope) (value.Value, error) { return value.Value{}, errors.ErrUnsupported }

// Bool computes a condition.
func (e *Expr) Bool(Scope) (bool, error) { return false, errors.ErrUnsupported }

// Source is the text.
func (e *Expr) Source() string { return e.source }

// Explain gives the values compared.
func (e *Expr) Explain(Scope) []string { return nil }

// Render fills a template file.
func Render(file string, source []byte, scope Scope) ([]byte, error) {
	return nil, errors.ErrUnsupported
}
