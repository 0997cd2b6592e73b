// Package task reads Puppet tasks, and says how to run one and what its output means.
package task

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/base/memo"
	"starter/internal/base/value"
	"starter/internal/puppet/module"
)

// Task is a task as it is on disk. It is safe for concurrent use.
type Task struct {
	Name, Description string
	ModuleDir         string
	// Metadata is the task's JSON file, or an empty map.
	Metadata value.Value
	// Parameters are in the order of the metadata. An Open task declares none, and takes any.
	Parameters                  []Parameter
	Open, Private, SupportsNoop bool
	// Idempotent says that running it twice is harmless, and ReadOnly that it changes nothing.
	Idempotent, ReadOnly bool
	// Compares says that it takes the parameter _check, and answers with `changed`, `changes` and `cannot_tell`.
	Compares bool
	// Terraform is the operation of a task that starter carries out itself, and else "".
	Terraform string
	Warnings  diag.Problems

	modules         module.Path
	implementations []*implementation
	launchers       memo.Once[string, Launcher]
}

// An implementation is one executable of a task, with what the task's metadata adds.
type implementation struct {
	path, input         string
	requirements, files []string
	remote              bool
}

// Executables returns the path of each implementation.
func (t *Task) Executables() (paths []string) {
	for _, i := range t.implementations {
		paths = append(paths, i.path)
	}
	return paths
}

// Load reads the task MODULE::NAME. The task MODULE is its init.
func Load(modules module.Path, name string) (*Task, error) {
	moduleName, stem, qualified := strings.Cut(strings.ToLower(name), "::")
	if !qualified {
		stem = "init"
	}
	dir, err := modules.Find(moduleName)
	if err != nil {
		return nil, &Error{Kind: Unknown, Err: fmt.Errorf("cannot find the task %s: %w", name, err)}
	}
	files := filesIn(dir)
	if files[stem] == nil {
		return nil, &Error{Kind: Unknown, Err: diag.Problem{Cause: fmt.Sprintf("there is no task %q in %s", name, dir), Remedy: diag.Suggest(name, namesOf(moduleName, files))}}
	}
	return loadFrom(modules, nameOf(moduleName, stem), dir, stem, files[stem])
}

func loadFrom(modules module.Path, name, moduleDir, stem string, files []string) (*Task, error) {
	t := &Task{Name: name, ModuleDir: moduleDir, Metadata: value.Map(nil), modules: modules}
	if err := t.read(stem, files); err != nil {
		return nil, &Error{Kind: Invalid, Err: err}
	}
	return t, nil
}

// All finds every task, the private ones too, and gives by name a function that loads it. It lists each module's folder once.
func All(modules module.Path) map[string]func() (*Task, error) {
	all := map[string]func() (*Task, error){}
	for _, moduleName := range modules.Names() {
		if dir, found := modules.Dir(moduleName); found {
			for stem, files := range filesIn(dir) {
				name := nameOf(moduleName, stem)
				all[name] = func() (*Task, error) { return loadFrom(modules, name, dir, stem, files) }
			}
		}
	}
	return all
}

// Names lists every task in order.
func Names(modules module.Path) []string { return slices.Sorted(maps.Keys(All(modules))) }

// filesIn returns the names of a module's task files, by task.
func filesIn(moduleDir string) map[string][]string {
	files := map[string][]string{}
	entries, _ := os.ReadDir(filepath.Join(moduleDir, "tasks")) // a module need not have any
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		stem := strings.TrimSuffix(entry.Name(), extension)
		if module.IsName(stem) && !entry.IsDir() && extension != ".md" && extension != ".conf" && !strings.HasSuffix(extension, "~") {
			files[stem] = append(files[stem], entry.Name())
		}
	}
	return files
}

func namesOf(moduleName string, files map[string][]string) (names []string) {
	for stem := range files {
		names = append(names, nameOf(moduleName, stem))
	}
	return names
}

func nameOf(moduleName, stem string) string {
	if stem == "init" {
		return moduleName
	}
	return moduleName + "::" + stem
}
