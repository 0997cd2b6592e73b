//go:build linux

package pe_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"starter/e2e/pe/standin"
	"starter/internal/testkit/soak"
)

func TestCompilersAndUpgrade(t *testing.T) {
	soak.Only(t, "it is long, and TestExtraLarge has an upgrade")
	t.Parallel()
	e := newEstate(t, "web-1", "web-2")
	e.do(".", "size=compilers", "compilers=2")
	lab := e.lab()

	t.Log("enrol")
	e.list(lab, map[string][]string{"agents": {"web-1", "web-2"}})
	e.Run("run", "enrol.yaml", "targets=compilers").Exits(1, "own hosts cannot be enrolled")
	const attributes = "/etc/puppetlabs/puppet/csr_attributes.yaml"
	lab.Send("web-2", strings.NewReader("extension_requests: {1.3.6.1.4.1.34380.1.1.9812: puppet/puppetdb-database}"), attributes)
	e.Run("run", "enrol.yaml", "targets=web-2.lab.test").Exits(1, "asks for a role")
	lab.Run("web-2", "rm "+attributes+"; /opt/puppetlabs/bin/puppet ssl clean")
	_, changes := e.operate("enrol.yaml", "reissue=true")
	expectWork(t, changes, standin.Sign, "web-1", "web-2")
	e.expect(map[string]string{"web-1": isAgent, "web-2": isAgent})

	t.Log("add a compiler and CD4PE, while a compiler's machine is made anew")
	lab.Terraform("apply", "-auto-approve", "-var=domain="+standin.Domain, "-var=balancer="+standin.BalancerName,
		"-var=roles="+lab.Terraform("output", "-json", "roles"), `-replace=module.lab.terraform_data.machine["compiler-1"]`)
	const hieraKey = "/etc/puppetlabs/puppet/eyaml/private_key.pkcs7.pem"
	lab.Run("server-1", "echo key | install -D -m 400 -o pe-puppet /dev/stdin "+hieraKey)
	before := len(e.world.Changes())
	e.Run(append([]string{"run", "."}, wholeEstate("compilers=3", "workers=1")...)...).Exits(1, "reissue=true")
	e.inspect(e.Run("resume", "reissue=true").Exits(0))
	expectWork(t, e.world.Changes()[before:], standin.BecomeCompiler, "compiler-1", "compiler-3")
	e.expectWhole(3, 1)
	if got := lab.Run("compiler-3", "stat -c '%U %a' "+hieraKey); got != "pe-puppet 400" {
		t.Errorf("the compiler's eyaml key is %q", got)
	}

	t.Log("remove a compiler")
	e.Run("run", "remove.yaml", "name=server-1").Exits(1, "must name one of")
	e.Run("run", "remove.yaml", "name=compiler-2").Exits(1, "the only compiler in half B")
	e.world.Crash("compiler-2", "pe-puppetserver")
	e.Run("run", "remove.yaml", "name=compiler-3").Exits(1, "others_serve")
	lab.Run("compiler-2", "systemctl start pe-puppetserver")
	e.operate("remove.yaml", "name=compiler-3")
	e.expect(map[string]string{"compiler-1": isCompiler, "compiler-2": isCompiler, "compiler-3": ""})
	if record := lab.Run("server-1", "/opt/puppetlabs/bin/puppetserver ca list --certname compiler-3.lab.test --format json || true"); !strings.Contains(record, "missing") {
		t.Errorf("its certificate is still there: %s", record)
	}

	// The stand-in refuses a restart unless that compiler is drained and another is serving.
	t.Log("rolling restart")
	_, changes = e.operate("rolling_restart.yaml")
	expectWork(t, slices.Compact(changes), standin.RestartServer, "compiler-1", "compiler-2")
	e.expect(map[string]string{"compiler-1": isCompiler, "compiler-2": isCompiler})

	t.Log("upgrade")
	e.set("version: %s", newVersion)
	e.Run("run", ".").Exits(1, "upgrade.yaml")
	e.Run("run", "upgrade.yaml").Exits(1, "does not have the sha256")

	e.useVersion(newVersion)
	_, changes = e.operate("upgrade.yaml")
	expectUpgrades(t, changes, "server-1", "compiler-1", "server-2", "compiler-2")
	upgraded := strings.NewReplacer(version, newVersion).Replace
	e.expect(map[string]string{"server-1": upgraded(isPrimary), "server-2": upgraded(isReplica), "compiler-1": upgraded(isCompiler), "compiler-2": upgraded(isCompiler)})

	t.Log("an installer that failed after writing the new version is run again")
	lab.Run("server-1", "touch /opt/pe-installer/upgrading")
	_, changes = e.do("upgrade.yaml")
	expectWork(t, changes, standin.UpgradePrimary, "server-1")

	t.Log("a restore undoes the upgrade")
	e.useVersion(version)
	e.Run("run", "upgrade.yaml").Exits(1, "The only way back is a restore")
	e.do("restore.yaml", "backup="+e.onlyBackup(), "--auto-approve")
	e.expectWhole(2, 1)
	e.expect(map[string]string{"web-1": isAgent})
}

func TestReplicaAndPromotion(t *testing.T) {
	soak.Only(t, "it is long, and TestExistingHosts has a new replica and a promotion")
	t.Parallel()
	e := newEstate(t)
	e.world.FailOnce(standin.ProvisionReplica, "org.apache.http.ConnectionClosedException: Connection is closed")
	e.do(".", "size=replica")
	e.expect(map[string]string{"server-1": isPrimary, "server-2": isReplica, "compiler-1": ""})
	lab := e.lab()

	t.Log("grow to the next size, while PuppetDB is down and the token is nearly spent")
	e.Run("run", ".", "workers=1").Exits(1, "Workers need CD4PE")
	e.world.Crash("server-1", "pe-puppetdb")
	e.world.AgeTokens(7 * time.Hour)
	token := lab.Run("server-1", "cat /root/.puppetlabs/token")
	_, changes := e.do(".", "size=compilers", "compilers=2")
	if lab.Run("server-1", "cat /root/.puppetlabs/token") == token {
		t.Error("the token was not renewed")
	}
	expectWork(t, changes, standin.InstallPrimary)
	expectWork(t, changes, standin.InstallAgent, "compiler-1", "compiler-2")
	expectWork(t, changes, standin.ProvisionReplica)
	e.expect(map[string]string{"server-2": isReplica, "compiler-1": isCompiler, "compiler-2": isCompiler, "compiler-3": "", "cd4pe-1": ""})

	t.Log("replace the replica")
	old := lab.Machines()["server-2"].ID
	e.Run("run", "replace_replica.yaml", "dead=true").Exits(3, "Give up the replica server-2.lab.test")
	e.Run("approve").Exits(1, "still answers")
	e.world.Detach("server-2")
	lab.Stop("server-2")
	e.world.FailOnce(standin.ProvisionReplica, "pg_basebackup: no space left on device")
	e.Run("run", "replace_replica.yaml", "dead=true", "--auto-approve").Exits(1, "no space left")
	e.expectHalves(map[string]string{"compiler-2": "B on server-1"})

	t.Log("a new run finishes the half-made replica")
	_, changes = e.do(".")
	expectWork(t, changes, standin.ProvisionReplica, "server-2")
	e.expectHalves(map[string]string{"compiler-2": "B on server-2"})
	expectWork(t, changes, standin.EnableReplica, "server-2")
	e.expect(map[string]string{"server-1": isPrimary, "server-2": isReplica})
	if lab.Machines()["server-2"].ID == old {
		t.Error("it is the same machine")
	}

	t.Log("promote")
	e.Run("run", "promote.yaml", "--auto-approve").Exits(1, "still answers")
	e.world.Detach("server-1")
	lab.Stop("server-1")
	e.Run("run", "promote.yaml").Exits(3, "There is no way back")
	e.Run("cancel").Exits(0)

	_, changes = e.operate("promote.yaml", "--auto-approve")
	expectWork(t, changes, standin.InstallPrimary)
	e.expect(map[string]string{"server-2": isPrimary, "compiler-1": "compiler, " + version + ", agent of server-2.lab.test"})
	e.expectHalves(map[string]string{"compiler-1": "A on server-2", "compiler-2": "B on server-2"})
	if _, kept := lab.Machines()["server-1"]; kept {
		t.Error("the old primary could start again")
	}

	t.Log("add a replica to the promoted primary")
	e.do(".", "size=replica")
	e.expect(map[string]string{"server-2": isPrimary, "server-1": "replica, " + version + ", agent of server-2.lab.test"})
	e.expectHalves(map[string]string{"server-1": "A on server-1", "compiler-1": "A on server-1"})

	t.Log("the promoted primary's last backup is restored under its name")
	e.do("destroy.yaml", "--auto-approve")
	e.do("restore.yaml", "backup="+e.onlyBackup(), "--auto-approve")
	e.expect(map[string]string{"server-2": isPrimary, "server-1": ""})
}

func TestExistingHosts(t *testing.T) {
	t.Parallel()
	e, lab := newEstateOn(t, "server-1", "server-2", "compiler-1", "ci")
	e.list(lab, map[string][]string{"primary": {"server-1"}, "replica": {"server-2"}, "compilers": {"compiler-1"}, "cd4pe": {"ci"}})
	e.set("gitlab: null")
	e.do(".", wholeEstate()...)
	e.expect(map[string]string{"server-1": isPrimary, "server-2": isReplica, "compiler-1": isCompiler, "ci": isAgent + ", cd4pe"})

	t.Log("replace the replica, on the same machine")
	_, changes := e.operate("replace_replica.yaml", "--auto-approve")
	expectWork(t, changes, standin.Uninstall, "server-2")
	expectWork(t, changes, standin.EnableReplica, "server-2")

	t.Log("the replica is not taken for a primary")
	e.list(lab, map[string][]string{"primary": {"server-2"}})
	e.Run("run", ".").Exits(1, "promote.yaml")

	t.Log("promote")
	e.list(lab, map[string][]string{"primary": {"server-1"}, "replica": {"server-2"}, "compilers": {"compiler-1"}})
	e.world.Detach("server-1")
	lab.Stop("server-1")
	e.operate("promote.yaml", "--auto-approve")
	e.list(lab, map[string][]string{"primary": {"server-2"}, "compilers": {"compiler-1"}})
	e.do(".")
	e.expect(map[string]string{"server-2": isPrimary, "compiler-1": "compiler, " + version + ", agent of server-2.lab.test"})

	t.Log("destroy")
	_, changes = e.operate("destroy.yaml", "--auto-approve")
	expectWork(t, changes, standin.Uninstall, "compiler-1", "server-2")

	if log := e.Read("../terraform.log"); log != "" {
		t.Errorf("Terraform ran: %s", log)
	}
}
