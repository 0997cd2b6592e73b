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

func inventoryIn(folder string) string {
	path := filepath.Join(folder, "inventory.yaml")
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}
