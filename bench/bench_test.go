// Package bench_test times whole commands of the built binary and of its peers, for
// docs/internals/performance.md. `make bench` runs it. As an ordinary test it runs the same jobs once, at toy
// sizes and with no peers, and checks only that the work was done.
package bench_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"starter/internal/testkit/clitest"
)

// measuring is set by `make bench`.
var measuring = os.Getenv("STARTER_BENCH") != ""

// sized chooses between what is measured and its toy.
func sized[T any](measured, toy T) T {
	if measuring {
		return measured
	}
	return toy
}

func TestJobs(t *testing.T) {
	user := clitest.NewUser(t)
	for _, job := range []struct {
		name string
		run  func(*arena)
		// toy is false if the toy would repeat another job's, or need a costly fixture that other tests cover.
		toy bool
	}{
		{"config-first", firstConfiguration, true},
		{"config-unchanged", unchangedConfiguration, true},
		{"config-check", distantCheck, false},
		{"command-1", oneCommandOnOneHost, true},
		{"command-20", func(a *arena) { oneCommand(a, 20) }, false},
		{"command-100", func(a *arena) { oneCommand(a, 100) }, false},
		{"steps-20", func(a *arena) { stepsUnderSudo(a, sized(20, 2)) }, true},
		{"steps-100", func(a *arena) { stepsUnderSudo(a, 100) }, false},
		{"loop", loopOfCommands, true},
		{"items", growingLoop, false},
		{"pace", ownPace, true},
		{"processes", journalProcesses, true},
		{"distant", distantHosts, true},
		{"tree", uploadTree, true},
		{"file", uploadLargeFile, true},
		{"resume", resumeAtLastStep, true},
		{"fleet", largeFleet, true},
		{"plans", largePlans, true},
		{"inventory", largeInventory, true},
		{"state", largeState, true},
		{"history", manyRuns, true},
		{"pages", webPages, true},
		{"task", tasks, true},
		{"output", largeOutput, true},
		{"daemon", daemonMemory, true},
		{"start", startUp, true},
		{"survey", survey, false},
		{"apply", apply, false},
		{"webapp", webapp, false},
		{"cluster", sharedCluster, false},
	} {
		if measuring || job.toy {
			t.Run(job.name, func(t *testing.T) { job.run(newArena(t, user)) })
		}
	}
}

// figure prints a result that is no row of a race.
func figure(format string, values ...any) {
	if measuring {
		fmt.Printf("\n"+format+"\n", values...)
	}
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }
