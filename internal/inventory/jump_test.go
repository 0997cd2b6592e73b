package inventory

import (
	"fmt"
	"testing"
)

func TestProxyJumpNamesAMachine(t *testing.T) {
	inv := load(t, `
config: {ssh: {proxyjump: gate}}
groups:
  - name: found
    targets:
      - {_plugin: terraform, dir: aws, resource_type: aws_instance.web, target_mapping: {name: name, uri: ip}}
      - {name: gate, config: {ssh: {user: porter}}}
      - {name: listed, uri: 192.0.2.99, config: {ssh: {proxyjump: me@gate.example.com}}}
      - {name: left, config: {ssh: {proxyjump: right}}}
      - {name: right, config: {ssh: {proxyjump: left}}}
`)
	write(t, inv.Dir, "aws/main.tf", "")
	write(t, inv.Dir, "aws/terraform.tfstate", state(1, "gate/a", "web/b", "left/c", "right/d"))
	targets, err := inv.Open(FindInState).Select(t.Context(), []string{"found"})
	if err != nil {
		t.Fatal(err)
	}
	named := map[string]*Target{}
	for _, target := range targets {
		named[target.Name] = target
	}
	gate, through := named["gate"].Endpoint, named["web"].Endpoint.Through
	if through == nil || through.Machine != gate.Machine || through.Host != "192.0.2.0" || through.User != "porter" {
		t.Errorf("web is reached through %+v", through)
	}
	if gate.Through != nil || gate.ProxyJump != "" {
		t.Errorf("the jump host has one itself: %+v", gate)
	}
	if listed := named["listed"].Endpoint; listed.Through != nil || listed.ProxyJump != "me@gate.example.com" {
		t.Errorf("an address was taken for a machine: %+v", listed)
	}
	wantText(t, fmt.Sprint(named["left"].Err), "circle: left, right, left")
}
