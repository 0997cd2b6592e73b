//go:build linux

package pe_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"
)

// offline runs Terraform in a network namespace of its own, so that the provider can reach nothing.
func offline(t *testing.T, dir string, args ...string) []byte {
	t.Helper()
	output, err := exec.Command("unshare", append([]string{"--net", "terraform", "-chdir=" + dir}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("terraform %v: %v\n%s", args, err, output[max(0, len(output)-4000):])
	}
	return output
}

func TestGoogleModule(t *testing.T) {
	t.Parallel()
	user := newUser(t)
	module := filepath.Join(user.Dir, "terraform")
	offline(t, module, "fmt", "-check", "-recursive")
	offline(t, module, "init")
	offline(t, module, "validate")

	// The mocked apply's outputs become a state, in which the plans must find every host.
	type output struct {
		Value json.RawMessage `json:"value"`
		Type  json.RawMessage `json:"type"`
	}
	var outputs map[string]output
	for line := range bytes.Lines(offline(t, module, "test", "-json", "-verbose")) {
		var message struct {
			Run   string                              `json:"@testrun"`
			State struct{ Outputs map[string]output } `json:"test_state"`
		}
		if check(json.Unmarshal(line, &message)); message.Run == "whole_estate" && message.State.Outputs != nil {
			outputs = message.State.Outputs
		}
	}
	user.Write("terraform/terraform.tfstate", string(must(json.Marshal(document{"version": 4, "serial": 1, "outputs": outputs, "resources": []any{}}))))
	user.Write("found.yaml", `
starter: 1
steps:
  - plan: steps/hosts.yaml
    parameters: {pe: {terraform: true, balancer: puppet.pe.internal}, size: cd4pe}
return: >-
  ${{ [groups.primary, groups.replica, groups.compilers, groups.cd4pe, groups.workers].map(group,
    group.map(host, host.name + ' ' + host.uri + (host.machine == '' ? ' with no identity' : ''))) }}
`)
	var found [][]string
	check(json.Unmarshal(user.Run("run", "found.yaml", "--format", "json").Exits(0).Document().Result, &found))
	want := [][]string{{"server-1"}, {"server-2"}, {"compiler-1", "compiler-2", "compiler-3"}, {"cd4pe-1"}, {"worker-1", "worker-2"}}
	for _, group := range want {
		for i := range group {
			group[i] += ".pe.internal ssh://starter@10.81.40.2"
		}
	}
	if !reflect.DeepEqual(found, want) {
		t.Errorf("found %v, want %v", found, want)
	}
}
