// Package salt tests plans/salt through the binary: on lab machines behind a real bastion, with a
// stand-in for Salt, and with the real aws provider but no AWS.
package salt

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"starter/internal/testkit/clitest"
	"starter/internal/testkit/labtest"
)

type estate struct {
	*clitest.User
	t   *testing.T
	lab *labtest.Lab
}

func (e *estate) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

func (e *estate) prints(machine, script, want string) {
	e.t.Helper()
	if got := e.lab.Run(machine, script); got != want {
		e.t.Fatalf("%s on %s: got %q, want %q", script, machine, got, want)
	}
}

func (e *estate) send(machine, file, destination string) {
	source, err := os.Open(file)
	e.must(err)
	defer source.Close()
	e.lab.Send(machine, source, destination)
}

// newEstate swaps the AWS resources for lab machines, and keeps the modules' variables and template.
func newEstate(t *testing.T, minions ...string) *estate {
	t.Helper()
	e := &estate{User: clitest.NewUser(t), t: t}
	e.Run("init", "salt").Exits(0, "README.md")
	e.Run("run", "salt").Exits(1, "Fill in bootstrap and sha256")

	e.lab = labtest.New(t, labtest.Options{Machines: append([]string{"bastion", "master"}, minions...)})
	self, err := os.Executable()
	e.must(err)
	bootstrap, err := filepath.Abs("testdata/bootstrap-salt.sh")
	e.must(err)
	for _, machine := range append(minions, "master") {
		e.send(machine, self, "/opt/standin")
		e.send(machine, bootstrap, "/opt/bootstrap-salt.sh")
		e.lab.Run(machine, `echo 'echo $SSH_CONNECTION >>/tmp/logins' >/etc/ssh/sshrc`)
	}
	machines, err := json.Marshal(map[string]map[string]labtest.Machine{"lab": e.lab.Machines()})
	e.must(err)
	for _, module := range []string{"master", "minions"} {
		folder := filepath.Join("salt", "terraform", module)
		files, _ := filepath.Glob(filepath.Join(e.Dir, folder, "*.tf"))
		for _, file := range files {
			if filepath.Base(file) != "variables.tf" {
				e.must(os.Remove(file))
			}
		}
		e.must(os.RemoveAll(filepath.Join(e.Dir, folder, "tests")))
		e.Write(folder+"/lab.tf", read("testdata/"+module+".tf"))
		e.Write(folder+"/terraform.tfvars.json", string(machines))
	}
	e.FillIn("salt/settings.yaml", fmt.Sprintf("{bootstrap: %q, sha256: '%x', ssh_public_key: unused, ssh_from: [203.0.113.7/32]}",
		bootstrap, sha256.Sum256([]byte(read(bootstrap)))))
	return e
}

func (e *estate) setMinions(rolesOfAPI string) {
	e.FillIn("salt/settings.yaml", `
minions:
  api-1: {roles: [`+rolesOfAPI+`], environment: develop, install: user_data}
  api-2: {roles: ["it's $(odd)"], environment: develop, install: user_data}
  mongo-1: {roles: [mongo], environment: production, install: ssh}`)
}

func TestMinionsThroughABastion(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "api-1", "api-2", "mongo-1")
	e.setMinions("api")
	const keys = "cd " + masterKeys + "; find minions minions_pre -type f 2>/dev/null | sort | xargs"

	e.Run("check", "salt").Exits(4, "differs     network/apply")
	if state := e.Read("salt/terraform/master/terraform.tfstate"); state != "" {
		t.Fatalf("a check has made %s", state)
	}

	// One machine's download is tampered with, and another machine has asked for mongo-1's id first.
	e.lab.Run("api-2", "echo 'touch /tmp/tampered' >/opt/bootstrap-salt.sh")
	e.lab.Run("master", "mkdir -p "+masterKeys+"minions_pre; echo impostor | tee "+masterKeys+"minions_pre/mongo-1 "+masterKeys+"minions_pre/stranger")
	e.Run("run", "salt").Exits(1, "user_data failed on api-2;", "another key, or a rejected one, for mongo-1.")
	e.prints("master", keys, "minions_pre/api-1 minions_pre/api-2 minions_pre/mongo-1 minions_pre/stranger")
	e.prints("api-2", "ls /tmp/tampered 2>/dev/null || true", "")

	// The run does not end while a minion is silent.
	e.lab.Run("api-2", "echo yes >"+muteFile)
	run := e.Start("resume", `rebuilt=["mongo-1", "api-1"]`)
	run.Await("the master had asked twice", func() bool {
		return strings.HasPrefix(e.lab.Run("master", "sleep 1; cat /var/log/asked 2>/dev/null || true"), "test.ping\ntest.ping")
	})
	e.lab.Run("api-2", "rm "+muteFile)
	run.Wait().Exits(0)
	e.prints("master", keys, "minions/api-1 minions/api-2 minions/mongo-1 minions_pre/stranger")

	bastion := e.lab.Machines()["bastion"].Address
	for minion, want := range map[string]struct{ installedBy, grains string }{
		"api-1":   {"user_data", `{"environment":"develop","roles":["api"]}`},
		"api-2":   {"ssh", `{"environment":"develop","roles":["it's $(odd)"]}`},
		"mongo-1": {"ssh", `{"environment":"production","roles":["mongo"]}`},
	} {
		e.prints(minion, "cat /var/log/installs", want.installedBy)
		e.prints(minion, "sort -u /var/log/salt-minion", want.grains)
		e.prints(minion, "awk '$4 == 22 { print $1 }' /tmp/logins | sort -u", bastion)
		e.prints("master", "cat "+masterKeys+"minions/"+minion, e.lab.Run(minion, "cat "+minionKeys+"minion.pub"))
	}
	// The plan writes the config that user_data did, so it had no cause to restart this one.
	e.prints("api-1", "test /etc/salt/minion.d/starter.conf -ot /var/log/installs && echo untouched", "untouched")

	e.Run("check", "salt").Exits(0, "found no difference. ")

	other := e.lab.Run("mongo-1", "cat /run/salt-minion.pid /var/log/installs")
	e.setMinions("api, cron")
	e.Run("run", "salt").Exits(0)
	e.prints("api-1", "tail -n 1 /var/log/salt-minion", `{"environment":"develop","roles":["api","cron"]}`)
	e.prints("mongo-1", "cat /run/salt-minion.pid /var/log/installs", other)

	// The bastion is in no known_hosts. Its key was pinned at first contact.
	e.lab.Run("bastion", "cd /etc/ssh; rm ssh_host_ed25519_key; ssh-keygen -q -t ed25519 -N '' -f ssh_host_ed25519_key")
	e.Run("run", "salt").Exits(1, "jump host", "has changed")
	e.Run("run", "salt/destroy.yaml", "--auto-approve").Exits(0, "2 destroyed")
}

func TestHostsOfAnInventory(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "ours", "theirs")
	e.lab.Introduce(e.Home)
	list := func(minions ...string) {
		e.Write("salt/inventory.yaml", e.lab.Inventory(map[string][]string{"master": {"master"}, "minions": minions})+"vars: {roles: [api], environment: develop}\n")
	}
	const accepted = "ls " + masterKeys + "minions | xargs"
	e.lab.Run("theirs", "mkdir -p "+minionKeys+"; echo another >"+minionKeys+"minion_master.pub; echo 3006.20 >"+versionFile+"; sh /opt/bootstrap-salt.sh -X stable 3006")

	list("ours", "theirs")
	e.Run("check", "salt").Exits(4, "differs     master/master/install/run on master.lab.test")
	e.prints("master", "ls -d /etc/salt /root/bootstrap-salt.sh 2>/dev/null || true", "")
	e.Run("run", "salt").Exits(1, "Another master has theirs.lab.test.", "take_over=true")
	e.prints("theirs", "ls /etc/salt/minion.d 2>/dev/null || true", "")
	e.Run("resume", "take_over=true").Exits(0)
	e.prints("master", accepted, "ours.lab.test theirs.lab.test")

	e.checkFindsDrift()

	// No minion becomes newer than the master, and none is downgraded.
	e.FillIn("salt/settings.yaml", `version: "3006.10"`)
	e.Run("run", "salt").Exits(1, "The master has Salt 3006.9")
	e.FillIn("salt/settings.yaml", `version: "3006.9"`)
	e.Run("run", "salt").Exits(0)
	e.prints("theirs", "cat /var/log/installs", "ssh")

	// Only a key that the plan accepted goes with its minion.
	e.lab.Run("master", "echo key >"+masterKeys+"minions/by-hand")
	list("ours")
	e.Run("check", "salt").Exits(4, "differs     retire/departed/delete")
	e.Run("run", "salt").Exits(3, "Delete the keys of theirs.lab.test on")
	e.Run("approve").Exits(0)
	e.prints("master", accepted, "by-hand ours.lab.test")
	e.Run("run", "salt").Exits(0)
}

// checkFindsDrift leaves its disturbances for the next run to repair.
func (e *estate) checkFindsDrift() {
	e.Run("check", "salt").Exits(0, "found no difference. ")
	e.lab.Run("ours", "echo '# edited' >>/etc/salt/minion.d/starter.conf")
	e.lab.Run("theirs", "service salt-minion stop")
	const setup = "pgrep -x salt-minion || true; find /etc/salt -type f -printf '%p %C@\\n' | sort"
	ours, theirs := e.lab.Run("ours", setup), e.lab.Run("theirs", setup)
	e.Run("check", "salt").Exits(4, "differs     minions/minion/config on ours.lab.test\n", "-# [hidden]",
		"differs     minions/minion/refresh/restart on ours.lab.test:", "differs     minions/minion/service on theirs.lab.test")
	e.prints("ours", setup, ours)
	e.prints("theirs", setup, theirs)
}
