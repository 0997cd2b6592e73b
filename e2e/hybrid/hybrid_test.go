// Package hybrid_test runs plans/hybrid through the real binary, Terraform, the OpenStack provider and sshd.
package hybrid_test

import (
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"starter/internal/testkit/clitest"
	"starter/internal/testkit/sshtest"
)

//go:embed testdata/vsphere.tfstate
var vsphereState string

const peersFile = "/etc/hybrid/peers.yaml"

func TestOneRunUsesTwoStatesAndAnImport(t *testing.T) {
	fleet := sshtest.Start(t, 4, sshtest.Options{})
	web1, web2, old, database := fleet.Hosts[0], fleet.Hosts[1], fleet.Hosts[2], fleet.Hosts[3]
	cloud := newOpenStack(t, "old-shop", map[string]string{"web-1": web1.Address, "web-2": web2.Address, "old-shop": old.Address})

	user := clitest.NewUser(t)
	user.Env = cloud.openrc()
	user.Run("init", "hybrid").Exits(0)
	user.Dir = filepath.Join(user.Dir, "hybrid")
	login := fmt.Sprintf("user: %s, port: %d, private-key: %q", sshtest.User, old.Port, fleet.KeyFile)
	user.Write("inventory.yaml", strings.ReplaceAll(user.Read("inventory.yaml"), "user: debian", login))
	user.Write("terraform/terraform.tfvars", fmt.Sprintf(
		"adopted_id = %q\nimage_id   = %q\nflavor_id  = \"2\"\nnetwork_id = %q\nkey_pair   = \"mine\"\n", adoptedID, imageID, networkID))
	user.Write("../vsphere/main.tf", "")
	run := []string{"run", ".", "vsphere=" + filepath.Join(user.Dir, "..", "vsphere")}

	t.Log("a machine whose guest tools have reported no address stops the run before anything is made")
	user.Write("../vsphere/terraform.tfstate", strings.ReplaceAll(vsphereState, "DATABASE_ADDRESS", ""))
	user.Run(run...).Exits(1, `vsphere_virtual_machine.database["orders"]`, "default_ip_address")
	state := strings.ReplaceAll(vsphereState, "DATABASE_ADDRESS", database.Address)
	user.Write("../vsphere/terraform.tfstate", state)

	t.Log("a check and a dry run show the import")
	check := append([]string{"check"}, run[1:]...)
	user.Run(check...).Exits(4, "differs     openstack", "adopted: import", "web[1]: create")
	user.Run(append(run, "--dry-run")...).Exits(0, "1 to import", "2 to add")
	if created := cloud.creations(); len(created) > 0 {
		t.Fatalf("%v were created", created)
	}

	t.Log("the adopted machine fails, and the resume makes nothing again")
	old.WriteFile(filepath.Dir(peersFile), "a file where the folder should be", 0o644)
	user.Run("resume").Exits(1, "introduce", "old-shop")
	old.Run("rm " + filepath.Dir(peersFile))
	user.Run("resume").Exits(0)

	want := fmt.Sprintf("databases:\n  orders-db: %s\nweb:\n  old-shop: %s\n  web-1: %s\n  web-2: %s\n", database.Address, old.Address, web1.Address, web2.Address)
	for _, host := range fleet.Hosts {
		if got := host.ReadFile(peersFile); got != want {
			t.Errorf("%s has\n%swant\n%s", host.Name, got, want)
		}
	}

	t.Log("a check finds an edit and leaves it, and a second run makes no machine")
	user.Run(check...).Exits(0, "found no difference. ")
	database.WriteFile(peersFile, "edited\n", 0o644)
	user.Run(check...).Exits(4, "differs     introduce on orders-db", "-[hidden]", "+databases:", "1 step would change 1 host. ")
	if got := database.ReadFile(peersFile); got != "edited\n" {
		t.Errorf("the check has written %q", got)
	}
	user.Run(run...).Exits(0)
	if created := cloud.creations(); !slices.Equal(created, []string{"web-1", "web-2"}) {
		t.Errorf("%v were created", created)
	}
	if user.Read("../vsphere/terraform.tfstate") != state {
		t.Error("the vSphere state was written to")
	}

	for _, args := range [][]string{{"fmt", "-check"}, {"validate"}} {
		command := exec.Command("terraform", args...)
		command.Dir = filepath.Join(user.Dir, "terraform")
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("terraform %v: %v\n%s", args, err, output)
		}
	}
}
