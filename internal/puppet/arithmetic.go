package puppet

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"time"
)

var (
	errOverflow   = errors.New("the result is outside the range that Puppet can hold")
	errZeroDivide = errors.New("division by zero")
)

func arithmetic(op string, a, b Value) (Value, error) {
	switch a := a.(type) {
	case Array:
		return bounded(arrayOperation(op, a, b))
	case *Hash:
		return bounded(hashOperation(op, a, b))
	case Timestamp, Timespan:
		return timeOperation(op, a, b)
	}
	if _, isSpan := b.(Timespan); isSpan && (op == "+" || op == "*") {
		return timeOperation(op, b, a)
	}
	for _, operand := range []Value{a, b} {
		if _, isText := operand.(String); isText {
			return nil, fmt.Errorf(`%s does not apply to a String; join strings with "${a}${b}", or convert one with Integer($a)`, op)
		} else if _, isNumber := AsFloat(operand); !isNumber {
			return nil, fmt.Errorf("%s does not apply to %s", op, Describe(operand))
		}
	}
	m, isInt := a.(Int)
	if n, ok := b.(Int); ok && isInt {
		return integerOperation(op, m, n)
	}
	x, _ := AsFloat(a)
	y, _ := AsFloat(b)
	if isInt && (op == "<<" || op == ">>") {
		return integerOperation(op, m, Int(min(max(y, -64), 64)))
	}
	return floatOperation(op, x, y)
}

func integerOperation(op string, a, b Int) (Value, error) {
	x, y := big.NewInt(int64(a)), big.NewInt(int64(b))
	switch op {
	case "+":
		x.Add(x, y)
	case "-":
		x.Sub(x, y)
	case "*":
		x.Mul(x, y)
	case "/", "%":
		if b == 0 {
			return nil, errZeroDivide
		}
		// Ruby rounds a quotient down, so a remainder has the sign of the divisor.
		remainder := a % b
		if remainder != 0 && remainder < 0 != (b < 0) {
			remainder += b
		}
		if op == "%" {
			return remainder, nil
		}
		x.Quo(x.Sub(x, big.NewInt(int64(remainder))), y)
	default:
		if places := uint(min(y.Abs(y).Uint64(), 64)); op == "<<" == (b >= 0) {
			x.Lsh(x, places)
		} else {
			x.Rsh(x, places)
		}
	}
	if !x.IsInt64() {
		return nil, errOverflow
	}
	return Int(x.Int64()), nil
}

func floatOperation(op string, x, y float64) (Value, error) {
	switch op {
	case "+":
		x += y
	case "-":
		x -= y
	case "*":
		x *= y
	case "/":
		if y == 0 {
			return nil, errZeroDivide
		}
		x /= y
	default:
		return nil, fmt.Errorf("%s does not apply to a Float", op)
	}
	if math.IsInf(x, 0) {
		return nil, errOverflow
	}
	return Float(x), nil
}

// asItems is how the right side of + and - on an array is read.
func asItems(v Value) Array {
	switch v := v.(type) {
	case Array:
		return v
	case *Hash:
		return v.Pairs()
	}
	return Array{v}
}

func arrayOperation(op string, a Array, b Value) (Value, error) {
	switch op {
	case "+":
		return slices.Concat(a, asItems(b)), nil
	case "<<":
		return slices.Concat(a, Array{b}), nil
	case "-":
		// A number removes its equal of either kind.
		normal := func(v Value) Value {
			if f, ok := v.(Float); ok && Float(Int(f)) == f {
				return Int(f)
			}
			return v
		}
		removed := SetOf(ArrayOf(asItems(b), normal))
		return slices.DeleteFunc(slices.Clone(a), func(item Value) bool { return removed.Has(normal(item)) }), nil
	}
	return nil, fmt.Errorf("%s does not apply to an Array", op)
}

func hashOperation(op string, a *Hash, b Value) (Value, error) {
	other, isHash := b.(*Hash)
	switch op {
	case "+":
		if items, ok := b.(Array); ok {
			other, isHash = HashFromArray(items)
		}
		if !isHash {
			return nil, fmt.Errorf("only a Hash, or an array of keys and values, can be added to a Hash, not %s", Describe(b))
		}
		return a.Merge(other), nil
	case "-":
		if !isHash {
			other = SetOf(asItems(b))
		}
		return a.Filter(func(key, _ Value) bool { return !other.Has(key) }), nil
	}
	return nil, fmt.Errorf("%s does not apply to a Hash", op)
}

// SpanOf returns that many seconds.
func SpanOf(seconds float64) (Timespan, error) {
	if math.Abs(seconds) >= math.MaxInt64/1e9 {
		return 0, errOverflow
	}
	whole, fraction := math.Modf(seconds)
	return Timespan(time.Duration(whole)*time.Second + time.Duration(math.Round(fraction*1e9))), nil
}

func timeOperation(op string, a, b Value) (Value, error) {
	moment, isMoment := a.(Timestamp)
	span, _ := a.(Timespan)
	other, isSpan := b.(Timespan)
	number, isNumber := AsFloat(b)
	if earlier, ok := b.(Timestamp); ok && isMoment && op == "-" {
		return Timespan(moment.Sub(earlier.Time)), nil
	} else if ok && !isMoment && op == "+" {
		return timeOperation(op, b, a)
	}
	switch {
	case (op == "+" || op == "-") && (isSpan || isNumber):
		var err error
		if isNumber {
			other, err = SpanOf(number)
		}
		if op == "-" {
			other = -other
		}
		if isMoment || err != nil {
			return Timestamp{moment.Add(time.Duration(other))}, err
		}
		sum, err := integerOperation("+", Int(span), Int(other))
		nanoseconds, _ := sum.(Int)
		return Timespan(nanoseconds), err
	case op == "/" && !isMoment && isSpan:
		return floatOperation(op, float64(span), float64(other))
	case (op == "*" || op == "/") && !isMoment && isNumber:
		seconds, err := floatOperation(op, time.Duration(span).Seconds(), number)
		if err != nil {
			return nil, err
		}
		return SpanOf(float64(seconds.(Float)))
	}
	return nil, fmt.Errorf("%s does not apply to %s and %s", op, Describe(a), Describe(b))
}
