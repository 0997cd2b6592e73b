package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starter/internal/ledger"
	"starter/internal/memo"
	"starter/internal/outline"
	"starter/internal/secret"
)

// earlierCall is a call on one target, as an earlier execution made it.
type earlierCall struct {
	ledger.Unit
	seq    ledger.Seq
	record *ledger.Call
	origin string
	// finished is set if the call has finished or may be running, gone if its code has been edited
	// or removed, and taken once this execution has made it.
	finished, gone, taken bool
}

// queue is calls in the order in which they were first made.
type queue []*earlierCall

// head returns the first call that is not taken, or nil.
func (q *queue) head() *earlierCall {
	for q != nil && len(*q) > 0 {
		if !(*q)[0].taken {
			return (*q)[0]
		}
		*q = (*q)[1:]
	}
	return nil
}

type queueKey struct{ by, target string }

type queues map[queueKey]*queue

func (qs queues) add(by string, call *earlierCall) {
	key := queueKey{by, call.Target}
	if qs[key] == nil {
		qs[key] = &queue{}
	}
	*qs[key] = append(*qs[key], call)
}

// earlierCalls matches the calls that a program makes with those that it made before.
type earlierCalls struct {
	program                       *Step
	all, gone                     queue
	bySignature, byTarget, byCode queues
	// reached is the place of the latest call that has been matched.
	reached ledger.Seq
	// lastProgress is the place of the program's latest attempt that did not fail.
	lastProgress ledger.Seq
	// uses counts the calls of each name, and used holds every unit, so that new ones are new.
	uses map[outline.Path]int
	used map[ledger.Unit]bool
}

func recallCalls(program *Step, interpreter Interpreter) (*earlierCalls, error) {
	e := program.Execution
	c := &earlierCalls{program: program, bySignature: queues{}, byTarget: queues{}, byCode: queues{}, uses: map[outline.Path]int{}, used: map[ledger.Unit]bool{}}
	c.all = ledger.Look(e.Writer, func(run *ledger.Run) (all queue) {
		for unit, made := range run.Made[program.key] {
			call := &earlierCall{Unit: unit, seq: made.Seq, record: made.Item}
			if work := run.Work[unit]; work != nil && (work.Open() || work.Result != nil && work.Result.Status.Done()) {
				call.finished, c.lastProgress = true, max(c.lastProgress, work.Began)
			}
			all = append(all, call)
		}
		return all
	})
	slices.SortFunc(c.all, func(a, b *earlierCall) int { return cmp.Or(cmp.Compare(a.seq, b.seq), cmp.Compare(a.Target, b.Target)) })
	var present memo.Table[string, bool]
	for _, call := range c.all {
		origin, err := e.Key.Open(call.record.Origin)
		if err != nil {
			return nil, err
		}
		call.origin = string(origin)
		call.gone = !present.Obtain(call.origin, func() bool { return interpreter.Has(call.origin) })
		c.used[call.Unit], c.uses[call.Step] = true, 1
		c.bySignature.add(call.record.Signature, call)
		c.byCode.add(call.origin, call)
		if !c.dismissed(call) {
			c.byTarget.add("", call)
		}
		if call.gone {
			c.gone = append(c.gone, call)
		}
	}
	return c, nil
}

// match returns the key of the call's work for each target.
func (c *earlierCalls) match(call Call, signature string, targets []string) []outline.Path {
	keys := make([]outline.Path, len(targets))
	var shared outline.Path
	for i, target := range targets {
		if earlier := cmp.Or(c.bySignature[queueKey{signature, target}].head(), c.edited(call, target)); earlier != nil {
			earlier.taken, keys[i], shared, c.reached = true, earlier.Step, cmp.Or(shared, earlier.Step), max(c.reached, earlier.seq)
		}
	}
	var fresh outline.Path
	for i, target := range targets {
		if keys[i] != "" {
			continue
		}
		if keys[i] = shared; shared == "" || c.used[ledger.Unit{Step: shared, Target: target}] {
			if fresh == "" {
				fresh = c.newKey(call.Step.Name)
			}
			keys[i] = fresh
		}
		c.used[ledger.Unit{Step: keys[i], Target: target}] = true
	}
	return keys
}

// edited returns the earlier call that a new one takes the place of: the next that is due on the
// target, if its code is gone, or is this very code and made no other call there. The new call
// then counts as that one with a changed input, which is not redone unasked.
func (c *earlierCalls) edited(call Call, target string) *earlierCall {
	due := c.byTarget[queueKey{"", target}].head()
	if due == nil || due.record.Step.Kind != call.Step.Kind {
		return nil
	}
	if due.gone || due.origin == call.Origin && len(*c.byCode[queueKey{due.origin, target}]) == 1 {
		return due
	}
	return nil
}

// newKey makes a readable name that no call of the run has had.
func (c *earlierCalls) newKey(label string) outline.Path {
	label = strings.ReplaceAll(c.program.Execution.masker.Mask(label), secret.Placeholder, " ")
	label = strings.Trim(notForLabels().ReplaceAllString(label, "_"), "_")
	base := c.program.key.Child(label[:min(len(label), maxLabelLength)])
	key := base
	for c.uses[key] > 0 {
		c.uses[base]++
		key = outline.Path(fmt.Sprintf("%s.%d", base, c.uses[base]))
	}
	c.uses[key]++
	return key
}

// dismissed reports whether the operator decided, in an earlier execution, on a call that the
// plan no longer made.
func (c *earlierCalls) dismissed(call *earlierCall) bool {
	decided := c.decision(call)
	return call.gone && decided > 0 && decided < c.program.Execution.began
}

func (c *earlierCalls) decision(call *earlierCall) (latest ledger.Seq) {
	for _, verb := range []ledger.Verb{ledger.Keep, ledger.Redo, ledger.Skip} {
		latest = max(latest, c.program.Execution.latestDecision(verb, call.Target, func(step outline.Path) bool { return step.Covers(call.Step) }))
	}
	return latest
}

func (c *earlierCalls) undecided(calls queue) (undecided queue) {
	for _, call := range calls {
		if call.finished && !call.taken && c.decision(call) < call.seq {
			undecided = append(undecided, call)
		}
	}
	return undecided
}

// passedOver returns, once, the finished calls whose code is gone and whose turn has passed.
func (c *earlierCalls) passedOver() queue {
	passed := 0
	for passed < len(c.gone) && c.gone[passed].seq < c.reached {
		passed++
	}
	calls := c.gone[:passed]
	c.gone = c.gone[passed:]
	return c.undecided(calls)
}

// unmade returns the finished calls that this execution has not made.
func (c *earlierCalls) unmade() queue { return c.undecided(c.all) }
