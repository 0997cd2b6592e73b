package hiera

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starter/internal/puppet"
)

type strategy struct {
	name           string
	knockout       string
	sortArrays     bool
	mergeHashItems bool
}

func strategyOf(merge puppet.Value) (strategy, error) {
	options, isHash := merge.(*puppet.Hash)
	if isHash {
		merge = options.Get("strategy")
	}
	s := strategy{
		name:           cmp.Or(puppet.Text(merge), "first"),
		knockout:       puppet.Text(options.Get("knockout_prefix")),
		sortArrays:     puppet.Truthy(options.Get("sort_merged_arrays")),
		mergeHashItems: puppet.Truthy(options.Get("merge_hash_arrays")),
	}
	for _, key := range options.Keys() {
		if !slices.Contains([]string{"strategy", "knockout_prefix", "sort_merged_arrays", "merge_hash_arrays"}, puppet.Text(key)) {
			return s, fmt.Errorf("the merge option %s is not supported", puppet.Inspect(key))
		}
	}
	if !slices.Contains([]string{"first", "unique", "hash", "deep"}, s.name) {
		return s, fmt.Errorf("unknown merge strategy %q; use first, unique, hash or deep", s.name)
	}
	return s, nil
}

// merge joins values, of which the first is the strongest.
func (s strategy) merge(values puppet.Array) (puppet.Value, error) {
	if s.name == "unique" {
		if slices.ContainsFunc(values[1:], isHash) {
			return nil, fmt.Errorf("a unique merge cannot join a Hash")
		}
		return puppet.SetOf(puppet.Flatten(values)).Keys(), nil
	}
	merged := values[0]
	for _, weaker := range values[1:] {
		switch {
		case s.name == "deep":
			merged = s.deep(merged, weaker)
		case isHash(merged) && isHash(weaker):
			merged = weaker.(*puppet.Hash).Merge(merged.(*puppet.Hash))
		default:
			return nil, fmt.Errorf("a hash merge cannot join %s and %s", puppet.Describe(merged), puppet.Describe(weaker))
		}
	}
	return merged, nil
}

func isHash(v puppet.Value) bool {
	_, ok := v.(*puppet.Hash)
	return ok
}

func (s strategy) deep(stronger, weaker puppet.Value) puppet.Value {
	switch stronger := stronger.(type) {
	case nil:
		return weaker
	case *puppet.Hash:
		if weaker, ok := weaker.(*puppet.Hash); ok {
			merged := weaker.Merge(nil)
			for key, v := range stronger.All() {
				below, _ := weaker.Lookup(key)
				merged.Set(key, s.deep(v, below))
			}
			return merged
		}
	case puppet.Array:
		if weaker, ok := weaker.(puppet.Array); ok {
			return s.deepArrays(stronger, weaker)
		}
		return slices.DeleteFunc(slices.Clone(stronger), s.knocksOut)
	}
	if s.knocksOut(stronger) {
		return puppet.String("")
	}
	return stronger
}

func (s strategy) knocksOut(v puppet.Value) bool {
	text, _ := v.(puppet.String)
	return s.knockout != "" && strings.HasPrefix(string(text), s.knockout)
}

func (s strategy) deepArrays(stronger, weaker puppet.Array) puppet.Array {
	if both := slices.Concat(weaker, stronger); s.mergeHashItems && !slices.ContainsFunc(both, func(v puppet.Value) bool { return !isHash(v) }) {
		merged := slices.Clone(weaker)
		for i, item := range stronger {
			if i < len(weaker) {
				merged[i] = s.deep(item, weaker[i])
			} else {
				merged = append(merged, item)
			}
		}
		return merged
	}
	var added puppet.Array
	removed := &puppet.Hash{}
	for _, item := range stronger {
		if !s.knocksOut(item) {
			added = append(added, item)
		} else if name := strings.TrimPrefix(puppet.Text(item), s.knockout); name == "" {
			weaker = nil
		} else {
			removed.Set(puppet.String(name), nil).Set(item, nil)
		}
	}
	merged := puppet.SetOf(append(slices.DeleteFunc(slices.Clone(weaker), removed.Has), added...)).Keys()
	if s.sortArrays {
		slices.SortStableFunc(merged, func(a, b puppet.Value) int {
			x, _ := puppet.AsFloat(a)
			y, _ := puppet.AsFloat(b)
			return cmp.Or(cmp.Compare(x, y), cmp.Compare(puppet.Text(a), puppet.Text(b)))
		})
	}
	return merged
}
