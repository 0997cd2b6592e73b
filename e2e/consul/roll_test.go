package consul

import (
	"fmt"
	"slices"
	"strings"
)

// reading has the client ask the leader five times a second for a key, and for the voters.
// The function that it returns checks every answer.
func (c *cluster) reading(tokens map[string]string) (finish func()) {
	ask := func(path string) (answers func() []string) {
		file := "/tmp/" + path[:2]
		pid := c.lab.Run("client-1", fmt.Sprintf(
			`setsid curl -sSN --rate 5/s -H 'X-Consul-Token: %s' -w '\n' 'localhost:8500/v1/%s&n=[1-99999]' >%s 2>&1 & echo $!`, tokens["management"], path, file))
		return func() []string {
			lines := strings.Split(c.lab.Run("client-1", "cat "+file+"; kill "+pid), "\n")
			return lines[:len(lines)-1] // the last may be half written
		}
	}
	values, voters := ask("kv/app/answer?raw"), ask("operator/raft/configuration?consistent")
	return func() {
		c.t.Helper()
		answers := values()
		// Consul 1.7.3 does not repeat a key's read whose connection has closed, but the next is answered.
		var failures []string
		for i, answer := range answers {
			if answer != "42" {
				c.equal("the answer after "+answer, answers[min(i+1, len(answers)-1)], "42")
				failures = append(failures, answer)
			}
		}
		c.t.Logf("of the reader's %d requests, these failed: %q", len(answers), failures)
		fewest := len(servers)
		for _, answer := range voters() {
			if strings.Contains(answer, `"Servers"`) {
				fewest = min(fewest, strings.Count(answer, `"Voter":true`))
			}
		}
		c.equal("the fewest voters that the reader saw", fewest, len(servers)-1)
	}
}

func (c *cluster) rollsUnderAReader(tokens map[string]string) {
	client := c.pids("client-1")
	c.set(agents("ports: {dns: 8601}", cache))
	finish := c.reading(tokens)
	done := c.converge("run", "consul")
	finish()

	starts := map[string]string{}
	for _, server := range servers {
		c.contains("the ports of "+server, c.lab.Run(server, "ss -Hltn"), ":8601")
		starts[server] = c.lab.Run(server, "date -r /var/lib/consul/agent.pid +%s.%N")
	}
	inOrder := slices.SortedFunc(slices.Values(servers), func(a, b string) int { return strings.Compare(starts[a], starts[b]) })
	c.equal("the order of the restarts", inOrder, done.Restarted)
	for _, server := range inOrder[:2] {
		events := c.lab.Run(server, "grep -oE 'leadership (acquired|lost)|starting leave' /var/log/consul.log | xargs")
		if !strings.Contains(events, "starting leave") || strings.Contains(events, "acquired starting leave") {
			c.t.Errorf("%s did not leave as a follower: %s", server, events)
		}
	}
	c.equal("the client, whose config is the same", c.pids("client-1"), client)
	c.contains("the snapshot", c.lab.Run("server-1", "consul snapshot inspect /var/lib/consul.before-restart.snap"), "Index")
}

func (c *cluster) keepsQuorumThroughABadConfig(tokens map[string]string) {
	before := strings.Fields(c.pids(servers...))
	c.set(agents("prots: {dns: 8601}", cache))
	c.Run("run", "consul").Exits(1, "prots")
	c.equal("the refused config on a server", c.lab.Run("server-1", "grep -c prots /etc/consul.d/config.json || true"), "0")

	// This one is valid, but no server can start with it.
	c.set(agents("ports: {dns: 53}", cache))
	finish := c.reading(tokens)
	run := c.Start("resume")
	run.Await("a server had failed to start", func() bool {
		return slices.ContainsFunc(servers, func(server string) bool {
			return c.lab.Command(server, "sleep 0.5; grep -q 'permission denied' /var/log/consul.log").Run() == nil
		})
	})
	c.Run("cancel").Exits(0)
	run.Wait()
	after := strings.Fields(c.pids(servers...))
	untouched := slices.DeleteFunc([]int{0, 1, 2}, func(i int) bool { return after[i] != before[i] })
	c.equal("how many servers were left alone", len(untouched), 2)

	c.set(agents("ports: {dns: 8602}", cache))
	c.equal("how many the next resume restarted", len(c.converge("resume").Restarted), 2)
	finish()
	for _, server := range servers {
		c.contains("the ports of "+server, c.lab.Run(server, "ss -Hltn"), ":8602")
	}
}
