package puppet

import "slices"

// Includes reports whether every instance of other is an instance of t.
func (t *Type) Includes(other *Type) bool { return comparison{}.includes(t, other) }

// comparison holds the pairs being compared. One that comes up again, through an alias that
// refers to itself, is taken to hold.
type comparison map[[2]*Type]bool

func (c comparison) includes(t, other *Type) bool {
	pair := [2]*Type{t.Resolved(), other.Resolved()}
	if c[pair] {
		return true
	}
	c[pair] = true
	defer delete(c, pair)
	return all(other.Alternatives(), func(narrow *Type) bool {
		if narrow.Name == "Enum" && len(narrow.Words) > 0 {
			return all(narrow.Words, func(word string) bool { return new(judge).holds(t, String(word)) })
		}
		return slices.ContainsFunc(t.Alternatives(), func(wide *Type) bool { return c.includesOne(wide, narrow) })
	})
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func (c comparison) includesOne(wide, narrow *Type) bool {
	switch {
	case wide.Name == "Any" || wide.String() == narrow.String():
		return true
	case wide.Name == "NotUndef":
		return !narrow.Optional() && c.includes(wide.Argument(0), narrow)
	case narrow.Name == "NotUndef":
		return all(narrow.Argument(0).Alternatives(), func(option *Type) bool { return option.Name == "Undef" || c.includes(wide, option) })
	case wide.class != nil:
		return len(wide.arguments) == 0 && (wide.Name == narrow.Name || slices.Contains(wide.class.Subclasses, narrow.Name))
	case wide.Name == "Iterable":
		return slices.Contains([]string{"Array", "Hash", "String", "Iterator"}, narrow.Kind())
	case !all(narrow.kinds(), wide.admitsKind) || !wide.spans(narrow):
		return false
	case narrow.Kind() == "Array":
		return c.includesItems(wide, narrow)
	case narrow.Kind() == "Hash":
		return c.includesEntries(wide, narrow)
	case len(wide.Of) > 0:
		return c.includes(wide.Of[0], narrow.Argument(0))
	}
	return wide.Name != "Enum" && len(wide.Patterns)+len(wide.Words) == 0 && (wide.Name != "Boolean" || len(wide.arguments) == 0)
}

// kinds lists the kinds of value in a type that has no alternatives.
func (t *Type) kinds() []string {
	switch t.Name {
	case "Numeric":
		return []string{"Integer", "Float"}
	case "ScalarData":
		return []string{"Integer", "Float", "String", "Boolean"}
	}
	return []string{t.Kind()}
}

// spans reports whether the bounds of other lie within those of t.
func (t *Type) spans(other *Type) bool {
	low, high := other.Min, other.Max
	if other.Name == "Struct" {
		required := slices.DeleteFunc(slices.Clone(other.Members), Member.Optional)
		low, high = Int(len(required)), Int(len(other.Members))
	} else if kind := other.Kind(); low == nil && (kind == "String" || kind == "Array" || kind == "Hash") {
		low = Int(0)
	}
	return (t.Min == nil || ordered(t.Min, low)) && (t.Max == nil || ordered(high, t.Max))
}

func (c comparison) includesItems(wide, narrow *Type) bool {
	for i := range max(len(wide.Of), len(narrow.Of), 1) {
		if !ordered(narrow.Max, Int(i)) && !c.includes(wide.part(i), narrow.Argument(i)) {
			return false
		}
	}
	return true
}

func (c comparison) includesEntries(wide, narrow *Type) bool {
	keys := wide.part(0)
	if wide.Name == "Data" {
		keys = &Type{Name: "String"}
	}
	switch {
	case narrow.Name == "Hash":
		return wide.Name != "Struct" && (narrow.Max == Value(Int(0)) || c.includes(keys, narrow.Argument(0)) && c.includes(wide.part(1), narrow.Argument(1)))
	case wide.Name != "Struct":
		return all(narrow.Members, func(m Member) bool { return new(judge).holds(keys, String(m.Key)) && c.includes(wide.part(1), m.Type) })
	}
	shared := 0
	return all(wide.Members, func(m Member) bool {
		at := slices.IndexFunc(narrow.Members, func(n Member) bool { return n.Key == m.Key })
		if at < 0 {
			return m.Optional()
		}
		shared++
		return (m.Optional() || !narrow.Members[at].Optional()) && c.includes(m.Type, narrow.Members[at].Type)
	}) && shared == len(narrow.Members)
}
