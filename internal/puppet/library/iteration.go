package library

import (
	"errors"
	"slices"

	"starter/internal/puppet"
)

func iterationFunctions() []function {
	over := func(name, doc string, run func(*call) (val, error)) function {
		return needsLambda(define(name, "Iterable $items", doc, run))
	}
	return []function{
		over("each", "Calls the lambda for each item, or each index and item.", func(c *call) (val, error) {
			return c.Args[0], visit(c, func(_, _ val) bool { return true })
		}),
		over("map", "The array of what the lambda gives for each item.", func(c *call) (val, error) {
			results := array{}
			err := visit(c, func(_, result val) bool { results = append(results, result); return true })
			return results, err
		}),
		over("filter", "The items for which the lambda is true.", func(c *call) (val, error) {
			kept, _, err := partition(c)
			if is[*hash](c.Args[0]) {
				entries, _ := puppet.HashFromArray(kept)
				return entries, err
			}
			return kept, err
		}),
		over("partition", "The items for which the lambda is true, and then the others.", func(c *call) (val, error) {
			kept, others, err := partition(c)
			return array{kept, others}, err
		}),
		over("any", "Whether the lambda is true for some item.", func(c *call) (val, error) {
			found := false
			err := visit(c, func(_, result val) bool { found = puppet.Truthy(result); return !found })
			return boolean(found), err
		}),
		over("all", "Whether the lambda is true for every item.", func(c *call) (val, error) {
			holds := true
			err := visit(c, func(_, result val) bool { holds = puppet.Truthy(result); return holds })
			return boolean(holds), err
		}),
		over("group_by", "A hash from each value of the lambda to the items that gave it.", groupBy),
		over("index", "The index or key of the first item for which the lambda is true.", indexWhere),
		needsLambda(define("reduce", "Iterable $items, *$start", "Folds the items into one value.", reduce)),
		mayTakeLambda(define("reverse_each", "Iterable $items", "Goes through the items backwards.", func(c *call) (val, error) {
			items, err := puppet.Items(c.Args[0])
			if err != nil {
				return nil, err
			}
			return iterate(c, reversed(items))
		})),
		mayTakeLambda(define("step", "Iterable $items, Integer[1] $step", "Goes through every nth item.", func(c *call) (val, error) {
			items, err := puppet.Items(c.Args[0])
			if err != nil {
				return nil, err
			}
			return iterate(c, puppet.ArrayOf(chunks(items, c.Int(1)), func(chunk array) val { return chunk[0] }))
		})),
		mayTakeLambda(define("slice", "Iterable $items, Integer[1] $size", "Cuts the items into arrays of a size.", slice)),
	}
}

// visit calls the lambda for each item, until seen returns false or the lambda breaks.
func visit(c *call, seen func(item, result val) bool) error {
	items, err := puppet.Items(c.Args[0])
	if err != nil {
		return err
	}
	if count := c.Lambda.Parameters(); count < 1 || count > 2 {
		return errors.New("the lambda of " + c.Name + " must have one or two parameters")
	}
	for i, item := range items {
		args := array{item}
		if c.Lambda.Parameters() == 2 || c.Lambda.TakesRest() {
			if args = (array{integer(i), item}); is[*hash](c.Args[0]) {
				args = item.(array)
			}
		}
		result, err := c.Yield(args...)
		if err != nil {
			return unlessBreak(err)
		}
		if !seen(item, result) {
			break
		}
	}
	return nil
}

func unlessBreak(err error) error {
	if puppet.IsBreak(err) {
		return nil
	}
	return err
}

func partition(c *call) (kept, others array, err error) {
	err = visit(c, func(item, result val) bool {
		if puppet.Truthy(result) {
			kept = append(kept, item)
		} else {
			others = append(others, item)
		}
		return true
	})
	return kept, others, err
}

func groupBy(c *call) (val, error) {
	var keys, items array
	err := visit(c, func(item, key val) bool {
		keys, items = append(keys, key), append(items, item)
		return true
	})
	return gather(keys, items), err
}

// gather returns a hash from each key to the items at the indexes that have it.
func gather(keys, items array) *hash {
	places := &hash{}
	var members []array
	for i, key := range keys {
		if !places.Has(key) {
			places.Set(key, integer(len(members)))
			members = append(members, nil)
		}
		at, _ := places.Lookup(key)
		members[at.(integer)] = append(members[at.(integer)], items[i])
	}
	gathered := &hash{}
	for i, key := range places.Keys() {
		gathered.Set(key, members[i])
	}
	return gathered
}

func indexWhere(c *call) (val, error) {
	entries, isHash := c.Args[0].(*hash)
	if isHash && c.Lambda.Parameters() == 1 {
		c.Args = array{entries.Values()}
	}
	var found val
	i := 0
	err := visit(c, func(_, result val) bool {
		if puppet.Truthy(result) {
			if found = integer(i); isHash {
				found = entries.Keys()[i]
			}
			return false
		}
		i++
		return true
	})
	return found, err
}

func reduce(c *call) (val, error) {
	items, err := puppet.Items(c.Args[0])
	if len(c.Args) > 2 {
		return nil, errors.New("reduce takes one value to start from")
	}
	if items = slices.Concat(c.Args[1:], items); err != nil || len(items) == 0 {
		return nil, err
	}
	memo := items[0]
	for _, item := range items[1:] {
		next, err := c.Yield(memo, item)
		if err != nil {
			return memo, unlessBreak(err)
		}
		memo = next
	}
	return memo, nil
}

func iterate(c *call, items array) (val, error) {
	if c.Lambda == nil {
		return puppet.Iterator(items), nil
	}
	c.Args = array{items}
	return nil, visit(c, func(_, _ val) bool { return true })
}

func reversed[S ~[]E, E comparable](items S) S {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

func chunks(items array, size integer) []array {
	return slices.Collect(slices.Chunk(items, int(min(size, integer(len(items)+1)))))
}

func slice(c *call) (val, error) {
	items, err := puppet.Items(c.Args[0])
	if err != nil {
		return nil, err
	}
	pieces := chunks(items, c.Int(1))
	if c.Lambda == nil {
		return puppet.ArrayOf(pieces, func(piece array) val { return piece }), nil
	}
	count := c.Lambda.Parameters()
	if count != 1 && integer(count) != c.Int(1) {
		return nil, errors.New("the lambda of slice must have one parameter, or one for each item of a slice")
	}
	var filler val
	if is[*hash](c.Args[0]) {
		filler = array{}
	}
	for _, piece := range pieces {
		args := array{piece}
		if count > 1 {
			args = slices.Concat(piece, slices.Repeat(array{filler}, count-len(piece)))
		}
		if _, err := c.Yield(args...); err != nil {
			return c.Args[0], unlessBreak(err)
		}
	}
	return c.Args[0], nil
}
