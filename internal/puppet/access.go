package puppet

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Index answers v[keys].
func Index(v Value, keys ...Value) (Value, error) {
	switch v := v.(type) {
	case *Type:
		return bounded(v.with(keys))
	case *Hash:
		if len(keys) == 1 {
			field, _ := v.Lookup(keys[0])
			return field, nil
		}
		found := Array{}
		for _, key := range keys {
			if field, _ := v.Lookup(key); field != nil {
				found = append(found, field)
			}
		}
		return found, nil
	case Array:
		from, to, err := span(len(v), keys)
		if err != nil || len(keys) == 1 && from == to {
			return nil, err
		} else if len(keys) == 1 {
			return v[from], nil
		}
		return v[from:to:to], nil
	case String:
		characters := []rune(string(v))
		from, to, err := span(len(characters), keys)
		return String(characters[from:to]), err
	case Indexer:
		if len(keys) == 1 {
			return v.Index(keys[0])
		} else if slicer, ok := v.(Slicer); ok && len(keys) == 2 {
			return slicer.Slice(keys[0], keys[1])
		}
	}
	return nil, fmt.Errorf("[] does not apply to %s", Describe(v))
}

// span reads [index] or [index, count]. A negative index counts from the end, and a negative
// count is the index of the last item.
func span(length int, keys Array) (from, to int, err error) {
	if len(keys) == 0 || len(keys) > 2 {
		return 0, 0, errors.New("[] takes an index and, perhaps, a count")
	}
	numbers := []int{0, 1}
	for i, key := range keys {
		n, ok := key.(Int)
		if !ok {
			return 0, 0, fmt.Errorf("an index must be an Integer, not %s", Describe(key))
		}
		numbers[i] = int(min(max(n, -1<<40), 1<<40))
	}
	if from = numbers[0]; from < 0 {
		from += length
	}
	if to = from + numbers[1]; numbers[1] < 0 {
		to = length + numbers[1] + 1
	}
	from = min(max(from, 0), length)
	return from, min(max(to, from), length), nil
}

var pathSegment = regexp.MustCompile(`^(?:\s*"([^"]+)"\s*|\s*'([^']+)'\s*|([^'".]+))(\.|$)`)

// SplitPath reads a dotted path such as os.'a.b'.0, in which a number without quotes is an index.
func SplitPath(path string) (Array, error) {
	var segments Array
	for rest := path; ; {
		match := pathSegment.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("%q is not a dotted path", path)
		}
		bare := strings.TrimSpace(match[3])
		if index, err := strconv.ParseInt(bare, 10, 64); err == nil {
			segments = append(segments, Int(index))
		} else {
			segments = append(segments, String(match[1]+match[2]+bare))
		}
		if rest = rest[len(match[0]):]; match[4] == "" {
			return segments, nil
		}
	}
}
