package bench_test

import "fmt"

func (a *arena) loopRun(items int) contender {
	name := fmt.Sprint("loop-", items, ".yaml")
	a.user.Write(name, fmt.Sprintf("starter: 1\nsteps: [{name: each, for_each: '${{ lists.range(%d) }}', command: hostname, targets: all}]\n", items))
	return a.starter(a.logged(a.named("| ", 1, items)), "run", name)
}

func loopOfCommands(a *arena) {
	a.boot(1, 0)
	items := sized(2000, 3)
	plain, loop := a.planRun(work{command: hostname.command, steps: items}), a.loopRun(items)
	plain.name, loop.name = "As plain steps", "As a `for_each`"
	a.race("1 host, 2,000 commands", plain, loop)
}

func growingLoop(a *arena) {
	a.boot(1, 0)
	a.growth("A `for_each` of commands on 1 host", "items", 1000, a.loopRun)
}

func ownPace(a *arena) {
	hosts, steps := sized(20, 2), sized(20, 2)
	a.boot(hosts, 0)
	a.user.Write("pace.yaml", "starter: 1\nsteps:\n  - name: each\n    for_each: ${{ groups.all }}\n    targets: ${{ item }}\n    steps:\n"+
		lines(steps, func(i int) string { return fmt.Sprintf("      - {name: s%d, command: hostname}", i) }))
	lockstep := a.planRun(work{command: hostname.command, steps: steps})
	free := a.starter(lockstep.check, "run", "pace.yaml")
	lockstep.name, free.name = "In lockstep", "Each host at its own pace"
	a.race("20 hosts, 20 steps", lockstep, free)
}
