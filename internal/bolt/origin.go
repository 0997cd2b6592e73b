package bolt

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"starter/internal/diag"
	"starter/internal/puppet/syntax"
)

// An origin describes the code of a call, and says nothing of its place, layout or comments. Its
// lines are the plan, the function, the name of the YAML step if it has one, and the arguments.
type origin struct{ plan, function, label, code string }

func (o origin) String() string {
	return strings.Join([]string{o.plan, o.function, o.label, o.code}, "\n")
}

func parseOrigin(text string) origin {
	parts := append(strings.SplitN(text, "\n", 4), "", "", "")
	return origin{parts[0], parts[1], parts[2], parts[3]}
}

func (p *program) describeCalls() {
	p.origins, p.written = map[diag.Pos]string{}, map[string]bool{}
	add := func(pos diag.Pos, function, code string) {
		p.origins[pos] = origin{p.Name, function, p.labels[pos], code}.String()
		p.written[p.origins[pos]] = true
	}
	for _, call := range p.needs.Calls {
		if _, acts := effects[call.Name]; acts || call.Name == "call" {
			add(call.Pos, call.Name, spell(call.Args...))
		}
	}
	for _, block := range p.needs.Applies {
		add(block.Pos, "apply", spell(block.Args...)+spell(block.Body))
	}
}

// spell lists the words and values of code.
func spell(nodes ...syntax.Node) string {
	var text strings.Builder
	for _, root := range nodes {
		syntax.Walk(root, func(node syntax.Node) bool {
			if word := wordOf(node); word != "" {
				text.WriteString(word + " ")
			}
			return true
		})
	}
	return text.String()
}

func wordOf(node syntax.Node) string {
	switch n := node.(type) {
	case *syntax.String:
		return n.Value
	case *syntax.Variable:
		return "$" + n.Name
	case *syntax.Call:
		return n.Name
	case *syntax.TypeName:
		return n.Name
	case *syntax.Regex:
		return n.Source
	case *syntax.Binary:
		return n.Op
	case *syntax.Unary:
		return n.Op
	case *syntax.Bool:
		return fmt.Sprint(n.Value)
	case *syntax.Int:
		return fmt.Sprint(n.Value)
	case *syntax.Float:
		return fmt.Sprint(n.Value)
	}
	return ""
}

// writtenIn returns the origins in a plan as it now stands.
func (l *Loader) writtenIn(name string) map[string]bool {
	if found, _ := l.find(name); found.program != nil { // a plan that cannot be read makes no call
		return found.program.written
	}
	return nil
}

// Has implements engine.Interpreter.
func (p *program) Has(text string) bool { return p.loader.writtenIn(parseOrigin(text).plan)[text] }

// Resembling implements engine.Interpreter. An edit keeps the function, and either the step's name
// or at least half of the text.
func (p *program) Resembling(text string) map[string]float64 {
	const (
		leastLikeness = 0.5
		mostCompared  = 2000
	)
	was, alike := parseOrigin(text), map[string]float64{}
	for other := range p.loader.writtenIn(was.plan) {
		is := parseOrigin(other)
		if is.function != was.function {
			continue
		}
		a, b := was.code[:min(len(was.code), mostCompared)], is.code[:min(len(is.code), mostCompared)]
		likeness := 1 - float64(levenshtein.ComputeDistance(a, b))/float64(max(len(a), len(b), 1))
		if was.label != "" && was.label == is.label {
			likeness++
		}
		if likeness >= leastLikeness {
			alike[other] = likeness
		}
	}
	return alike
}
