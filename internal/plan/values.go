package plan

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
	"starter/internal/inventory"
	"starter/internal/plan/expr"
)

// This file holds the conversions that keys of several kinds of step use.

// The kinds of value that conversions take.
var (
	scalarKinds = []value.Kind{value.KindString, value.KindInt, value.KindFloat, value.KindBool}
	NumberKinds = []value.Kind{value.KindString, value.KindInt, value.KindFloat}
	TextKinds   = []value.Kind{value.KindString}
)

// The conversions that many keys use.
var (
	// AsText takes anything, with a list or map as JSON.
	AsText = Conversion[string]{want: "text", kinds: slices.Concat(scalarKinds, []value.Kind{value.KindList, value.KindMap}), textLevels: 1, convert: expr.Text}
	// AsName is one line that is not empty, such as a user or a path.
	AsName = Parsed("one line of text", scalarKinds, func(text string) (string, bool) {
		return text, text != "" && !strings.ContainsAny(text, "\n\x00")
	})
	AsBool     = Parsed("true or false", []value.Kind{value.KindString, value.KindBool}, yamlfile.ParseBool)
	asDuration = Parsed("a duration such as 90s, 5m or 1h30m", NumberKinds, yamlfile.ParseDuration)
	asTimeout  = Parsed("a duration above zero, such as 90s, 5m or 1h30m", NumberKinds, func(text string) (time.Duration, bool) {
		duration, ok := yamlfile.ParseDuration(text)
		return duration, ok && duration > 0
	})

	AsValue  = Conversion[value.Value]{convert: func(v value.Value) (value.Value, error) { return v, nil }}
	AsMap    = Conversion[value.Value]{want: "a map", kinds: []value.Kind{value.KindMap}, convert: AsValue.convert}
	AsFields = Converted("a map", AsMap.kinds, func(v value.Value) (value.Fields, error) { return v.Map(), nil })

	AsTexts   = Conversion[[]string]{want: "a list", kinds: append([]value.Kind{value.KindList}, scalarKinds...), textLevels: 2, convert: texts}
	AsTextMap = Conversion[map[string]string]{want: "a map", kinds: AsMap.kinds, textLevels: 2, convert: textMap}
	asItems   = Converted("a list or a map", []value.Kind{value.KindList, value.KindMap}, items)
	asHosts   = Conversion[[]string]{want: "names of hosts or groups", kinds: []value.Kind{value.KindString, value.KindList, value.KindMap}, textLevels: 2, convert: hostWords}
)

// OneOf takes one of these words, in any letter case.
func OneOf(choices ...string) Conversion[string] {
	c := AsName
	c.choices = choices
	return Refined(c, func(text string) (string, error) {
		if !slices.Contains(choices, strings.ToLower(text)) {
			return "", fmt.Errorf("%q is not one of %s\n  %s", text, strings.Join(choices, ", "), diag.Suggest(text, choices))
		}
		return strings.ToLower(text), nil
	})
}

// IntBetween takes a whole number in a range.
func IntBetween(least, most int) Conversion[int] {
	return Parsed(fmt.Sprintf("a whole number from %d to %d", least, most), NumberKinds, func(text string) (int, bool) {
		n, err := strconv.Atoi(text)
		return n, err == nil && n >= least && n <= most
	})
}

// texts takes a scalar as a list of one, and spreads lists inside the list.
func texts(v value.Value) ([]string, error) {
	if v.Kind() != value.KindList {
		text, err := expr.Text(v)
		if err == nil && strings.ContainsRune(text, 0) {
			err = errors.New("the value holds a NUL byte")
		}
		return []string{text}, err
	}
	return flatten(v, texts)
}

func flatten(list value.Value, convert func(value.Value) ([]string, error)) ([]string, error) {
	converted, err := lists.TryMap(list.List(), convert)
	return append([]string{}, slices.Concat(converted...)...), err
}

func textMap(v value.Value) (map[string]string, error) {
	fields := make(map[string]string, len(v.Map()))
	for _, key := range v.Keys() {
		text, err := expr.Text(v.Get(key))
		if err != nil {
			return nil, fmt.Errorf("at %q: %w", key, err)
		}
		fields[key] = text
	}
	return fields, nil
}

func items(v value.Value) ([]value.Value, error) {
	list := v.List()
	for _, key := range v.Keys() {
		list = append(list, value.Map(value.Fields{"key": value.String(key), "value": v.Get(key)}))
	}
	return list, nil
}

// hostWords splits text at commas and white space, as Bolt does, and takes a target's name whole.
func hostWords(v value.Value) ([]string, error) {
	switch name := v.Get("name"); {
	case v.Kind() == value.KindList:
		return flatten(v, hostWords)
	case v.Kind() == value.KindString:
		return inventory.SplitWords(v.Str()), nil
	case name.Str() != "":
		return []string{name.Str()}, nil
	case v.Err() != nil:
		return nil, v.Err()
	}
	return nil, fmt.Errorf("expected a target or a name, got %s", v.Kind())
}

// Count is a number of hosts, or a percentage of them.
type Count struct {
	amount  float64
	percent bool
}

// Of returns the number that the count comes to among total hosts. A percentage rounds down.
func (c Count) Of(total int) int {
	if c.percent {
		return int(c.amount * float64(total) / 100)
	}
	return int(c.amount)
}

// asCount takes zero only if allowZero.
func asCount(want string, allowZero bool) Conversion[Count] {
	return Parsed(want, NumberKinds, func(text string) (Count, bool) {
		digits, percent := strings.CutSuffix(text, "%")
		amount, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		fits := percent && amount <= 100 || !percent && amount == math.Trunc(amount) && amount <= math.MaxInt32
		return Count{amount, percent}, err == nil && fits && (amount > 0 || allowZero && amount == 0)
	})
}
