package steps

import (
	"context"

	"starter/internal/base/memo"
	"starter/internal/host"
	"starter/internal/plan"
	"starter/internal/steps/kind"
)

var _ = define(plan.OnHosts("copy", plan.HostKeys), func(*Project) kind.Action { return &Copy{} })

// Copy streams a file or tree from one host to others.
type Copy struct {
	Source plan.Field[string]
	From   plan.Field[[]string]
	Placement

	versions memo.Table[copySource, *host.Version]
}

// A copySource is what all the batches of one step must get the same version of.
type copySource struct{ run, step, host, path string }

func (c *Copy) Read(r *plan.Reader) {
	c.Source, c.From, c.Placement = plan.Key(r, "copy", plan.AsPlainPath.Required()), r.Hosts("from"), readPlacement(r, true)
}

func (c *Copy) Work(s kind.Step) (kind.Work, error) {
	return kind.Work{OnHosts: func(site *kind.Site) (kind.Task, error) {
		k := &keys{scope: site.Scope}
		path, placement := get(k, c.Source), c.eval(k)
		if k.err != nil {
			return kind.Task{}, k.err
		}
		from, err := s.SiteOf("from", c.From, site.Scope)
		if err != nil {
			return kind.Task{}, err
		}
		placement.Version = c.versions.Obtain(copySource{s.ID, s.Unbatched, from.On.Name, path}, func() *host.Version { return new(host.Version) })
		return transfer([]string{from.On.Name, from.On.Endpoint.Machine, path}, placement, func(ctx context.Context, a *kind.Attempt, placed host.Placement) (bool, error) {
			if _, err := a.Connect(from, kind.Patience{}); err != nil {
				return false, err
			}
			// The content is not the plan's, so nothing is known of the secrets in it.
			found := placed.Compare.Found
			placed.Compare.MaxContent, placed.Compare.Found = 0, func(changes []host.FileChange) {
				for i := range changes {
					changes[i].Unread = "it is copied from a host"
				}
				found(changes)
			}
			return a.Host.Copy(ctx, a.User, from.Host, from.RunAs, path, placed)
		}), nil
	}}, nil
}
