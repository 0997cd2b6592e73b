package puppet

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"starter/internal/testkit/soak"
)

func resumeAfterABrokenCompiler(t *testing.T, e *estate) {
	e.Run("check", "puppet").Exits(4, "differs     provision/apply: 9 to add")
	if state := e.Read("puppet/terraform/terraform.tfstate"); state != "" {
		t.Fatalf("a check has made %s", state)
	}
	e.Write("terraform.calls", "")

	e.Write("hold", "")
	compilers := soak.Size(2, 3) // each is a Java server to start
	build := e.Start("run", "puppet", fmt.Sprint("compilers=", compilers))
	build.Await("the machines were made", func() bool { return e.Read("applied") != "" })
	e.openLab(t)
	e.onEach(installCounters)
	e.lab.Run("compiler-2", "chmod a-x /usr/bin/java")
	if err := os.Remove(filepath.Join(e.Dir, "hold")); err != nil {
		t.Fatal(err)
	}
	build.Wait().Exits(1, fmt.Sprintf("Step estate/start_servers/service/start failed on 1 of %d hosts\n  compiler-2.lab.test", compilers+1), "starter resume")

	terraformCalls := e.Read("terraform.calls")
	e.lab.Run("compiler-2", "chmod a+x /usr/bin/java")
	calls := e.callsDuring(func() { e.Run("resume").Exits(0) })

	if now := e.Read("terraform.calls"); now != terraformCalls || strings.Count(now, "plan\n") != 1 || strings.Count(now, "apply\n") != 1 {
		t.Errorf("Terraform ran %q, and %q by the end of the resume", terraformCalls, now)
	}
	// How often the init script asks for the server's status depends on how long that takes to start.
	calls["compiler-2"] = regexp.MustCompile(`(?m)^start-stop-daemon .*--status\n?| --background.*\n?`).ReplaceAllString(calls["compiler-2"], "")
	want := map[string]string{
		"master": "", "standby": "", "compiler-1": "", "balancer": "", "puppetdb": "",
		"compiler-2": "start-stop-daemon --quiet --pidfile /run/puppetserver.pid --user puppet --start",
		"agent-1":    "puppet agent -t --color false --waitforlock 10 --maxwaitforlock 600",
	}
	if compilers == 3 {
		want["compiler-3"] = ""
	}
	if !maps.Equal(calls, want) {
		t.Errorf("the resume ran %q, want %q", calls, want)
	}
	if motd := e.lab.Run("agent-1", "cat /etc/motd"); motd != "agent-1.lab.test is managed by Puppet." {
		t.Errorf("the agent has not applied its catalog: %s", motd)
	}
	e.Run("logs", "--step", "estate/run_agents/puppet").Exits(0, "Applying configuration version 'compiler-")
}

func runAgainToNoEffect(t *testing.T, e *estate) {
	e.wantNoEffect(t, "run", "puppet")
}

// checkFindsDrift undoes its disturbances by hand, and stops no Java server, since a run and a start are both slow.
func checkFindsDrift(t *testing.T, e *estate) {
	e.Run("check", "puppet").Exits(0, "cannot tell estate/run_agents/puppet", "no difference, and it cannot tell for 1 step.")

	const settings = "/etc/default/puppetserver"
	e.lab.Run("compiler-1", "cp -p "+settings+" /tmp/settings; sed -i 's/^JAVA_ARGS=\"/&-Dedited /' "+settings)
	e.lab.Run("balancer", "echo '# edited' >>/etc/haproxy/haproxy.cfg")
	e.lab.Run("agent-1", "service puppet stop")
	before := e.onEach(setup)
	e.Run("check", "puppet").Exits(4,
		"differs     estate/configure_servers/java/options on compiler-1.lab.test", "differs     estate/start_servers/service/due on compiler-1.lab.test",
		"-# [hidden]", "cannot tell estate/balancer/haproxy/load on balancer.lab.test", "differs     estate/agents/service on agent-1.lab.test",
		"4 steps would change 3 hosts")
	if got := changed(before, e.onEach(setup)); len(got) > 0 {
		t.Errorf("a check changed %v", got)
	}
	e.lab.Run("compiler-1", "cp -p /tmp/settings "+settings)
	e.lab.Run("balancer", "sed -i '$d' /etc/haproxy/haproxy.cfg")
	e.lab.Run("agent-1", "service puppet start")
}

func runAgainFromAnInventory(t *testing.T, e *estate) {
	terraformCalls := e.Read("terraform.calls")
	e.wantNoEffect(t, "run", "puppet", "-i", e.inventory(t))
	if e.Read("terraform.calls") != terraformCalls {
		t.Error("Terraform ran although an inventory gave the hosts")
	}
}

// wantNoEffect checks both the machines and what the run says of them.
func (e *estate) wantNoEffect(t *testing.T, args ...string) {
	t.Helper()
	before, machines := e.onEach(setup), e.lab.Machines()
	outcome := e.Run(append(args, "--format", "json")...).Exits(0)
	if got := changed(before, e.onEach(setup)); len(got) > 0 || !maps.Equal(machines, e.lab.Machines()) {
		t.Errorf("running again changed %v, or replaced a machine", got)
	}
	if reported := outcome.Document().Changes(); len(reported) > 0 {
		t.Errorf("running again reports changes in %v", reported)
	}
}

func rebuild(t *testing.T, e *estate) {
	const authority = "cat /var/lib/puppet/ssl/certs/ca.pem"
	left, names, old := e.lab.Traces(), slices.Sorted(maps.Keys(e.lab.Machines())), e.lab.Run("agent-1", authority)
	outcome := e.Run("run", "puppet/rebuild.yaml", "--auto-approve")
	e.openLab(t)
	outcome.Exits(0)

	if traces := left(); len(traces) > 0 {
		t.Errorf("left of the old lab: %v", traces)
	}
	if now := slices.Sorted(maps.Keys(e.lab.Machines())); !slices.Equal(now, names) {
		t.Errorf("%v was rebuilt as %v", names, now)
	}
	if e.lab.Run("agent-1", authority) == old {
		t.Error("the agent trusts the old CA")
	}
	// The agents' first runs overlap, so this one may have yet to collect the other's export, and then exits 2.
	_, _ = e.agentRun("agent-1")
	e.wantCatalog(t, "agent-1")
}

func destroyEverything(t *testing.T, e *estate) {
	left := e.lab.Traces()
	e.Run("run", "puppet/destroy.yaml", "--auto-approve").Exits(0)
	if traces := left(); len(traces) > 0 {
		t.Errorf("left behind: %v", traces)
	}
}
