package bench_test

import (
	"fmt"
	"os/exec"
	"strconv"

	"starter/internal/testkit/sshtest"
)

// writeSpot writes a playbook for spot (github.com/umputun/spot), which runs the commands on all hosts.
func (a *arena) writeSpot(name, commands string) {
	targets := lines(len(a.fleet.Hosts), func(i int) string { return fmt.Sprintf("  - %q", a.address(a.fleet.Hosts[i])) })
	a.user.Write(name+".spot.yml", fmt.Sprintf("user: %s\nssh_key: %q\ntargets:\n%stask:\n%s", sshtest.User, a.fleet.KeyFile, targets, commands))
}

// spot gives no contender unless spot is on PATH.
func (a *arena) spot(playbook string, check func(string), flags ...string) []contender {
	if _, err := exec.LookPath("spot"); err != nil || !measuring || !*withPeers {
		return nil
	}
	c := a.peer("spot", check, append([]string{"spot", "--no-color", "-p", playbook + ".spot.yml", "-c", strconv.Itoa(len(a.fleet.Hosts))}, flags...)...)
	c.warm = true
	return []contender{c}
}

// spotCommands has spot print each command's output, as every other tool does.
func (a *arena) spotCommands(w work) []contender {
	a.writeSpot("commands", lines(w.steps, func(i int) string {
		return fmt.Sprintf("  - {name: s%d, script: %q, options: {sudo: %t}}", i, w.command, w.sudo)
	}))
	return a.spot("commands", a.named("> ", len(a.fleet.Hosts), w.steps), "-v")
}
