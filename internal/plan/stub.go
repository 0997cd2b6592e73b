package plan

import (
	"errors"

	"starter/internal/diag"
	"starter/internal/expr"
	"starter/internal/value"
)

type Known interface {
	Names() []string
	GroupNames() []string
}
type Parameter struct {
	Name, Description string
	Sensitive         bool
}
type Field[T any] struct{ v T }

func (f Field[T]) IsSet() bool                { return false }
func (f Field[T]) Eval(expr.Scope) (T, error) { return f.v, nil }

type Shell = Field[string]
type Count struct{ n int }

func (c Count) Of(total int) int { return c.n }

type stepReader struct{}

func Locate(arg string) (string, error) { return arg, nil }
func Compile(file string, known Known) (*Plan, diag.Problems) {
	return nil, diag.Problems{{Cause: "the compiler has not landed yet"}}
}
func (p *Plan) ParseArguments(words []string) (value.Fields, error) {
	return nil, errors.ErrUnsupported
}
func (p *Plan) Bind(given value.Fields) (value.Fields, error) { return nil, errors.ErrUnsupported }
func (*Command) read(*stepReader)                             {}
func (*Script) read(*stepReader)                              {}
func (*Upload) read(*stepReader)                              {}
func (*Template) read(*stepReader)                            {}
func (*Content) read(*stepReader)                             {}
func (*Copy) read(*stepReader)                                {}
func (*Download) read(*stepReader)                            {}
func (*Wait) read(*stepReader)                                {}
func (*Reboot) read(*stepReader)                              {}
func (*HTTP) read(*stepReader)                                {}
func (*Terraform) read(*stepReader)                           {}
func (*Lookup) read(*stepReader)                              {}
func (*Guard) read(*stepReader)                               {}
func (*Eval) read(*stepReader)                                {}
func (*Message) read(*stepReader)                             {}
func (*Approve) read(*stepReader)                             {}
func (*Secret) read(*stepReader)                              {}
func (*SubPlan) read(*stepReader)                             {}
func (*Group) read(*stepReader)                               {}
