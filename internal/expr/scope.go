// Package expr compiles and evaluates the CEL expressions and ${{ }} templates of plans.
package expr

import "starter/internal/value"

// Scope holds what the names in an expression stand for.
type Scope struct {
	Params value.Fields
	// Step gives steps.NAME. It is called only for the names that an expression uses.
	Step func(name string) (value.Value, error)
	// Group gives groups.NAME, a list of targets, and is as lazy as Step.
	Group func(name string) (value.Value, error)

	Target, Result, Item, Run value.Value
	// Targets is the hosts of the enclosing group, or of its current batch.
	Targets value.Value
}
