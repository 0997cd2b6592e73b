package library

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"starter/internal/puppet"
)

func conversionFunctions() []function {
	constructor := func(typeName, params, doc string, run func(*call) (val, error)) function {
		return define(typeName+".new", params, doc, run)
	}
	return []function{
		mayTakeLambda(define("new", "Variant[Type, String] $type, *$arguments", "Makes a value of a type; `T(x)` and `T.new(x)` call it.", construct)),
		mayTakeLambda(define("convert_to", "$value, Type $type, *$arguments", "The same as `new`, with the value first.", func(c *call) (val, error) {
			return c.Invoke("new", slices.Concat(array{c.Args[1], c.Args[0]}, c.Args[2:])...)
		})),
		constructor("Integer", "$value, Variant[Default, Integer[2, 16]] $radix = default, Boolean $absolute = false", "From a number, string, Boolean or time.", func(c *call) (val, error) {
			n, err := toInteger(c.Args[0], int(c.Int(1)))
			if err == nil && puppet.Truthy(c.Args[2]) {
				return absolute(n)
			}
			return n, err
		}),
		constructor("Float", "$value", "From a number, string, Boolean or time.", func(c *call) (val, error) {
			if f, err := strconv.ParseFloat(c.Str(0), 64); err == nil && decimalText.MatchString(c.Str(0)) {
				return puppet.Float(f), nil // a leading 0 does not mean octal here
			}
			n, err := toNumeric(c.Args[0])
			f, _ := puppet.AsFloat(n)
			return puppet.Float(f), err
		}),
		constructor("Numeric", "$value", "An Integer or a Float, as the value suggests.", func(c *call) (val, error) { return toNumeric(c.Args[0]) }),
		constructor("Boolean", "Variant[Boolean, Numeric, Enum['true', 'false', yes, no, y, n, true]] $value", "From a number or a word.", func(c *call) (val, error) {
			if f, ok := puppet.AsFloat(c.Args[0]); ok {
				return boolean(f != 0), nil
			}
			return readBool(c.Args[0])
		}),
		constructor("String", "$value, Variant[Default, String] $format = default", "The value as text.", func(c *call) (val, error) {
			switch v := c.Args[0]; {
			case is[str](c.Args[1]):
				return formatString(v, c.Str(1))
			case is[puppet.Float](v):
				return formatString(v, "%f")
			case is[*puppet.Regexp](v):
				return str(v.(*puppet.Regexp).Source), nil
			case is[puppet.Iterator](v):
				return str(puppet.Inspect(array(v.(puppet.Iterator)))), nil
			case is[array](v) || is[*hash](v):
				return str(puppet.Inspect(v)), nil
			}
			return str(puppet.Text(c.Args[0])), nil
		}),
		constructor("Array", "$value, Boolean $wrap = false", "The items of something iterable or, with $wrap, the value in an array.", func(c *call) (val, error) {
			if puppet.Truthy(c.Args[1]) {
				return concat(c.Args[:1]), nil
			}
			return puppet.Items(c.Args[0])
		}),
		constructor("Hash", "Iterable $value", "From [[key, value], ...] or [key, value, ...].", func(c *call) (val, error) {
			items, err := puppet.Items(c.Args[0])
			entries, even := puppet.HashFromArray(items)
			if !even {
				return nil, fmt.Errorf("a Hash cannot be made from an odd number of items")
			}
			return entries, err
		}),
		constructor("Sensitive", "$value", "Hides a value.", func(c *call) (val, error) { return puppet.Sensitive{Value: puppet.Unwrap(c.Args[0])}, nil }),
		constructor("Regexp", "String $source, Boolean $escape = false", "From its source, or from literal text.", func(c *call) (val, error) {
			if puppet.Truthy(c.Args[1]) {
				return puppet.CompileRegexp(escapeRegexp(c.Str(0)))
			}
			return puppet.CompileRegexp(c.Str(0))
		}),
		constructor("Type", "String $text", "From a type string.", func(c *call) (val, error) { return typeArgument(c) }),
		constructor("Binary", "String $text, Enum['%B', '%b', '%s'] $format = '%B'", "From Base64 or, with %s, from the text itself.", func(c *call) (val, error) {
			if c.Str(1) == "%s" {
				return puppet.Binary(c.Str(0)), nil
			}
			decoded, err := base64.StdEncoding.DecodeString(c.Str(0))
			return puppet.Binary(decoded), err
		}),
		constructor("SemVer", "String $text", "From text such as 1.2.3-rc1.", func(c *call) (val, error) { return puppet.ParseSemVer(c.Str(0)) }),
		constructor("SemVer", "Integer[0] $major, Integer[0] $minor, Integer[0] $patch", "From its numbers.", func(c *call) (val, error) {
			return puppet.ParseSemVer(fmt.Sprintf("%d.%d.%d", c.Int(0), c.Int(1), c.Int(2)))
		}),
		constructor("SemVerRange", "String $text", "From text such as >=1.2.0 <2.0.0.", func(c *call) (val, error) { return puppet.ParseSemVerRange(c.Str(0)) }),
	}
}

func cannotConvert(v val, to string) error {
	return fmt.Errorf("this %s cannot be converted to %s", puppet.TypeNameOf(v), to)
}

func construct(c *call) (val, error) {
	wanted, err := typeArgument(c)
	if err != nil {
		return nil, err
	}
	t := wanted.Resolved()
	if t.Name == "Optional" && len(c.Args) == 2 && c.Args[1] == nil && c.Lambda == nil {
		return nil, nil
	}
	for t.Name == "Optional" || t.Name == "NotUndef" {
		t = t.Argument(0).Resolved()
	}
	name := t.Kind() + ".new"
	if !c.Interpreter().HasFunction(name) {
		return nil, fmt.Errorf("no value can be made with %s.new", wanted)
	}
	lambda := c.Lambda
	c.Lambda = nil
	v, err := c.Invoke(name, c.Args[1:]...)
	if err != nil {
		return nil, err
	}
	if err := wanted.Check(v); err != nil || lambda == nil {
		return v, err
	}
	return lambda.Call(c.Ctx, v)
}

var signedDigits = regexp.MustCompile(`^([-+]?)\s*(0[xX][[:xdigit:]]+|0[bB][01]+|[[:xdigit:]]+)$`)

// toInteger reads a string in the radix, or, if that is 0, as its prefix says.
func toInteger(v val, radix int) (val, error) {
	if parts := signedDigits.FindStringSubmatch(puppet.Text(v)); is[str](v) && parts != nil {
		prefix := map[int]string{2: "0b", 16: "0x"}[radix]
		if n, err := strconv.ParseInt(parts[1]+strings.TrimPrefix(strings.ToLower(parts[2]), prefix), radix, 64); err == nil {
			return integer(n), nil
		}
	} else if is[integer](v) {
		return v, nil
	} else if is[boolean](v) {
		return numberOf(puppet.Truthy(v)), nil
	} else if f, ok := puppet.Seconds(v); ok {
		return truncate(f)
	}
	return nil, cannotConvert(v, "Integer")
}

func toNumeric(v val) (val, error) {
	if number, err := toNumber(v); err == nil {
		return number, nil
	} else if f, ok := puppet.Seconds(v); ok {
		return puppet.Float(f), nil
	} else if n, err := toInteger(v, 0); err == nil {
		return n, nil
	}
	return nil, cannotConvert(v, "a number")
}
