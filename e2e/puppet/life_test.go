package puppet

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// TestEstate follows one estate through its life, because every Puppet server takes long to start.
func TestEstate(t *testing.T) {
	e := newEstate(t)
	for _, stage := range []func(*testing.T, *estate){
		resumeAfterABrokenCompiler,
		runAgainToNoEffect,
		restartWhileAnAgentRuns,
		addACompiler,
		removeACompiler,
		promoteTheStandby,
		restoreOntoANewMaster,
		replaceTheStandby,
		destroyEverything,
	} {
		began := time.Now()
		stage(t, e)
		t.Logf("stage took %s", time.Since(began).Round(time.Second))
	}
}

func resumeAfterABrokenCompiler(t *testing.T, e *estate) {
	e.Write("hold", "")
	build := e.Start("run", "puppet")
	for e.Read("applied") == "" {
		select {
		case <-build.Done:
			t.Fatalf("no machines were made: %v", build.Wait())
		case <-time.After(100 * time.Millisecond):
		}
	}
	e.openLab(t)
	e.onEach(installCounters)
	e.lab.Run("compiler-2", "chmod a-x /usr/bin/java")
	if err := os.Remove(filepath.Join(e.Dir, "hold")); err != nil {
		t.Fatal(err)
	}
	build.Wait().Exits(1, "Step estate/start_servers/service/start failed on 1 of 4 hosts\n  compiler-2.lab.test", "starter resume")

	terraformCalls := e.Read("terraform.calls")
	e.lab.Run("compiler-2", "chmod a+x /usr/bin/java")
	calls := e.callsDuring(func() { e.Run("resume").Exits(0) })

	if now := e.Read("terraform.calls"); now != terraformCalls || strings.Count(now, "plan\n") != 1 || strings.Count(now, "apply\n") != 1 {
		t.Errorf("Terraform ran %q, and %q by the end of the resume", terraformCalls, now)
	}
	want := map[string]string{
		"master": "", "standby": "", "compiler-1": "", "compiler-3": "", "balancer": "",
		"compiler-2": "service puppetserver status\nservice puppetserver start",
		"agent-1":    "puppet agent -t --color false --waitforlock 10 --maxwaitforlock 600",
	}
	if !maps.Equal(calls, want) {
		t.Errorf("the resume ran %q, want %q", calls, want)
	}
	if motd := e.lab.Run("agent-1", "cat /etc/motd"); motd != "agent-1.lab.test is managed by Puppet." {
		t.Errorf("the agent has not applied its catalog: %s", motd)
	}
	e.Run("logs", "--step", "estate/run_agents/puppet").Exits(0, "Applying configuration version 'compiler-")
}

// The second time it is the same hosts from an inventory, which must not call Terraform.
func runAgainToNoEffect(t *testing.T, e *estate) {
	before, machines := e.onEach(setup), e.lab.Machines()
	e.Run("run", "puppet").Exits(0)

	inventory := e.lab.Inventory(map[string][]string{
		"master": {"master"}, "standby": {"standby"}, "compilers": {"compiler-1", "compiler-2", "compiler-3"},
		"balancer": {"balancer"}, "agents": {"agent-1"},
	})
	javaArgs := e.lab.Run("master", `. /etc/default/puppetserver; echo "${JAVA_ARGS% *}"`)
	e.Write("hosts.yaml", inventory+"vars: {jrubies: 1, key_length: 2048, java_args: "+javaArgs+"}\n")
	knownHosts := filepath.Join(e.Home, ".ssh", "known_hosts")
	if err := os.MkdirAll(filepath.Dir(knownHosts), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(knownHosts, []byte(e.lab.KnownHosts()), 0o600); err != nil {
		t.Fatal(err)
	}
	terraformCalls := e.Read("terraform.calls")
	e.Run("run", "puppet", "-i", "hosts.yaml").Exits(0)
	if e.Read("terraform.calls") != terraformCalls {
		t.Error("Terraform ran although an inventory gave the hosts")
	}
	if err := os.Remove(knownHosts); err != nil {
		t.Fatal(err)
	}

	if got := changed(before, e.onEach(setup)); len(got) > 0 || !maps.Equal(machines, e.lab.Machines()) {
		t.Errorf("running again changed %v, or replaced a machine", got)
	}
}

func restartWhileAnAgentRuns(t *testing.T, e *estate) {
	before := e.onEach(servers)
	restart := e.Start("run", "puppet/rolling_restart.yaml")
	runs := 0
	for rolling := true; rolling; runs++ {
		e.wantCatalog(t, "agent-1")
		select {
		case <-restart.Done:
			rolling = false
		default:
		}
	}
	restart.Wait().Exits(0)
	t.Logf("the agent got %d catalogs during the restart", runs)
	if runs < 3 {
		t.Errorf("%d runs do not span three restarts", runs)
	}
	if got := changed(before, e.onEach(servers)); !slices.Equal(got, []string{"compiler-1", "compiler-2", "compiler-3"}) {
		t.Errorf("restarted %v", got)
	}
}

func addACompiler(t *testing.T, e *estate) {
	files, running := e.onEach(setup), e.onEach(servers)
	e.Run("run", "puppet", "compilers=4").Exits(0, "1 added, 0 changed, 0 destroyed")

	// The master has signed a certificate, and the standby has a copy of it.
	if got := changed(files, e.onEach(setup)); !slices.Equal(got, []string{"balancer", "compiler-4", "master", "standby"}) {
		t.Errorf("changed %v", got)
	}
	if got := changed(running, e.onEach(servers)); !slices.Equal(got, []string{"balancer", "compiler-4"}) {
		t.Errorf("started %v", got)
	}
	if pool := e.pool(); !strings.Contains(pool, "compiler-4.lab.test UP") {
		t.Errorf("the pool is:\n%s", pool)
	}
}

func removeACompiler(t *testing.T, e *estate) {
	e.Run("run", "puppet", "compilers=3").Exits(1, "remove_compiler.yaml")
	e.Run("run", "puppet/remove_compiler.yaml", "name=master.lab.test").Exits(1, "not one of the compilers")
	e.Run("run", "puppet/remove_compiler.yaml", "name=compiler-1.lab.test").Exits(0)

	if _, exists := e.lab.Machines()["compiler-1"]; exists || strings.Contains(e.pool(), "compiler-1") {
		t.Errorf("compiler-1 is still there:\n%s", e.pool())
	}
	if record := e.certificate("master", "compiler-1"); !strings.Contains(record, "missing") {
		t.Errorf("the CA still has %s", record)
	}
	if list := e.lab.Run("compiler-2", "openssl crl -noout -text -in /var/lib/puppet/ssl/crl.pem"); !strings.Contains(list, "Revocation Date") {
		t.Errorf("the other compilers do not know of the revocation:\n%s", list)
	}
}

func promoteTheStandby(t *testing.T, e *estate) {
	e.Run("run", "puppet/promote.yaml", "--auto-approve").Exits(1, "master.lab.test is still serving")

	// A master that Terraform has made anew must not become a second CA.
	e.Run("run", "puppet", `replace=["master"]`).Exits(1, "The master has no CA")

	agent := e.lab.Run("agent-1", "cat /etc/puppet/puppet.conf /var/lib/puppet/ssl/certs/*")
	e.Run("run", "puppet/promote.yaml", "--auto-approve").Exits(0)
	if _, exists := e.lab.Machines()["master"]; exists {
		t.Error("the old master is still there")
	}
	if e.lab.Run("agent-1", "cat /etc/puppet/puppet.conf /var/lib/puppet/ssl/certs/*") != agent {
		t.Error("the agent's settings or certificates have changed")
	}

	e.Run("run", "puppet/enrol.yaml", `add=["agent-2"]`, "-t", "agent-2.lab.test").Exits(0)
	if record := e.certificate("standby", "agent-2"); !strings.Contains(record, `"state":"signed"`) {
		t.Errorf("the promoted standby has %s", record)
	}
	e.wantCatalog(t, "agent-2")
}

func restoreOntoANewMaster(t *testing.T, e *estate) {
	const passphrase = "passphrase=correct horse battery"
	backup := resultOf[string](t, e.Run("run", "puppet/backup.yaml", passphrase, "--format", "json").Exits(0))
	content, err := os.ReadFile(backup)
	if err != nil || strings.Contains(string(content), "\x1f\x8b\x08\x00") {
		t.Fatalf("%s is not an encrypted backup: %v", backup, err)
	}
	record, lost := e.certificate("standby", "agent-2"), e.lab.Machines()["standby"]

	e.Run("run", "puppet/restore.yaml", "--auto-approve", "backup="+backup, "passphrase=wrong guess", `replace=["standby"]`).
		Exits(1, "The passphrase is wrong")
	e.Run("resume", "--auto-approve", passphrase).Exits(0)

	if e.lab.Machines()["standby"].ID == lost.ID {
		t.Error("the master is the same machine")
	}
	if restored := e.certificate("standby", "agent-2"); restored != record {
		t.Errorf("the CA had %s\nand now has %s", record, restored)
	}
}

func replaceTheStandby(t *testing.T, e *estate) {
	e.Run("run", "puppet/replace_standby.yaml").Exits(1, "standby is the master now")
	e.Run("run", "puppet/replace_standby.yaml", "name=spare").Exits(0)

	if e.lab.Run("spare", "cat /etc/puppet/puppetserver/standby-ca/ca_key.pem") != e.lab.Run("standby", "cat /etc/puppet/puppetserver/ca/ca_key.pem") {
		t.Error("the new standby does not have the CA's key")
	}
}

func destroyEverything(t *testing.T, e *estate) {
	left := e.lab.Traces()
	e.Run("run", "puppet/destroy.yaml", "--auto-approve").Exits(0)
	if traces := left(); len(traces) > 0 {
		t.Errorf("left behind: %v", traces)
	}
}

// pool returns the balancer's servers, each with its state.
func (e *estate) pool() string {
	return e.lab.Run("balancer", `echo 'show stat -1 4 -1' | socat stdio /run/haproxy/admin.sock | awk -F, '{print $2, $18}'`)
}

// changed returns the machines whose description is new or different, sorted.
func changed(before, after map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(name string) bool { return before[name] == after[name] })
}
