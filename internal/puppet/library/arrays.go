package library

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"starter/internal/puppet"
)

func arrayFunctions() []function {
	const sized = "Variant[Collection, String, Binary] $value"
	return []function{
		total("length", sized, "How many items, keys or characters there are.", func(c *call) val { return length(c.Args[0]) }),
		total("size", sized, "The same as `length`.", func(c *call) val { return length(c.Args[0]) }),
		total("empty", "Variant[Collection, String, Binary, Numeric, Undef, Sensitive[String]] $value", "Whether it is undef, or has no items or characters.", func(c *call) val {
			_, isNumber := puppet.AsFloat(c.Args[0])
			return boolean(!isNumber && length(puppet.Unwrap(c.Args[0])) == 0)
		}),
		define("first", "Array $items", "The first item, or undef.", func(c *call) (val, error) { return puppet.Index(c.Args[0], integer(0)) }),
		define("last", "Array $items", "The last item, or undef.", func(c *call) (val, error) { return puppet.Index(c.Args[0], integer(-1)) }),
		total("flatten", "*$values", "One array with no arrays in it.", func(c *call) val { return puppet.Flatten(c.Args) }),
		define("join", "Array $items, String $separator = ''", "The items as one string.", func(c *call) (val, error) { return join(c.Array(0), c.Str(1)) }),
		define("reverse", "Variant[Array, String] $items", "The items or characters backwards.", func(c *call) (val, error) {
			return rearrange(c.Args[0], func(items array) (array, error) { return reversed(items), nil })
		}),
		mayTakeLambda(define("unique", "Hash $entries", "A hash from arrays of keys to the values that they share.", uniqueEntries)),
		mayTakeLambda(define("unique", "Iterable $items", "The items without repeats, judged by the lambda if there is one.", unique)),
		total("concat", "Array $items, $other, *$more", "Joins arrays and values into one array.", func(c *call) val { return concat(c.Args) }),
		total("union", "Array $a, Array $b, Array *$more", "The items of all the arrays, each once.", func(c *call) val { return puppet.SetOf(concat(c.Args)).Keys() }),
		total("difference", "Array $a, Array $b", "The items of $a that are not in $b.", func(c *call) val { return without(c.Array(0), puppet.SetOf(c.Array(1)).Has) }),
		total("intersection", "Array $a, Array $b", "The items that are in both, each once.", func(c *call) val {
			other := puppet.SetOf(c.Array(1))
			return without(puppet.SetOf(c.Array(0)).Keys(), func(item val) bool { return !other.Has(item) })
		}),
		total("member", "Array $items, Optional[Variant[String, Integer, Array[Any, 1]]] $sought", "Whether the value, or each of an array, is among the items.", func(c *call) val {
			return boolean(len(without(concat(c.Args[1:]), puppet.SetOf(c.Array(0)).Has)) == 0)
		}),
		total("count", "Array $items, $value = undef", "How many items equal the value, or else are neither undef nor empty.", func(c *call) val {
			if !puppet.Truthy(c.Args[1]) {
				return integer(len(without(c.Array(0), isBlank)))
			}
			return integer(len(without(c.Array(0), func(item val) bool { return !puppet.Same(item, c.Args[1]) })))
		}),
		define("index", "String $text, Variant[String, Regexp] $sought", "Where the text first has it, or undef.", indexInText),
		define("index", "Iterable $items, $sought", "The index or key of the first item that equals the value, or undef.", indexOf),
		total("delete_at", "Array $items, Integer $index", "The items without the one at an index.", func(c *call) val {
			items, at := c.Array(0), int(c.Int(1))
			if at < 0 {
				at += len(items)
			}
			if at < 0 || at >= len(items) {
				return items
			}
			return slices.Concat(items[:at], items[at+1:])
		}),
		total("zip", "Array $a, Array $b", "Pairs each item of $a with the one of $b at its index.", func(c *call) val {
			pairs := make(array, len(c.Array(0)))
			others := slices.Concat(c.Array(1), make(array, len(pairs)))
			for i, item := range c.Array(0) {
				pairs[i] = array{item, others[i]}
			}
			return pairs
		}),
		total("any2array", "*$values", "The values as an array; a lone hash gives its keys and values.", func(c *call) val {
			switch {
			case len(c.Args) != 1:
				return c.Args
			case is[*hash](c.Args[0]):
				return concat(c.Hash(0).Pairs())
			case isBlank(c.Args[0]):
				return array{}
			}
			return concat(c.Args)
		}),
		define("range", "Variant[Integer, String] $first, Variant[Integer, String] $last, Variant[Integer, String] $step = 1",
			"The numbers, letters or numbered names from $first to $last.", rangeOf),
	}
}

func length(v val) integer {
	switch v := v.(type) {
	case array:
		return integer(len(v))
	case *hash:
		return integer(v.Len())
	case str:
		return integer(utf8.RuneCountInString(string(v)))
	case puppet.Binary:
		return integer(len(v))
	}
	return 0
}

// concat is Flatten for one level.
func concat(values array) array {
	var joined array
	for _, v := range values {
		if items, ok := v.(array); ok {
			joined = append(joined, items...)
		} else {
			joined = append(joined, v)
		}
	}
	return joined
}

func join(items array, separator string) (val, error) {
	items = puppet.Flatten(items)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = rubyText(item)
	}
	if err := puppet.CheckSize(len(items) * len(separator)); err != nil {
		return nil, err
	}
	return str(strings.Join(texts, separator)), nil
}

func likeness(c *call, item val) (val, error) {
	if c.Lambda == nil {
		return item, nil
	}
	return c.Yield(item)
}

func unique(c *call) (val, error) {
	return rearrange(c.Args[0], func(items array) (array, error) {
		seen := &hash{}
		for _, item := range items {
			key, err := likeness(c, item)
			if err != nil {
				return nil, err
			}
			if !seen.Has(key) {
				seen.Set(key, item)
			}
		}
		return seen.Values(), nil
	})
}

func uniqueEntries(c *call) (val, error) {
	likenesses, err := mapItems(c.Hash(0).Values(), func(v val) (val, error) { return likeness(c, v) })
	if err != nil {
		return nil, err
	}
	result := &hash{}
	for _, pairs := range gather(likenesses, c.Hash(0).Pairs()).Values() {
		entries, _ := puppet.HashFromArray(pairs.(array))
		result.Set(entries.Keys(), puppet.SetOf(entries.Values()).Keys())
	}
	return result, nil
}

func indexOf(c *call) (val, error) {
	items, err := puppet.Items(c.Args[0])
	entries, isHash := c.Args[0].(*hash)
	if isHash {
		items = entries.Values()
	}
	at := slices.IndexFunc(items, func(item val) bool { return puppet.Same(item, c.Args[1]) })
	if at < 0 {
		return nil, err
	} else if isHash {
		return entries.Keys()[at], nil
	}
	return integer(at), nil
}

var numberedName = regexp.MustCompile(`^(\D*)(\d+)$`)

func rangeOf(c *call) (val, error) {
	first, last := puppet.Text(c.Args[0]), puppet.Text(c.Args[1])
	step, err := strconv.ParseInt(strings.TrimPrefix(puppet.Text(c.Args[2]), "-"), 10, 64)
	if err != nil || step == 0 {
		return nil, errors.New("range(): the step must be a whole number other than 0")
	}
	name := func(n integer) val { return n }
	from, errFrom := strconv.ParseInt(first, 10, 64)
	to, errTo := strconv.ParseInt(last, 10, 64)
	low, high := numberedName.FindStringSubmatch(first), numberedName.FindStringSubmatch(last)
	switch {
	case errFrom == nil && errTo == nil:
	case len(first) == 1 && len(last) == 1:
		from, to, name = int64(first[0]), int64(last[0]), func(n integer) val { return str(rune(n)) }
	case low != nil && high != nil && low[1] == high[1] && len(low[2]) == len(high[2]):
		from, errFrom = strconv.ParseInt(low[2], 10, 64)
		to, errTo = strconv.ParseInt(high[2], 10, 64)
		if err := errors.Join(errFrom, errTo, puppet.CheckSize(len(first)*int(min(to-from, puppet.MaxCount)))); err != nil {
			return nil, err
		}
		name = func(n integer) val { return str(low[1] + pad(puppet.Text(n), len(low[2]), "0")) }
	default:
		return nil, errors.New("range(): the ends must be numbers, single letters, or names such as host01 and host10")
	}
	numbers, err := puppet.Range(integer(from), integer(to), integer(step))
	return puppet.ArrayOf(numbers, func(n val) val { return name(n.(integer)) }), err
}
