package bench_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"starter/internal/base/home"
	"starter/internal/server"
)

var quickRuns = flag.Int("runs", 2000, "how many runs the job `daemon` makes")

// daemonMemory reports the daemon's resident size as it serves one quick run after another.
func daemonMemory(a *arena) {
	const samples = 10
	runs, plan := sized(*quickRuns, 1), a.plan("localhost", work{command: "echo answer", steps: 1})
	table, began := "The daemon, over quick runs\n\n| Runs | Time | Memory | Of which the binary's pages |\n|--:|--:|--:|--:|", time.Now()
	pid := 0
	for done := 1; done <= runs; done++ {
		a.user.Run("run", plan).Exits(0, "succeeded")
		if done > 1 && done%max(1, runs/samples) != 0 {
			continue
		}
		endpoint, err := server.FolderOf(home.Dir(a.user.State)).Endpoint()
		a.must(err)
		if pid != 0 && pid != endpoint.PID {
			a.Fatalf("the daemon was replaced before run %d", done)
		}
		pid = endpoint.PID
		table += fmt.Sprintf("\n| %d | %.0f s | %d MB | %d MB |", done, time.Since(began).Seconds(), a.megabytes(pid, "VmRSS:"), a.megabytes(pid, "RssFile:"))
	}
	figure("%s", table)
}

func (a *arena) megabytes(pid int, field string) int {
	status, err := os.ReadFile(fmt.Sprint("/proc/", pid, "/status"))
	a.must(err)
	_, rest, _ := strings.Cut(string(status), field)
	var kilobytes int
	_, err = fmt.Sscan(rest, &kilobytes)
	a.must(err)
	return kilobytes >> 10
}

func startUp(a *arena) {
	plan := a.plan("localhost", work{command: "true", steps: 1})
	validate := a.starter(a.counted("valid", 1), "validate", plan)
	validate.name = "`validate` of one step"
	version := a.starter(a.counted("ledger format", 1), "version")
	version.name = "`version`"
	a.race("Starting up", version, validate)
}
