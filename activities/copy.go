package activities

import (
	"context"

	"starter/internal/engine"
	"starter/internal/plan"
)

func copyBetween(s *engine.Step, action *plan.Copy) (engine.Outcome, error) {
	return s.OnHosts(func(site *engine.Site) (engine.Task, error) {
		k := &keys{scope: site.Scope}
		path, placement := read(k, action.Source), readPlacement(k, action.Placement)
		if k.err != nil {
			return engine.Task{}, k.err
		}
		host, err := s.SelectOne("from", action.From, site.Scope)
		if err != nil {
			return engine.Task{}, err
		}
		from, err := s.SiteOn(host, site.Scope)
		return engine.Task{
			Input:      []string{host.Name, host.Endpoint.Machine, path, describePlacement(placement)},
			Repeatable: true,
			Do: transfer(func(ctx context.Context, a *engine.Attempt) (bool, error) {
				if _, err := a.Connect(from, engine.Patience{}); err != nil {
					return false, err
				}
				return a.Host.Copy(ctx, a.User(), from.Host, from.RunAs, path, placement)
			}),
		}, err
	})
}
