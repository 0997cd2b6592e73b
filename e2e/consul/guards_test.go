package consul

import "testing"

// The hosts have a transport that starter lacks, so a mistake that slips through dials nothing.
func TestMistakesInTheSettings(t *testing.T) {
	c := newCluster(t)
	c.set("install: none")
	settings := c.Read("consul/settings.yaml")
	for _, mistake := range []struct{ servers, clients, settings, want string }{
		{"a.test, b.test", "", "{}", "one server, or at least three, not 2"},
		{"a.test", "a.test", "{}", "both a server and a client"},
		{"a.one.test", "a.two.test", "{}", "a node name of its own"},
		{"a.test", "", "agents: {clinets: {config: {}}}", "clients"},
		{"a.test", "", "agents: {all: {config: {ports: {http: 80}}}}", "A config cannot set"},
		{"a.test", "", "tokens: {discovery: [missing]}", "The token discovery names a policy"},
		{"a.test", "", "agents: {all: {services: {web: {token: missing}}}}", "the name of a token"},
	} {
		c.Write("consul/settings.yaml", settings)
		c.set(mistake.settings)
		c.Write("consul/inventory.yaml", "config: {transport: winrm}\ngroups: [{name: servers, targets: ["+mistake.servers+"]}, {name: clients, targets: ["+mistake.clients+"]}]")
		c.Run("run", "consul").Exits(1, mistake.want)
	}
}
