package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// bolt runs a Bolt plan, in which N stands for the size, and checks that it returns the size.
func (a *arena) bolt(body string, size int) contender {
	a.user.Write("plans/init.pp", "plan p() {\n"+strings.ReplaceAll(body, "$N", fmt.Sprint(size))+"\n}")
	return a.starter(func(printed string) {
		if !strings.HasSuffix("\n"+strings.TrimSpace(printed), fmt.Sprint("\n", size)) {
			a.Fatalf("the plan did not return %d:\n%.2000s", size, printed)
		}
	}, "plan", "run", "p")
}

func boltRow(name, unit string, small, large int, body string) row {
	return row{name, unit, small, large, func(a *arena, n int) contender { return a.bolt(body, n) }}
}

func (a *arena) manyTargets(count int) {
	a.user.Write("inventory.yaml", "groups:\n"+numbered(count, "- {name: g#, targets: [{name: w#, uri: w#.invalid}]}"))
}

var boltRows = []row{
	boltRow("Bolt run_command", "calls", 5, 300, `return Integer[1, $N].map |$i| { run_command("echo $i", 'n1') }.filter |$r| { $r.ok }.size`),
	boltRow("Bolt parallelize", "branches", 5, 200, `return parallelize(Array(Integer[1, $N])) |$i| { run_command("echo $i", 'n1') }.size`),
	boltRow("Bolt out::message", "calls", 10, 1000, `return Integer[1, $N].map |$i| { out::message("line $i") }.size`),
	boltRow("Bolt write_file", "calls", 2, 50, `return Integer[1, $N].map |$i| { write_file("$i", "/var/tmp/written$i", 'n1') }.size`),
	boltRow("Bolt reduce", "items", 100, 10_000, `return Integer[1, $N].reduce({}) |$all, $i| { $all + {"k$i" => $i} }.size`),
	boltRow("Bolt collections", "items", 100, 10_000, `$all = Integer[1, $N].map |$i| { {'name' => "k$i"} }
		$rest = $all.unique - [1]
		return $rest.group_by |$x| { $x['name'] }.keys.sort.filter |$k| { $k =~ /^k/ }.size`),
	boltRow("Bolt inline_epp", "calls", 10, 5000, `return Integer[1, $N].map |$i| { inline_epp('<%= $i %>', {'i' => $i}) }.unique.size`),
	{"Bolt run_plan", "calls", 5, 1000, func(a *arena, n int) contender {
		a.user.Write("plans/one.pp", "plan p::one(Integer $i) { return $i }")
		return a.bolt(`return Integer[1, $N].map |$i| { run_plan('p::one', 'i' => $i) }[-1]`, n)
	}},
	{"Bolt targets", "targets", 20, 10_000, func(a *arena, n int) contender {
		a.manyTargets(n)
		return a.bolt(`get_targets('all').each |$t| { get_target($t.name).set_var('role', 'web'); add_facts($t, {'a' => 1}) }
			return get_targets('all').filter |$t| { $t.vars['role'] == 'web' }.size`, n)
	}},
	{"Bolt add_to_group", "targets", 20, 5000, func(a *arena, n int) contender {
		a.manyTargets(1)
		return a.bolt(`Integer[2, $N].each |$i| { Target.new("new$i.invalid").add_to_group('g0') }
			return get_targets('g0').size`, n)
	}},
	{"Bolt lookup", "keys", 10, 2000, func(a *arena, n int) contender {
		a.user.Write("hiera.yaml", "version: 5\nhierarchy: [{name: common, path: common.yaml}]")
		a.user.Write("data/common.yaml", numbered(n, "key#: #"))
		return a.bolt(`return Integer[1, $N].map |$i| { lookup("key${$i - 1}") }.unique.size`, n)
	}},
	{"Bolt YAML plan", "steps", 5, 200, func(a *arena, n int) contender {
		a.user.Write("plans/y.yaml", "steps:\n"+numbered(n, "- {name: s#, command: echo answer#, targets: n1}")+fmt.Sprintf("return: $s%d.first['stdout']", n-1))
		return a.prints(fmt.Sprint("answer", n-1), 1, "plan", "run", "p::y")
	}},
}

// stopped makes a run of so many steps and a last one, at which it stops with this status.
func (a *arena) stopped(steps int, last string, status int) {
	a.writePlan(numbered(steps, "- {name: s#, eval: '#'}") + "- " + last + "\nreturn: answered")
	a.user.Run("run", ".").Exits(status)
}

func (a *arena) manyFiles(count int) {
	for i := range count {
		a.user.Write(fmt.Sprintf("files/d%d/f%d", i%50, i), fmt.Sprint(i))
	}
}

// scheduled makes a paused schedule of a project that has so many files, and returns its name.
func (a *arena) scheduled(files int) string {
	name := "s" + filepath.Base(a.user.Dir)
	a.manyFiles(files)
	a.writePlan("- {eval: '1'}")
	a.user.Run("schedule", "create", name, ".", "--every", "24h").Exits(0)
	return name
}

var commandRows = []row{
	{"approve", "finished steps", 10, 1000, func(a *arena, n int) contender {
		a.stopped(n, "{approve: 'Go?'}", 3)
		return a.prints("answered", 1, "approve")
	}},
	{"cancel", "finished steps", 10, 1000, func(a *arena, n int) contender {
		a.stopped(n, "{approve: 'Go?'}", 3)
		return a.starter(func(string) { a.user.Run("status").Exits(0, "cancelled") }, "cancel")
	}},
	{"graph RUN", "steps", 10, 1000, func(a *arena, n int) contender {
		a.stopped(n, "{eval: '1'}", 0)
		return a.prints("eval", n, "graph", a.user.Run("status", "--format", "json").Document().ID)
	}},
	{"logs", "lines", 1000, 1_000_000, func(a *arena, n int) contender {
		a.writePlan(fmt.Sprintf("- {command: seq %d, targets: n1}", n))
		a.user.Run("run", ".").Exits(0)
		return a.prints("\n", n, "logs")
	}},
	{"script run", "lines of output", 100, 200_000, func(a *arena, n int) contender {
		a.user.Write("s.sh", "#!/bin/sh\nseq -f line%g $1\n")
		return a.prints("line", n, "script", "run", "s.sh", fmt.Sprint(n), "-t", "n1")
	}},
	{"file download", "MB", 1, 50, func(a *arena, n int) contender {
		a.fleet.Hosts[0].WriteFile("/var/tmp/large", megabytes(n), 0o644)
		return a.starter(func(string) { a.counted("\n", n*10_000)(a.user.Read("got/n1/large")) }, "file", "download", "/var/tmp/large", a.path("got"), "-t", "n1")
	}},
	{"task show", "tasks", 10, 1000, func(a *arena, n int) contender {
		for i := range n {
			a.user.Write(fmt.Sprintf("tasks/t%d.sh", i), "#!/bin/sh\n")
			a.user.Write(fmt.Sprintf("tasks/t%d.json", i), `{"description": "Ours"}`)
		}
		return a.prints("Ours", n, "task", "show")
	}},
	{"plan show", "plans", 10, 1000, func(a *arena, n int) contender {
		for i := range n {
			a.user.Write(fmt.Sprintf("plans/x%d.pp", i), fmt.Sprintf("# Ours\nplan p::x%d() {}", i))
		}
		return a.prints("Ours", n, "plan", "show")
	}},
	{"group show", "groups", 50, 5000, func(a *arena, n int) contender {
		a.manyTargets(n)
		return a.prints("\ng", n, "group", "show")
	}},
	{"inventory show -t", "names", 50, 5000, func(a *arena, n int) contender {
		a.manyTargets(n)
		a.user.Write("names", numbered(n, "w#"))
		return a.prints("inventory.yaml:", n, "inventory", "show", "-t", "@names")
	}},
	{"Ansible inventory", "hosts", 10, 1000, func(a *arena, n int) contender {
		a.user.Write("hosts.ini", numbered(n, "[g#]\nw# ansible_host=w#.invalid"))
		a.user.Write("inventory.yaml", "groups: [{_plugin: ansible, inventory: hosts.ini}]")
		return withEnv(a.prints("inventory.yaml:1", n, "inventory", "show"), "LC_ALL=C.UTF-8")
	}},
	{"secret encrypt", "kB", 1, 1000, func(a *arena, n int) contender {
		a.user.Run("secret", "createkeys").Exits(0)
		return withInput(a.prints("ENC[PKCS7,", 1, "secret", "encrypt"), strings.Repeat("x", n*1000))
	}},
	{"secret list", "secrets", 2, 100, func(a *arena, n int) contender {
		a.writePlan(numbered(n, "- {secret: kept#}"))
		a.user.Run("run", ".").Exits(0)
		return a.prints("kept", n, "secret", "list")
	}},
	{"schedule create", "files", 10, 5000, func(a *arena, n int) contender {
		a.manyFiles(n)
		a.writePlan("- {eval: '1'}")
		return a.prints("every 24h", 1, "schedule", "create", fmt.Sprint("created", n), ".", "--every", "24h")
	}},
	{"schedule trigger", "files", 10, 2000, func(a *arena, n int) contender {
		return a.starter(func(id string) { a.user.Run("logs", "-f", strings.TrimSpace(id)).Exits(0) }, "schedule", "trigger", a.scheduled(n))
	}},
}

// storeRow times a command on a state folder with so many runs of the project's plan.
func storeRow(name string, large int, ready func(a *arena, runs int, state string) contender) row {
	return row{name, "runs", 10, large, func(a *arena, n int) contender {
		a.writePlan(numbered(20, "- {command: echo #, targets: localhost}") + "estate: e" + filepath.Base(a.user.Dir) + "\nparameters: {word: {type: String, default: a}}")
		a.user.Run("run", ".").Exits(0)
		state := a.history(a.user.State, n)
		key, err := os.ReadFile(filepath.Join(a.user.State, "key"))
		a.must(err)
		a.must(os.WriteFile(filepath.Join(state, "key"), key, 0o600))
		return withEnv(ready(a, n, state), "STARTER_HOME="+state)
	}}
}

var storeRows = []row{
	storeRow("runs with filters", 1000, func(a *arena, n int, _ string) contender {
		return a.prints("succeeded", n, "runs", "--all", "--host", "localhost", "--param", "word=a", "--since", "30d", "--plan", ".")
	}),
	storeRow("doctor", 500, func(a *arena, _ int, _ string) contender { return a.prints("state", 1, "doctor") }),
	storeRow("repair", 500, func(a *arena, n int, state string) contender {
		a.must(os.RemoveAll(state + "/store/index"))
		return a.starter(a.holds(state+"/store/index", n), "repair")
	}),
	storeRow("prune", 500, func(a *arena, n int, state string) contender {
		return a.starter(a.holds(state+"/store/pruned", n), "prune", "--older-than", "0s")
	}),
	storeRow("store backup", 500, func(a *arena, n int, _ string) contender {
		backup := a.TempDir()
		return a.starter(a.holds(backup+"/runs", n), "store", "backup", backup)
	}),
	storeRow("store move", 500, func(a *arena, n int, _ string) contender {
		shared := a.TempDir()
		a.user.Write("team.key", strings.Repeat("k", 40))
		return withEnv(a.starter(a.holds(shared+"/runs", n), "store", "move"), "STARTER_STORE="+shared, "STARTER_KEY_FILE="+a.path("team.key"))
	}),
}
