// Package memo has maps that are safe for concurrent use and make each entry once.
package memo

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Table makes its entries under a lock, so they must be quick to make. The zero value is ready.
type Table[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]V
}

// Get returns the entry for key, or the zero value.
func (t *Table[K, V]) Get(key K) V {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.entries[key]
}

// Obtain returns the entry for key, calling create if there is none. create must not use t.
func (t *Table[K, V]) Obtain(key K, create func() V) V {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry, found := t.entries[key]
	if !found {
		if t.entries == nil {
			t.entries = map[K]V{}
		}
		entry = create()
		t.entries[key] = entry
	}
	return entry
}

// Values returns the entries, in no order.
func (t *Table[K, V]) Values() []V {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.entries))
}

// Remove forgets the entry for key.
func (t *Table[K, V]) Remove(key K) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.entries, key)
}

// Once is for entries that are slow to make, or may fail. The zero value is ready.
type Once[K comparable, V any] struct {
	Table[K, func() (V, error)]
}

// Do returns what compute gave for key the first time. Callers of one key wait together.
func (o *Once[K, V]) Do(key K, compute func() (V, error)) (V, error) {
	return o.Obtain(key, func() func() (V, error) { return sync.OnceValues(compute) })()
}

// Retrying is Once for entries whose failure is not kept: the next caller tries for itself. The zero value is ready.
type Retrying[K comparable, V any] struct {
	entries Table[K, *retried[V]]
}

type retried[V any] struct {
	sync.Mutex
	value V
	made  atomic.Bool
}

// Do returns what compute gave for key the first time that it succeeded. Callers of one key take turns.
func (r *Retrying[K, V]) Do(key K, compute func() (V, error)) (_ V, err error) {
	entry := r.entries.Obtain(key, func() *retried[V] { return new(retried[V]) })
	entry.Lock()
	defer entry.Unlock()
	if !entry.made.Load() {
		entry.value, err = compute()
		entry.made.Store(err == nil)
	}
	return entry.value, err
}

// Has reports whether Do has succeeded for key. It waits for no call that is under way.
func (r *Retrying[K, V]) Has(key K) bool {
	entry := r.entries.Get(key)
	return entry != nil && entry.made.Load()
}
