package puppet

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// Hash keeps its keys in the order in which they were first set. The zero value and a nil *Hash
// are empty. Only its maker calls Set, before anyone else sees it.
type Hash struct {
	keys, values Array
	index        map[Value]int
	extent       extent
	// encoded, if set, has the entries instead.
	encoded *encoded
}

// TypeName implements Value.
func (*Hash) TypeName() string { return "Hash" }

// HashOf makes a hash with its keys in alphabetical order.
func HashOf(fields map[string]Value) *Hash {
	hash := &Hash{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		hash.Set(String(key), fields[key])
	}
	return hash
}

// compositeKey stands for a value that Go cannot compare.
type compositeKey string

func (compositeKey) TypeName() string { return "" }

func hashKey(v Value) Value {
	switch v.(type) {
	case nil, String, Int, Float, Bool:
		return v
	}
	return compositeKey(identity(v))
}

// identity is the same for two values exactly when they are the same key of a hash.
func identity(v Value) string {
	var parts []string
	switch v := v.(type) {
	case Array:
		for _, item := range v {
			parts = append(parts, identity(item))
		}
	case *Hash:
		for key, field := range v.All() {
			parts = append(parts, identity(key)+"=>"+identity(field))
		}
		slices.Sort(parts)
	case Sensitive:
		parts = []string{identity(v.Value)}
	case Object:
		parts = []string{Quote(v.Identity())}
	default:
		parts = []string{Quote(Text(v))}
	}
	return TypeNameOf(v) + "(" + strings.Join(parts, ",") + ")"
}

// Set gives key a value, and returns h. A key that is already there keeps its place.
func (h *Hash) Set(key, v Value) *Hash {
	id := hashKey(key)
	if at, found := h.index[id]; found {
		h.extent.size -= measure(h.values[at]).size
		h.values[at] = v
	} else {
		if h.index == nil {
			h.index = map[Value]int{}
		}
		h.index[id] = len(h.keys)
		h.keys, h.values = append(h.keys, key), append(h.values, v)
		h.extent.include(measure(key))
	}
	h.extent.include(measure(v))
	return h
}

// Lookup returns the value of key, and whether there is one.
func (h *Hash) Lookup(key Value) (Value, bool) {
	h = h.opened()
	if at, found := h.index[hashKey(key)]; found {
		return converted(h.values[at]), true
	}
	return nil, false
}

// Has reports whether key is there, even with undef.
func (h *Hash) Has(key Value) bool {
	_, found := h.opened().index[hashKey(key)]
	return found
}

// Get returns the value of a string key, or undef.
func (h *Hash) Get(key string) Value {
	v, _ := h.Lookup(String(key))
	return v
}

// Len counts the keys.
func (h *Hash) Len() int { return len(h.Keys()) }

// Keys returns the keys in order.
func (h *Hash) Keys() Array { return slices.Clip(h.opened().keys) }

// Values returns the values in order.
func (h *Hash) Values() Array {
	values := slices.Clone(h.opened().values)
	for i, v := range values {
		values[i] = converted(v)
	}
	return slices.Clip(values)
}

// All visits the entries in order.
func (h *Hash) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		opened := h.opened()
		for i, key := range opened.keys {
			if !yield(key, converted(opened.values[i])) {
				return
			}
		}
	}
}

// Pairs returns each entry as [key, value].
func (h *Hash) Pairs() Array {
	pairs := make(Array, 0, h.Len())
	for key, v := range h.All() {
		pairs = append(pairs, Array{key, v})
	}
	return pairs
}

// Merge returns a new hash with the entries of over laid on those of h.
func (h *Hash) Merge(over *Hash) *Hash {
	h = h.opened()
	merged := &Hash{keys: slices.Clone(h.keys), values: slices.Clone(h.values), index: maps.Clone(h.index), extent: h.extent}
	for key, v := range over.All() {
		merged.Set(key, v)
	}
	return merged
}

// DeepMerge is Merge, except that hashes under the same key are merged too, at every depth.
func (h *Hash) DeepMerge(over *Hash) *Hash {
	merged := h.Merge(nil)
	for key, v := range over.All() {
		below, _ := h.Lookup(key)
		lower, isLowerHash := below.(*Hash)
		if upper, isHash := v.(*Hash); isHash && isLowerHash {
			v = lower.DeepMerge(upper)
		}
		merged.Set(key, v)
	}
	return merged
}

// Filter returns a new hash of the entries that keep accepts.
func (h *Hash) Filter(keep func(key, v Value) bool) *Hash {
	kept := &Hash{}
	for key, v := range h.All() {
		if keep(key, v) {
			kept.Set(key, v)
		}
	}
	return kept
}

// SetOf returns a hash whose keys are the items, each once.
func SetOf(items Array) *Hash {
	set := &Hash{}
	for _, item := range items {
		set.Set(item, nil)
	}
	return set
}

// HashFromArray reads [[key, value], ...] or [key, value, ...].
func HashFromArray(items Array) (*Hash, bool) {
	flat := make(Array, 0, 2*len(items))
	for _, item := range items {
		pair, _ := item.(Array)
		if len(pair) != 2 {
			flat = items
			break
		}
		flat = append(flat, pair...)
	}
	hash := &Hash{}
	for i := 0; i+1 < len(flat); i += 2 {
		hash.Set(flat[i], flat[i+1])
	}
	return hash, len(flat)%2 == 0
}

// Flatten returns the items with every array among them, at any depth, replaced by its own items.
func Flatten(items Array) Array { return appendFlat(make(Array, 0, len(items)), items) }

func appendFlat(flat, items Array) Array {
	for _, item := range items {
		if inner, ok := item.(Array); ok {
			flat = appendFlat(flat, inner)
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}
