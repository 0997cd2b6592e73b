// Package job hands requests to the daemon or to a cluster's workers, and clears up after them.
package job

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"starter/internal/run/installation"
	"starter/internal/run/request"
	"starter/internal/state/ledger"
	"starter/workflows"
)

// Put stores a job, with its snapshot if it has a new one. It returns the snapshot's key.
func Put(inst installation.Installation, hosting workflows.Hosting, j request.Job, packed []byte) (files string, err error) {
	if packed != nil {
		if j.Files, err = inst.SnapshotKey(packed); err != nil {
			return "", err
		}
	}
	if err = installation.Save(inst, hosting.Job, j); err == nil && packed != nil {
		err = inst.KeepSnapshot(j.Files, hosting.Run, packed)
	}
	return j.Files, err
}

// RemoveIfNeverCreated removes what is stored under the id of a run that was never created, and reports whether it did.
// files is the key of its job's snapshot.
func RemoveIfNeverCreated(inst installation.Installation, run, files string) (removed bool, err error) {
	if _, err := inst.Ledger.Header(run); !errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, cmp.Or(inst.Ledger.Delete(ledger.Header{ID: run}), inst.ReleaseSnapshot(files, run))
}

// Abridge keeps a reason well inside what Temporal stores.
func Abridge(reason string) string {
	const limit = 16 << 10
	if len(reason) <= limit {
		return reason
	}
	return strings.ToValidUTF8(reason[:limit], "") + "…"
}
