package puppet

import "fmt"

// The limits that turn runaway code into an error.
const (
	// MaxSize bounds a value in bytes, were it written out with every shared part repeated.
	MaxSize = 256 << 20
	// MaxCount bounds the length of a range.
	MaxCount = 5_000_000
	// MaxNesting bounds how deeply arrays and hashes nest.
	MaxNesting = 1000
	// MaxCallDepth bounds how deeply plans, templates and functions written in Puppet call each other.
	MaxCallDepth = 200

	elementSize = 16
)

// CheckCount refuses to make a series of that many items.
func CheckCount(count float64) error {
	if count > MaxCount {
		return fmt.Errorf("this would make more items than the limit of %d", MaxCount)
	}
	return nil
}

// CheckSize refuses to make a value of that many bytes.
func CheckSize(bytes int) error {
	if bytes > MaxSize {
		return fmt.Errorf("this would make a value larger than the limit of %d MiB", MaxSize>>20)
	}
	return nil
}

// extent is how large and how deep a value is.
type extent struct{ size, depth int }

func (e *extent) include(part extent) {
	e.size += part.size
	e.depth = max(e.depth, part.depth+1)
}

// measure stops counting once it has passed MaxSize.
func measure(v Value) extent {
	whole := extent{size: elementSize}
	switch v := v.(type) {
	case String:
		whole.size += len(v)
	case Binary:
		whole.size += len(v)
	case Sensitive:
		whole.include(measure(v.Value))
	case Iterator:
		return measure(Array(v))
	case *Hash:
		if v != nil {
			whole.include(v.extent)
			whole.depth = max(v.extent.depth, 1)
		}
	case *encoded:
		whole.size += len(v.data.Encoded())
	case *Type:
		return v.extent
	case *Error:
		whole.include(measure(v.Details))
	case Array:
		for _, item := range v {
			if whole.include(measure(item)); whole.size > MaxSize {
				break
			}
		}
	}
	return whole
}

// bounded passes on a result unless it is past a limit. Whatever makes a value from others goes
// through it, so that code which walks a value needs no limit of its own.
func bounded(v Value, err error) (Value, error) {
	if err != nil {
		return nil, err
	}
	whole := measure(v)
	if whole.depth > MaxNesting {
		return nil, fmt.Errorf("this would make a value that nests deeper than the limit of %d", MaxNesting)
	}
	return v, CheckSize(whole.size)
}
