package installation

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"starter/internal/base/diag"
	"starter/internal/base/duration"
	"starter/internal/state/ledger"
	"starter/internal/state/owner"
	"starter/internal/state/store"
)

// LeaseVariable says how long this runner may be silent before another can take its run over.
const LeaseVariable = "STARTER_LEASE"

// IsShared reports whether other machines may use the store.
func (inst Installation) IsShared() bool { return inst.sharedStore != "" }

// IsRunner reports whether the store is shared with no cluster, so that each command carries out its own run.
func (inst Installation) IsRunner() bool { return inst.IsShared() && inst.cluster == nil }

// WorkerName returns the name of the worker or runner that has this state folder. Work that is tied to the
// folder's disk is pinned to that name, so it outlasts a restart and a new host name.
func (inst Installation) WorkerName() (string, error) {
	const file = "worker-name"
	folder := store.Folder(inst.Home)
	name, err := store.Get(folder, file)
	if errors.Is(err, fs.ErrNotExist) {
		machine, _ := os.Hostname() // the id alone is enough
		if err = folder.Create(file, []byte(machine+"-"+ledger.NewID()[:5]+"\n")); err == nil || errors.Is(err, fs.ErrExist) {
			name, err = store.Get(folder, file)
		}
	}
	return strings.TrimSpace(string(name)), err
}

func (inst Installation) openLeases() (owner.Leases, error) {
	leases := owner.Leases{Store: inst.Ledger.Store, Lease: owner.DefaultLease}
	if text := os.Getenv(LeaseVariable); text != "" {
		var ok bool
		if leases.Lease, ok = duration.Parse(text); !ok || leases.Lease < time.Second || leases.Lease > 10*time.Minute {
			return leases, diag.Problem{Cause: fmt.Sprintf("%s is %q", LeaseVariable, text), Remedy: "write a time from 1s to 10m, or unset it"}
		}
	}
	// A CI system may have copied the state folder to other machines.
	name, err := inst.WorkerName()
	machine, _ := os.Hostname()
	leases.Runner = machine + ":" + inst.Home.Path() + " (" + name + ")"
	return leases, err
}

// Own makes this process the run's owner until it calls release or ends. It fails with owner.ErrTaken if
// a live process is. It says so if that takes watching another runner's heartbeat.
func (inst Installation) Own(run string) (release func() error, err error) {
	unlock, err := owner.Take(inst.Home, run)
	if err != nil || !inst.IsRunner() {
		return unlock, err
	}
	stop, err := inst.leases.Take(run, func(runner string) {
		fmt.Fprintf(os.Stderr, "Checking whether the run's last runner, %q, is alive.\n", runner)
	})
	if err != nil {
		return nil, errors.Join(err, unlock())
	}
	return func() error { return errors.Join(stop(), unlock()) }, nil
}

// clusterMark is in a store that a cluster's workers serve. They and runners would not see each other's locks.
const clusterMark = "cluster"

// MarkCluster keeps runners out of the store from now on.
func (inst Installation) MarkCluster() error { return inst.Ledger.Store.Put(clusterMark, nil) }

// RunnerName is WorkerName for a runner, which it refuses if the store is a cluster's.
func (inst Installation) RunnerName() (string, error) {
	if _, err := store.Get(inst.Ledger.Store, clusterMark); err == nil {
		return "", diag.Problem{
			Cause:  StoreVariable + " names a cluster's store, but no Temporal cluster is named",
			Remedy: "set TEMPORAL_ADDRESS or TEMPORAL_PROFILE; if the cluster is gone for good, remove the file `" + clusterMark + "` from the store",
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return inst.WorkerName()
}
