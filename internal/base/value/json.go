package value

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Native returns v as the types that encoding libraries take: nil, bool, int64, float64,
// string, []any and map[string]any. It fails if any part of v is unavailable.
func (v Value) Native() (any, error) {
	var err error
	switch v.Kind() {
	case KindUnavailable:
		return nil, v.Err()
	case KindList:
		items := v.List()
		list := make([]any, len(items))
		for i, item := range items {
			if list[i], err = item.Native(); err != nil {
				return nil, err
			}
		}
		return list, nil
	case KindMap:
		fields := map[string]any{}
		for key, field := range v.fields() {
			if fields[key], err = field.Native(); err != nil {
				return nil, err
			}
		}
		return fields, nil
	default:
		return v.loaded().data, nil
	}
}

// UnmarshalJSON reads a number with no point or exponent as an integer.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v, err = ParseJSON(data)
	return err
}

// ParseJSON reads exactly one JSON document, which may start with a byte order mark.
func ParseJSON(data []byte) (Value, error) { return ReadJSON(string(data)) }

// decode decodes every level at once.
func decode(data []byte) (Value, error) {
	if !json.Valid(data) {
		return Value{}, json.Unmarshal(data, new(json.RawMessage))
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var decoded any
	err := decoder.Decode(&decoded)
	return fromJSON(decoded), err
}

func fromJSON(decoded any) Value {
	switch decoded := decoded.(type) {
	case bool:
		return Bool(decoded)
	case string:
		return String(decoded)
	case json.Number:
		return fromNumber(decoded)
	case []any:
		return ListOf(decoded, fromJSON)
	case map[string]any:
		fields := make(Fields, len(decoded))
		for key, field := range decoded {
			fields[key] = fromJSON(field)
		}
		return Map(fields)
	}
	return Value{}
}

// fromNumber keeps all the digits of an integer too large for int64, such as a cloud's instance id, as text.
func fromNumber(number json.Number) Value {
	if strings.ContainsAny(number.String(), ".eE") {
		if f, err := number.Float64(); err == nil {
			return Float(f)
		}
	} else if n, err := number.Int64(); err == nil {
		return Int(n)
	}
	return String(number.String())
}
