package activities

import (
	"net/url"
	"path/filepath"

	"starter/internal/engine"
	"starter/internal/plan"
	"starter/internal/value"
)

// download fetches into DESTINATION/TARGET, so that hosts never overwrite one another.
func download(s *engine.Step, action *plan.Download) (engine.Outcome, error) {
	return s.OnHosts(func(site *engine.Site) (engine.Task, error) {
		k := &keys{scope: site.Scope}
		path, destination := read(k, action.Source), read(k, action.Destination)
		folder := url.QueryEscape(site.Target.Name)
		if folder == "." || folder == ".." {
			folder = "%2E" + folder[1:]
		}
		return engine.Task{
			Input:      []string{path, destination},
			Repeatable: true,
			Do: func(a *engine.Attempt) (engine.Report, error) {
				ctx, cancel := a.Bounded()
				defer cancel()
				local, err := a.Host.Download(ctx, a.User(), path, filepath.Join(destination, folder))
				return engine.Report{OK: true, Message: local, Values: value.Fields{"value": value.String(local)}}, err
			},
		}, k.err
	})
}
