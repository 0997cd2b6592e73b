package puppet

import (
	"testing"
	"time"

	"starter/internal/testkit/soak"
)

// TestEstate follows one estate through its life, because every Puppet server takes long to start.
// Each stage begins with what the one before it has left.
func TestEstate(t *testing.T) {
	t.Parallel()
	e := newEstate(t)
	for _, stage := range []struct {
		name string
		run  func(*testing.T, *estate)
		soak bool
	}{
		{name: "resume after a broken compiler", run: resumeAfterABrokenCompiler},
		{name: "PuppetDB is for the servers", run: keepPuppetDBToTheServers},
		{name: "run again", run: runAgainToNoEffect},
		{name: "check", run: checkFindsDrift},
		{name: "run again from an inventory", run: runAgainFromAnInventory, soak: true},
		{name: "refuse to sign", run: refuseOthersRequests},
		{name: "query PuppetDB", run: queryPuppetDBFromInventoriesAndPlans},
		{name: "masterless apply", run: applyWithoutAServer, soak: true},
		{name: "remove a compiler", run: removeACompiler, soak: true},
		{name: "rolling restart", run: restartWhileAnAgentRuns, soak: true},
		{name: "change the compilers' settings", run: changeSettingsWhileAnAgentRuns, soak: true},
		{name: "add a compiler", run: addACompiler, soak: true},
		{name: "promote", run: promoteTheStandby, soak: true},
		{name: "back up and restore", run: restoreOntoANewMaster, soak: true},
		{name: "revoke", run: revokeAnAgent, soak: true},
		{name: "restore PuppetDB", run: restoreOntoANewPuppetDB, soak: true},
		{name: "replace the standby", run: replaceTheStandby, soak: true},
		{name: "rebuild", run: rebuild, soak: true},
		{name: "destroy", run: destroyEverything},
	} {
		if stage.soak && !soak.On() {
			continue
		}
		began := time.Now()
		stage.run(t, e)
		t.Logf("%s: %s", stage.name, time.Since(began).Round(time.Second))
	}
}
