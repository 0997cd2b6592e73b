//go:build linux

package pe_test

import (
	"strings"
	"testing"

	"starter/e2e/pe/standin"
	"starter/internal/testkit/soak"
)

func TestExtraLarge(t *testing.T) {
	t.Parallel()
	e := newEstate(t)
	e.operate("plan.yaml", "size=extra-large", "compilers=2")
	expectBuilt := func() {
		t.Helper()
		e.expect(map[string]string{
			"server-1": isPrimary, "server-2": isReplica, "database-1": isDatabase, "database-2": isDatabase, "compiler-1": isCompiler, "compiler-2": isCompiler,
		})
		e.expectHalves(map[string]string{
			"server-1": "A on database-1", "database-1": "A on database-1", "compiler-1": "A on database-1",
			"server-2": "B on database-2", "database-2": "B on database-2", "compiler-2": "B on database-2",
		})
	}
	expectBuilt()
	lab := e.lab()
	if names := lab.Run("server-1", "cat /etc/puppetlabs/puppet/autosign.conf"); names != "" {
		t.Errorf("the CA still signs for %s unasked", names)
	}

	t.Log("upgrade")
	records := e.world.Records("database-1")
	e.useVersion(newVersion)
	_, changes := e.operate("upgrade.yaml")
	expectUpgrades(t, changes, "database-1", "server-1", "compiler-1", "database-2", "server-2", "compiler-2")
	if !soak.On() {
		return
	}

	t.Log("a restore undoes the upgrade")
	e.useVersion(version)
	e.operate("restore.yaml", "backup="+e.onlyBackup(), "--auto-approve")
	expectBuilt()
	if e.world.Records("database-1") != records {
		t.Error("PuppetDB's data is not that of the backup")
	}

	t.Log("a second run changes nothing")
	if again, changes := e.do("."); len(changes) > 0 || len(again.Changes()) > 0 {
		t.Errorf("it changed %v, and reports changes in %v", changes, again.Changes())
	}

	t.Log("replace the replica")
	_, changes = e.operate("replace_replica.yaml", "--auto-approve")
	expectWork(t, changes, standin.InstallDatabase, "database-2")
	expectBuilt()

	t.Log("promote, and add a replica")
	e.world.Detach("server-1")
	lab.Stop("server-1")
	e.operate("promote.yaml", "--auto-approve")
	e.expect(map[string]string{"server-2": isPrimary, "server-1": "", "database-1": ""})
	e.expectHalves(map[string]string{"server-2": "B on database-2", "compiler-1": "A on database-2"})
	e.do(".", "size=replica")
	e.expect(map[string]string{"server-1": strings.Replace(isReplica, "server-1", "server-2", 1)})
	e.expectHalves(map[string]string{"server-1": "A on database-1", "compiler-1": "A on database-1", "compiler-2": "B on database-2"})
}
