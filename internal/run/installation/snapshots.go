package installation

import (
	"errors"
	"path"
	"strings"

	"starter/internal/base/checksum"
	"starter/internal/state/store"
)

// Jobs with equal files share one snapshot. Beside it is an empty blob for each run that uses it.
const (
	snapshotsFolder = "snapshots"
	snapshotBlob    = "files"
)

// SnapshotKey returns where a snapshot is stored. The name is keyed, so that it says nothing of the content.
func (inst Installation) SnapshotKey(packed []byte) (string, error) {
	key, err := inst.Key()
	if err != nil {
		return "", err
	}
	return path.Join(snapshotsFolder, key.Fingerprint("snapshot", checksum.Of(packed)), snapshotBlob), nil
}

// KeepSnapshot stores a snapshot for a run, unless it is there and whole. The run's job must be stored first.
func (inst Installation) KeepSnapshot(key, run string, packed []byte) error {
	if err := inst.Ledger.Store.Put(path.Join(path.Dir(key), run), nil); err != nil {
		return err
	}
	if _, err := inst.GetSealed(key); err == nil {
		return nil
	}
	return inst.PutSealed(key, packed)
}

// SweepSnapshots removes the snapshots that no run uses any more.
func (inst Installation) SweepSnapshots() error {
	names, err := inst.Ledger.Store.List(snapshotsFolder)
	for _, name := range names {
		err = errors.Join(err, inst.sweepSnapshot(path.Join(snapshotsFolder, name, snapshotBlob)))
	}
	return err
}

// ReleaseSnapshot says that a run whose jobs are gone no longer uses a snapshot, and removes that if no other run does.
func (inst Installation) ReleaseSnapshot(key, run string) error {
	if !strings.HasPrefix(key, snapshotsFolder+"/") {
		return nil
	}
	return errors.Join(inst.Ledger.Store.Delete(path.Join(path.Dir(key), run)), inst.sweepSnapshot(key))
}

func (inst Installation) sweepSnapshot(key string) error {
	if used, err := inst.isUsed(key); used || err != nil {
		return err
	}
	blobs := inst.Ledger.Store
	sealed, err := store.Get(blobs, key)
	if err != nil {
		return store.UnlessMissing(err)
	}
	if err := blobs.Delete(key); err != nil {
		return err
	}
	// A job that was made meanwhile may have found the snapshot there, and relies on it.
	if used, err := inst.isUsed(key); used || err != nil {
		return errors.Join(err, blobs.Put(key, sealed))
	}
	return nil
}

// isUsed also forgets the runs that it finds to be gone.
func (inst Installation) isUsed(key string) (bool, error) {
	blobs := inst.Ledger.Store
	runs, err := blobs.List(path.Dir(key))
	for _, run := range runs {
		if run == snapshotBlob {
			continue
		}
		jobs, err := inst.Ledger.Jobs(run)
		if err == nil && len(jobs) == 0 {
			err = blobs.Delete(path.Join(path.Dir(key), run))
		}
		if len(jobs) > 0 || err != nil {
			return true, err
		}
	}
	return false, err
}
