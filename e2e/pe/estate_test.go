//go:build linux

// Package pe_test runs plans/pe through the real binary, on lab machines with a stand-in for PE.
package pe_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"starter/e2e/pe/standin"
	"starter/internal/base/yamlfile"
	"starter/internal/testkit/clitest"
	"starter/internal/testkit/labtest"
)

const (
	version    = "2023.8.13"
	newVersion = "2025.11.0"
)

// What machines become, as the stand-in describes them.
const (
	isPrimary  = "primary, " + version
	isReplica  = "replica, " + version + ", agent of server-1.lab.test"
	isCompiler = "compiler, " + version + ", agent of server-1.lab.test"
	isDatabase = "database, " + version + ", agent of server-1.lab.test"
	isAgent    = "agent of " + standin.BalancerName
)

// estate is a working copy of the plans, filled in, whose Terraform module makes lab machines.
type estate struct {
	*clitest.User
	t     testing.TB
	world *standin.World
}

// document is a YAML or JSON map.
type document = map[string]any

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func newUser(t testing.TB) *clitest.User {
	t.Helper()
	user := clitest.NewUser(t)
	user.Run("init", "pe").Exits(0)
	user.Dir = filepath.Join(user.Dir, "pe")
	return user
}

func newEstate(t testing.TB, spares ...string) *estate {
	t.Helper()
	e := &estate{User: newUser(t), t: t, world: standin.New(t)}
	key := filepath.Join(e.Home, ".ssh", "id_ed25519")
	check(os.Mkdir(filepath.Dir(key), 0o700))
	must(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Output())

	module := filepath.Join(e.Dir, "terraform")
	check(os.RemoveAll(module))
	check(os.CopyFS(module, os.DirFS("testdata/terraform")))
	check(os.CopyFS(filepath.Join(module, "lab"), os.DirFS(filepath.Join(clitest.Root(), "plans", "lab", "terraform"))))
	e.writeJSON("terraform/terraform.tfvars.json", document{
		"ssh_public_key": strings.TrimSpace(string(must(os.ReadFile(key + ".pub")))), "standin_socket": e.world.Socket, "spares": append([]string{}, spares...),
	})
	e.Write("../bin/terraform", "#!/bin/sh\necho \"$1\" >>"+e.Dir+"/../terraform.log\nexec "+must(exec.LookPath("terraform"))+" \"$@\"\n")
	e.Env = []string{"PATH=" + filepath.Join(e.Dir, "..", "bin") + ":" + os.Getenv("PATH")}
	t.Cleanup(func() {
		if strings.Contains(e.Read("terraform/terraform.tfstate"), `"folder"`) {
			e.lab() // which is then removed
		}
	})

	e.Write("../deploy.key", "a deploy key")
	e.Write("../suite-license.lic", standin.SuiteLicence)
	e.set(`
domain: %s
balancer: %s
downloads: %s
version: %s
sha256: %q
licence: %s/suite-license.lic
control_repo: git@git.lab.test:ops/control.git
deploy_key: %[6]s/deploy.key
git_host_keys: [{name: git.lab.test, type: ssh-ed25519, key: AAAA}]
probe_time: 10ms
cd4pe_email: ops@lab.test
gitlab: {host: "https://git.lab.test", group: ops, project: control, webhook_host: %[7]s}`,
		standin.Domain, standin.BalancerName, standin.Downloads, version, standin.Checksum(version), filepath.Dir(e.Dir), standin.WebhookHost)
	e.writeJSON("../tokens.json", document{"forge_token": standin.ForgeToken, "gitlab_token": standin.GitLabToken})
	return e
}

// newEstateOn returns an estate without Terraform, on machines that exist already.
func newEstateOn(t testing.TB, machines ...string) (*estate, *labtest.Lab) {
	t.Helper()
	lab := newLab(t, nil, machines)
	return newEstateIn(t, lab), lab
}

func newLab(t testing.TB, packages, machines []string) *labtest.Lab {
	t.Helper()
	return labtest.New(t, labtest.Options{
		Machines: append(machines, standin.Balancer), Packages: packages, Aliases: map[string][]string{standin.Balancer: {standin.BalancerName}},
	})
}

func newEstateIn(t testing.TB, lab *labtest.Lab) *estate {
	t.Helper()
	e := newEstate(t)
	e.set("terraform: false")
	for name := range lab.Machines() {
		check(e.world.Attach(lab.Folder, name))
	}
	return e
}

func (e *estate) lab() *labtest.Lab { return labtest.Open(e.t, filepath.Join(e.Dir, "terraform")) }

func (e *estate) readYAML(name string) (content document) {
	check(json.Unmarshal(must(must(yamlfile.Load(filepath.Join(e.Dir, name))).Value().MarshalJSON()), &content))
	return content
}

func (e *estate) writeJSON(name string, content document) {
	e.Write(name, string(must(json.MarshalIndent(content, "", "  "))))
}

// set fills in settings.yaml from a YAML map.
func (e *estate) set(format string, args ...any) {
	e.FillIn("settings.yaml", fmt.Sprintf(format, args...))
}

// list fills in groups of inventory.yaml.
func (e *estate) list(lab *labtest.Lab, groups map[string][]string) {
	file, machines := e.readYAML("inventory.yaml"), lab.Machines()
	for _, group := range file["groups"].([]any) {
		targets := []document{}
		for _, name := range groups[group.(document)["name"].(string)] {
			machine := machines[name]
			targets = append(targets, document{"name": machine.Name, "uri": machine.URI, "config": document{"ssh": document{"private-key": machine.PrivateKey}}})
		}
		group.(document)["targets"] = targets
	}
	e.writeJSON("inventory.yaml", file)
	lab.Introduce(e.Home)
}

// do runs a plan that must succeed, with nothing refused and no secret shown. It returns what changed.
func (e *estate) do(plan string, args ...string) (clitest.Document, []standin.Change) {
	e.t.Helper()
	before := len(e.world.Changes())
	outcome := e.Run(append([]string{"run", plan, "--format", "json"}, args...)...)
	e.inspect(outcome)
	if outcome.Exit != 0 {
		e.t.Fatalf("%s %v: exit status %d\n%s", plan, args, outcome.Exit, outcome.Stderr)
	}
	return outcome.Document(), e.world.Changes()[before:]
}

func (e *estate) inspect(outcome clitest.Outcome) {
	e.t.Helper()
	for _, refusal := range e.world.Refusals() {
		e.t.Errorf("the stand-in refused %s", refusal)
	}
	for _, secret := range e.world.Secrets() {
		if strings.Contains(outcome.Stdout+outcome.Stderr, secret) {
			e.t.Errorf("the secret %s was shown", secret)
		}
	}
}

// wholeEstate is the arguments that build everything.
func wholeEstate(more ...string) []string {
	return append([]string{"size=cd4pe", "--params", "@../tokens.json"}, more...)
}

func (e *estate) useVersion(version string) {
	e.set("version: %s\nsha256: %q", version, standin.Checksum(version))
}

// onlyBackup returns the folder of the one backup that has been made.
func (e *estate) onlyBackup() string {
	e.t.Helper()
	origins := must(filepath.Glob(filepath.Join(e.Dir, "backups", "*", "*", "origin.json")))
	if len(origins) != 1 {
		e.t.Fatalf("the backups are %v", origins)
	}
	return filepath.Dir(origins[0])
}
