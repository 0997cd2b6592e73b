//go:build linux

package pe_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/e2e/pe/standin"
	"starter/internal/testkit/puppettest"
)

// peadmVersion is one that peadm supports.
const peadmVersion = "2023.8.10"

// peadmProject is a Bolt project for peadm, on the lab machines of an estate.
type peadmProject struct{ *estate }

// newPeadmProject needs a folder of modules that has peadm, stdlib, node_manager and format.
// The machines get real Puppet, which runs peadm's Ruby tasks and apply blocks.
func newPeadmProject(t *testing.T) peadmProject {
	modules := os.Getenv("STARTER_PEADM_MODULES")
	if modules == "" {
		t.Skip("STARTER_PEADM_MODULES names no folder with peadm and its dependencies")
	}
	roles := map[string][]string{"primary": {"server-1"}, "replica": {"server-2"}, "compilers": {"compiler-1", "compiler-2"}}
	machines := []string{"server-1", "server-2", "compiler-1", "compiler-2"}
	lab := newLab(t, []string{"puppet-agent", "python3"}, machines)
	for _, name := range machines {
		lab.Run(name, "apt-get install --yes puppet-agent python3 && rm /usr/bin/puppet")
	}
	e := newEstateIn(t, lab)
	e.Env = append(e.Env, "STARTER_RUBY="+puppettest.Ruby(t))
	e.list(lab, roles)
	e.useVersion(peadmVersion)
	e.Write("../bolt/bolt-project.yaml", fmt.Sprintf("name: site\nmodulepath: [%q]\n", modules))
	e.Write("../bolt/inventory.yaml", e.Read("inventory.yaml"))
	return peadmProject{e}
}

// arguments returns those that run one of peadm's plans on the whole estate.
// The installer is in the staging folder already, so nothing is downloaded.
func (p peadmProject) arguments(plan, version string, parameters document) []string {
	tarball := "puppet-enterprise-" + version + "-el-9-x86_64.tar.gz"
	p.Write("../staging/"+tarball, string(standin.Tarball(version)))
	parameters["primary_host"], parameters["replica_host"] = "server-1.lab.test", "server-2.lab.test"
	parameters["compiler_hosts"], parameters["compiler_pool_address"] = []string{"compiler-1.lab.test", "compiler-2.lab.test"}, standin.BalancerName
	parameters["version"], parameters["pe_installer_source"] = version, "https://balancer.lab.test/"+tarball
	parameters["stagingdir"] = filepath.Join(p.Dir, "..", "staging")
	p.writeJSON("../bolt/params.json", parameters)
	return []string{"plan", "run", plan, "--params", "@params.json"}
}

// asPeadm has commands run in the Bolt project, and the stand-in accept all that PE would, until it is undone.
func (p peadmProject) asPeadm() (undo func()) {
	plans := p.Dir
	p.Dir, p.world.Lenient = filepath.Join(plans, "..", "bolt"), true
	return func() {
		for _, refusal := range p.world.Refusals() {
			p.t.Errorf("the stand-in refused %s", refusal)
		}
		p.Dir, p.world.Lenient = plans, false
	}
}

func (p peadmProject) expectEstate(version string) {
	p.t.Helper()
	agent := version + ", agent of server-1.lab.test"
	p.expect(map[string]string{
		"server-1": "primary, " + version, "server-2": "replica, " + agent, "compiler-1": "compiler, " + agent, "compiler-2": "compiler, " + agent,
	})
	p.expectHalves(map[string]string{"server-1": "A on server-1", "compiler-1": "A on server-1", "server-2": "B on server-2", "compiler-2": "B on server-2"})
}

// killDuring runs a command, and kills it in the middle of this work. The work then goes on without it.
func (p peadmProject) killDuring(work standin.Work, args ...string) {
	p.t.Helper()
	begun, killed := make(chan struct{}), make(chan struct{})
	begin := sync.OnceFunc(func() { close(begun) })
	p.world.During(func(change standin.Change) {
		if change.Work == work {
			begin()
			<-killed
		}
	})
	defer close(killed)
	process := p.Start(args...)
	select {
	case <-begun:
		check(process.Kill())
		process.Wait()
	case <-process.Done:
		p.t.Fatalf("it ended before it came to %s: %v", work, process.Wait())
	}
}

func TestPeadmInstallResumes(t *testing.T) {
	t.Parallel()
	p := newPeadmProject(t)
	func() {
		defer p.asPeadm()()
		install := p.arguments("peadm::install", peadmVersion, document{"console_password": "Chosen-by-hand-1", "dns_alt_names": []string{standin.BalancerName}})
		_, _, shown := guide(t)
		require.Equal(t, "$ starter "+strings.Join(install, " ")+"\n$ starter resume\n", shown.Text)
		p.killDuring(standin.InstallPrimary, install...)
		p.killDuring(standin.ProvisionReplica, "resume")
		p.Run("resume").Exits(0, "Configuration of Puppet Enterprise large succeeded")
	}()
	changes := p.world.Changes()
	expectWork(t, changes, standin.InstallPrimary, "server-1")
	expectWork(t, changes, standin.InstallAgent, "compiler-1", "compiler-2", "server-2")
	expectWork(t, changes, standin.ProvisionReplica, "server-2")
	expectWork(t, changes, standin.EnableReplica, "server-2")
	p.expectEstate(peadmVersion)

	t.Log("our plans look after peadm's estate, with peadm's token")
	p.set(`pe_conf: {"site::motd": hello}`)
	_, changes = p.do(".", "size=compilers")
	expectWork(t, changes, standin.Sign)
	if got := p.world.Setting("server-1", "site::motd"); got != `"hello"` {
		t.Errorf("pe.conf has %s", got)
	}
	p.useVersion(newVersion)
	_, changes = p.do("upgrade.yaml")
	expectUpgrades(t, changes, "server-1", "compiler-1", "server-2", "compiler-2")
	p.expectEstate(newVersion)
}

func TestPeadmUpgradesOurEstate(t *testing.T) {
	t.Parallel()
	p := newPeadmProject(t)
	p.set(`pe_conf: {"site::motd": hello}`)
	p.do(".", "size=compilers")

	defer p.asPeadm()()
	before := len(p.world.Changes())
	p.Run(p.arguments("peadm::upgrade", newVersion, document{})...).Exits(0, "Upgrade of Puppet Enterprise large completed")
	expectUpgrades(t, p.world.Changes()[before:], "server-1", "compiler-1", "server-2", "compiler-2")
	p.expectEstate(newVersion)
}
