package simulation

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// carriedAnswers counts the requests that the real workflow has had answered in a rush.
var carriedAnswers atomic.Int64

// The plans of TestSeeds are mostly too narrow for a rush, and have few flat loops.
func TestWideLoops(t *testing.T) {
	const seedsForEach = 10
	b, before := newBench(t), carriedAnswers.Load()
	first, last := seeds(t)
	for seed := first; seed <= first+(last-first)/seedsForEach; seed++ {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
		s := scenario{Timing: seed, Temporal: true, estate: estate{Hosts: []server{{ID: 1, Groups: "a"}, {ID: 2, Groups: "ab"}}}}
		for len(s.Steps) == 0 || !s.isValid() {
			flat, inside := g.command("a", surroundings{}), surroundings{hasTargets: true, hasItem: true}
			flat.Items, flat.MaxFailures, flat.Beside = "xyz", maybe(g, 30, 1), g.chance(50)
			s.Steps = []step{{ID: g.newID(), Targets: "b", Items: "stuvwxyz", Steps: []step{g.command("", inside), g.command("", inside)}}, flat}
		}
		s.Rounds = []round{g.befall(round{}, s.estate), g.befall(round{}, s.estate)}
		if m := b.simulate(t, s); m.broken != "" {
			t.Fatalf("seed %d: %s\n\n%s", seed, m.report(), s)
		}
	}
	require.Greater(t, carriedAnswers.Load(), before, "the answers that came in a rush")
}
