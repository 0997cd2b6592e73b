// Package project reads what a run is made from: a plan or an ad hoc action, and the settings,
// modules and inventory that go with it.
package project

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"starter/internal/base/diag"
	"starter/internal/base/pathname"
	"starter/internal/base/value"
	"starter/internal/bolt"
	"starter/internal/inventory"
	"starter/internal/plan"
	"starter/internal/puppet/module"
	"starter/internal/puppet/task"
)

// Project is what has been read from the files that a spec names.
type Project struct {
	// Spec is settled: loading it again finds the same files, from any folder and environment.
	Spec Spec
	// Dir is the Bolt project's folder. Outside any project, it is that of a native plan, or else Bolt's default.
	Dir string
	// Root has the environments and the keys, and is where the paths in a parameter file start.
	Root     string
	Settings Settings
	Modules  module.Path
	// Bolt is set unless the spec names a native plan. A word that names no target is then a host.
	Bolt bool

	// Inventory and Plan are nil until they have been read.
	Inventory *inventory.Inventory
	Plan      *plan.Plan
}

// Load reads all of a spec. The project is usable unless problems.Err says otherwise.
func Load(spec Spec, hooks inventory.Hooks) (*Project, diag.Problems) {
	p, problems := Open(spec)
	if problems.Err() != nil {
		return nil, problems
	}
	problems = append(problems, p.ReadInventory(hooks)...)
	return p, append(problems, p.compile()...).Sorted()
}

// Open finds a spec's project, plan file and modules, and reads the settings.
func Open(spec Spec) (*Project, diag.Problems) {
	var problems diag.Problems
	p := &Project{Spec: spec, Bolt: true}
	problems.AddError(diag.Pos{}, p.open(&problems))
	return p, problems
}

func (p *Project) open(problems *diag.Problems) (err error) {
	s := &p.Spec
	if s.Folder, err = filepath.Abs(s.Folder); err != nil {
		return err
	}
	s.Config, s.Inventory, s.ModulePath = absolute(s.Folder, s.Config), absolute(s.Folder, s.Inventory), absoluteFolders(s.Folder, s.ModulePath)
	s.HieraConfig = absolute(s.Folder, s.HieraConfig)
	byName := s.Plan != "" && !isPath(s.Plan)
	start := s.Folder
	if s.Plan != "" && !byName {
		if s.Plan, err = plan.Locate(s.Plan); err != nil {
			return err
		}
		p.Bolt, start = bolt.IsPlan(s.Plan), filepath.Dir(absolute(s.Folder, s.Plan))
	}
	found, err := s.locate(start)
	if err != nil {
		return err
	}
	beside := start
	if found == "" && p.Bolt && !pathname.Exists(filepath.Join(start, inventoryFile)) {
		start = s.Folder // a plan's file is seldom beside its inventory
	}
	if p.Dir = cmp.Or(found, p.fallback(start)); p.Bolt || s.Project != "" || s.projectVariable() != "" {
		s.Project = p.Dir
	}
	p.Settings = readSettings(p.Dir, s.Config, problems)
	p.Modules = p.Settings.modules(p.Dir, s.ModulePath)
	if byName {
		if s.Plan, err = p.findPlan(s.Plan); err != nil {
			return err
		}
		p.Bolt = bolt.IsPlan(s.Plan)
	}
	if err := p.findRoot(beside, found); err != nil {
		return err
	}
	if !s.Settled && p.Bolt && s.Environment == "" {
		s.InventoryText = os.Getenv(inventory.Variable)
	}
	s.Settled = true
	return nil
}

// absoluteFolders resolves a module path from a folder. Each entry may join several folders with a colon.
func absoluteFolders(from string, modulePath []string) (dirs []string) {
	for _, entry := range modulePath {
		for _, dir := range filepath.SplitList(entry) {
			dirs = append(dirs, absolute(from, cmp.Or(dir, ".")))
		}
	}
	return dirs
}

// fallback is the folder that stands in for a project where there is none. It is "" for one that
// any user may write to, whose modules are not to be trusted.
func (p *Project) fallback(start string) string {
	home, err := os.UserHomeDir()
	switch {
	case p.Bolt && err == nil && (isOpenToAll(start) || !pathname.Exists(filepath.Join(start, inventoryFile))):
		return filepath.Join(home, ".puppetlabs", "bolt")
	case isOpenToAll(start):
		return ""
	}
	return start
}

const inventoryFile = "inventory.yaml"

// StandardInventory returns the file that is read unless another is named. It need not exist.
func (p *Project) StandardInventory() string {
	own := absolute(p.Dir, cmp.Or(p.Settings.Node("inventoryfile").Text(), inventoryFile))
	if p.Bolt {
		return own
	}
	beside := filepath.Join(filepath.Dir(absolute(p.Spec.Folder, p.Spec.Plan)), inventoryFile)
	return cmp.Or(pathname.Existing(beside), pathname.Existing(filepath.Join(p.Spec.Folder, inventoryFile)), own)
}

// ReadInventory sets Inventory. Tasks that its plugins name run on this machine, unless hooks say otherwise.
func (p *Project) ReadInventory(hooks inventory.Hooks) (problems diag.Problems) {
	s := &p.Spec
	if hooks.Task == nil {
		hooks.Task = func(ctx context.Context, name string, parameters value.Fields) (value.Value, error) {
			return task.Ask(ctx, p.Modules, name, parameters)
		}
	}
	options := inventory.Options{
		Dir: s.Project, ModulePath: p.Modules.Dirs, Defaults: p.Settings.connections, AnyWordIsHost: p.Bolt, Text: s.InventoryText, Hooks: hooks,
		Plugins: p.Settings.Get("plugins"), PuppetDB: p.Settings.Get("puppetdb"), PuppetDBInstances: p.Settings.Get("puppetdb-instances"),
	}
	if s.Inventory != "" && !pathname.Exists(s.Project) {
		options.Dir = "" // outside any project, paths start from the inventory's folder
	}
	if s.Environment != "" && filepath.Dir(s.Inventory) == p.EnvironmentDir() {
		options.Dir = p.Root
	}
	if !s.Connection.IsZero() {
		options.Defaults = append([]inventory.Defaults{{From: "the command line", Config: s.Connection}}, options.Defaults...)
	}
	s.Inventory = cmp.Or(s.Inventory, pathname.Existing(p.StandardInventory()))
	p.Inventory, problems = inventory.Load(p.shown(s.Inventory), options)
	if s.Inventory == "" && s.InventoryText == "" {
		p.warnOfUnreadInventory(&problems)
	}
	return problems
}

// warnOfUnreadInventory points out a file that is named almost as the inventory is.
func (p *Project) warnOfUnreadInventory(problems *diag.Problems) {
	dirs := []string{p.Spec.Folder, p.Dir}
	if !p.Bolt {
		dirs = append(dirs, filepath.Dir(absolute(p.Spec.Folder, p.Spec.Plan)))
	}
	for _, dir := range dirs {
		if near, _ := fs.Glob(os.DirFS(dir), "[Ii]nventory.y*ml"); len(near) > 0 && near[0] != inventoryFile {
			problems.Warn(diag.Pos{File: p.shown(filepath.Join(dir, near[0]))}, "this file is not read, so there is no inventory", "name it "+inventoryFile+", or give it with -i")
			return
		}
	}
}

// shown shortens a path for messages, where that names the same file.
func (p *Project) shown(path string) string {
	here, err := os.Getwd()
	if short, relErr := filepath.Rel(here, path); err == nil && relErr == nil && filepath.IsLocal(short) && !p.Bolt {
		return short
	}
	return path
}

// Folder returns the folder that is a plan's estate by default: the nearest at or above the plan that has
// a plan.yaml, an inventory or a Bolt project file, or else the plan's own. So a build and the plans kept below it are one estate.
func (p *Project) Folder() string {
	dir, err := filepath.EvalSymlinks(p.Plan.Dir)
	if err != nil {
		return p.Plan.Dir
	}
	return estateFolder(dir)
}

func estateFolder(dir string) string {
	for folder := dir; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		for _, marker := range []string{projectFile, inventoryFile, "plan.yaml"} {
			if pathname.Exists(filepath.Join(folder, marker)) {
				return folder
			}
		}
	}
	return dir
}
