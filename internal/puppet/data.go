package puppet

import (
	"maps"
	"slices"
	"strings"

	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
)

// FromData converts plan data. The keys of a map come in alphabetical order, since it has no other;
// ParseJSON and FromYAML keep the order of their input. What is unavailable becomes undef.
func FromData(v value.Value) Value {
	switch v.Kind() {
	case value.KindBool:
		return Bool(v.Bool())
	case value.KindInt:
		return Int(v.Int())
	case value.KindFloat:
		return Float(v.Float())
	case value.KindString:
		return String(v.Str())
	case value.KindList:
		return ArrayOf(v.List(), FromData)
	case value.KindMap:
		return FromFields(v.Map())
	}
	return nil
}

// FromFields is FromData for a map.
func FromFields(fields value.Fields) *Hash {
	hash := &Hash{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		hash.Set(String(key), FromData(fields[key]))
	}
	return hash
}

// ToData converts to plan data. An object becomes its Data, and a key, or a value that JSON lacks,
// becomes its Text. So a Sensitive is redacted: call Reveal first where the secret has to pass.
func ToData(v Value) value.Value {
	switch v := v.(type) {
	case nil:
		return value.Value{}
	case Bool:
		return value.Bool(bool(v))
	case Int:
		return value.Int(int64(v))
	case Float:
		return value.Float(float64(v))
	case Array:
		return value.ListOf(v, ToData)
	case Iterator:
		return value.ListOf(v, ToData)
	case *encoded:
		return v.data
	case *Hash:
		if v != nil && v.encoded != nil {
			return v.encoded.data
		}
		fields := make(value.Fields, v.Len())
		for i, key := range v.Keys() {
			fields[Text(key)] = ToData(v.values[i])
		}
		return value.Map(fields)
	case Object:
		return ToData(v.Data())
	}
	return value.String(Text(v))
}

// Reveal unwraps every Sensitive in v's arrays and hashes, and returns what they held too.
func Reveal(v Value) (revealed Value, secrets Array) {
	var reveal func(Value) Value
	reveal = func(v Value) Value {
		switch v := v.(type) {
		case Sensitive:
			secret := reveal(v.Value)
			secrets = append(secrets, secret)
			return secret
		case Array:
			return ArrayOf(v, reveal)
		case *Hash:
			if v != nil && v.encoded != nil {
				return v // JSON has no Sensitive
			}
			hash := &Hash{}
			for i, key := range v.Keys() {
				hash.Set(reveal(key), reveal(v.values[i]))
			}
			return hash
		}
		return v
	}
	revealed = reveal(v)
	return revealed, secrets
}

// FromYAML converts a node as Puppet reads YAML: yes and no are booleans, 0644 is octal, and
// keys keep their order.
func FromYAML(node *yamlfile.Node) Value {
	switch {
	case node.Kind() == value.KindList:
		return ArrayOf(node.Items(), FromYAML)
	case node.Kind() == value.KindMap:
		hash := &Hash{}
		for _, entry := range node.Entries() {
			hash.Set(String(entry.Key), FromYAML(entry.Value))
		}
		return hash
	case node.IsPlain():
		if b, ok := node.Bool(); ok {
			return Bool(b)
		}
		// To Ruby a float needs a point, so that a commit such as 12e4567 stays text.
		if number, ok := node.Number(); ok && (number.Kind() == value.KindInt || strings.Contains(node.Text(), ".")) {
			return FromData(number)
		}
	}
	return FromData(node.Value())
}
