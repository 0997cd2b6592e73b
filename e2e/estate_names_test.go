package e2e

import (
	"strings"
	"testing"
)

func TestAnEstateMayHaveAnyName(t *testing.T) {
	w := newWorld(t, 0)
	w.Write("größe/plan.yaml", "starter: 1\nsteps: [{approve: Go on}]")
	w.Write("grüße/plan.yaml", "starter: 1\nsteps: [{message: hello}]")
	w.Write("long.yaml", "starter: 1\nestate: "+strings.Repeat("x", 1200)+"\nsteps: [{message: hello}]")
	w.Run("run", "größe").Exits(3)
	w.Run("run", "größe").Exits(2, "is busy")
	w.Run("run", "grüße").Exits(0)
	w.Run("run", "long.yaml").Exits(0)
	w.Run("approve").Exits(0)
}
