package simulation

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/engine"
	"starter/internal/host"
	"starter/internal/plan/outline"
	"starter/internal/testkit/memhost"
)

// seriesLab has hosts that know two commands: "test FILE", which holds if the file says "good", and
// "write FILE TEXT", which does so on every host, as a shared disk would.
type seriesLab struct {
	*lab
	guards, uploads atomic.Int32
}

var seriesHosts = []string{"a", "b"}

func newSeriesLab(t *testing.T) *seriesLab {
	l := &seriesLab{lab: newLab(t)}
	l.fleet = memhost.NewFleet(func(_ context.Context, command memhost.Command) int {
		words := strings.Fields(command.Script)
		if words[0] == "test" {
			l.guards.Add(1)
			content, _ := command.Machine.ReadFile(words[1])
			return map[bool]int{false: 1}[content == "good"]
		}
		for _, name := range seriesHosts {
			l.machine(name).WriteFile(words[1], words[2])
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		name, _, _ := strings.Cut(command.Machine.Address, ":")
		l.ran = append(l.ran, command.Script+"@"+name)
		return 0
	})
	t.Cleanup(l.fleet.Close)
	l.adjust = func(config *engine.Config) {
		config.NewPool = func(host.Options) host.Pool { return countingPool{l.fleet.NewPool(), &l.uploads} }
	}
	return l
}

type countingPool struct {
	host.Pool
	uploads *atomic.Int32
}

type countingHost struct {
	host.Host
	uploads *atomic.Int32
}

func (p countingPool) Host(endpoint host.Endpoint) host.Host {
	return countingHost{p.Pool.Host(endpoint), p.uploads}
}

func (h countingHost) Upload(ctx context.Context, runAs string, source *host.Tree, p host.Placement) (bool, error) {
	h.uploads.Add(1)
	return h.Host.Upload(ctx, runAs, source, p)
}

// The steps keep spoiling and mending what later ones look at. The hosts must end as if each step had looked for itself.
func TestLookingAheadChangesNoOutcome(t *testing.T) {
	const files = 5
	for seed := range uint64(map[bool]int{false: 200, true: 40}[testing.Short()]) {
		g, l := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}, newSeriesLab(t)
		anyFile, anyText := func() string { return fmt.Sprint("/f", g.IntN(files)) }, func() string { return pick(g, "good", "good", "good", "good", "bad") }
		want := map[[2]string]string{}
		for _, name := range seriesHosts {
			for i := range files {
				want[[2]string{name, fmt.Sprint("/f", i)}] = anyText()
				l.machine(name).WriteFile(fmt.Sprint("/f", i), want[[2]string{name, fmt.Sprint("/f", i)}])
			}
		}
		plan, commands := "steps:\n", []string{}
		for i := range 2 + g.IntN(12) {
			file, text, guarded, wanted := anyFile(), anyText(), anyFile(), g.chance(90)
			plan += fmt.Sprintf("- {name: s%d, targets: web, when: %t, ", i, wanted)
			isFile, before := guarded == file || g.chance(40), maps.Clone(want)
			if isFile {
				plan += fmt.Sprintf("content: %s, destination: %s}\n", text, file)
			} else {
				plan += fmt.Sprintf("command: write %s %s, unless: test %s}\n", file, text, guarded)
			}
			for _, name := range seriesHosts {
				if wanted && isFile {
					want[[2]string{name, file}] = text
				} else if wanted && before[[2]string{name, guarded}] != "good" {
					commands = append(commands, fmt.Sprintf("write %s %s@%s", file, text, name))
					want[[2]string{"a", file}], want[[2]string{"b", file}] = text, text
				}
			}
		}
		l.run(plan, outline.Succeeded, commands...)
		for at, text := range want {
			content, _ := l.machine(at[0]).ReadFile(at[1])
			require.Equal(t, text, content, "seed %d, %v:\n%s", seed, at, plan)
		}
	}
}

const settled = `steps:
- targets: web
  steps:
  - {content: good, destination: /conf}
  - {command: write /one good, unless: test /one}
  - {content: good, destination: /other}
  - {command: write /two good, unless: test /two}
`

func TestASettledHostIsAskedOnce(t *testing.T) {
	l := newSeriesLab(t)
	for _, name := range seriesHosts {
		for _, file := range []string{"/conf", "/one", "/other", "/two"} {
			l.machine(name).WriteFile(file, "good")
		}
	}
	l.run(settled, outline.Succeeded)
	require.EqualValues(t, 0, l.uploads.Load())
	require.EqualValues(t, 2*len(seriesHosts), l.guards.Load())
}

func TestNoGuardRunsBeforeItsHostIsReadyForIt(t *testing.T) {
	for name, between := range map[string]string{
		"a file that differs": "{content: good, destination: /new}",
		"a guard step":        "{guard: 'false'}",
		"a false `when`":      "{command: write /x y, unless: test /x, when: false}",
		"a missing output":    "{command: write /x y, unless: 'test /x${{ steps.first.changed }}', when: steps.first.changed}",
	} {
		t.Run(name, func(t *testing.T) {
			l := newSeriesLab(t)
			for _, name := range seriesHosts {
				l.machine(name).WriteFile("/conf", "good")
			}
			l.run("steps:\n- targets: web\n  steps:\n  - {name: first, content: good, destination: /conf}\n  - "+between+"\n"+
				"  - {content: good, destination: /new/below/, name: fails}\n  - {command: write /x y, unless: test /x}\n", outline.Failed)
			require.Zero(t, l.guards.Load())
		})
	}
}
