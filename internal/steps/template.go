package steps

import (
	"bytes"
	"os"

	"starter/internal/host"
	"starter/internal/plan"
	"starter/internal/plan/expr"
	"starter/internal/steps/kind"
)

var _ = define(plan.OnHosts("template", plan.HostKeys), func(*Project) kind.Action { return &Template{} })

// Template sends a local file to hosts, with its ${{ }} filled in for each.
type Template struct {
	Source plan.Field[string]
	Placement
}

func (t *Template) Read(r *plan.Reader) {
	t.Source, t.Placement = r.Path("template", r.AsPath().Required(), plan.AFile), readPlacement(r, false)
	if path, known := t.Source.Known(); known {
		text, err := os.ReadFile(path)
		r.Problems().AddError(t.Source.Pos(), err)
		if bytes.HasPrefix(text, []byte{0xff, 0xfe}) || bytes.HasPrefix(text, []byte{0xfe, 0xff}) {
			r.Problems().Add(t.Source.Pos(), r.Shown(path)+" is UTF-16, in which no ${{ }} would be filled", "save it as UTF-8, or send it as it is with upload")
		}
		r.Template(path, string(text))
	}
}

func (*Template) SendsFiles() bool { return true }

func (t *Template) Work(s kind.Step) (kind.Work, error) {
	return kind.Work{OnHosts: func(site *kind.Site) (kind.Task, error) {
		k := &keys{scope: site.Scope}
		placement, path := t.eval(k), get(k, t.Source)
		if k.err != nil {
			return kind.Task{}, k.err
		}
		source, err := readFile(s, path)
		if err != nil {
			return kind.Task{}, err
		}
		text, err := expr.Render(path, source, site.Scope)
		return sending(host.Bytes(text), placement, string(text)), err
	}}, nil
}
