//go:build linux

package standin

import (
	"slices"
	"strings"
)

// holdPrimary starts long, exclusive work, which a scheduled Puppet run could break into.
func (c *call) holdPrimary(what string) (release func()) {
	c.requireLogin()
	pe := c.onPrimary()
	require(!c.host.active["puppet"], "overlapping work on the primary, whose agent still runs on its schedule")
	return pe.occupy(what)
}

func (c *call) requireToken() {
	c.requireLogin()
	const file = "/root/.puppetlabs/token"
	require(c.host.isPrivate(file), "there is no token, or others can read it")
	require(slices.Contains(c.pe.tokens, strings.TrimSpace(c.host.read(file))), "the token has expired")
}

func (h *host) markDeployed() {
	h.write("/etc/puppetlabs/code/environments/production/.r10k-deploy.json", `{"name": "production", "deploy_success": true}`, 0o644)
}

func (c *call) deploy() {
	pe := c.onPrimary()
	c.requireToken()
	require(pe.canDeploy, "Code Manager has no key yet: place it, then run Puppet")
	c.work(DeployCode, c.host)
	pe.requireIdle()
	pe.deployed = true
	c.host.markDeployed()
}

func (c *call) status() {
	c.requireLogin()
	var services []map[string]string
	for _, h := range append([]*host{c.onPrimary().primary}, c.secondaries()...) {
		for _, service := range []string{"puppetserver", "puppetdb"} {
			state := "unreachable"
			if h.active["pe-"+service] {
				state = "running"
			}
			services = append(services, map[string]string{"service": service, "server": h.name, "state": state})
		}
	}
	c.printJSON(services)
}

func (pe *installation) isConnected(h *host) bool { return h != nil && pe.trusts(h) && h.catalog != "" }

func (c *call) provision() {
	defer c.holdPrimary("provisioning a replica")()
	c.requireToken()
	pe, replica := c.pe, c.hosts[c.args[0]]
	require(pe.deployed, "no code has been deployed")
	require(pe.replica == nil, "there can be only one replica")
	require(pe.isConnected(replica), "the orchestrator is not connected to it: it needs a signed certificate and a run")
	require(replica.extension == "" && replica.server() == c.host.name, "a replica must be a plain agent of the primary")
	require(slices.Equal(replica.held.names[1:], c.host.held.names[1:]), "a replica needs the primary's alt names")
	for _, file := range keyFiles() {
		require(replica.read(file) == pe.keys && replica.isPrivate(file), "it lacks a private copy of %s", file)
	}
	c.work(ProvisionReplica, replica)
	pe.replica = replica
	replica.becomeServer(c.host.version)
	replica.markDeployed()
}

func (c *call) enable() {
	defer c.holdPrimary("enabling a replica")()
	c.requireToken()
	pe := c.pe
	require(pe.replica != nil && pe.replica.name == c.args[0], "it has not been provisioned")
	require(!pe.enabled, "it is already enabled")
	mono := c.requireTopology(c.args[1])
	c.work(EnableReplica, pe.replica)
	pe.enabled = true
	pe.listServers("PE Infrastructure Agent", pe.primary, pe.replica)
	if mono {
		pe.listServers("PE Agent", pe.primary, pe.replica)
	}
	c.host.settings["server_list"] = c.host.name + ":8140," + pe.replica.name + ":8140"
}

func (c *call) requireTopology(given string) (mono bool) {
	mono = len(c.compilers()) == 0
	require(mono == (given == "mono"), "wrong topology")
	return mono
}

func (pe *installation) listServers(group string, servers ...*host) {
	var list []string
	for _, server := range servers {
		list = append(list, server.name+":8140")
	}
	pe.group(group).Classes[agentClass]["server_list"] = list
}

// standAlone leaves the primary with no replica.
func (pe *installation) standAlone() {
	pe.replica, pe.enabled = nil, false
	for _, name := range []string{"PE Infrastructure Agent", "PE Agent"} {
		if len(pe.group(name).Classes[agentClass]["server_list"]) > 1 {
			pe.listServers(name, pe.primary)
		}
	}
	pe.primary.settings["server_list"] = pe.primary.name + ":8140"
}

func (c *call) forget() {
	defer c.holdPrimary("forgetting a replica")()
	c.requireToken()
	pe := c.pe
	if pe.replica == nil || pe.replica.name != c.args[0] {
		c.output, c.exit = "Error: unknown node\n", 1
		return
	}
	require(!pe.replica.active["pe-puppetdb"], "the replica is still running")
	delete(pe.certificates, c.args[0])
	pe.standAlone()
	c.changed("forget the replica", c.host)
}

func (c *call) promote() {
	c.requireLogin()
	pe := c.pe
	require(pe != nil && pe.replica == c.host && pe.enabled, "this is not an enabled replica")
	require(!pe.primary.active["pe-puppetserver"], "the primary is still running")
	c.requireTopology(c.args[0])
	c.host.becomePrimary(pe)
	pe.standAlone()
	c.changed("promote the replica", c.host)
}

func (c *call) upgradeSecondaries() {
	defer c.holdPrimary("an upgrade")()
	c.requireToken()
	for name := range strings.SplitSeq(c.args[1], ",") {
		h, kind := c.hosts[name], UpgradeCompiler
		require(slices.Contains(c.secondaries(), h) && h.isCompiler() == (c.args[0] == "compiler"), "%s is no %s", name, c.args[0])
		require(h.version < c.host.version && strings.Contains(c.host.catalog, c.host.version), "the primary must be upgraded and converged first")
		if !h.isCompiler() {
			kind = UpgradeReplica
		}
		c.work(kind, h)
		h.becomeServer(c.host.version)
	}
	c.exit = 11 // PuppetDB is still syncing
}
