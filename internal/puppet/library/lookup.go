package library

import (
	"fmt"

	"starter/internal/puppet"
	"starter/internal/puppet/hiera"
)

func lookupFunctions() []function {
	const (
		names   = "Variant[String, Array[String]]"
		merge   = "Optional[Variant[String, Hash]]"
		options = "value_type => Optional[Type], merge => " + merge + ", default_value => Any, override => Optional[Hash], default_values_hash => Optional[Hash]"
	)
	data := &hiera.Data{}
	return []function{
		mayTakeLambda(define("lookup", names+" $name, Optional[Type] $type = undef, "+merge+" $merge = undef, *$default", "Finds a key in Hiera.", func(c *call) (val, error) {
			request := puppet.HashOf(puppet.Variables{"name": c.Args[0], "value_type": c.Args[1], "merge": c.Args[2]})
			if len(c.Args) > 3 {
				request.Set(str("default_value"), c.Args[3])
			}
			return lookup(c, data, request)
		})),
		mayTakeLambda(define("lookup", names+" $name, Struct[{"+options+"}] $options", "The same, with named options.", func(c *call) (val, error) {
			return lookup(c, data, c.Hash(1).Merge(nil).Set(str("name"), c.Args[0]))
		})),
		mayTakeLambda(define("lookup", "Struct[{name => "+names+", "+options+"}] $options", "The same, with the name among the options.", func(c *call) (val, error) {
			return lookup(c, data, c.Hash(0))
		})),
	}
}

func lookup(c *call, data *hiera.Data, request *hash) (val, error) {
	lambda := c.Lambda
	c.Lambda = nil
	v, found, err := search(c, data, request)
	switch name := request.Get("name"); {
	case found || err != nil:
	case lambda != nil:
		v, err = lambda.Call(c.Ctx, name)
	case request.Has(str("default_value")):
		v = request.Get("default_value")
	default:
		err = fmt.Errorf("there is no value for %s in Hiera", puppet.Inspect(name))
	}
	if t, ok := request.Get("value_type").(*puppet.Type); ok && err == nil {
		if err := t.Check(v); err != nil {
			return nil, fmt.Errorf("the value of %s: %w", puppet.Inspect(request.Get("name")), err)
		}
	}
	return v, err
}

func search(c *call, data *hiera.Data, request *hash) (val, bool, error) {
	names := concat(array{request.Get("name")})
	overrides, _ := request.Get("override").(*hash)
	for _, name := range names {
		if v, found := overrides.Lookup(name); found {
			return v, true, nil
		}
		if v, found, err := data.Lookup(c, puppet.Text(name), request.Get("merge")); found || err != nil {
			return v, found, err
		}
	}
	defaults, _ := request.Get("default_values_hash").(*hash)
	for _, name := range names {
		if v, found := defaults.Lookup(name); found {
			return v, true, nil
		}
	}
	return nil, false, nil
}
