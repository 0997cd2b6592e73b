package webapp

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"starter/internal/base/lists"
	"starter/internal/testkit/soak"
)

// A disturbance is something that a person might do to a machine.
type disturbance struct {
	// role is db, app or balancer.
	role, script string
	// step is the one that must notice.
	step string
	// handler is the step that must follow from that, and service what it then restarts or reloads.
	handler, service string
}

const (
	asPostgres = "cd /; runuser -u postgres -- psql -qAt "
	live       = "cd /srv/webapp/live; "
)

var disturbances = []disturbance{
	{"db", "echo 'host all all all trust' >>$(echo /etc/postgresql/*/main/pg_hba.conf)", "database/access", "database/reload", "postgresql's settings"},
	{"db", `sed -i "s/^listen_addresses.*/listen_addresses = 'localhost'/" /etc/postgresql/*/main/postgresql.conf`, "database/listen", "database/restart", "postgresql"},
	{"db", "service postgresql stop", "database/running", "", "postgresql"},
	{"db", asPostgres + `-c "alter role webapp password 'other'"`, "database/role", "", ""},
	{"balancer", "service haproxy stop", "balancer/running", "", "haproxy"},
	{"db", "update-rc.d postgresql disable", "database/running", "", ""},
	{"db", "rm /srv/migrations/001_visits.sql", "database/migrations", "", ""},
	{"balancer", "sed -i s/roundrobin/leastconn/ /etc/haproxy/haproxy.cfg", "balancer/config", "balancer/reload", "haproxy"},
	{"balancer", "update-rc.d haproxy disable", "balancer/running", "", ""},
	{"app", "usermod -s /bin/sh deploy", "prepare/deploy_user", "", ""},
	{"app", "gpasswd -d deploy webapp", "prepare/deploy_user", "", ""},
	{"app", "rm -r /home/deploy/.ssh", "prepare/deploy_user", "", ""},
	{"app", "chmod 755 /srv/webapp", "prepare/folder", "", ""},
	{"app", "chown deploy /srv/webapp", "prepare/folder", "", ""},
	{"app", live + "sed -i s/Welcome/Goodbye/ config.json", "deploy/release/config", "deploy/roll", "webapp"},
	{"app", live + "chmod 644 config.json", "deploy/release/config", "deploy/roll", "webapp"},
	{"app", live + "echo '# a patch' >>app/server.rb", "deploy/release/code", "deploy/roll", "webapp"},
	{"app", live + "touch app/server.rb.orig", "deploy/release/code", "deploy/roll", "webapp"},
	{"app", "service webapp stop", "deploy/running", "", "webapp"},
	// The plan says nothing of these, so they are not drift.
	{"db", "echo '# a note' >>$(echo /etc/postgresql/*/main/postgresql.conf)", "", "", ""},
	{"app", "usermod -aG users deploy", "", "", ""},
}

var machines = []string{"app-1", "app-2", "balancer", "db"}

// services returns something for each service that changes when it is restarted or reloaded.
func (e *estate) services() map[string]string {
	started, loaded, _ := strings.Cut(e.lab.Run("db", asPostgres+"-c 'select pg_postmaster_start_time(), pg_conf_load_time()'"), "|")
	return map[string]string{
		"postgresql on db": started, "postgresql's settings on db": loaded, "haproxy on balancer": e.lab.Run("balancer", "cat /run/haproxy.pid"),
		"webapp on app-1": e.lab.Run("app-1", "cat /run/webapp.pid"), "webapp on app-2": e.lab.Run("app-2", "cat /run/webapp.pid"),
	}
}

func (e *estate) servicesTouchedSince(before map[string]string) []string {
	now := e.services()
	maps.DeleteFunc(now, func(name, mark string) bool { return before[name] == mark })
	return slices.Sorted(maps.Keys(now))
}

// filesTouched lists what has been written, made or removed since /run/stamp. It leaves out logs, PostgreSQL's
// data, starter's own journal, and the times of two folders whose contents come and go.
const filesTouched = `find / -xdev \( -path /var/log -o -path '/var/lib/postgresql/[0-9]*' -o -name .starter-journal \) -prune -o -cnewer /run/stamp ! -path /tmp ! -path /run -print`

var (
	batchOrItem = regexp.MustCompile(`\[.*?\]`)
	insideRoll  = regexp.MustCompile(`^deploy/roll/.*`)
)

// unit names a step's work on a machine. All the steps of a roll count as one.
func unit(step, target string) string {
	machine, _, _ := strings.Cut(target, ".")
	return insideRoll.ReplaceAllString(batchOrItem.ReplaceAllString(step, ""), "deploy/roll") + "@" + machine
}

func sorted(names []string) []string { return slices.Sorted(slices.Values(lists.Unique(names))) }

func (e *estate) findsAndRepairsDrift() {
	rounds := soak.Size[uint64](2, 8)
	for seed := range rounds {
		before := e.services()
		units, services := e.disturb(seed)
		assert.Equal(e.t, units, e.check(4), "seed %d: what check reports", seed)

		var changed []string
		for _, change := range e.starter("run").Exits(0).Document().Changes() {
			at := strings.LastIndex(change, "@")
			changed = append(changed, unit(change[:at], change[at+1:]))
		}
		assert.Equal(e.t, units, sorted(changed), "seed %d: what run changes", seed)
		assert.Equal(e.t, services, e.servicesTouchedSince(before), "seed %d", seed)
		assert.Empty(e.t, e.check(0), "seed %d", seed)
	}
	require.Equal(e.t, "Welcome again from app-1\nWelcome again from app-2", e.answers())
}

// disturb does a few things at random, and returns the units that must notice and the services that they must touch.
func (e *estate) disturb(seed uint64) (units, services []string) {
	// Each two seeds divide all the disturbances between them.
	random := rand.New(rand.NewPCG(seed/2, 1))
	order, cut := random.Perm(len(disturbances)), 3+random.IntN(len(disturbances)-5)
	stoppedOrAltered := false
	for _, i := range [][]int{order[:cut], order[cut:]}[seed%2] {
		d := disturbances[i]
		// A check cannot see into a database that is stopped, so a round stops it or alters it, and not both.
		if d.step == "database/role" || d.script == "service postgresql stop" {
			if stoppedOrAltered {
				continue
			}
			stoppedOrAltered = true
		}
		machine := strings.Replace(d.role, "app", machines[random.IntN(2)], 1)
		e.t.Logf("seed %d, on %s: %s", seed, machine, d.script)
		e.lab.Run(machine, d.script)
		for _, step := range []string{d.step, d.handler} {
			if step != "" {
				units = append(units, step+"@"+machine)
			}
		}
		if d.service != "" {
			services = append(services, d.service+" on "+machine)
		}
		if d.service == "postgresql" { // a restart reads the settings too
			services = append(services, "postgresql's settings on db")
		}
	}
	return sorted(units), sorted(services)
}

// check returns the units that `starter check` says would change, or whose `unless` fails after one that would.
// It makes sure that the check has written no file.
func (e *estate) check(exitStatus int) (units []string) {
	for _, machine := range machines {
		e.lab.Run(machine, "touch /run/stamp")
	}
	var document struct {
		Steps []struct {
			Name    string
			Targets []struct{ Target, Finding, Message string }
		}
	}
	require.NoError(e.t, json.Unmarshal([]byte(e.starter("check").Exits(exitStatus).Stdout), &document))
	for _, step := range document.Steps {
		for _, target := range step.Targets {
			if target.Finding == "differs" || strings.HasPrefix(target.Message, "its `unless` fails now") {
				units = append(units, unit(step.Name, target.Target))
			}
		}
	}
	for _, machine := range machines {
		assert.Empty(e.t, e.lab.Run(machine, filesTouched), "files that check has touched on %s", machine)
	}
	return sorted(units)
}
