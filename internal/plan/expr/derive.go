package expr

import (
	"encoding/hex"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"starter/internal/base/value"
)

// Derivation is a value that a function has made from a text, in a way that may leave a secret in
// that text unrecognisable.
type Derivation struct {
	From string
	Made value.Value
	// Pieces says that Made holds parts of From. Otherwise it is all of From, in another form.
	Pieces bool
}

// A deriver tells of what a call has made from its operands, which start the slice.
type deriver func(operands []ref.Val, result ref.Val, tell func(Derivation))

var derivers = map[string]deriver{
	"base64.encode": recast, "base64.decode": recast, "url.encode": recast, "sha256": recast, "uuid": recast,
	"lowerAscii": recast, "upperAscii": recast, "reverse": recast, "replace": recast, "regex.replace": recast,
	"substring": cutUp, "split": cutUp, "regex.extract": cutUp, "regex.extractAll": cutUp, "json.decode": cutUp, "yaml.decode": cutUp,
	"json.encode": escaping(encodeJSON), "yaml.encode": escaping(encodeYAML), "format": inHex,
}

var recast, cutUp = fromText(false), fromText(true)

func fromText(pieces bool) deriver {
	return func(operands []ref.Val, result ref.Val, tell func(Derivation)) {
		if from, isText := operands[0].(types.String); isText {
			if made, err := fromCEL(result); err == nil {
				tell(Derivation{From: string(from), Made: made, Pieces: pieces})
			}
		}
	}
}

// escaping tells of each text in the operand that encode may spell otherwise, so that the rest of
// the document need not be hidden with it.
func escaping(encode func([]value.Value) (value.Value, error)) deriver {
	needsEscape := func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`'"\`, r) }
	return func(operands []ref.Val, _ ref.Val, tell func(Derivation)) {
		data, _ := fromCEL(operands[0]) // the call has converted it already
		data.Leaves(func(leaf value.Value) {
			if !strings.ContainsFunc(leaf.Str(), needsEscape) {
				return
			}
			if made, err := encode([]value.Value{leaf}); err == nil {
				tell(Derivation{From: leaf.Str(), Made: made})
			}
		})
	}
}

// inHex tells of the texts that a format may write with %x or %X.
func inHex(operands []ref.Val, _ ref.Val, tell func(Derivation)) {
	if format, _ := operands[0].(types.String); !strings.Contains(strings.ToLower(string(format)), "%x") {
		return
	}
	arguments, _ := fromCEL(operands[1]) // what is not data holds no secret
	for _, argument := range arguments.List() {
		digits := hex.EncodeToString([]byte(argument.Str()))
		tell(Derivation{From: argument.Str(), Made: value.List(value.String(digits), value.String(strings.ToUpper(digits)))})
	}
}
