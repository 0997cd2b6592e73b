package listing

import (
	"maps"
	"path/filepath"
	"slices"

	"starter/internal/base/value"
	"starter/internal/puppet/task"
	"starter/internal/run/project"
)

// Tasks lists the project's tasks whose names hold filter.
func Tasks(opened *project.Project, filter string) Listing {
	all := task.All(opened.Modules)
	return content(opened, "task", slices.Sorted(maps.Keys(all)), filter, func(name string) (summary, error) {
		loaded, err := all[name]()
		if err != nil {
			return summary{}, err
		}
		return summary{loaded.Metadata.Get("description"), loaded.Private}, nil
	})
}

// Task describes one task.
func Task(opened *project.Project, name string) (Listing, error) {
	t, err := task.Load(opened.Modules, name)
	if err != nil {
		return Listing{}, err
	}
	page := manual{name: t.Name, description: t.Description, command: "starter task run " + t.Name + " --targets <targets>", moduleDir: t.ModuleDir}
	if t.SupportsNoop {
		page.flags = " [--noop]"
	}
	for _, p := range t.Parameters {
		shown := parameter{name: p.Name, typeName: p.Type.String(), description: p.Description, required: p.Required()}
		if !p.Default.IsZero() && !p.Sensitive {
			shown.fallback = p.Default.Text()
		}
		page.parameters = append(page.parameters, shown)
	}
	files := value.ListOf(t.Executables(), func(file string) value.Value {
		return value.Map(value.Fields{"name": value.String(filepath.Base(file)), "path": value.String(file)})
	})
	return Listing{Text: page.String(), Warnings: t.Warnings, Document: value.Fields{
		"name": value.String(t.Name), "files": files, "metadata": t.Metadata, "module_dir": value.String(t.ModuleDir),
	}}, nil
}
