// Package program matches the calls that a program, such as a Bolt plan, makes with those that it made in
// earlier executions. It reads the ledger and changes nothing.
package program

import (
	"cmp"
	"slices"
	"strings"

	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// Made is a call on one target, as an earlier execution made it.
type Made struct {
	ledger.Unit
	seq    ledger.Seq
	Record *ledger.Call
	origin string
	// effect is the place of its latest attempt, if that has finished, may be running or has an
	// unknown outcome. It is 0 for a call that can be made again, or dropped, without asking.
	effect ledger.Seq
	// gone is set if its code has been edited or removed, and successor is what it was edited into.
	gone      bool
	successor string
	// taken is set once this execution has made it.
	taken bool
}

type queueKey struct{ by, branch, target string }

// queues hold calls in the order in which they were first made.
type queues map[queueKey][]*Made

func (qs queues) add(key queueKey, call *Made) { qs[key] = append(qs[key], call) }

// first returns the first call of a queue that is not taken and fits, or nil.
func (qs queues) first(key queueKey, fits func(*Made) bool) *Made {
	for len(qs[key]) > 0 && qs[key][0].taken {
		qs[key] = qs[key][1:]
	}
	for _, call := range qs[key] {
		if !call.taken && fits(call) {
			return call
		}
	}
	return nil
}

// anyBranch is no branch's name.
const anyBranch = "*"

// Call is what a new call is known by.
type Call struct {
	Kind, Label string
	// Signature is a fingerprint of the function and its arguments. With a target and the number of
	// equal calls before it, it is what a resume knows the call by.
	Signature string
	// Origin describes the code that makes the call, and Branch its line of work.
	Origin, Branch string
	// Optional is set if the program may go on without the call having any effect.
	Optional bool
}

// Code is the text of a program as it is now.
type Code interface {
	// Has reports whether the code that a Call's Origin describes is still there.
	Has(origin string) bool
	// Resembling returns the origins that may be an edit of this one, each with how alike they are.
	Resembling(origin string) map[string]float64
}

// Earlier is the calls that earlier executions of one program made. It is not safe for concurrent use.
type Earlier struct {
	// LocalSeq is the place of the latest effect on this machine.
	LocalSeq ledger.Seq

	key       outline.Path
	decisions ledger.Decisions
	// gone holds the calls that have had an effect, and whose code is gone.
	all, gone           []*Made
	bySignature, byCode queues
	progress            progress
	// branches holds those of this execution, and reached the place of the latest unfinished call
	// that each has come to again.
	branches map[string]bool
	reached  map[string]ledger.Seq
	// These say what this execution has called, and on which targets.
	signatures, targets map[string]bool
	// uses counts the calls of each name, and used holds every unit, so that new ones are new.
	uses map[outline.Path]int
	used map[ledger.Unit]bool
}

// Recall reads the calls of the program with this key, except for those that another batch of it has made.
func Recall(run *ledger.Run, key outline.Path, sealing *secret.Key, code Code, ofOtherBatch func(program outline.Path, target string) bool) (*Earlier, error) {
	c := &Earlier{
		key: key, decisions: run.Decisions, all: callsOf(run, key), bySignature: queues{}, byCode: queues{},
		branches: map[string]bool{"": true}, reached: map[string]ledger.Seq{}, signatures: map[string]bool{}, targets: map[string]bool{},
		uses: map[outline.Path]int{}, used: map[ledger.Unit]bool{},
	}
	for _, call := range c.all {
		c.used[call.Unit], c.uses[call.Step] = true, 1
	}
	c.all = slices.DeleteFunc(c.all, func(call *Made) bool { return ofOtherBatch(call.Record.Program, call.Target) })
	for _, call := range c.all {
		origin, err := sealing.Open(call.Record.Origin)
		if err != nil {
			return nil, err
		}
		call.origin = string(origin)
	}
	traceEdits(c.all, code)
	c.progress = progressOf(c.all)
	for _, call := range c.all {
		c.bySignature.add(queueKey{call.Record.Signature, call.Record.Branch, call.Target}, call)
		c.bySignature.add(queueKey{call.Record.Signature, anyBranch, call.Target}, call)
		c.byCode.add(queueKey{cmp.Or(call.successor, call.origin), call.Record.Branch, call.Target}, call)
		if call.Record.Local {
			c.LocalSeq = max(c.LocalSeq, call.effect)
		}
		if call.gone && call.effect > 0 {
			c.gone = append(c.gone, call)
		}
	}
	return c, nil
}

// callsOf returns the calls that the program with this key has made.
func callsOf(run *ledger.Run, program outline.Path) (all []*Made) {
	if len(run.Made[program]) == 0 {
		return nil
	}
	// A sub-plan's effects are those of the steps inside it.
	effects := map[ledger.Unit]ledger.Seq{}
	for unit, work := range run.Work {
		inside, ours := strings.CutPrefix(string(unit.Step), string(program)+"/")
		if !ours || !work.Open() && (work.Result == nil || !work.Result.Status.Done() && work.Result.Status != outline.Unknown) {
			continue
		}
		if name, _, nested := strings.Cut(inside, "/"); nested {
			unit = ledger.Unit{Step: program.Child(name)}
		}
		effects[unit] = max(effects[unit], work.Began)
	}
	for unit, made := range run.Made[program] {
		call := &Made{Unit: unit, seq: made.Seq, Record: made.Item}
		if !made.Item.Pause {
			call.effect = effects[unit]
		}
		all = append(all, call)
	}
	slices.SortFunc(all, func(a, b *Made) int { return cmp.Or(cmp.Compare(a.seq, b.seq), cmp.Compare(a.Target, b.Target)) })
	return all
}
