//go:build linux

package standin

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// reachServer is an agent's connection to its server, which it must be able to verify.
func (c *call) reachServer() *installation {
	return c.reach(c.host.settings["server"], c.host.settings["server_list"])
}

// reach tries the servers in list, or else the one named.
func (c *call) reach(name, list string) *installation {
	pe := c.pe
	require(pe != nil, "there is no primary yet")
	require(c.host.read(caFile) == pe.authority.pem(), "TLS is not verified: the host lacks this CA's certificate")
	pe.requireIdle()
	if list == "" {
		list = name
	}
	for address := range strings.SplitSeq(list, ",") {
		name := strings.TrimSuffix(address, ":8140")
		server := c.hosts[name]
		if name == BalancerName {
			require(!c.host.isCompiler() && pe.replica != c.host, "PE's own hosts must not go through the balancer")
			server = c.backend()
		}
		if server != nil && server.active["pe-puppetserver"] && slices.Contains(server.held.names, name) {
			return pe
		}
	}
	panic(refusal("nothing serves as " + list))
}

func (c *call) installAgent() {
	h := c.host
	require(h.settings == nil, "the script does not reconfigure an agent")
	settings := map[string]string{}
	for word := range strings.FieldsSeq(c.args[0]) {
		switch key, text, _ := strings.Cut(word, "="); key {
		case "main:server", "main:certname", "main:dns_alt_names":
			require(text != "", "%s is blank", key)
			settings[strings.TrimPrefix(key, "main:")] = text
		case "extension_requests:pp_auth_role":
			h.extension = text
		default:
			require(false, "wrong setting %s", key)
		}
	}
	require(settings["certname"] == h.name, "the certname is not the host's name")
	c.reach(settings["server"], "")
	c.work(InstallAgent, h)
	h.settings, h.active["puppet"] = settings, false
	h.install(binaries, "puppet")
}

func (c *call) printSetting() { c.output = c.host.settings[c.args[0]] + "\n" }

func (c *call) setServer() {
	c.host.settings["server"] = c.args[0]
	c.changed("set the server", c.host)
}

func (c *call) runAgent() {
	h := c.host
	pe := c.reachServer()
	require(pe.trusts(h), "its certificate is not signed")
	group, kind := pe.group("PE Agent"), ApplyChanges
	if own := pe.group("PE Infrastructure Agent"); h.version != "" || h.extension == "pe_compiler" || own.pins(h) {
		group = own
	}
	servers := strings.Join(group.Classes[agentClass]["server_list"], ",")
	catalog := servers + " " + pe.primary.version

	switch {
	case h == pe.primary:
		defer pe.occupy("a Puppet run")()
		catalog += c.configurePrimary()
	case h.extension == "pe_compiler" && h.version == "":
		require(pe.deployed, "no code has been deployed")
		require(slices.Contains(pe.admitted, h.name), "PostgreSQL does not admit this compiler")
		require(slices.Contains(h.held.names, BalancerName), "a compiler's certificate must have the balancer's name")
		kind = BecomeCompiler
	}

	if h.version == pe.primary.version {
		h.active["pe-puppetdb"] = true
	}
	if catalog == h.catalog {
		c.work(findNoChanges, h)
		return
	}
	c.work(kind, h)
	if kind == BecomeCompiler {
		h.becomeServer(pe.primary.version)
	}
	h.catalog, h.settings["server_list"], c.exit = catalog, servers, 2
}

// configurePrimary is what a run on the primary does. It returns what that depended on.
func (c *call) configurePrimary() string {
	pe := c.pe
	pe.admitted = nil
	for _, h := range c.secondaries() {
		pe.admitted = append(pe.admitted, h.name)
	}
	if listed := parseAnswers(c.host.read(liveConf))["puppet_enterprise::profile::database::puppetdb_hosts"]; listed != nil {
		require(json.Unmarshal(listed, &pe.admitted) == nil, "puppetdb_hosts is not a list")
	}
	pe.canDeploy = c.host.isPrivate("/etc/puppetlabs/puppetserver/ssh/id-control_repo.rsa")
	return fmt.Sprint(pe.admitted, pe.canDeploy, pe.group("PE Master").ConfigData)
}

// secondaries returns the replica and the compilers that PE knows of, by name.
func (w *World) secondaries() (found []*host) {
	for _, name := range slices.Sorted(maps.Keys(w.hosts)) {
		if h := w.hosts[name]; w.pe.trusts(h) && (h.isCompiler() || h == w.pe.replica) {
			found = append(found, h)
		}
	}
	return found
}

func (w *World) compilers() []*host {
	return slices.DeleteFunc(w.secondaries(), func(h *host) bool { return !h.isCompiler() })
}
