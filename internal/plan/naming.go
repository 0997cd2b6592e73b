package plan

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"starter/internal/base/yamlfile"
	"starter/internal/plan/outline"
)

// AsGroupName takes the name of a group of hosts, which has the form of a step's.
var AsGroupName = Parsed("a name of letters, digits, _ and -", TextKinds, func(text string) (string, bool) {
	return text, isStepName(text)
})

var (
	stepName   = regexp.MustCompile(`^\w[\w-]*$`)
	notForSlug = regexp.MustCompile(`\$\{\{.*?\}\}|[^a-z0-9]`)
)

func isStepName(text string) bool { return len(text) <= 100 && stepName.MatchString(text) }

// name gives every entry a name that is unique in the block.
func (b *block) name(written []*entry) {
	for _, e := range written {
		node := e.take("name", false)
		if node == nil {
			continue
		}
		e.step.Name = node.Text()
		if !isStepName(e.step.Name) {
			e.problems.Add(node.Pos, fmt.Sprintf("%q cannot name a step", node.Value().Text()), `use up to 100 ASCII letters, digits, _ and -; prose goes in "description"`)
		}
		if other := b.entries[e.step.Name]; other != nil {
			e.problems.Add(node.Pos, fmt.Sprintf("the step on line %d is also named %q", other.step.Pos.Line, e.step.Name), "rename one of them")
			continue
		}
		b.entries[e.step.Name] = e
	}
	copies := map[string]int{}
	for _, e := range written {
		if e.step.Name != "" {
			continue
		}
		text := actionText(e.node, e.step.Kind)
		name := e.derivedName(text, text)
		if b.entries[name] != nil {
			// Alike steps are told apart by where they act.
			name = e.derivedName(text, fmt.Sprint(text, e.node.Get("targets").Value().Text(), e.node.Get("dir").Text(), e.node.Get("destination").Text()))
		}
		for base := name; b.entries[name] != nil; {
			copies[base]++
			name = fmt.Sprintf("%s_%d", base, copies[base]+1)
		}
		e.step.Name, b.entries[name] = name, e
	}
}

// actionText is what follows a step's action key: of a map, only its keys. A group goes by its
// first step, so that it keeps its name when the others are edited.
func actionText(step *yamlfile.Node, kind string) string {
	action := step.Get(kind)
	if kind != outline.KindGroup || len(action.Items()) == 0 {
		return strings.Join(append(action.Value().Keys(), action.Texts()...), " ")
	}
	first := action.Items()[0]
	if name := first.Get("name").Text(); name != "" || len(first.Entries()) == 0 {
		return name
	}
	return actionText(first, first.Entries()[0].Key)
}

// derivedName reads like command_puppet_agent_3fa9: the kind, the start of text, and a digest of identity.
func (e *entry) derivedName(text, identity string) string {
	const slugLength = 20
	name := e.step.Kind
	if sensitive, _ := e.node.Get("sensitive").Bool(); !sensitive {
		start := strings.ToLower(text[:min(len(text), 10*slugLength)])
		for _, word := range strings.Fields(notForSlug.ReplaceAllString(start, " ")) {
			if len(name)+len(word) > len(e.step.Kind)+slugLength {
				break
			}
			name += "_" + word
		}
	}
	return fmt.Sprintf("%s_%.2x", name, sha256.Sum256([]byte(strings.Join(strings.Fields(identity), " "))))
}
