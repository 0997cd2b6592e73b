package bench_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"starter/internal/base/checksum"
)

func megabytes(count int) string { return strings.Repeat(strings.Repeat("x", 99)+"\n", count*10_000) }

func hostNames(count int) string { return strings.Join(strings.Fields(lines(count, alias)), ",") }

var hostStepRows = []row{
	{"command output", "lines", 1000, 1_000_000, func(a *arena, n int) contender {
		return a.returning(fmt.Sprintf("- {name: s, command: seq %d, targets: n1}", n), `size(steps.s.stdout.trim().split("\n"))`, n)
	}},
	{"script", "steps", 5, 100, func(a *arena, n int) contender {
		a.user.Write("s.sh", "#!/bin/sh\necho >>\"$1\"\n")
		return a.leaving(numbered(n, "- {name: s#, script: s.sh, arguments: [REMOTE/f], targets: n1}"), "wc -l <f", n)
	}},
	{"package", "installed packages", 2, 100, func(a *arena, n int) contender {
		names := strings.Fields(a.fleet.Hosts[0].Run(`dpkg-query -W -f '${db:Status-Abbrev}${Package}\n' | sed -n 's/^ii //p' | sort -u`))[:n]
		return a.returning("- {name: s, package: ["+strings.Join(names, ", ")+"], targets: n1}", "size(steps.s.value.versions)", n)
	}},
	{"service", "steps", 2, 40, func(a *arena, n int) contender {
		return a.returning(numbered(n, "- {name: s#, service: absent#, state: stopped, targets: n1}"), fmt.Sprintf("steps.s%d.exit_code", n-1), 0)
	}},
	{"user", "steps", 1, 20, func(a *arena, n int) contender {
		name := fmt.Sprint("u", n, "x")
		return a.leaving(numbered(n, "- {user: "+name+"#, targets: n1, run_as: root}"), "grep -c ^"+name+" /etc/passwd", n)
	}},
	{"path", "steps", 5, 100, func(a *arena, n int) contender {
		return a.leaving(numbered(n, "- {path: REMOTE/d#, mode: 0750, targets: n1}"), "ls | wc -l", n)
	}},
	{"line", "steps", 2, 40, func(a *arena, n int) contender {
		return a.leaving(numbered(n, "- {line: key#=1, match: '^key#=', destination: REMOTE/f, create: true, targets: n1}"), "wc -l <f", n)
	}},
	{"line in a long file", "lines", 1000, 500_000, func(a *arena, n int) contender {
		c := a.leaving("- {line: key7=2, match: '^key7=', destination: REMOTE/f, targets: n1, run_as: root}", "grep -c =2 f", 1, "--diff")
		a.fleet.Hosts[0].WriteFile(a.remote()+"/f", numbered(n, "key#=1"), 0o644)
		return c
	}},
	{"template loop", "turns", 100, 50_000, func(a *arena, n int) contender {
		a.user.Write("t", fmt.Sprintf("${{ for i in lists.range(%d) }}\n${{ if i >= 0 }}\nserver ${{ target.name }}-${{ i }}\n${{ end }}\n${{ end }}\n", n))
		return a.leaving("- {template: t, destination: REMOTE/f, targets: n1}", "wc -l <f", n)
	}},
	{"template tags", "tags", 100, 5000, func(a *arena, n int) contender {
		a.user.Write("t", numbered(n, "key# ${{ target.name + '#' }}"))
		return a.leaving("- {template: t, destination: REMOTE/f, targets: n1}", "wc -l <f", n)
	}},
	{"content", "MB", 1, 10, func(a *arena, n int) contender {
		return a.leaving(fmt.Sprintf("- {content: %q, destination: REMOTE/f, targets: n1}", megabytes(n)), "wc -c <f", n*1e6)
	}},
	{"files with verify", "files", 5, 500, func(a *arena, n int) contender {
		return a.leaving("- {files: {"+listed(n, "f#: text#")+`}, destination: REMOTE/d, verify: 'test -s "$1"', targets: n1}`, "ls d | wc -l", n)
	}},
	{"fetch", "MB", 1, 50, func(a *arena, n int) contender {
		a.user.Write("f", megabytes(n))
		return a.leaving("- {fetch: f, sha256: '"+checksum.Of([]byte(megabytes(n)))+"', destination: REMOTE/f, targets: n1}", "wc -c <f", n*1e6)
	}},
	{"copy", "files", 10, 1000, func(a *arena, n int) contender {
		a.fleet.Hosts[1].Run(fmt.Sprintf("mkdir %s && cd %[1]s && seq %d | split -l 1 -a 4", a.remote(), n))
		return a.leaving("- {copy: REMOTE, from: n2, destination: REMOTE/d, targets: n1}", "ls d | wc -l", n)
	}},
	{"download", "files", 10, 1000, func(a *arena, n int) contender {
		c := a.returning("- {name: d, download: REMOTE, destination: got, targets: n1}\n- {name: s, command: 'ls ${{ steps.d.value }} | wc -l', targets: localhost}",
			"steps.s.value", n)
		a.fleet.Hosts[0].Run(fmt.Sprintf("cd %s && seq %d | split -l 1 -a 4", a.remote(), n))
		return c
	}},
	{"wait for ssh, and facts", "hosts", 1, surveyHosts, func(a *arena, n int) contender {
		return a.returning(fmt.Sprintf("- {wait: ssh, targets: %q}\n- {name: s, command: 'echo ${{ target.facts.kernel }}', targets: %[1]q}", hostNames(n)),
			`size(steps.s.results.filter(r, r.stdout == "Linux\n"))`, n)
	}},
	{"http through a host", "steps", 2, 40, func(a *arena, n int) contender { return a.requests(n, ", targets: localhost") }},
}

func (a *arena) requests(count int, keys string) contender {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Path[1:]) }))
	a.Cleanup(server.Close)
	return a.returning(numbered(count, "- {name: s#, http: '"+server.URL+"/#'"+keys+"}"), fmt.Sprintf("steps.s%d.value", count-1), count-1)
}

var localStepRows = []row{
	{"http", "steps", 10, 200, func(a *arena, n int) contender { return a.requests(n, "") }},
	{"eval, guard, message and wait", "of each", 5, 250, func(a *arena, n int) contender {
		return a.returning(numbered(n, "- {name: e#, eval: '#'}\n- {guard: steps.e#.value == #}\n- {message: said #}\n- {name: w#, wait: 1ms}"),
			fmt.Sprintf("steps.e%d.value", n-1), n-1)
	}},
	{"eval of a long list", "items", 100, 20_000, func(a *arena, n int) contender {
		return a.returning(fmt.Sprintf("- {name: l, eval: 'lists.range(%d).map(i, {\"name\": string(i)})'}\n", n)+
			"- {name: m, eval: 'steps.l.value.transformMapEntry(i, x, {x.name: i})'}\n"+
			"- {name: s, eval: 'steps.l.value.filter(x, steps.m.value[x.name] >= 0).sortBy(x, x.name)'}", "size(yaml.decode(yaml.encode(steps.s.value)))", n)
	}},
	{"approve step", "steps", 5, 200, func(a *arena, n int) contender {
		return a.returning(numbered(n, "- {approve: 'Go #?'}"), "1", 1, "--auto-approve")
	}},
	{"secret step", "steps", 5, 300, func(a *arena, n int) contender {
		return a.returning(numbered(n, "- {name: s#, secret: s#}"), "size(steps.s0.value)", 32)
	}},
	{"certificate", "steps", 2, 100, func(a *arena, n int) contender {
		return a.returning(numbered(n, "- {name: s#, certificate: h#.example, authority: ca}"), `steps.s0.certificate.indexOf("BEGIN CERTIFICATE")`, 5)
	}},
	{"terraform", "resources", 2, 100, func(a *arena, n int) contender {
		a.user.Write("tf/main.tf", fmt.Sprintf("resource \"terraform_data\" \"d\" { count = %d }\n", n))
		return withEnv(a.returning("- {name: s, terraform: apply, dir: tf}", "steps.s.changes.add", n, "--auto-approve"), "CHECKPOINT_DISABLE=1")
	}},
	{"sub-plan", "steps", 2, 200, func(a *arena, n int) contender {
		a.user.Write("sub.yaml", "starter: 1\nparameters: {n: {type: Integer}}\nsteps: [{name: e, eval: params.n}]\nreturn: ${{ steps.e.value }}")
		return a.returning(numbered(n, "- {name: s#, plan: sub.yaml, parameters: {n: #}}"), fmt.Sprintf("steps.s%d.value", n-1), n-1)
	}},
}

var featureRows = []row{
	{"needs", "steps at once", 10, 500, func(a *arena, n int) contender {
		return a.returning(numbered(n, "- {name: s#, eval: '#', needs: []}")+"- {eval: '1', needs: ["+listed(n, "s#")+"]}", "steps.s7.value", 7)
	}},
	{"when", "skipped steps", 10, 1000, func(a *arena, n int) contender {
		return a.returning(numbered(n, "- {name: s#, command: 'false', when: '# < 0', targets: n1}"), "size(steps.s7.status)", len("skipped"))
	}},
	{"batch", "hosts", 1, surveyHosts, func(a *arena, n int) contender {
		return a.returning("- {name: s, batch: 1, targets: '"+hostNames(n)+"', steps: ["+listed(5, "{command: echo #}")+"]}", "size(steps.s.batches)", n)
	}},
	{"retry", "attempts", 2, 20, func(a *arena, n int) contender {
		return a.leaving(fmt.Sprintf("- {command: 'echo >>REMOTE/f; [ $(wc -l <REMOTE/f) = %d ]', retry: {attempts: %[1]d, delay: 1ms}, targets: n1}", n), "wc -l <f", n)
	}},
	{"on_change", "handlers", 2, 60, func(a *arena, n int) contender {
		return a.leaving(numbered(n, "- {name: t#, command: 'true', targets: n1}\n- {name: h#, command: echo >>REMOTE/f, on_change: [t#], targets: n1}"), "wc -l <f", n)
	}},
	{"sensitive output", "lines", 100, 20_000, func(a *arena, n int) contender {
		return a.returning(fmt.Sprintf("- {command: seq -f secret%%07g %d, sensitive: true, targets: n1}\n- {name: s, command: seq -f public%%07g %[1]d, targets: n1}", n),
			"size(steps.s.stdout)", 14*n)
	}},
	{"check", "steps", 5, 200, func(a *arena, n int) contender {
		a.writePlan(numbered(n, "- {content: text#, destination: REMOTE/f#, targets: n1}"))
		return exiting(4, a.prints("+text", n, "check", "."))
	}},
	{"--diff", "lines", 100, 20_000, func(a *arena, n int) contender {
		a.user.Write("f", numbered(n, "same #\nnew #"))
		c := a.leaving("- {upload: f, destination: REMOTE/f, targets: n1, run_as: root}", "grep -c new f", n, "--diff")
		a.fleet.Hosts[0].WriteFile(a.remote()+"/f", numbered(n, "same #\nold #"), 0o644)
		return c
	}},
	{"--only", "steps left out", 20, 2000, func(a *arena, n int) contender {
		return a.leaving(numbered(n, "- {name: s#, command: echo # >>REMOTE/f, targets: n1}"), "cat f", 7, "--only", "s7")
	}},
	{"--dry-run", "steps", 20, 2000, func(a *arena, n int) contender {
		a.writePlan(numbered(n, "- {name: step#, command: echo #, targets: all}"))
		return a.prints("step", n, "run", ".", "--dry-run")
	}},
	{"--environment", "encrypted values", 2, 200, func(a *arena, n int) contender {
		a.user.Run("secret", "createkeys").Exits(0)
		encrypted := strings.TrimSpace(a.user.Run("secret", "encrypt", "a password").Exits(0).Stdout)
		a.user.Write("environments/prod/inventory.yaml", "targets: []")
		a.user.Write("environments/prod/params.yaml", "all:\n"+numbered(n, "- {_plugin: pkcs7, encrypted_value: '"+encrypted+"'}"))
		return a.returning("- {eval: '1'}\nparameters: {all: {type: 'Array[String]'}}", "size(params.all)", n, "--environment", "prod")
	}},
}
