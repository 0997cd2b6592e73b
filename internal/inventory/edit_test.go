package inventory

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestBoltOptions(t *testing.T) {
	options := Options{Text: "targets: [{uri: a.example, config: {ssh: {user: own}}}]", AnyWordIsHost: true, Defaults: []Defaults{
		{"the command line", parse(`{"ssh": {"user": "flag", "password": "hunter2"}}`)},
		{"bolt-defaults.yaml", parse(`{"ssh": {"user": "file", "port": 2}}`)},
	}}
	fleet := loadWith(t, "targets: [ignored.example]", options).Open(nil)
	wantSelected(t, fleet, "all", "a.example")
	if plain := one(t, fleet, "plain"); !plain.AdHoc || plain.Endpoint.User != "flag" || plain.Endpoint.Host != "plain" {
		t.Errorf("got %+v", plain)
	}
	var shown strings.Builder
	for _, setting := range one(t, fleet, "a.example").Settings() {
		fmt.Fprintf(&shown, "%s=%s (%s) ", setting.Key, setting.Value.Text(), setting.From)
	}
	wantText(t, shown.String(), "transport=ssh ()", "ssh.host=a.example (the URI)", "ssh.password=(sensitive) (the command line)", "ssh.port=2 (bolt-defaults.yaml)", "ssh.user=own ($BOLT_INVENTORY:1:")
	wantSelected(t, load(t, "targets: [file.example]").Open(nil), "all", "file.example")
}

// This is how a Bolt plan comes by the machines that it has just made.
func TestWhatAPlanDoes(t *testing.T) {
	inv := load(t, "groups: [{name: nodes, config: {ssh: {user: node}}, features: [a], groups: [{name: inner, targets: [old.example]}]}]")
	write(t, inv.Dir, "aws/terraform.tfstate", state(1, "web-0/i-1"))
	fleet := inv.Open(FindInState)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const reference = `{"_plugin": "terraform", "dir": "aws", "resource_type": %q, "target_mapping": {"name": "name", "uri": "ip"}}`
	found, _, err := fleet.Resolve(t.Context(), parse("["+fmt.Sprintf(reference, "web")+","+fmt.Sprintf(reference, "absent")+"]"))
	if err != nil || found.Text() != `[[{"name":"web-0","uri":"192.0.2.0"}],[]]` {
		t.Fatalf("resolved %s, %v", found.Text(), err)
	}
	_, err = fleet.Define(t.Context(), found.List()[0].List()[0])
	must(err)
	must(fleet.Join(t.Context(), "nodes", []string{"web-0", "u:hunter2@new.example", "web-0"}))
	must(fleet.Leave("nodes", "old.example"))
	must(fleet.Amend("web-0", parse(`{"vars": {"n": 1}, "facts": {"os": {"a": 1}}, "config": {"ssh": {"port": 2}}}`)))
	must(fleet.Amend("web-0", parse(`{"vars": {"n": 2}, "facts": {"os": {"b": 2}}}`)))
	fleet.SetFeature("web-0", "a", false)
	fleet.SetFeature("web-0", "b", true)
	for range 2 {
		wantSelected(t, fleet, "nodes", "web-0 u@new.example")
		wantSelected(t, fleet, "all", "web-0 old.example u@new.example")
		web, joined := one(t, fleet, "web-0"), one(t, fleet, "u@new.example")
		wantText(t, fmt.Sprint(web.Value().Text(), web.Config().Text(), web.Features, web.Groups),
			`"machine":"aws_instance.web[0]#i-1"`, `"vars":{"n":2}`, `"os":{"a":1,"b":2}`, `"ssh":{"host":"192.0.2.0","port":2,"user":"node"}`, "[b] [nodes all]")
		if joined.Endpoint.Password != "hunter2" || !slices.Equal(joined.Features, []string{"a"}) || one(t, fleet, "old.example").Endpoint.User != "" {
			t.Errorf("got %+v", joined)
		}
		fleet.Refresh()
	}
	if again, err := fleet.Define(t.Context(), parse(`{"name": "web-0", "uri": "192.0.2.9", "alias": "w"}`)); err != nil || len(again.Vars) > 0 || again.Endpoint.Machine != "" {
		t.Errorf("redefined as %+v, %v", again, err)
	}
	_, err = fleet.Define(t.Context(), parse(`{"name": "other", "alias": "w"}`))
	wantText(t, fmt.Sprint(err), `"w" is already`)
	wantText(t, fmt.Sprint(fleet.Join(t.Context(), "node", []string{"w"})), `did you mean "nodes"`)
	wantText(t, fmt.Sprint(fleet.Leave("all", "web-0")), "cannot leave")
	wantText(t, fmt.Sprint(fleet.Amend("web-0", parse(`{"facts": {"x": {"_plugin": "env_var", "var": "HOME"}}}`))), "cannot hold")
}
