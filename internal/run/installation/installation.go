// Package installation opens the three things that every run needs: a store, its key and a Temporal
// server. They are all in the state folder; or a team shares the store and the key, and perhaps a cluster.
package installation

import (
	"context"
	"os"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"starter/internal/base/home"
	"starter/internal/server"
	"starter/internal/state/ledger"
	"starter/internal/state/owner"
	"starter/internal/state/secret"
	"starter/internal/state/snapshot"
	"starter/internal/state/store"
	"starter/workflows"
)

// Installation is where runs are kept.
type Installation struct {
	Home   home.Dir
	Ledger ledger.Ledger
	// KeyFile is the path of the store's key.
	KeyFile string

	// The rest is set only if the store is a team's. sharedStore is its address.
	sharedStore string
	// cluster is nil if each machine has its embedded server. They then watch each other's leases.
	cluster *server.Cluster
	leases  owner.Leases
	key     func() (*secret.Key, error)
	// watcher is a connection for asking whether runs have a worker. It lasts as long as the process.
	watcher func() (*server.Connection, error)
}

// Open opens the shared store that the environment names, or else the user's state folder.
func Open() (Installation, error) {
	dir, err := home.Open()
	if err != nil || !server.ClusterNamed(dir) && os.Getenv(StoreVariable) == "" {
		return Local(dir), err
	}
	return openShared(dir)
}

// Local returns the installation that is all in one state folder.
func Local(dir home.Dir) Installation {
	return Installation{Home: dir, Ledger: ledger.Ledger{Store: store.RetryReads(store.Folder(dir.Path("store")))}, KeyFile: dir.Path("key")}
}

// Cluster returns the installation's shared Temporal cluster, or nil if it has the embedded server.
func (inst Installation) Cluster() *server.Cluster { return inst.cluster }

// Connect returns a client of the installation's Temporal server.
func (inst Installation) Connect(ctx context.Context) (*server.Connection, error) {
	if inst.cluster != nil {
		return inst.cluster.Connect(ctx)
	}
	return server.Connect(ctx, inst.Home)
}

// Alive reports whether a live worker owns the run, or one is about to take it over.
func (inst Installation) Alive(run string) bool {
	return owner.Alive(inst.Home, run) || inst.HasJob(run) || inst.IsRunner() && inst.leases.Alive(run)
}

// HasJob reports whether the run has an open Host workflow. If Temporal does not answer, it is
// taken to have one, so that no run is called lost or taken over on a guess.
func (inst Installation) HasJob(run string) bool {
	if inst.IsRunner() {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	if inst.IsShared() {
		temporal, err := inst.watcher()
		return err != nil || isOpen(ctx, temporal, workflows.HostID(run))
	}
	jobs, _ := inst.Ledger.Jobs(run) // a store that fails here fails its caller too
	if _, running, _ := server.Running(inst.Home); len(jobs) == 0 || !running {
		return false
	}
	temporal, err := inst.Connect(ctx)
	if err != nil {
		return true
	}
	defer temporal.Close()
	return isOpen(ctx, temporal, workflows.HostID(run))
}

func isOpen(ctx context.Context, temporal client.Client, workflowID string) bool {
	description, err := temporal.DescribeWorkflow(ctx, workflowID, "")
	if err != nil {
		return !server.NotFound(err)
	}
	return description.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
}

// Pack has a run of the state folder take less room. The caller must be hosting it, so that nobody resumes it meanwhile.
func (inst Installation) Pack(run string) error {
	if inst.IsShared() {
		return nil
	}
	return store.Folder(inst.Address()).Pack(run)
}

// TreesFolder is the part of the state folder in which snapshots are unpacked.
const TreesFolder = "trees"

// Tree is where this machine unpacks the files of a run.
func (inst Installation) Tree(run string) snapshot.Tree {
	return snapshot.Tree{Root: inst.Home.Path(TreesFolder, run), Remote: inst.IsShared()}
}

// Private lists the paths that a snapshot must leave out.
func (inst Installation) Private() []string {
	if !inst.IsShared() {
		return []string{inst.Home.Path()}
	}
	return []string{inst.Home.Path(), inst.sharedStore, inst.KeyFile}
}
