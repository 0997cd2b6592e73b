package installation

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"starter/internal/base/diag"
	"starter/internal/base/home"
	"starter/internal/server"
	"starter/internal/state/ledger"
	"starter/internal/state/store"
	"starter/internal/state/store/bucket"
)

// The environment variables that say what a team shares, besides any Temporal cluster.
const (
	StoreVariable = "STARTER_STORE"
	KeyVariable   = "STARTER_KEY_FILE"
)

func openShared(dir home.Dir) (_ Installation, err error) {
	address, keyFile := os.Getenv(StoreVariable), os.Getenv(KeyVariable)
	switch {
	case !server.ClusterNamed(dir) && keyFile == "":
		return Installation{}, diag.Problem{
			Cause: StoreVariable + " names a shared store, so " + KeyVariable + " must name its key", Remedy: "for a new store, make one with `openssl rand -hex 32`",
		}
	case address == "" || keyFile == "":
		return Installation{}, diag.Problem{
			Cause:  fmt.Sprintf("a Temporal cluster is named, so %s and %s must name the store and the key that its workers have", StoreVariable, KeyVariable),
			Remedy: "set both; or, to use the embedded server, unset TEMPORAL_ADDRESS and TEMPORAL_PROFILE",
		}
	}
	var cluster *server.Cluster
	if server.ClusterNamed(dir) {
		if cluster, err = server.LoadCluster(); err != nil {
			return Installation{}, err
		}
	}
	blobs, err := openStore(address)
	if err != nil {
		return Installation{}, diag.Problem{Cause: fmt.Sprintf("cannot use %s: %v", StoreVariable, err)}
	}
	if keyFile, err = filepath.Abs(keyFile); err != nil {
		return Installation{}, err
	}
	inst := Installation{Home: dir, Ledger: ledger.Ledger{Store: store.RetryReads(blobs)}, KeyFile: keyFile, sharedStore: address, cluster: cluster}
	inst.key = sync.OnceValues(inst.checkedKey)
	inst.watcher = sync.OnceValues(func() (*server.Connection, error) {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		defer cancel()
		return cluster.Connect(ctx)
	})
	if cluster == nil {
		inst.leases, err = inst.openLeases()
	}
	return inst, err
}

func openStore(address string) (store.Store, error) {
	if strings.Contains(address, "://") {
		return bucket.Open(context.Background(), address)
	}
	// The folder is never made here: a mistyped or unmounted one would pass for a store with no runs.
	folder, err := filepath.Abs(address)
	if err == nil {
		_, err = os.ReadDir(folder)
	}
	return store.Folder(folder), err
}
