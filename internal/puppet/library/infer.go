package library

import "starter/internal/puppet"

// infer returns the type of v. Only a detailed one describes each part of a collection, and a
// generalized one has no bounds.
func infer(c *call, v val, fidelity string) (val, error) {
	bounds := func(n val) array {
		if fidelity == "generalized" {
			return nil
		}
		return array{n, n}
	}
	inferAll := func(items array) (array, error) {
		return mapItems(items, func(item val) (val, error) { return infer(c, item, fidelity) })
	}
	switch v := v.(type) {
	case integer, puppet.Float:
		return puppet.NewType(v.TypeName(), bounds(v)...)
	case boolean, *puppet.Regexp:
		return puppet.NewType(v.TypeName(), bounds(v)[:len(bounds(v))/2]...)
	case *puppet.Type:
		return puppet.NewType("Type", v)
	case puppet.Sensitive:
		inner, err := infer(c, v.Value, "generalized")
		if err != nil {
			return nil, err
		}
		return puppet.NewType("Sensitive", inner)
	case array:
		types, err := inferAll(v)
		if err != nil {
			return nil, err
		} else if fidelity == "detailed" && len(v) > 0 {
			return puppet.NewType("Tuple", types...)
		}
		return puppet.NewType("Array", append(commonTypes(types), bounds(integer(len(v)))...)...)
	case *hash:
		keys, err := inferAll(v.Keys())
		if err != nil {
			return nil, err
		}
		values, err := inferAll(v.Values())
		if err != nil {
			return nil, err
		}
		members := &hash{}
		for i, key := range v.Keys() {
			members.Set(key, values[i])
		}
		if structure, err := puppet.NewType("Struct", members); err == nil && fidelity == "detailed" && v.Len() > 0 {
			return structure, nil
		}
		return puppet.NewType("Hash", append(append(commonTypes(keys), commonTypes(values)...), bounds(integer(v.Len()))...)...)
	}
	return c.Interpreter().ParseType(c.Pos, puppet.TypeNameOf(v))
}

// commonTypes returns one type that includes all of types, or none if there are none.
func commonTypes(types array) array {
	if len(types) == 0 {
		return nil
	}
	first := types[0].(*puppet.Type)
	candidates := []*puppet.Type{first}
	for _, name := range []string{first.Kind(), "Numeric", "ScalarData", "Scalar", "Data"} {
		candidates = append(candidates, &puppet.Type{Name: name})
	}
	for _, candidate := range candidates {
		if len(without(types, func(t val) bool { return candidate.Includes(t.(*puppet.Type)) })) == 0 {
			return array{candidate}
		}
	}
	return array{&puppet.Type{Name: "Any"}}
}
