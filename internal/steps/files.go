package steps

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"starter/internal/host"
	"starter/internal/plan"
	"starter/internal/steps/kind"
)

var _ = define(plan.OnHosts("files", plan.HostKeys), func(*Project) kind.Action { return &Files{} })

// Files writes several texts into one folder on hosts.
type Files struct {
	// Texts is by path below the destination.
	Texts plan.Field[map[string]string]
	Placement
}

var asFiles = plan.Refined(plan.AsTextMap, func(texts map[string]string) (map[string]string, error) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if !fs.ValidPath(name) || name == "." || strings.ContainsRune(name, 0) {
			return nil, fmt.Errorf("%q is not a path below the destination\n  write it like conf.d/site.json", name)
		}
		for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
			if _, isFile := texts[parent]; isFile {
				return nil, fmt.Errorf("%q is a file, so it cannot hold %q", parent, name)
			}
		}
	}
	return texts, nil
})

func (f *Files) Read(r *plan.Reader) {
	f.Texts, f.Placement = plan.Key(r, "files", asFiles.Required()), readPlacement(r, true)
}

func (f *Files) Work(kind.Step) (kind.Work, error) { return kind.Work{OnHosts: f.task}, nil }

func (f *Files) task(site *kind.Site) (kind.Task, error) {
	k := &keys{scope: site.Scope}
	placement, texts := f.eval(k), get(k, f.Texts)
	return sending(host.Files(texts), placement, slices.Collect(maps.Values(texts))...), k.err
}
