package expr

import (
	"reflect"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"starter/internal/base/value"
)

// encodedMap shows a map that is held as text. It holds nothing decoded, so that a filter which
// keeps most rows of a large output takes little memory.
type encodedMap struct{ data *value.Value }

func (m encodedMap) open() traits.Mapper { return types.NewDynamicMap(adapter{}, m.data.Map()) }

func (m encodedMap) Contains(key ref.Val) ref.Val                { return m.open().Contains(key) }
func (m encodedMap) ConvertToNative(t reflect.Type) (any, error) { return m.open().ConvertToNative(t) }
func (m encodedMap) ConvertToType(t ref.Type) ref.Val            { return m.open().ConvertToType(t) }
func (m encodedMap) Equal(other ref.Val) ref.Val                 { return m.open().Equal(other) }
func (m encodedMap) Find(key ref.Val) (ref.Val, bool)            { return m.open().Find(key) }
func (m encodedMap) Get(key ref.Val) ref.Val                     { return m.open().Get(key) }
func (m encodedMap) Iterator() traits.Iterator                   { return m.open().Iterator() }
func (m encodedMap) Size() ref.Val                               { return m.open().Size() }
func (m encodedMap) Type() ref.Type                              { return types.MapType }
func (m encodedMap) Value() any                                  { return m.data.Map() }
