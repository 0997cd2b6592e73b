package puppet

import (
	"slices"
	"strings"
	"testing"
)

// There are two compilers by now, so each in turn has to serve alone.
func restartWhileAnAgentRuns(t *testing.T, e *estate) {
	before := e.onEach(servers)
	restart := e.Start("run", "puppet/rolling_restart.yaml", "-i", e.inventory(t))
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
	if runs < 2 {
		t.Errorf("%d runs do not span two restarts", runs)
	}
	if got := changed(before, e.onEach(servers)); !slices.Equal(got, []string{"compiler-1", "compiler-2"}) {
		t.Errorf("restarted %v", got)
	}
}

// The new compiler has the name of the one that was removed.
func addACompiler(t *testing.T, e *estate) {
	// The run also gives the agent the revocation list, which that removal changed.
	const settings = setup + " | grep -v /ssl/crl.pem"
	files, running := e.onEach(settings), e.onEach(servers)
	e.Run("run", "puppet", "compilers=3").Exits(0, "1 added, 0 changed, 0 destroyed")

	// The master has signed a certificate, and the standby has a copy of it.
	if got := changed(files, e.onEach(settings)); !slices.Equal(got, []string{"balancer", "compiler-3", "master", "standby"}) {
		t.Errorf("changed %v", got)
	}
	if got := changed(running, e.onEach(servers)); !slices.Equal(got, []string{"balancer", "compiler-3"}) {
		t.Errorf("started %v", got)
	}
	if pool := e.pool(); !strings.Contains(pool, "compiler-3.lab.test UP") {
		t.Errorf("the pool is:\n%s", pool)
	}
}

func removeACompiler(t *testing.T, e *estate) {
	e.Run("run", "puppet", "compilers=2").Exits(1, "remove_compiler.yaml")
	e.Run("run", "puppet/remove_compiler.yaml", "name=master.lab.test").Exits(1, "not one of the compilers")
	e.Run("run", "puppet/remove_compiler.yaml", "name=compiler-3.lab.test").Exits(0)

	if _, exists := e.lab.Machines()["compiler-3"]; exists || strings.Contains(e.pool(), "compiler-3") {
		t.Errorf("compiler-3 is still there:\n%s", e.pool())
	}
	if record := e.certificate("master", "compiler-3"); !strings.Contains(record, "missing") {
		t.Errorf("the CA still has %s", record)
	}
	if list := e.lab.Run("compiler-2", "openssl crl -noout -text -in /var/lib/puppet/ssl/crl.pem"); !strings.Contains(list, "Revocation Date") {
		t.Errorf("the other compilers do not know of the revocation:\n%s", list)
	}
}

// pool returns the balancer's servers, each with its state.
func (e *estate) pool() string {
	return e.lab.Run("balancer", `echo 'show stat -1 4 -1' | socat stdio /run/haproxy/admin.sock | awk -F, '{print $2, $18}'`)
}
