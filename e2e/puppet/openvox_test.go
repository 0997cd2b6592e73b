package puppet

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"starter/internal/testkit/clitest"
	"starter/internal/testkit/labtest"
	"starter/internal/testkit/soak"
)

func TestOnlyTheSettingsNameALayoutsPaths(t *testing.T) {
	layoutPath := regexp.MustCompile(`/etc/puppet(db|labs)?/|/var/lib/puppet/`)
	var naming []string
	plan := os.DirFS(filepath.Join(clitest.Root(), "plans", "puppet"))
	require.NoError(t, fs.WalkDir(plan, ".", func(name string, entry fs.DirEntry, err error) error {
		if content, _ := fs.ReadFile(plan, name); err == nil && entry.Name() != "README.md" && layoutPath.Match(content) {
			naming = append(naming, name)
		}
		return err
	}))
	// The init script is only for Debian's packages, and the guard looks for the other layout.
	assert.Equal(t, []string{"files/server.init", "scripts/is-unused.sh", "settings.yaml"}, naming)
}

// OpenVox's packages cannot be had offline, so these are Debian's programs in OpenVox's layout.
func TestOpenVoxLayout(t *testing.T) {
	soak.Only(t, "it starts another Puppet server")
	t.Parallel()
	e := newEstate(t)
	machines := []string{"master", "compiler-1", "balancer", "puppetdb", "agent-1"}
	e.lab = labtest.New(t, labtest.Options{Machines: machines, Packages: labtest.PuppetPackages})
	e.lab.Introduce(e.Home)
	offer, err := os.ReadFile("testdata/offer-openvox.sh")
	require.NoError(t, err)
	for _, machine := range machines {
		e.lab.Send(machine, strings.NewReader(e.Read("puppet/files/server.init")), "/tmp/server.init")
		e.lab.Run(machine, string(offer))
	}
	e.Write("puppet/inventory.yaml", e.lab.Inventory(map[string][]string{
		"master": {"master"}, "standby": nil, "compilers": {"compiler-1"}, "balancer": {"balancer"}, "puppetdb": {"puppetdb"}, "agents": {"agent-1"},
	})+"vars: {jrubies: 1, key_length: 2048, java_args: -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1}\n")
	e.FillIn("puppet/settings.yaml", "packages: openvox")

	e.Run("run", "puppet").Exits(0)
	e.Run("logs", "--step", "estate/run_agents/puppet").Exits(0, "Applying configuration version 'compiler-1")
	assert.Empty(t, e.Run("run", "puppet", "--format", "json").Exits(0).Document().Changes())
	e.Run("run", "puppet/puppetdb_client.yaml").Exits(0)
	const passphrase = "passphrase=correct horse battery"
	backup := resultOf[string](t, e.Run("run", "puppet/backup.yaml", passphrase, "--format", "json").Exits(0))
	e.Run("run", "puppet/restore.yaml", "--auto-approve", "backup="+backup, passphrase).Exits(0)
	e.Run("apply", "-i", "puppet/inventory.yaml", "-t", "agents", "--run-as", "root", "-e", "notice('applied')").Exits(0, "applied")
	for _, machine := range machines {
		assert.Empty(t, e.lab.Run(machine, "ls -d /etc/puppet /etc/puppetdb /var/lib/puppet/ssl /usr/bin/puppet 2>/dev/null || true"), machine)
	}

	e.FillIn("puppet/settings.yaml", "packages: debian")
	e.Run("run", "puppet").Exits(1, "has a Puppet Server in /etc/puppetlabs/puppetserver")
}
