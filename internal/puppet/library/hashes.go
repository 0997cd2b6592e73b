package library

import (
	"strings"

	"starter/internal/puppet"
)

func hashFunctions() []function {
	const hashes = "Variant[Hash, Undef, String[0, 0]]"
	mergeAll := func(merge func(a, b *hash) *hash) func(*call) val {
		return func(c *call) val {
			merged := &hash{}
			for i := range c.Args {
				merged = merge(merged, c.Hash(i))
			}
			return merged
		}
	}
	affix := func(name, doc string, add func(text, affix string) string) function {
		return define(name, "Collection $items, Optional[String] $text = undef", doc, func(c *call) (val, error) {
			change := func(v val) val { return str(add(rubyText(v), c.Str(1))) }
			if err := puppet.CheckSize(int(length(c.Args[0])) * len(c.Str(1))); err != nil {
				return nil, err
			} else if is[array](c.Args[0]) {
				return puppet.ArrayOf(c.Array(0), change), nil
			}
			changed := &hash{}
			for key, v := range c.Hash(0).All() {
				changed.Set(change(key), v)
			}
			return changed, nil
		})
	}
	return []function{
		total("keys", "Hash $hash", "The keys, in order.", func(c *call) val { return c.Hash(0).Keys() }),
		total("values", "Hash $hash", "The values, in order.", func(c *call) val { return c.Hash(0).Values() }),
		total("has_key", "Hash $hash, $key", "Whether the key is there.", func(c *call) val { return boolean(c.Hash(0).Has(c.Args[1])) }),
		total("merge", hashes+" *$hashes", "Merges hashes; the last one wins.", mergeAll((*hash).Merge)),
		needsLambda(define("merge", "Iterable $items", "Merges the hashes that the lambda gives for the hash so far and each item.", mergeResults)),
		total("deep_merge", hashes+" $a, "+hashes+" $b, "+hashes+" *$more", "Merges hashes at every depth; the last one wins.", mergeAll((*hash).DeepMerge)),
		total("delete", "Variant[Collection, String] $from, $unwanted", "Removes items, keys or pieces of text.", deleteFrom),
		total("delete_values", "Hash $hash, $value", "Removes the entries with that value.", func(c *call) val {
			return c.Hash(0).Filter(func(_, v val) bool { return !puppet.Same(v, c.Args[1]) })
		}),
		total("delete_undef_values", "Collection $from", "Removes what is undef.", func(c *call) val { return withoutUndef(c.Args[0]) }),
		total("join_keys_to_values", "Hash $hash, String $separator", "An array of each key joined to its value.", func(c *call) val {
			var joined array
			for key, values := range c.Hash(0).All() {
				for _, v := range concat(array{values}) {
					joined = append(joined, str(rubyText(key)+c.Str(1)+rubyText(v)))
				}
			}
			return joined
		}),
		affix("prefix", "Puts text before each item or key.", func(text, affix string) string { return affix + text }),
		affix("suffix", "Puts text after each item or key.", func(text, affix string) string { return text + affix }),
	}
}

func withoutUndef(collection val) val {
	if entries, ok := collection.(*hash); ok {
		return entries.Filter(func(_, v val) bool { return v != nil })
	}
	return without(collection.(array), func(v val) bool { return v == nil })
}

func deleteFrom(c *call) val {
	var unwanted array
	if c.Args[1] != nil {
		unwanted = concat(c.Args[1:])
	}
	set := puppet.SetOf(unwanted)
	switch from := c.Args[0].(type) {
	case array:
		return without(from, set.Has)
	case *hash:
		return from.Filter(func(key, _ val) bool { return !set.Has(key) })
	}
	text := c.Str(0)
	for _, piece := range unwanted {
		text = strings.ReplaceAll(text, puppet.Text(piece), "")
	}
	return str(text)
}

func mergeResults(c *call) (val, error) {
	items, err := puppet.Items(c.Args[0])
	merged := &hash{}
	for i, item := range items {
		args := array{merged, item}
		if c.Lambda.Parameters() == 3 {
			if args = (array{merged, integer(i), item}); is[*hash](c.Args[0]) {
				args = append(array{merged}, item.(array)...)
			}
		}
		result, err := c.Yield(args...)
		if err != nil {
			return merged, unlessBreak(err)
		}
		if more, ok := result.(*hash); ok {
			merged = merged.Merge(more)
		}
	}
	return merged, err
}
