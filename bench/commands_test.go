package bench_test

import (
	"fmt"
	"os"
	"slices"
	"time"
)

var hostname = work{command: "hostname", steps: 1}

func (a *arena) commandRun() contender {
	return a.starter(a.named("", len(a.fleet.Hosts), 1), "command", "run", hostname.command, "--targets", "all")
}

func (a *arena) planRun(w work) contender {
	return a.starter(a.logged(a.named("| ", len(a.fleet.Hosts), w.steps)), "run", a.plan("all", w))
}

func oneCommandOnOneHost(a *arena) {
	a.boot(1, 0)
	ssh := a.peer("`ssh`", a.named("", 1, 1), "ssh", "-F", shippedSSH, alias(0), hostname.command)
	a.race("1 host, 1 command", append([]contender{a.commandRun(), a.floor(hostname), ssh}, a.ansible(hostname)...)...)

	cold := a.commandRun()
	cold.name, cold.warm = "starter, from an empty state folder", false
	cold.before = func() {
		a.user.Run("server", "stop").Exits(0)
		a.must(os.RemoveAll(a.user.State))
	}
	a.race("1 host, 1 command, the first ever", cold, a.ansible(hostname)[0])
}

func oneCommand(a *arena, hosts int) {
	a.boot(hosts, 0)
	a.race(fmt.Sprint(hosts, " hosts, 1 command"), slices.Concat([]contender{
		a.commandRun(), a.floor(hostname), a.pssh("pssh as shipped", shippedSSH, hostname.command), a.pssh("pssh tuned", tunedSSH, hostname.command),
	}, a.spotCommands(hostname), a.ansible(hostname))...)
}

func stepsUnderSudo(a *arena, hosts int) {
	a.boot(hosts, 0)
	w := work{command: "cat " + rootsFile, steps: sized(20, 3), sudo: true}
	a.race(fmt.Sprint(hosts, " hosts, 20 steps under sudo"), slices.Concat([]contender{a.planRun(w), a.floor(w)}, a.spotCommands(w), a.ansible(w))...)
}

func distantHosts(a *arena) {
	const roundTrip = 50 * time.Millisecond
	a.boot(sized(5, 1), roundTrip)
	w := work{command: hostname.command, steps: sized(20, 2)}
	single := a.planRun(hostname)
	single.name = "starter, 1 step"
	laps := a.race("5 hosts, 20 steps, 50 ms away", append([]contender{a.planRun(w), single, a.floor(w)}, a.ansible(w)...)...)
	figure("Each further step takes %.2f round trips.", ratio(laps[0].wall-laps[1].wall, roundTrip)/float64(w.steps-1))
}

func resumeAtLastStep(a *arena) {
	a.boot(1, 0)
	steps, host := sized(1000, 4), a.fleet.Hosts[0]
	plan := a.plan("all", work{command: hostname.command, steps: steps - 1})
	a.user.Write(plan, a.user.Read(plan)+"  - {name: last, command: cat /tmp/mended, targets: all}\n")

	first := a.starter(a.logged(a.named("| ", 1, steps-1)), "run", plan)
	first.name, first.exit, first.warm = "The run that fails", 1, false
	first.before = func() { host.Run("rm -f /tmp/mended") }
	// One more answer shows that the last step ran, and that no other ran again.
	resume := a.starter(a.logged(a.named("| ", 1, steps)), "resume")
	resume.name, resume.warm = "Its resume", false
	resume.before = func() {
		if a.user.Run("status", "--format", "json").Document().Status != "failed" {
			a.time(first, 0)
		}
		host.WriteFile("/tmp/mended", host.Name+"\n", 0o644)
	}
	a.user.Run("server", "start").Exits(0)
	a.race("1 host, 1,000 steps, of which the last fails", first, resume)
}

func tasks(a *arena) {
	a.boot(sized(100, 2), 0)
	a.user.Write("bolt-project.yaml", "name: bench\n")
	a.user.Write("tasks/name.sh", "#!/bin/sh\necho \"{\\\"name\\\": \\\"$(hostname)\\\"}\"\n")
	a.growth("`task run`", "hosts", 10, func(hosts int) contender {
		list := fmt.Sprint("first-", hosts)
		a.user.Write(list, lines(hosts, alias))
		return a.starter(a.named("", hosts, 1), "task", "run", "bench::name", "--targets", "@"+list)
	})
}
