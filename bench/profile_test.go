package bench_test

import (
	"fmt"
	"os/exec"
)

// journalProcesses times the processes that the journal starts for a step, with no SSH and no record.
func journalProcesses(a *arena) {
	steps := sized(1000, 2)
	loop := func(name, step string) contender {
		script := fmt.Sprintf("i=0; while [ $((i += 1)) -le %d ]; do %s; done", steps, step)
		return contender{name: name, check: a.counted("\n", steps), commands: func() []*exec.Cmd {
			command := a.command("/bin/sh", "-c", script)
			command.Env = []string{"PATH=/usr/bin:/bin"} // as on the hosts, which have no locale to load
			return []*exec.Cmd{command}
		}}
	}
	a.race("1,000 steps in a local shell", loop("`hostname`", "hostname"), loop("under `setsid sh`", "setsid sh -c 'eval hostname'"))
}
