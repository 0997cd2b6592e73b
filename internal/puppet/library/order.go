package library

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"starter/internal/puppet"
	"starter/internal/puppet/version"
)

func orderFunctions() []function {
	extreme := func(name, doc string, pick func(array, func(a, b val) int) val) function {
		return mayTakeLambda(define(name, "$first, *$more", doc, func(c *call) (val, error) {
			items := c.Args
			if len(items) == 1 && is[array](items[0]) {
				if items = c.Array(0); len(items) == 0 {
					return nil, nil
				}
			}
			order := ordering{call: c, numeric: true}
			found := pick(items, order.compare)
			return found, order.err
		}))
	}
	return []function{
		mayTakeLambda(define("sort", "Variant[Array, String] $items", "Sorts, by a lambda that compares two items if there is one.", func(c *call) (val, error) {
			return rearrange(c.Args[0], func(items array) (array, error) {
				order := ordering{call: c}
				items = slices.SortedStableFunc(slices.Values(items), order.compare)
				return items, order.err
			})
		})),
		extreme("max", "The greatest of the values, or of one array.", slices.MaxFunc[array]),
		extreme("min", "The least of the values, or of one array.", slices.MinFunc[array]),
		define("compare", "String $a, String $b, Boolean $ignore_case", "-1, 0 or 1, as $a is less than, equal to or greater than $b.", func(c *call) (val, error) {
			if puppet.Truthy(c.Args[2]) {
				return c.Invoke("compare", c.Args[:2]...)
			}
			return integer(cmp.Compare(c.Str(0), c.Str(1))), nil
		}),
		define("compare", "$a, $b", "The same, as `<` orders them.", func(c *call) (val, error) {
			order, err := puppet.Compare(c.Args[0], c.Args[1])
			return integer(order), err
		}),
		total("versioncmp", "String $a, String $b, Boolean $ignore_trailing_zeroes = false", "-1, 0 or 1, as version $a is older than, equal to or newer than $b.", func(c *call) val {
			a, b := c.Str(0), c.Str(1)
			if puppet.Truthy(c.Args[2]) {
				a, b = trimZeroes(a), trimZeroes(b)
			}
			return integer(version.Compare(a, b))
		}),
	}
}

func trimZeroes(text string) string {
	release, _, _ := strings.Cut(text, "-")
	trimmed := release
	for strings.HasSuffix(trimmed, ".0") {
		trimmed = strings.TrimSuffix(trimmed, ".0")
	}
	return trimmed + text[len(release):]
}

// rearrange applies to an array, or to the characters of a string.
func rearrange(v val, change func(array) (array, error)) (val, error) {
	items, err := puppet.Items(v)
	if err == nil {
		items, err = change(items)
	}
	if err != nil || !is[str](v) {
		return items, err
	}
	return join(items, "")
}

// ordering compares for sort, min and max, and keeps the first error.
type ordering struct {
	call *call
	// numeric compares strings that spell numbers as those numbers.
	numeric bool
	err     error
}

func (o *ordering) compare(a, b val) int {
	if o.err != nil {
		return 0
	}
	if o.call.Lambda != nil {
		result, err := o.call.Yield(a, b)
		order, ok := puppet.AsFloat(result)
		if o.err = err; !ok && err == nil {
			o.err = errors.New("a lambda that compares must give a number")
		}
		return cmp.Compare(order, 0)
	}
	if o.numeric {
		x, errX := toNumber(a)
		if y, errY := toNumber(b); errX == nil && errY == nil {
			a, b = x, y
		}
	}
	switch {
	case is[str](a) && is[str](b):
		return cmp.Compare(a.(str), b.(str))
	case is[array](a) && is[array](b):
		return slices.CompareFunc(a.(array), b.(array), o.compare)
	case puppet.Same(a, b):
		return 0
	}
	order, err := puppet.Compare(a, b)
	o.err = err
	return order
}
