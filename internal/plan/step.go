package plan

import (
	"fmt"
	"strconv"
	"sync"
	"time"

	"starter/internal/base/lists"
	"starter/internal/base/yamlfile"
	"starter/internal/plan/expr"
)

// read compiles all of the step but its name and needs.
func (e *entry) read() {
	if e.block.owner != nil {
		e.item = e.block.owner.item
	}
	if e.kind == nil {
		return
	}
	r := &Reader{entry: e, Gives: e.kind.Gives}
	r.once = location{source: e.source, entry: e, noTarget: "it exists in a step that runs on hosts; use groups.NAME or targets"}
	r.each = r.once
	if e.kind.Hosts != NoHosts {
		r.once.noTarget, r.each.noTarget = "this key is computed once, for all the step's hosts", ""
	}
	step := e.step
	step.TakesHosts = e.kind.Hosts != NoHosts
	step.Description = description(e.keyReader)
	step.Always = setting(e.keyReader, "always", AsBool)
	step.CatchErrors = setting(e.keyReader, "catch_errors", AsBool)
	step.Sensitive = setting(e.keyReader, "sensitive", AsBool)

	if e.raw("for_each") != nil {
		step.ForEach = field(e.keyReader, "for_each", r.once, asItems.Required())
		e.item = &item{typeOfItem(step.ForEach.data.typ), step.ForEach.data.flows.blurred()}
	}
	step.When = condition(e.keyReader, "when", r.each)
	step.WhenPerHost = step.When != nil && step.When.Uses(expr.NameTarget)
	for _, key := range e.kind.Shared {
		if e.raw(key) != nil {
			r.readShared(key)
		}
	}
	r.checkHasHosts()
	step.Action, step.FirstActionRead = e.kind.New(), len(step.Reads)
	step.Action.Read(r)
	r.checkHandler()
	e.typ = sync.OnceValue(func() *expr.Type { return stepType(step, e.noun, r.Gives) })
	e.settleFlows()
	e.finish()
}

// readShared reads one of the keys that several kinds of step share.
func (r *Reader) readShared(key string) {
	step, keys := r.step, r.keyReader
	switch key {
	case "targets":
		step.Targets = r.hosts(key, r.once)
		step.TargetsText = targetsText(r.node.Get(key))
	case "run_on":
		step.RunOn = r.hosts(key, r.each)
	case "run_as":
		step.RunAs = field(keys, key, r.each, AsName)
	case "lock":
		step.Lock = field(keys, key, r.each, AsName)
	case "timeout":
		step.Timeout = field(keys, key, r.each, asTimeout)
	case "unless":
		step.Unless = shellText(keys, key, r.each)
	case "idempotent":
		step.Idempotent = setting(keys, key, AsBool)
	case "read_only":
		step.ReadOnly = new(setting(keys, key, AsBool))
	case "redo_on_resume":
		step.RedoOnResume = setting(keys, key, AsBool)
	case "success":
		step.Success = condition(keys, key, r.judging())
	case "changed":
		step.Changed = condition(keys, key, r.judging())
	case "retry":
		step.Retry = r.retry()
	case "batch":
		step.Batch = field(keys, key, r.once, asCount("a number of hosts above 0, or a percentage such as 25%", false).Required())
	case "max_failures":
		step.MaxFailures = field(keys, key, r.once, asCount("a number of hosts, or a percentage such as 10%", true))
	case "redo_with":
		step.RedoWith = r.earlierNames(key)
	case "on_change":
		r.readOnChange()
	case "undoes":
		r.readUndoes()
	}
}

// judging is the location of keys that see a result.
func (r *Reader) judging() location {
	at := r.each
	at.result = r.kind.Result
	return at
}

func (r *Reader) earlierNames(key string) []string {
	return lists.Map(r.stepNames(key, r.take(key, false)), func(node *yamlfile.Node) string {
		_, err := r.earlier(r.entry, node.Text())
		r.problems.AddError(node.Pos, err)
		return node.Text()
	})
}

func (r *Reader) readUndoes() {
	names, pos := r.earlierNames("undoes"), r.node.Get("undoes").Pos
	switch {
	case len(names) > 1:
		r.problems.Add(pos, `"undoes" takes one step`, "put the steps in a group, and name that")
	case len(names) == 0:
	case r.block.entries[names[0]] == nil && r.nearest(names[0]) != nil:
		r.problems.Add(pos, fmt.Sprintf("the step %q is outside this group", names[0]), "a step can undo only a sibling")
	default:
		r.step.Undoes = names[0]
	}
}

var (
	asAttempts = IntBetween(1, 10_000).Or(3)
	asBackoff  = Parsed("a factor from 1 to 100", NumberKinds, func(text string) (float64, bool) {
		factor, err := strconv.ParseFloat(text, 64)
		return factor, err == nil && factor >= 1 && factor <= 100
	}).Or(1)
	asDelay = asDuration.Or(5 * time.Second)
)

// retry reads a map, or a number of attempts alone.
func (r *Reader) retry() *Retry {
	if r.node.Get("retry").IsScalar() {
		return &Retry{Attempts: setting(r.keyReader, "retry", asAttempts), Delay: asDelay.fallback, Backoff: asBackoff.fallback}
	}
	keys := r.keysOf(r.take("retry", false), `"retry"`)
	defer keys.finish()
	return &Retry{
		Attempts: setting(keys, "attempts", asAttempts),
		Delay:    setting(keys, "delay", asDelay),
		Backoff:  setting(keys, "backoff", asBackoff),
		When:     condition(keys, "when", r.judging()),
	}
}
