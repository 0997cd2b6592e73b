package worker

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"starter/internal/action"
	"starter/internal/project"
)

func TestASnapshotHoldsHieraDataFromOutsideTheProject(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"project/bolt-project.yaml": "name: site",
		"project/plan.yaml":         "starter: 1\nsteps: [{apply: include x, targets: localhost, hiera_config: ../conf/hiera.yaml}]",
		"conf/hiera.yaml":           `{version: 5, defaults: {datadir: ../data}, hierarchy: [{name: x, paths: ["roles/%{role}.yaml", common.yaml]}]}`,
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", dir)
	t.Setenv("STARTER_HOME", dir+"/state")
	site, err := OpenSite()
	if err != nil {
		t.Fatal(err)
	}
	config := dir + "/conf/hiera.yaml"
	for name, spec := range map[string]project.Spec{
		"the step": {Folder: dir + "/project", Plan: dir + "/project/plan.yaml"},
		"the verb": {Folder: dir + "/project", Targets: []string{"localhost"}, Action: &action.Action{Kind: action.Apply, Code: "include x", HieraConfig: config}},
	} {
		prepared, err := site.Prepare(Request{Spec: spec, Concurrency: 1})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, want := range []string{config, dir + "/data/roles", dir + "/data/common.yaml"} {
			if paths := prepared.paths(); !slices.Contains(paths, want) {
				t.Errorf("%s: %s is not among %q", name, want, paths)
			}
		}
	}
}
