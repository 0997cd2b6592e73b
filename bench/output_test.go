package bench_test

import (
	"fmt"
	"strings"
)

// largeOutput measures the memory that output takes, on its way to the terminal or to an expression.
func largeOutput(a *arena) {
	const rowSize = 50
	hosts, rows := sized(12, 1), sized(10<<20, 200<<10)/rowSize
	a.boot(hosts, 0)
	document := `{"rows": [` + lines(rows, func(i int) string { return fmt.Sprintf(`{"id": %6d, "name": "row-%06[1]d", "ok": true},`, i) }) +
		`{"name": "last-row"}], "_sensitive": "made-token", "used": "made-token"}`
	for _, host := range a.fleet.Hosts {
		host.WriteFile("/tmp/large", document, 0o644)
	}
	a.user.Write("bolt-project.yaml", "name: bench\n")
	a.user.Write("tasks/none.sh", "#!/bin/sh\necho '{\"name\": \"last-row\"}'\n")
	a.user.Write("tasks/json.sh", "#!/bin/sh\ncat /tmp/large\n")
	a.user.Write("tasks/text.sh", "#!/bin/sh\necho text; sed s/made-//g /tmp/large\n")
	a.user.Write("plans/reads.pp", `plan bench::reads(TargetSpec $targets) { return run_task('bench::json', $targets).map |$r| { $r['rows'][-1]['name'] } }`)
	a.user.Write("plans/returns.pp", `plan bench::returns(TargetSpec $targets) { return run_task('bench::json', $targets) }`)
	for _, count := range sized([]int{1, hosts}, []int{hosts}) {
		targets := strings.Join(strings.Fields(lines(count, alias)), ",")
		a.user.Write("reads.yaml", "starter: 1\nsteps: [{name: large, task: 'bench::json', targets: ["+targets+"]}]\n"+
			"return: ${{ steps.large.results.map(r, r.value.rows[size(r.value.rows) - 1].name) }}\n")
		way := func(name string, args ...string) contender {
			c := a.starter(func(printed string) {
				if a.counted("last-row", count)(printed); strings.Contains(printed, "made-token") {
					a.Fatalf("%s printed the secret", name)
				}
			}, args...)
			c.name, c.warm = name, false
			return c
		}
		a.race(fmt.Sprintf("%d KiB of output from each of %d hosts", len(document)>>10, count),
			way("A task that prints little", "task", "run", "bench::none", "-t", targets),
			way("`task run`, JSON", "task", "run", "bench::json", "-t", targets),
			way("The same with `--format json`", "task", "run", "bench::json", "-t", targets, "--format", "json"),
			way("`task run`, text", "task", "run", "bench::text", "-t", targets),
			way("`command run --format json`", "command", "run", "sed s/made-//g /tmp/large", "-t", targets, "--format", "json"),
			way("A plan that reads it", "run", "reads.yaml"),
			way("A Bolt plan that reads it", "plan", "run", "bench::reads", "-t", targets),
			way("A Bolt plan that returns it", "plan", "run", "bench::returns", "-t", targets),
		)
	}
}
