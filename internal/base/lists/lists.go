// Package lists has the operations on slices that the standard library lacks.
package lists

import "slices"

// Unique returns the items without their repeats, in the order in which each first comes.
func Unique[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

// Map returns what convert gives for each item. It is nil if there are none.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// TryMap is Map for a conversion that may fail. It stops at the first error.
func TryMap[T, U any](items []T, convert func(T) (U, error)) (converted []U, err error) {
	converted = make([]U, len(items))
	for i, item := range items {
		if converted[i], err = convert(item); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// Filter returns the items that fit, in a new slice.
func Filter[T any](items []T, fits func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !fits(item) })
}

// Set returns a map that is true for each of the items.
func Set[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
