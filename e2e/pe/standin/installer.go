//go:build linux

package standin

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// installation is what lives in PE's CA and databases.
type installation struct {
	primary, replica *host
	enabled          bool   // the replica
	busy             string // what holds the primary

	authority    *certificate
	certificates map[string]*certificate
	keys         string // the text of each of keyFiles
	passwords    map[string]string
	roles        []role
	tokens       []string
	groups       []*group
	admitted     []string // to PostgreSQL

	canDeploy, deployed bool
}

func keyFiles() []string {
	return []string{
		"/etc/puppetlabs/console-services/conf.d/secrets/keys.json",
		"/etc/puppetlabs/orchestration-services/conf.d/secrets/keys.json",
		"/etc/puppetlabs/orchestration-services/conf.d/secrets/orchestrator-encryption-keys.json",
	}
}

func (pe *installation) requireIdle() {
	require(pe.busy == "", "overlapping work on the primary, which is busy with %s", pe.busy)
}

// occupy holds the primary for work that may restart its services.
func (pe *installation) occupy(what string) (release func()) {
	pe.requireIdle()
	pe.busy = what
	return func() { pe.busy = "" }
}

func (c *call) onPrimary() *installation {
	require(c.pe != nil && c.pe.primary == c.host, "this is not the primary")
	c.pe.requireIdle()
	return c.pe
}

// tarball returns the installer of a version, the same each time.
func tarball(version string) []byte {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	script := proxy("installer " + version)
	// Writing to memory cannot fail.
	_ = archive.WriteHeader(&tar.Header{Name: "puppet-enterprise-" + version + "/puppet-enterprise-installer", Mode: 0o755, Size: int64(len(script))})
	_, _ = archive.Write([]byte(script))
	_ = archive.Close()
	_ = zipper.Close()
	return packed.Bytes()
}

// Checksum returns the SHA-256 of a version's installer.
func Checksum(version string) string { return fmt.Sprintf("%x", sha256.Sum256(tarball(version))) }

// parseAnswers reads the part of HOCON that has one `"key": JSON` on each line.
func parseAnswers(text string) (answers map[string]json.RawMessage) {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" })
	require(json.Unmarshal([]byte("{"+strings.Join(lines, ",")+"}"), &answers) == nil, "pe.conf cannot be read")
	return answers
}

func (c *call) installer() {
	c.requireLogin()
	h, version, conf := c.host, c.args[0], c.args[1]
	if conf == "" {
		c.upgradePrimary(version)
		return
	}
	require(h.version == "" && h.settings == nil, "Puppet is already installed")
	require(h.isPrivate(conf), "pe.conf is missing, or others can read it")
	answers := parseAnswers(h.read(conf))
	var password string
	var altNames []string
	require(json.Unmarshal(answers["console_admin_password"], &password) == nil && len(password) >= 12, "the console password is too weak")
	require(json.Unmarshal(answers["pe_install::puppet_master_dnsaltnames"], &altNames) == nil, "the alt names are not a list")
	require(string(answers["puppet_enterprise::puppet_master_host"]) == `"`+h.name+`"`, "puppet_master_host is not this host")
	const master = "puppet_enterprise::profile::master::"
	require(string(answers[master+"code_manager_auto_configure"]) == "true", "Code Manager is off")
	require(strings.Contains(string(answers[master+"r10k_known_hosts"]), `"key"`), "the git server's host key is not known")

	pe := &installation{
		primary: h, authority: newAuthority("Puppet CA"), keys: rand.Text(),
		passwords: map[string]string{"admin": password}, groups: defaultGroups(h.name),
	}
	defer pe.occupy("the installer")()
	c.pe, c.secrets, h.settings = pe, append(c.secrets, password), map[string]string{"server": h.name}
	h.write(buildFile, version+"\n", 0o644)
	c.work(InstallPrimary, h)

	pe.certificates = map[string]*certificate{h.name: newRequest(append([]string{h.name}, altNames...)...).signBy(pe.authority)}
	h.becomeServer(version)
	h.becomePrimary(pe)
	h.active["puppet"] = true
	h.write("/etc/puppetlabs/puppet/hiera.yaml", "version: 5\n", 0o644)
	for _, file := range keyFiles() {
		h.write(file, pe.keys, 0o600)
	}
}

func (h *host) becomeServer(version string) {
	h.version = version
	h.open(servicePorts...)
	h.write(buildFile, version+"\n", 0o644)
	h.active["pe-puppetserver"], h.active["pe-puppetdb"] = true, true
	h.install(binaries, "puppet", "puppetserver", "puppet-enterprise-uninstaller")
}

func (h *host) becomePrimary(pe *installation) {
	pe.primary = h
	h.keep(pe.certificates[h.name])
	h.active["pe-console-services"], h.active["pe-orchestration-services"] = true, true
	h.install(binaries, "puppet-backup")
	h.write(caFile, pe.authority.pem(), 0o644)
	h.write(liveConf, `"puppet_enterprise::puppet_master_host": "`+h.name+"\"\n", 0o600)
	if accounts := h.read("/etc/passwd"); !strings.Contains(accounts, "pe-puppet") {
		h.write("/etc/passwd", accounts+"pe-puppet:x:900:0::/:/bin/false\npe-postgres:x:901:0::/:/bin/false\n", 0o644)
	}
}

func (c *call) upgradePrimary(version string) {
	defer c.holdPrimary("the installer")()
	require(version >= c.host.version, "that is a downgrade")
	for _, compiler := range c.compilers() {
		require(compiler.version == version || !compiler.active["pe-puppetdb"], "an old PuppetDB still runs on %s", compiler.name)
	}
	c.work(UpgradePrimary, c.host)
	c.host.becomeServer(version)
	c.host.active["puppet"] = true
}

func (c *call) uninstall() {
	h := c.host
	require(h.root.RemoveAll("opt/puppetlabs") == nil && h.root.RemoveAll("etc/puppetlabs") == nil, "cannot remove PE's files")
	clear(h.active)
	h.shut(servicePorts...)
	h.version, h.catalog, h.settings, h.held, h.collected = "", "", nil, nil, false
	if c.pe != nil && c.pe.primary == h {
		c.pe = nil
	}
	c.changed(Uninstall, h)
}

func (c *call) backUp() {
	c.requireLogin()
	pe, id := c.onPrimary(), rand.Text()
	copied := *pe
	copied.certificates = maps.Clone(pe.certificates)
	defer pe.occupy("a backup")()
	c.work(BackUp, c.host)
	c.backups[id] = copied
	c.secrets = append(c.secrets, id) // it stands for the CA's key
	c.host.write(c.args[0]+"/"+c.args[1], id, 0o600)
}

func (c *call) restore() {
	defer c.holdPrimary("a restore")()
	pe, found := c.backups[c.host.read(c.args[0])]
	require(found, "that is no backup")
	require(pe.primary.name == c.host.name && pe.primary.version == c.host.version, "the backup is of another host or version")
	pe.certificates = maps.Clone(pe.certificates)
	c.host.becomePrimary(&pe)
	c.host.markDeployed()
	c.pe = &pe
	c.changed("restore", c.host)
}
