package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"starter/internal/expr"
	"starter/internal/inventory"
	"starter/internal/yamlfile"
)

// stepReader is what an Action reads its keys through.
type stepReader struct {
	*entry
	// once is the site of keys that are computed once for the step, and each that of keys
	// computed for each host. They are alike on a step that has no hosts.
	once, each site
	// gives is the step's own part of steps.NAME.
	gives expr.Fields
}

// read compiles all of the step but its name and needs.
func (e *entry) read() {
	if e.block.owner != nil {
		e.item = e.block.owner.item
	}
	if e.kind == nil {
		return
	}
	r := &stepReader{entry: e, gives: e.kind.gives}
	r.once = site{source: e.source, entry: e, noTarget: "it exists in a step that runs on hosts; use groups.NAME or targets"}
	r.each = r.once
	if e.kind.hosts != noHosts {
		r.once.noTarget, r.each.noTarget = "this key is computed once, for all the step's hosts", ""
	}
	step := e.step
	step.Description = description(e.keyReader)
	step.Always = setting(e.keyReader, "always", asBool)
	step.CatchErrors = setting(e.keyReader, "catch_errors", asBool)
	step.Sensitive = setting(e.keyReader, "sensitive", asBool)

	if e.raw("for_each") != nil {
		step.ForEach = field(e.keyReader, "for_each", r.once, asItems.needed())
		e.item = &item{typeOfItem(step.ForEach.data.typ), step.ForEach.data.flows.blurred()}
	}
	step.When = condition(e.keyReader, "when", r.each)
	step.WhenPerHost = step.When != nil && step.When.Uses(expr.NameTarget)
	for _, key := range e.kind.common {
		if e.raw(key) != nil {
			r.readCommon(key)
		}
	}
	r.checkHasHosts()
	step.Action = e.kind.action()
	step.Action.read(r)
	e.typ = sync.OnceValue(func() *expr.Type { return stepType(step, e.noun, r.gives) })
	e.settleFlows()
	e.finish()
}

// readCommon reads one of the keys that several kinds of step share.
func (r *stepReader) readCommon(key string) {
	step, keys := r.step, r.keyReader
	switch key {
	case "targets":
		step.Targets = r.hosts(key, r.once)
		step.targetsText = targetsText(r.node.Get(key))
	case "run_on":
		step.RunOn = r.hosts(key, r.each)
	case "run_as":
		step.RunAs = field(keys, key, r.each, asName)
	case "lock":
		step.Lock = field(keys, key, r.each, asName)
	case "timeout":
		step.Timeout = field(keys, key, r.each, asTimeout)
	case "unless":
		step.Unless = shellText(keys, key, r.each)
	case "idempotent":
		step.Idempotent = setting(keys, key, asBool)
	case "redo_on_resume":
		step.RedoOnResume = setting(keys, key, asBool)
	case "success":
		step.Success = condition(keys, key, r.judging())
	case "changed":
		step.Changed = condition(keys, key, r.judging())
	case "retry":
		step.Retry = r.retry()
	case "batch":
		step.Batch = field(keys, key, r.once, asCount("a number of hosts above 0, or a percentage such as 25%", false).needed())
	case "max_failures":
		step.MaxFailures = field(keys, key, r.once, asCount("a number of hosts, or a percentage such as 10%", true))
	case "redo_with":
		step.RedoWith = r.earlierNames(key)
	case "undoes":
		r.readUndoes()
	}
}

// judging is the site of keys that see a result.
func (r *stepReader) judging() site {
	at := r.each
	at.result = r.kind.result
	return at
}

// hosts compiles a key that names hosts, and notes the words in it that are written out.
func (r *stepReader) hosts(key string, at site) Field[[]string] {
	f := field(r.keyReader, key, at, asHosts.needed())
	if words, known := f.known(); known && len(words) == 0 {
		r.problems.Add(f.data.pos, fmt.Sprintf("%q names no host", key), "name a group or a target")
	}
	for _, part := range r.node.Get(key).Scalars() {
		if !strings.Contains(part.Text(), expr.Opening) {
			for _, word := range inventory.SplitWords(part.Text()) {
				r.uses = append(r.uses, hostUse{pos: part.Pos, word: word})
			}
		}
	}
	return f
}

// targetsText is `targets` as written, without passwords and cut to 60 bytes.
func targetsText(node *yamlfile.Node) string {
	const limit = 60
	parts := node.Texts()
	for i, part := range parts {
		words := strings.Fields(part)
		for j, word := range words {
			words[j] = inventory.WithoutPassword(word)
		}
		parts[i] = strings.Join(words, " ")
	}
	text := strings.Join(parts, ", ")
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
	}
	return text
}

// checkHasHosts notes what will be wrong if neither the step nor one round it has targets.
func (r *stepReader) checkHasHosts() {
	if r.node.Get("targets") != nil || r.isMisspelt("targets") && r.kind.hosts != noHosts {
		return
	}
	if r.kind.hosts == requiredHosts {
		r.hostless.Add(r.step.Pos, r.noun+" needs hosts to run on", `add "targets" to it, or to a group round it; this machine is localhost`)
		return
	}
	for _, key := range []string{"batch", "max_failures", "run_on", "unless"} {
		if node := r.node.Get(key); node != nil && slices.Contains(r.kind.common, key) {
			r.hostless.Add(node.Pos, fmt.Sprintf("%q needs hosts", key), `add "targets" to the step`)
		}
	}
}

func (r *stepReader) earlierNames(key string) []string {
	var names []string
	for _, node := range r.stepNames(key, r.take(key, false)) {
		_, err := r.earlier(r.entry, node.Text())
		r.problems.AddError(node.Pos, err)
		names = append(names, node.Text())
	}
	return names
}

func (r *stepReader) readUndoes() {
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
	asAttempts = intBetween(1, 10_000).or(3)
	asBackoff  = parsed("a factor from 1 to 100", numberKinds, func(text string) (float64, bool) {
		factor, err := strconv.ParseFloat(text, 64)
		return factor, err == nil && factor >= 1 && factor <= 100
	}).or(1)
	asDelay = asDuration.or(5 * time.Second)
)

// retry reads a map, or a number of attempts alone.
func (r *stepReader) retry() *Retry {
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
