// Package project reads what a run is made from: a plan and the inventory that goes with it.
package project

import (
	"cmp"
	"os"
	"path/filepath"

	"starter/internal/diag"
	"starter/internal/inventory"
	"starter/internal/plan"
)

// Project is a plan that has compiled against its inventory.
type Project struct {
	Plan      *plan.Plan
	Inventory *inventory.Inventory
	// InventoryFile is absolute, or "" if there is none.
	InventoryFile string
}

// Load compiles the plan that planArgument names. With no inventoryFile it takes inventory.yaml
// from beside the plan, or else from folder. The project is usable unless problems.Err says otherwise.
func Load(planArgument, inventoryFile, folder string) (*Project, diag.Problems) {
	var problems diag.Problems
	planFile, err := plan.Locate(planArgument)
	if err != nil {
		problems.AddError(diag.Pos{}, err)
		return nil, problems
	}
	inventoryFile = cmp.Or(inventoryFile, inventoryIn(filepath.Dir(planFile)), inventoryIn(folder))
	p := &Project{}
	p.Inventory, problems = inventory.Load(inventoryFile)
	if p.Inventory == nil {
		return nil, problems
	}
	if inventoryFile != "" {
		p.InventoryFile, err = filepath.Abs(inventoryFile)
		problems.AddError(diag.Pos{File: inventoryFile}, err)
	}
	var planProblems diag.Problems
	p.Plan, planProblems = plan.Compile(planFile, p.Inventory)
	return p, append(problems, planProblems...).Sorted()
}

// Folder returns the project's folder: the nearest at or above the plan that has a plan.yaml, an
// inventory or a Bolt project file, or else the plan's own. So a build and the plans kept below it are one estate.
func (p *Project) Folder() string {
	dir, err := filepath.EvalSymlinks(p.Plan.Dir)
	if err != nil {
		return p.Plan.Dir
	}
	for folder := dir; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		for _, marker := range []string{"bolt-project.yaml", "inventory.yaml", "plan.yaml"} {
			if _, err := os.Stat(filepath.Join(folder, marker)); err == nil {
				return folder
			}
		}
	}
	return dir
}

func inventoryIn(folder string) string {
	path := filepath.Join(folder, "inventory.yaml")
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}
