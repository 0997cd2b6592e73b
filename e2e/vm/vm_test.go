// Package vm_test runs the real binary against a virtual machine, with Debian 13's kernel, systemd,
// logind, sudo and OpenSSH.
package vm_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/base/value"
	"starter/internal/testkit/clitest"
	"starter/internal/testkit/labtest"
	"starter/internal/testkit/soak"
)

// packages are those that the machine can install. The Makefile builds their image.
var packages = []string{"haproxy", "polkitd", "rust-coreutils", "sudo-rs"}

// TestVirtualMachine shares one machine, since emulation is slow. Each part can also be run alone.
func TestVirtualMachine(t *testing.T) {
	lab := labtest.New(t, labtest.Options{Machines: []string{"vm"}, Virtual: []string{"vm"}, Packages: packages})
	units, err := os.ReadFile("testdata/units.sh")
	require.NoError(t, err)
	// Lingering spares each of the tests' own logins the start of a user manager. starter logs in as deploy.
	lab.Run("vm", `loginctl enable-linger lab
		useradd --create-home --password '*' deploy
		cp /etc/ssh/authorized_keys/lab /etc/ssh/authorized_keys/deploy
		echo 'deploy ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/deploy
		`+string(units))

	for _, part := range []struct {
		name string
		test func(*machine)
		soak bool
	}{
		{"Network", reachesOnlyTheLab, false},
		{"ActiveStates", serviceStepInEachActiveState, false},
		{"RareActiveStates", serviceStepInRarerActiveStates, true},
		{"FailedStarts", serviceThatDoesNotStartFails, true},
		{"UnitFileStates", serviceStepInEachUnitFileState, false},
		{"RareUnitFileStates", serviceStepInRarerUnitFileStates, true},
		{"ServiceTask", serviceTaskInEachState, true},
		{"Packages", packagesStartTheirUnitsOnlyIfAsked, true},
		{"Reattach", commandOutlivesTheConnection, false},
		{"ReattachOnTerminal", commandOutlivesSudosTerminal, true},
		{"KillUserProcesses", commandOutlivesKillUserProcesses, false},
		{"Lingering", userTurnsLingeringOnWherePolkitAllows, true},
		{"Penalties", refusedLoginsBringNoPenalty, true},
		{"SudoRsAndUutils", worksWithSudoRsAndUutils, true},
		{"ConsulUnit", consulPlanRunsFromItsUnit, true},
		{"Reboot", rebootStepWaitsForTheNewBoot, true},
		{"PowerCut", powerCutLosesNoFinishedWork, true},
		{"ServerUnit", serverUnitSurvivesACrashAndAReboot, true},
	} {
		t.Run(part.name, func(t *testing.T) {
			if part.soak {
				soak.Only(t, "emulation is slow")
			}
			m := &machine{User: clitest.NewUser(t), t: t, lab: lab.For(t)}
			m.lab.Introduce(m.Home)
			m.logInAs("deploy", "")
			part.test(m)
		})
	}

	left := lab.Traces()
	lab.Terraform("destroy", "-auto-approve")
	require.Empty(t, left())
}

// machine is a user whose inventory has the virtual machine, as vm.
type machine struct {
	*clitest.User
	t   *testing.T
	lab *labtest.Lab
}

// logInAs writes the inventory. The options follow a comma in its ssh settings.
func (m *machine) logInAs(user, options string) {
	vm := m.lab.Machines()["vm"]
	m.Write("inventory.yaml", fmt.Sprintf("config: {ssh: {private-key: %q, connect-timeout: 60%s}}\ntargets: [{name: vm, uri: %q}]\n",
		vm.PrivateKey, options, strings.Replace(vm.URI, "lab@", user+"@", 1)))
}

// host runs a script as root, through OpenSSH.
func (m *machine) host(script string) string {
	m.t.Helper()
	return m.lab.Run("vm", script)
}

// changes runs steps as root. In the answer, x is one that changed the host, and - one that did not.
func (m *machine) changes(steps ...string) string {
	m.t.Helper()
	return m.ChangesOn("vm", steps...)
}

// fails runs a step as root, which must fail and print each of the texts.
func (m *machine) fails(step string, texts ...string) {
	m.t.Helper()
	m.WriteSteps("vm", step)
	m.Run("run", "plan.yaml").Exits(1, texts...)
}

// task runs a task as root, and returns its result as JSON.
func (m *machine) task(status int, words string) string {
	m.t.Helper()
	outcome := m.Run(append([]string{"--format", "json", "task", "run", "-t", "vm", "--run-as", "root"}, strings.Fields(words)...)...).Exits(status)
	document, err := value.ParseJSON([]byte(outcome.Stdout))
	require.NoError(m.t, err)
	return document.Get("items").List()[0].Get("value").Text()
}
