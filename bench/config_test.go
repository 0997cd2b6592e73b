package bench_test

import (
	"fmt"
	"os"
	"path"
	"strings"
	"time"
)

// configFolder is where every tool puts a configuration on a host.
const configFolder = "/tmp/config"

// A configuration is the job that people run most: small files, and commands that a check guards.
// Every third step is a command.
type configuration struct {
	*arena
	steps int
	// files is what a configured host has, by name.
	files map[string]string
}

func (a *arena) newConfiguration(hosts int, roundTrip time.Duration) *configuration {
	a.boot(hosts, roundTrip)
	c := &configuration{a, sized(30, 3), map[string]string{}}
	var plan, playbook, spot strings.Builder
	for i := range c.steps {
		name := fmt.Sprint("s", i)
		file := path.Join(configFolder, name)
		if i%3 == 2 {
			c.files[name] = "made\n"
			fmt.Fprintf(&plan, "      - {name: %s, command: echo made >>%s, unless: test -e %[2]s}\n", name, file)
			fmt.Fprintf(&playbook, "    - shell: {cmd: echo made >>%s, creates: %[1]s}\n", file)
			fmt.Fprintf(&spot, "  - {name: %s, script: echo made >>%s, cond: '! test -e %[2]s'}\n", name, file)
			continue
		}
		c.files[name] = lines(40, func(line int) string { return fmt.Sprintf("setting_%d_%d = value", i, line) })
		a.user.Write(name, c.files[name])
		fmt.Fprintf(&plan, "      - {name: %s, upload: %[1]s, destination: %s}\n", name, file)
		fmt.Fprintf(&playbook, "    - copy: {src: %s, dest: %s}\n", name, file)
		fmt.Fprintf(&spot, "  - {name: %s, copy: {src: %[1]s, dst: %s}}\n", name, file)
	}
	a.user.Write("config.yaml", "starter: 1\nsteps:\n  - targets: all\n    steps:\n"+plan.String())
	a.user.Write("playbook.yaml", "- hosts: all\n  strategy: mitogen_linear\n  tasks:\n"+playbook.String())
	a.writeSpot("config", spot.String())
	return c
}

func (c *configuration) empty() {
	for _, host := range c.fleet.Hosts {
		c.must(os.RemoveAll(host.Path(configFolder)))
		host.Run("mkdir -m 777 " + configFolder)
	}
}

// holds also shows that no guarded command has run twice.
func (c *configuration) holds(string) {
	for _, host := range c.fleet.Hosts {
		for name, want := range c.files {
			got, err := os.ReadFile(host.Path(path.Join(configFolder, name)))
			if c.must(err); string(got) != want {
				c.Fatalf("%s on %s has %q, want %q", name, host.Name, got, want)
			}
		}
	}
}

func (c *configuration) starter(verb string) contender {
	tool := c.arena.starter(c.holds, verb, "config.yaml")
	tool.name += " " + verb
	return tool
}

// converge has the last of the tools configure the hosts. That must be spot if it is there, since it knows its files by their times.
func (c *configuration) converge(tools ...contender) {
	c.empty()
	c.time(tools[len(tools)-1], 0)
}

func firstConfiguration(a *arena) {
	c := a.newConfiguration(sized(20, 1), 0)
	contenders := append([]contender{c.starter("run")}, c.spot("config", c.holds)...)
	for i := range contenders {
		contenders[i].before = c.empty
	}
	a.race("20 hosts, 20 files and 10 guarded commands, first run", contenders...)
}

func unchangedConfiguration(a *arena) {
	c := a.newConfiguration(sized(20, 1), 0)
	tools := append([]contender{c.starter("run")}, c.spot("config", c.holds)...)
	c.converge(tools...)
	ansible := a.peer("Ansible, Mitogen", c.holds, "ansible-playbook", "playbook.yaml")
	ansible.after = a.configureAnsible(len(a.fleet.Hosts), a.path(tunedSSH))
	a.race("20 hosts, 20 files and 10 guarded commands, nothing to change", append(tools, c.starter("check"), ansible)...)
}

func distantCheck(a *arena) {
	const roundTrip = 50 * time.Millisecond
	c := a.newConfiguration(sized(5, 1), roundTrip)
	c.converge(c.starter("run"))
	// A check of a command with no guard logs in, and asks the host nothing more.
	login := a.starter(a.counted("cannot tell", 1), "check", a.plan("all", hostname))
	login.name = "starter check, the login alone"
	laps := a.race("5 hosts, 30 steps with nothing to change, 50 ms away", c.starter("check"), login, c.starter("run"))
	figure("The check takes %.1f round trips after the login.", ratio(laps[0].wall-laps[1].wall, roundTrip))
}
