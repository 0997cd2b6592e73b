package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"starter/internal/testkit/labtest"
)

// ansibleNeeds is what Ansible's modules need on a host. It is installed off the clock.
const ansibleNeeds = "python3 python3-apt"

// webapp runs plans/webapp, and the same job as a playbook, each on four lab machines of its own.
func webapp(a *arena) {
	a.user.Run("init", "webapp").Exits(0)
	a.user.Home = a.path("home")
	roles := map[string][]string{"db": {"db"}, "app": {"app-1", "app-2"}, "balancer": {"balancer"}}
	options := labtest.Options{
		Machines: []string{"db", "app-1", "app-2", "balancer"},
		Packages: strings.Fields("haproxy postgresql postgresql-client ruby ruby-webrick python3-psycopg2 " + ansibleNeeds),
	}
	greetings := map[*labtest.Lab]string{}
	greets := func(lab *labtest.Lab) func(string) {
		return func(string) {
			answers := lab.Run("balancer", "for i in 1 2 3 4; do curl -fsS http://localhost/; done | cut -d , -f 1 | sort -u")
			require.Equal(a, fmt.Sprintf("%s from app-1\n%[1]s from app-2", greetings[lab]), answers)
		}
	}
	ours := labtest.New(a, options)
	a.user.Write("home/.ssh/known_hosts", ours.KnownHosts())
	a.user.Write("webapp/inventory.yaml", ours.Inventory(roles))
	labs, contenders := []*labtest.Lab{ours}, []contender{a.starter(greets(ours), "run", "webapp", "--params", "@greeting.json")}
	contenders[0].warm = false
	if *withPeers {
		theirs := labtest.New(a, options)
		labs, contenders = append(labs, theirs), append(contenders, a.webappPlaybook(theirs, roles, greets(theirs)))
	}
	deploys := 0
	greetAnew := func(lab *labtest.Lab) {
		deploys++
		a.greet(lab, greetings, fmt.Sprint("Hello ", deploys))
	}
	for i, c := range contenders {
		greetAnew(labs[i])
		l := a.time(c, 0)
		figure("The web application's first build, by %s: %.1f s, with %.2f s of its own CPU", c.name, l.wall.Seconds(), l.cpu.Seconds())
		contenders[i].before = func() { a.greet(labs[i], greetings, greetings[labs[i]]) }
	}
	a.race("The web application, with nothing to change", contenders...)
	for i := range contenders {
		contenders[i].before = func() { greetAnew(labs[i]) }
	}
	a.race("A rolling deploy of the web application", contenders...)
}

// greet sets the greeting of the next run, which either tool reads from the same file.
func (a *arena) greet(lab *labtest.Lab, greetings map[*labtest.Lab]string, greeting string) {
	greetings[lab] = greeting
	a.user.Write("greeting.json", fmt.Sprintf(`{"greeting": %q}`, greeting))
}

func (a *arena) webappPlaybook(lab *labtest.Lab, roles map[string][]string, check func(string)) contender {
	a.must(os.CopyFS(a.path("playbook"), os.DirFS("testdata/webapp")))
	a.must(os.Symlink("../webapp/files", a.path("playbook/files")))
	var inventory strings.Builder
	for role, machines := range roles {
		fmt.Fprintf(&inventory, "[%s]\n", role)
		for _, machine := range machines {
			lab.Run(machine, "DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "+ansibleNeeds+" >/dev/null")
			fmt.Fprintf(&inventory, "%s.lab.test ansible_host=%[1]s\n", machine)
		}
	}
	a.user.Write("hosts", inventory.String())
	closeConnections := a.configureAnsible(len(lab.Machines()), filepath.Join(lab.Folder, "ssh_config"))
	c := a.peer("Ansible", check, "ansible-playbook", "playbook/site.yaml", "-e", "@greeting.json")
	c.after = closeConnections
	return c
}

// linesOf counts what is neither blank nor a comment. YAML is first written out in block style, so that
// neither side gains by putting several keys on a line.
func linesOf(t *testing.T, files ...string) (count int) {
	var unfold func(*yaml.Node)
	unfold = func(node *yaml.Node) {
		node.Style &^= yaml.FlowStyle
		for _, child := range node.Content {
			unfold(child)
		}
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		if filepath.Ext(file) == ".yaml" {
			var document yaml.Node
			require.NoError(t, yaml.Unmarshal(text, &document))
			unfold(&document)
			text, err = yaml.Marshal(&document)
			require.NoError(t, err)
		}
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				count++
			}
		}
	}
	return count
}

// The three templates have the same length on both sides, and the other files are shared.
func TestTheWebappPlanIsShorterThanItsPlaybook(t *testing.T) {
	plan := linesOf(t, "../plans/webapp/plan.yaml", "../plans/webapp/files/create-database.sh")
	playbook := linesOf(t, "testdata/webapp/site.yaml", "testdata/webapp/group_vars/all.yaml")
	require.Less(t, plan, playbook)
	page, err := os.ReadFile("../docs/internals/performance.md")
	require.NoError(t, err)
	figures := fmt.Sprintf("%d lines, and the playbook %d", plan, playbook)
	require.True(t, strings.Contains(string(page), figures), "docs/internals/performance.md must say that the plan has %s", figures)
}
