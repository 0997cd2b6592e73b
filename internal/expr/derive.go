package expr

import (
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"

	"starter/internal/value"
)

// Derivation is a value that a function has made from a text, in a way that may leave a secret in
// that text unrecognisable.
type Derivation struct {
	From string
	Made value.Value
	// Pieces says that Made holds parts of From. Otherwise it is all of From, in another form.
	Pieces bool
}

// givesPieces lists the functions that derive from their first operand.
var givesPieces = map[string]bool{
	"base64.encode": false, "base64.decode": false, "url.encode": false, "sha256": false, "uuid": false,
	"lowerAscii": false, "upperAscii": false, "reverse": false, "replace": false, "regex.replace": false,
	"substring": true, "split": true, "regex.extract": true, "regex.extractAll": true, "json.decode": true, "yaml.decode": true,
}

// derivingNode is a call of one of those functions. A probe leaves its first operand in slot.
type derivingNode struct {
	call   interpreter.InterpretableV2
	slot   int
	pieces bool
}

func (n *derivingNode) ID() int64 { return n.call.ID() }

func (n *derivingNode) Eval(names interpreter.Activation) ref.Val {
	return n.Exec(interpreter.AsFrame(names))
}

func (n *derivingNode) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	result, e := n.call.Exec(frame), evaluationOf(frame)
	if from, isText := e.operands[n.slot].(types.String); isText && e.scope.Derived != nil {
		if made, err := fromCEL(result); err == nil {
			e.scope.Derived(Derivation{From: string(from), Made: made, Pieces: n.pieces})
		}
	}
	return result
}
