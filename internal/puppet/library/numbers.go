package library

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"starter/internal/puppet"
)

func numberFunctions() []function {
	onNumber := func(name, doc string, change func(val) (val, error)) function {
		return define(name, "Variant[Numeric, String] $number", doc, func(c *call) (val, error) {
			number, err := toNumber(c.Args[0])
			if err != nil {
				return nil, err
			}
			return change(number)
		})
	}
	rounding := func(round func(float64) float64) func(val) (val, error) {
		return func(number val) (val, error) {
			if f, ok := number.(puppet.Float); ok {
				return truncate(round(float64(f)))
			}
			return number, nil
		}
	}
	return []function{
		onNumber("abs", "The number without its sign.", absolute),
		onNumber("ceiling", "Rounds up to an Integer.", rounding(math.Ceil)),
		onNumber("floor", "Rounds down to an Integer.", rounding(math.Floor)),
		onNumber("round", "Rounds to the nearest Integer.", rounding(math.Round)),
		onNumber("num2bool", "Whether the number is above 0.", func(number val) (val, error) {
			f, _ := puppet.AsFloat(number)
			return boolean(f > 0), nil
		}),
		define("str2bool", "Variant[String, Boolean] $text", "Reads 1, t, y, true and yes, and their opposites.", func(c *call) (val, error) { return readBool(c.Args[0]) }),
		define("any2bool", "$value", "Reads a number or string as a Boolean; undef is false, and anything else true.", func(c *call) (val, error) {
			if number, err := toNumber(c.Args[0]); err == nil {
				return c.Invoke("num2bool", number)
			} else if is[str](c.Args[0]) {
				return readBool(c.Args[0])
			}
			return boolean(puppet.Truthy(c.Args[0])), nil
		}),
		define("bool2num", "Variant[String, Boolean] $value", "1 for true and 0 for false.", func(c *call) (val, error) {
			b, err := readBool(c.Args[0])
			return numberOf(b == val(boolean(true))), err
		}),
		total("bool2str", "Boolean $value, String $true = 'true', String $false = 'false'", "One of two strings.", func(c *call) val {
			return c.Args[2-numberOf(puppet.Truthy(c.Args[0]))]
		}),
	}
}

var (
	integerText = regexp.MustCompile(`^[-+]?(?:0[xX][[:xdigit:]]+|\d+)$`)
	decimalText = regexp.MustCompile(`^[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?$`)
)

// toNumber returns a number as it is, and reads one from a string.
func toNumber(v val) (val, error) {
	switch v := v.(type) {
	case integer, puppet.Float:
		return v, nil
	case str:
		if text := strings.TrimSpace(string(v)); integerText.MatchString(text) {
			if n, err := strconv.ParseInt(text, 0, 64); err == nil {
				return integer(n), nil
			}
		} else if f, err := strconv.ParseFloat(text, 64); err == nil && decimalText.MatchString(text) {
			return puppet.Float(f), nil
		}
	}
	return nil, cannotConvert(v, "a number")
}

func numberOf(b bool) integer {
	if b {
		return 1
	}
	return 0
}

var errTooLarge = errors.New("the number is too large for an Integer")

func truncate(f float64) (val, error) {
	if f < math.MinInt64 || f >= math.MaxInt64 {
		return nil, errTooLarge
	}
	return integer(f), nil
}

func absolute(number val) (val, error) {
	n, isInteger := number.(integer)
	if !isInteger {
		return puppet.Float(math.Abs(float64(number.(puppet.Float)))), nil
	} else if n == math.MinInt64 {
		return nil, errTooLarge
	}
	return max(n, -n), nil
}

func readBool(v val) (val, error) {
	word := strings.ToLower(strings.TrimSuffix(puppet.Text(v), "\n"))
	if slices.Contains([]string{"1", "t", "y", "true", "yes"}, word) {
		return boolean(true), nil
	} else if slices.Contains([]string{"", "0", "f", "n", "false", "no", "undef", "undefined"}, word) {
		return boolean(false), nil
	}
	return nil, cannotConvert(v, "Boolean")
}
