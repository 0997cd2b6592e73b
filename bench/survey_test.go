package bench_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var surveyRows = flag.String("rows", "", "a pattern for the rows that the job `survey` times")

// A row is one kind of step or one command, to be timed once on a small input and once on a large one.
type row struct {
	name, unit   string
	small, large int
	// ready writes the input into an empty project, and returns the command with the check of its result.
	ready func(a *arena, size int) contender
}

const surveyHosts = 10

// survey looks for what grows faster than its input, among all that no other job times.
func survey(a *arena) {
	wanted, err := regexp.Compile(*surveyRows)
	a.must(err)
	a.boot(surveyHosts, 0)
	inventory := a.user.Read("inventory.yaml")
	a.user.Run("command", "run", "true", "-t", "all").Exits(0)
	table := "| | Input | Small | Large | Ratio of inputs | Ratio of times | Memory |\n|---|---|--:|--:|--:|--:|--:|"
	for _, r := range slices.Concat(hostStepRows, localStepRows, featureRows, boltRows, commandRows, storeRows) {
		if !wanted.MatchString(r.name) {
			continue
		}
		a.Run(r.name, func(t *testing.T) {
			var laps []lap
			for _, size := range []int{r.small, r.large} {
				a.user.Dir = a.TempDir()
				a.user.Write("inventory.yaml", inventory)
				a.user.Write("bolt-project.yaml", "name: p\n")
				own := &arena{T: t, user: a.user, fleet: a.fleet}
				laps = append(laps, own.time(r.ready(own, size), 0))
			}
			table += fmt.Sprintf("\n| %s | %d, %d %s | %.2f s | %.2f s | %d | %.1f | %d MB |", r.name, r.small, r.large, r.unit,
				laps[0].wall.Seconds(), laps[1].wall.Seconds(), r.large/r.small, ratio(laps[1].wall, laps[0].wall), laps[1].megabytes)
		})
	}
	figure("%s", table)
}

// numbered repeats a line, with each # in it replaced by the line's index.
func numbered(count int, line string) string {
	return lines(count, func(i int) string { return strings.ReplaceAll(line, "#", fmt.Sprint(i)) })
}

// listed is numbered for the items of a list on one line.
func listed(count int, item string) string {
	return strings.ReplaceAll(strings.TrimSpace(numbered(count, item)), "\n", ", ")
}

// remote is a folder on the hosts that no other project uses.
func (a *arena) remote() string { return "/var/tmp/survey" + filepath.Base(a.user.Dir) }

// writePlan writes plan.yaml. REMOTE in it stands for the project's folder on the hosts.
func (a *arena) writePlan(steps string) {
	a.fleet.Hosts[0].Run("mkdir -p -m 777 " + a.remote())
	a.user.Write("plan.yaml", "starter: 1\nsteps:\n"+strings.ReplaceAll(steps, "REMOTE", a.remote()))
}

// returning runs a plan, and checks the value of an expression at its end.
func (a *arena) returning(steps, expression string, want int, flags ...string) contender {
	a.writePlan(steps + "\nreturn: 'answer=${{ " + expression + " }}.'\n")
	return a.starter(a.counted(fmt.Sprintf("answer=%d.", want), 1), append([]string{"run", "."}, flags...)...)
}

// leaving runs a plan, and checks what a command then prints in the project's folder on the first host.
func (a *arena) leaving(steps, command string, want int, flags ...string) contender {
	a.writePlan(steps)
	return a.starter(a.onHost(command, want), append([]string{"run", "."}, flags...)...)
}

func (a *arena) onHost(command string, want int) func(string) {
	return func(string) {
		if got := strings.TrimSpace(a.fleet.Hosts[0].Run("cd " + a.remote() + " && " + command)); got != fmt.Sprint(want) {
			a.Fatalf("`%s` printed %s, want %d", command, got, want)
		}
	}
}

// prints runs a command, and checks that it prints a text so many times.
func (a *arena) prints(text string, times int, args ...string) contender {
	return a.starter(a.counted(text, times), args...)
}

func (a *arena) holds(folder string, entries int) func(string) {
	return func(string) {
		if found, err := os.ReadDir(folder); len(found) != entries {
			a.Fatalf("%s has %d entries, want %d: %v", folder, len(found), entries, err)
		}
	}
}

func exiting(status int, c contender) contender {
	c.exit = status
	return c
}

func withEnv(c contender, variables ...string) contender {
	return adapted(c, func(command *exec.Cmd) { command.Env = append(command.Env, variables...) })
}

func withInput(c contender, text string) contender {
	return adapted(c, func(command *exec.Cmd) { command.Stdin = strings.NewReader(text) })
}
