package puppet

import (
	"sync"

	"starter/internal/base/value"
)

// encoded is a list or map of a large JSON document, which is converted only as far as it is read.
// It stands among a hash's values, or for all its entries, and the hash's methods convert it.
type encoded struct {
	data value.Value
	// kept is nil for a small part, which is converted anew for each reading.
	kept func() Value
}

func (*encoded) TypeName() string { return "" }

func newEncoded(data value.Value) *encoded {
	e := &encoded{data: data}
	if len(data.Encoded()) >= value.SmallPart {
		e.kept = sync.OnceValue((&encoded{data: data}).open)
	}
	return e
}

// FromEncoded is FromData, except that a map which is held as text keeps the order of its keys.
func FromEncoded(data value.Value) Value {
	switch {
	case data.Encoded() == "":
		return FromData(data)
	case data.Kind() == value.KindMap:
		return &Hash{encoded: newEncoded(data), extent: extent{size: len(data.Encoded())}}
	}
	items := Array{}
	for item := range data.Items() {
		items = append(items, FromEncoded(item))
	}
	return items
}

// SetEncoded is Set for what FromEncoded would give, which is not converted until it is read.
func (h *Hash) SetEncoded(key string, data value.Value) *Hash {
	if data.Encoded() != "" && data.Kind() == value.KindList {
		return h.Set(String(key), newEncoded(data))
	}
	return h.Set(String(key), FromEncoded(data))
}

func (e *encoded) open() Value {
	switch {
	case e.kept != nil:
		return e.kept()
	case e.data.Kind() == value.KindList:
		return FromEncoded(e.data)
	}
	hash := &Hash{}
	for key, field := range e.data.Entries() {
		hash.SetEncoded(key, field)
	}
	return hash
}

// opened returns a hash that has h's entries in its own fields. It is never nil.
func (h *Hash) opened() *Hash {
	switch {
	case h == nil:
		return &Hash{}
	case h.encoded != nil:
		return h.encoded.open().(*Hash)
	}
	return h
}

// converted returns one of a hash's values as code may see it.
func converted(v Value) Value {
	if e, isEncoded := v.(*encoded); isEncoded {
		return e.open()
	}
	return v
}
