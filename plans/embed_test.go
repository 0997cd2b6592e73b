package plans

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"starter/internal/inventory"
	"starter/internal/plan"
)

func TestCopyHasEveryFileOfTheCheckoutWithItsMode(t *testing.T) {
	dir := t.TempDir()
	for _, name := range Names() {
		if err := Copy(name, dir); err != nil {
			t.Fatal(err)
		}
	}
	tracked, err := exec.Command("git", append([]string{"ls-files", "common"}, Names()...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range strings.Fields(string(tracked)) {
		original, err := os.Stat(name)
		if err != nil {
			t.Fatal(err)
		}
		if copied, err := os.Stat(filepath.Join(dir, name)); err != nil {
			t.Errorf("%s is not embedded: %v", name, err)
		} else if original.Mode()&^copied.Mode()&0o100 != 0 {
			t.Errorf("%s is no longer executable", name)
		}
	}
}

func TestEachCopyCompilesAlone(t *testing.T) {
	for _, name := range Names() {
		dir := t.TempDir()
		if err := Copy(name, dir); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(filepath.Join(dir, name, "README.md")); err != nil {
			t.Error(err)
		}
		files, _ := fs.Glob(os.DirFS(dir), name+"/*.yaml")
		for _, file := range files {
			file = filepath.Join(dir, file)
			if base := filepath.Base(file); base == "hiera.yaml" || base == "bolt-project.yaml" {
				continue
			}
			if strings.HasPrefix(filepath.Base(file), "inventory") {
				if _, problems := inventory.Load(file); len(problems) > 0 {
					t.Error(problems)
				}
				continue
			}
			empty, _ := inventory.Load("")
			if _, problems := plan.Compile(file, empty); len(problems) > 0 {
				t.Error(problems)
			}
		}
	}
}

func TestCopyNeverOverwrites(t *testing.T) {
	dir := t.TempDir()
	if err := Copy("lab", dir); err != nil {
		t.Fatal(err)
	}
	edited := filepath.Join(dir, "lab", "plan.yaml")
	if err := os.WriteFile(edited, []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}

	if err := Copy("puppet", dir); err == nil || !strings.Contains(err.Error(), edited) {
		t.Errorf("got %v, want a refusal that names %s", err, edited)
	}
	if content, _ := os.ReadFile(edited); string(content) != "mine" {
		t.Errorf("the edit became %q", content)
	}
	if _, err := os.Stat(filepath.Join(dir, "puppet")); err == nil {
		t.Error("a refused copy wrote files")
	}
}

func TestCopyOfAnUnknownPlanListsTheOthers(t *testing.T) {
	if err := Copy("../pe", t.TempDir()); err == nil || !strings.Contains(err.Error(), "pe, puppet") {
		t.Errorf("got %v", err)
	}
}
