package graph

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"starter/internal/plan/outline"
)

var fills = map[outline.Status]string{
	outline.Succeeded: "#d7f0d9", outline.Failed: "#f8d0d0", outline.Unknown: "#fbe3b8", outline.Waiting: "#fbe3b8",
	outline.Running: "#d3e4fa", outline.Cancelled: "#e4e4e4", outline.Skipped: "#f2f2f2",
}

const criticalColour = "#c0392b"

// picture is a drawing in progress. Nodes go by number, so that no name needs to be an identifier.
type picture struct {
	strings.Builder
	ids map[*Node]string
}

func (p *picture) line(depth int, format string, args ...any) {
	p.WriteString(strings.Repeat("  ", depth) + fmt.Sprintf(format, args...) + "\n")
}

func (p *picture) id(node *Node) string {
	if p.ids[node] == "" {
		p.ids[node] = "n" + strconv.Itoa(len(p.ids)+1)
	}
	return p.ids[node]
}

// eachEdge calls draw for every dependency among siblings.
func eachEdge(siblings []*Node, draw func(from, to *Node, critical bool)) {
	named := make(map[string]*Node, len(siblings))
	for _, node := range siblings {
		named[node.Name] = node
		for _, need := range node.Needs {
			if from := named[need]; from != nil {
				draw(from, node, node.Critical && node.before == from)
			}
		}
	}
}

// Mermaid draws the graph as a Mermaid flowchart. Conditional steps are dashed.
func (g *Graph) Mermaid() string {
	p := picture{ids: map[*Node]string{}}
	p.line(0, "flowchart TD")
	if g.Time != nil {
		p.line(1, "%%%% %s", g.Time.summary())
	}
	p.mermaid(g.Steps, 1)
	return p.String()
}

var notPlainInMermaid = regexp.MustCompile(`[^\pL\pN _.,/-]`)

func mermaidLabel(node *Node, separator string) string {
	lines := node.label()
	for i, line := range lines {
		lines[i] = notPlainInMermaid.ReplaceAllStringFunc(line, func(character string) string { return fmt.Sprintf("#%d;", []rune(character)[0]) })
	}
	return strings.Join(lines, separator)
}

func (p *picture) mermaid(nodes []*Node, depth int) {
	for _, node := range nodes {
		if len(node.Steps) == 0 {
			p.line(depth, `%s["%s"]`, p.id(node), mermaidLabel(node, "<br>"))
		} else {
			p.line(depth, `subgraph %s["%s"]`, p.id(node), mermaidLabel(node, " · "))
			p.mermaid(node.Steps, depth+1)
			p.line(depth, "end")
		}
		var style []string
		if fill := fills[node.Status]; fill != "" && len(node.Steps) == 0 {
			style = append(style, "fill:"+fill, "color:#000")
		}
		if node.Conditional {
			style = append(style, "stroke-dasharray:5 5")
		}
		if node.Critical {
			style = append(style, "stroke:"+criticalColour, "stroke-width:3px")
		}
		if len(style) > 0 {
			p.line(depth, "style %s %s", p.id(node), strings.Join(style, ","))
		}
	}
	eachEdge(nodes, func(from, to *Node, critical bool) {
		p.line(depth, "%s %s %s", p.id(from), map[bool]string{true: "==>", false: "-->"}[critical], p.id(to))
	})
}

// DOT draws the graph for Graphviz. Conditional steps are dashed.
func (g *Graph) DOT() string {
	p := picture{ids: map[*Node]string{}}
	p.line(0, "digraph plan {")
	p.line(1, `compound=true; fontname="sans-serif"; node [shape=box, fontname="sans-serif"];`)
	if g.Time != nil {
		p.line(1, "label=%s;", dotString(g.Time.summary()))
	}
	p.dot(g.Steps, 1)
	p.line(0, "}")
	return p.String()
}

func dotString(lines ...string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", `\n`).Replace(strings.Join(lines, "\n")) + `"`
}

// dotAttributes sets every attribute, since a cluster would otherwise inherit those of the cluster that contains it.
func dotAttributes(node *Node) string {
	style, fill, colour, width := "rounded,filled", "white", "black", 1
	if node.Conditional {
		style += ",dashed"
	}
	if fills[node.Status] != "" && len(node.Steps) == 0 {
		fill = fills[node.Status]
	}
	if node.Critical {
		colour, width = criticalColour, 3
	}
	return fmt.Sprintf("label=%s, style=%q, fillcolor=%q, color=%q, penwidth=%d", dotString(node.label()...), style, fill, colour, width)
}

func (p *picture) dot(nodes []*Node, depth int) {
	for _, node := range nodes {
		if len(node.Steps) == 0 {
			p.line(depth, "%s [%s];", p.id(node), dotAttributes(node))
			continue
		}
		p.line(depth, "subgraph cluster_%s {", p.id(node))
		p.line(depth+1, "graph [%s];", dotAttributes(node))
		p.dot(node.Steps, depth+1)
		p.line(depth, "}")
	}
	// Graphviz joins only nodes, so an edge of a cluster goes to one inside and is clipped at the border.
	eachEdge(nodes, func(from, to *Node, critical bool) {
		var attributes []string
		if len(from.Steps) > 0 {
			attributes = append(attributes, "ltail=cluster_"+p.id(from))
		}
		if len(to.Steps) > 0 {
			attributes = append(attributes, "lhead=cluster_"+p.id(to))
		}
		if critical {
			attributes = append(attributes, fmt.Sprintf("color=%q, penwidth=3", criticalColour))
		}
		for len(from.Steps) > 0 {
			from = from.Steps[len(from.Steps)-1]
		}
		for len(to.Steps) > 0 {
			to = to.Steps[0]
		}
		p.line(depth, "%s -> %s [%s];", p.id(from), p.id(to), strings.Join(attributes, ", "))
	})
}
