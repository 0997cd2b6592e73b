package request

import (
	"starter/internal/base/lists"
	"starter/internal/run/origin"
	"starter/internal/run/project"
	"starter/internal/state/ledger"
	"starter/internal/steps/kind"
)

// Frozen holds the extra settings of a request that is served from a snapshot, for a schedule or on a cluster.
type Frozen struct {
	kind.Setting
	// Job is the store's key for the job that holds the snapshot.
	Job string `json:"job,omitempty"`
	// ID and Estate are those of a new run. They were settled where the plan's own files are.
	ID     string `json:"id,omitempty"`
	Estate string `json:"estate,omitempty"`
	// Schedule names the one that fired.
	Schedule string `json:"schedule,omitempty"`
	// Origin is that of the command that made the job.
	Origin ledger.Origin `json:"origin,omitzero"`
	// Takeover is set if a worker that has been lost began the job.
	Takeover bool `json:"takeover,omitempty"`
}

// moved returns a settled spec with each of the paths that it reads passed through move.
func moved(spec project.Spec, move func(string) string) project.Spec {
	if !spec.Settled {
		return spec
	}
	spec.Plan, spec.Folder, spec.Project = move(spec.Plan), move(spec.Folder), move(spec.Project)
	spec.Config, spec.Inventory, spec.HieraConfig = move(spec.Config), move(spec.Inventory), move(spec.HieraConfig)
	spec.ModulePath = lists.Map(spec.ModulePath, move)
	if spec.Action != nil {
		action := *spec.Action
		action.File, action.HieraConfig = move(action.File), move(action.HieraConfig)
		spec.Action = &action
	}
	return spec
}

// Delegated reports whether the request is served as a job, and not by the process that made it.
func (p *Prepared) Delegated() bool { return p.Installation.Cluster() != nil || p.FromSnapshot }

func (p *Prepared) findOrigin() (found ledger.Origin) {
	defer func() { found.Browser = p.Browser }()
	switch {
	case p.Frozen.Job != "":
		found = p.Frozen.Origin
		found.Schedule = p.Frozen.Schedule
		return found
	case p.FromSnapshot:
		found, packed := origin.Find("/"), p.earlier.Request.Frozen.Origin
		found.Commit, found.Branch, found.Tree = packed.Commit, packed.Branch, packed.Tree
		return found
	}
	return origin.Find(p.Project.Plan.Dir)
}
