package plan

import (
	"fmt"
	"slices"
	"strings"

	"starter/internal/base/lists"
	"starter/internal/base/yamlfile"
	"starter/internal/inventory"
	"starter/internal/plan/expr"
)

// This file reads the keys that name a step's hosts.

// hosts compiles a key that names hosts, and notes the words in it that are written out.
func (r *Reader) hosts(key string, at location) Field[[]string] {
	at.namesHosts = true
	f := field(r.keyReader, key, at, asHosts.Required())
	if words, known := f.Known(); known && len(words) == 0 {
		r.problems.Add(f.data.pos, fmt.Sprintf("%q names no host", key), "name a group or a target")
	}
	for _, part := range r.node.Get(key).Scalars() {
		if !strings.Contains(part.Text(), expr.Opening) {
			for _, word := range inventory.SplitWords(part.Text()) {
				if at.isBareName(word) {
					r.problems.Add(part.Pos, word+" is not inside ${{ }}, so it would be dialled as a host", "write ${{ "+word+" }}, or ssh://"+word+" if it is one")
				}
				r.uses = append(r.uses, hostUse{pos: part.Pos, word: word})
			}
		}
	}
	return f
}

// targetsText is `targets` as written, without passwords and cut to 60 bytes.
func targetsText(node *yamlfile.Node) string {
	const limit = 60
	parts := lists.Map(node.Texts(), func(part string) string {
		return strings.Join(lists.Map(strings.Fields(part), inventory.WithoutPassword), " ")
	})
	text := strings.Join(parts, ", ")
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
	}
	return text
}

// checkHasHosts notes what will be wrong if neither the step nor one round it has targets.
func (r *Reader) checkHasHosts() {
	if r.node.Get("targets") != nil || r.isMisspelt("targets") && r.kind.Hosts != NoHosts {
		return
	}
	if r.kind.Hosts == RequiredHosts {
		r.hostless.Add(r.step.Pos, r.noun+" needs hosts to run on", `add "targets" to it, or to a group round it; this machine is localhost`)
		return
	}
	for _, key := range []string{"batch", "max_failures", "run_on", "unless", "on_change"} {
		if node := r.node.Get(key); node != nil && slices.Contains(r.kind.Shared, key) {
			r.hostless.Add(node.Pos, fmt.Sprintf("%q needs hosts", key), `add "targets" to the step`)
		}
	}
}
