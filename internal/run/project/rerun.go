package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/base/pathname"
	"starter/internal/base/value"
	"starter/internal/base/yamlfile"
	"starter/internal/bolt/action"
	"starter/internal/state/store"
)

func (p *Project) rerunFile() string {
	return absolute(p.Dir, cmp.Or(p.Settings.Node("rerunfile").Text(), ".rerun.json"))
}

// Rerun returns the targets of the last run that --rerun selects: all, failure or success.
func (p *Project) Rerun(filter string) ([]string, error) {
	if filters := []string{"all", action.Failure, action.Success}; !slices.Contains(filters, filter) {
		return nil, diag.Problem{Cause: fmt.Sprintf("--rerun cannot be %q", filter), Remedy: diag.Suggest(filter, filters)}
	}
	path := p.rerunFile()
	if !pathname.Exists(path) {
		return nil, diag.Problem{Cause: "there is no " + path + " to rerun from", Remedy: "name the hosts with --targets"}
	}
	file, err := yamlfile.Load(path)
	if err != nil {
		return nil, err
	}
	damaged := diag.Problem{Pos: diag.Pos{File: path}, Cause: "it is not a list of targets with their statuses", Remedy: "name the hosts with --targets"}
	if file.Kind() != value.KindList {
		return nil, damaged
	}
	var names []string
	for _, entry := range file.Items() {
		name, status := entry.Get("target").Text(), entry.Get("status").Text()
		if name == "" || status != action.Failure && status != action.Success {
			return nil, damaged
		}
		if filter == "all" || filter == status {
			names = append(names, name)
		}
	}
	return names, nil
}

// SaveRerun records each target's status, for the next --rerun. With no results it removes the
// file, so that an older run's hosts are not taken for this one's.
func (p *Project) SaveRerun(results []action.Result) error {
	path := p.rerunFile()
	if p.Spec.NoRerun {
		return nil
	}
	if len(results) == 0 {
		return store.UnlessMissing(os.Remove(path))
	}
	type entry struct {
		Target string `json:"target"`
		Status string `json:"status"`
	}
	entries := lists.Map(results, func(result action.Result) entry { return entry{result.Target, result.Status} })
	encoded, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, encoded, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
