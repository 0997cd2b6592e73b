package library

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"starter/internal/puppet"
)

func controlFunctions() []function {
	functions := []function{
		define("fail", "*$words", "Stops with a message. `catch_errors` does not catch it.", func(c *call) (val, error) {
			return nil, errors.New(joinWords(c.Args))
		}),
		needsLambda(define("with", "*$values", "Calls the lambda with the values.", func(c *call) (val, error) { return c.Yield(c.Args...) })),
		needsLambda(define("then", "$value", "Calls the lambda, unless the value is undef.", func(c *call) (val, error) {
			if c.Args[0] == nil {
				return nil, nil
			}
			return c.Yield(c.Args[0])
		})),
		needsLambda(define("lest", "$value", "The value or, if that is undef, what the lambda gives.", func(c *call) (val, error) {
			if c.Args[0] != nil {
				return c.Args[0], nil
			}
			return c.Yield()
		})),
		mayTakeLambda(define("call", "String $name, *$arguments", "Calls a function by name.", func(c *call) (val, error) {
			return c.Invoke(c.Str(0), c.Args[1:]...)
		})),
		mayTakeLambda(define("unwrap", "$value", "The value inside a Sensitive.", func(c *call) (val, error) {
			if c.Lambda != nil {
				return c.Yield(puppet.Unwrap(c.Args[0]))
			}
			return puppet.Unwrap(c.Args[0]), nil
		})),
		mayTakeLambda(define("assert_type", "Variant[Type, String] $type, $value", "The value if it has the type; else an error, or what the lambda gives.", assertType)),
		define("is_a", "$value, Type $type", "Whether the value has the type.", func(c *call) (val, error) {
			holds, err := c.Args[1].(*puppet.Type).Holds(c.Args[0])
			return boolean(holds), err
		}),
		define("type", "$value, Enum[detailed, reduced, generalized] $fidelity = detailed", "The type of a value.", func(c *call) (val, error) {
			return infer(c, c.Args[0], c.Str(1))
		}),
		define("type_of", "$value", "The type of a value, in detail.", func(c *call) (val, error) { return infer(c, c.Args[0], "detailed") }),
		total("defined", `Pattern[/\A\$/] $variable, Pattern[/\A\$/] *$more`, "Whether any of the variables, written as '$name', has been assigned.", func(c *call) val {
			return boolean(slices.ContainsFunc(c.Args, func(name val) bool {
				_, found := c.Variable(puppet.Text(name)[1:])
				return found
			}))
		}),
		define("pick", "*$values", "The first value that is neither undef nor an empty string.", func(c *call) (val, error) {
			if given := without(c.Args, isBlank); len(given) > 0 {
				return given[0], nil
			}
			return nil, errors.New("pick(): every value is undef or empty")
		}),
		total("pick_default", "$first, *$more", "Like `pick`, but falls back on the last value.", func(c *call) val {
			return append(without(c.Args, isBlank), cmp.Or(c.Args[len(c.Args)-1], val(str(""))))[0]
		}),
		define("dig", "Optional[Collection] $data, *$keys", "Follows keys and indexes; undef if one is missing.", func(c *call) (val, error) {
			return dig(c.Args[0], c.Args[1:])
		}),
		mayTakeLambda(define("get", "$data, String $path, $default = undef", "Follows a dotted path; the lambda handles a path that cannot be followed.", func(c *call) (val, error) {
			return get(c, c.Args[0], c.Str(1), c.Args[2])
		})),
		mayTakeLambda(define("getvar", `Pattern[/\A(?:::)?[a-z_][\w:]*(?:\.|\z)/] $path, $default = undef`, "Like `get`, on a path that starts with the name of a variable.", func(c *call) (val, error) {
			name, path, _ := strings.Cut(c.Str(0), ".")
			variable, _ := c.Variable(name)
			return get(c, variable, path, c.Args[1])
		})),
	}
	for _, level := range []string{"debug", "info", "notice", "warning", "err", "alert", "crit", "emerg"} {
		functions = append(functions, total(level, "*$words", "Logs a message at this level.", func(c *call) val {
			c.Log(level, joinWords(c.Args))
			return nil
		}))
	}
	return functions
}

func isBlank(v val) bool { return v == nil || v == val(str("")) }

func joinWords(words array) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = puppet.Text(word)
	}
	return strings.Join(texts, " ")
}

func typeArgument(c *call) (*puppet.Type, error) {
	if t, ok := c.Args[0].(*puppet.Type); ok {
		return t, nil
	}
	return c.Interpreter().ParseType(c.Pos, c.Str(0))
}

func assertType(c *call) (val, error) {
	t, err := typeArgument(c)
	if err != nil {
		return nil, err
	}
	if err := t.Check(c.Args[1]); err == nil || c.Lambda == nil {
		return c.Args[1], err
	}
	actual, err := infer(c, c.Args[1], "detailed")
	if err != nil {
		return nil, err
	}
	return c.Yield(t, actual)
}

func dig(v val, path array) (val, error) {
	for _, key := range path {
		if v == nil || key == nil {
			return nil, nil
		}
		if !is[*hash](v) && (!is[array](v) || !is[integer](key)) {
			return nil, fmt.Errorf("%s has no part %s", puppet.Describe(v), puppet.Inspect(key))
		}
		var err error
		if v, err = puppet.Index(v, key); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func get(c *call, v val, dotted string, fallback val) (val, error) {
	if v != nil && dotted != "" {
		path, err := puppet.SplitPath(dotted)
		if err != nil {
			return nil, err
		}
		if v, err = dig(v, path); err != nil && c.Lambda != nil {
			return c.Yield(&puppet.Error{Msg: err.Error(), Kind: "SLICE_ERROR"})
		} else if err != nil {
			return nil, err
		}
	}
	if v == nil {
		return fallback, nil
	}
	return v, nil
}
