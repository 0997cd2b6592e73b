// Package simulation plays seeded runs on hosts and a store in memory, with edits and faults between and
// during their executions, and checks the promises of docs/reference/guarantees.md against what the hosts really did.
package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"starter/internal/state/secret"
)

// seedsVariable gives a number of seeds, or a range FIRST-LAST.
const (
	seedsVariable = "STARTER_SIMULATION_SEEDS"
	usualSeeds    = 150
	// shrinkTime bounds the search for a smaller case.
	shrinkTime = 10 * time.Second
)

func newBench(t *testing.T) *bench {
	b := &bench{folder: t.TempDir()}
	// The key is fixed, since the names of attempts, and so their delays, depend on it.
	file := filepath.Join(b.folder, "key")
	require.NoError(t, os.WriteFile(file, []byte(strings.Repeat("k", 32)), 0o600))
	var err error
	b.key, err = secret.LoadKey(file)
	require.NoError(t, err)
	return b
}

// simulate plays a scenario on a simulated clock.
func (b *bench) simulate(t *testing.T, s scenario) (m *model) {
	defer func() {
		// A killed worker's goroutines may wait for ever, since no process ends here. synctest objects to that.
		if cause := recover(); cause != nil && (m == nil || !strings.Contains(fmt.Sprint(cause), "blocked goroutines remain")) {
			panic(fmt.Sprint(cause, "\n", s))
		}
	}()
	b.written = nil // a compiled plan may hold channels, which belong to one clock
	synctest.Test(t, func(*testing.T) { m = operate(b, s) })
	return m
}

// promise is what a violation says, without the names that shrinking changes.
func promise(violation string) string {
	parts := strings.SplitN(violation, ": ", 3)
	if strings.HasPrefix(violation, "promise") {
		return parts[0] + ": " + parts[1]
	}
	return parts[0]
}

func (m *model) report() string { return m.broken + "\n\n" + strings.Join(m.story, "\n") }

func seeds(t *testing.T) (first, last uint64) {
	text, set := os.LookupEnv(seedsVariable)
	if !set && testing.Short() {
		return 1, usualSeeds / 4
	} else if !set {
		return 1, usualSeeds
	}
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		from, to = "1", from
	}
	first, err := strconv.ParseUint(from, 10, 64)
	require.NoError(t, err, seedsVariable)
	last, err = strconv.ParseUint(to, 10, 64)
	require.NoError(t, err, seedsVariable)
	return first, last
}

// TestSeeds shows one small case for each promise that is broken.
func TestSeeds(t *testing.T) {
	b, broken := newBench(t), map[string][]uint64{}
	first, last := seeds(t)
	for seed := first; seed <= last; seed++ {
		m := b.simulate(t, generate(seed))
		if m.broken == "" {
			continue
		}
		kind := promise(m.broken)
		if broken[kind] = append(broken[kind], seed); len(broken[kind]) > 1 {
			continue
		}
		small, until := generate(seed), time.Now().Add(shrinkTime)
		small = shrink(small, func(s scenario) bool {
			if time.Now().After(until) {
				return false
			}
			again := b.simulate(t, s)
			if promise(again.broken) == kind {
				m = again
			}
			return m == again
		})
		t.Errorf("seed %d: %s\n\nTo keep it as a test, save this in testdata/NAME.yaml:\n\n%s", seed, m.report(), small)
	}
	for kind, seeds := range broken {
		t.Logf("%s: seeds %v", kind, seeds)
	}
}

// TestKeptCases plays the cases that once broke a promise, with both drivers.
func TestKeptCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) {
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			s, err := parseScenario(string(text))
			require.NoError(t, err)
			require.True(t, s.isValid())
			for _, s.Temporal = range []bool{false, true} {
				if m := newBench(t).simulate(t, s); m.broken != "" {
					t.Fatal(m.report())
				}
			}
		})
	}
}
