package steps

import (
	"starter/internal/host"
	"starter/internal/plan"
	"starter/internal/steps/kind"
)

var _ = define(plan.OnHosts("content", plan.HostKeys), func(*Project) kind.Action { return &Content{} })

// Content writes text to a file on hosts.
type Content struct {
	Text plan.Field[string]
	Placement
}

func (c *Content) Read(r *plan.Reader) {
	c.Text, c.Placement = r.Prose("content", true), readPlacement(r, false)
}

func (*Content) SendsFiles() bool { return true }

func (c *Content) Work(kind.Step) (kind.Work, error) { return kind.Work{OnHosts: c.task}, nil }

func (c *Content) task(site *kind.Site) (kind.Task, error) {
	k := &keys{scope: site.Scope}
	placement, text := c.eval(k), get(k, c.Text)
	return sending(host.Bytes([]byte(text)), placement, text), k.err
}
