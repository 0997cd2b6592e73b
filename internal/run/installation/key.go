package installation

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"starter/internal/base/diag"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
	"starter/internal/state/store"
)

// KeyCheck is an empty value, sealed with the store's key. One read of it tells a wrong key.
const KeyCheck = "key-check"

// SchedulesFolder is the store's folder for schedules, each of which has a ScheduleBlob.
const (
	SchedulesFolder = "schedules"
	ScheduleBlob    = "/schedule"
)

// ErrNoKey is the cause when the key file is missing or damaged, or belongs to another store.
var ErrNoKey = errors.New("the store's key is not at hand")

// Key returns the key that seals the store. A state folder gets a new one only while nothing in it is sealed.
func (inst Installation) Key() (*secret.Key, error) {
	if inst.IsShared() {
		return inst.key()
	}
	return inst.checkedKey()
}

func (inst Installation) checkedKey() (*secret.Key, error) {
	key, err := inst.loadKey()
	if err != nil {
		return nil, err
	}
	check, err := store.Get(inst.Ledger.Store, KeyCheck)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return nil, err
	}
	if key.Opens(check) {
		return key, nil
	}
	if err := inst.checkWhole(); err != nil {
		return nil, err
	}
	// A shared store's other users have the key that sealed the check. A state folder may hold values
	// sealed with two keys, and either is let in: each run and estate is checked as it is used.
	wrong := inst.keyProblem(inst.KeyFile + " is not the key of this store")
	if inst.IsShared() && len(check) > 0 {
		return nil, wrong
	}
	switch sealed, opens, err := inst.findSealed(key.Opens); {
	case err != nil:
		return nil, err
	case sealed && !opens:
		return nil, wrong
	case !missing:
		return key, inst.Ledger.Store.Put(KeyCheck, key.Seal(nil))
	}
	if err := inst.Ledger.Store.Create(KeyCheck, key.Seal(nil)); !errors.Is(err, fs.ErrExist) {
		return key, err
	}
	return inst.checkedKey()
}

func (inst Installation) loadKey() (*secret.Key, error) {
	key, err := secret.LoadKey(inst.KeyFile)
	switch {
	case err == nil:
		return key, nil
	case inst.IsShared():
		return nil, diag.Problem{Cause: KeyVariable + ": " + err.Error()}
	case !errors.Is(err, fs.ErrNotExist):
		return nil, inst.keyProblem("cannot use the key: " + err.Error())
	}
	switch sealed, _, err := inst.findSealed(func([]byte) bool { return true }); {
	case err != nil:
		return nil, err
	case !sealed:
		return secret.EnsureKey(inst.KeyFile)
	}
	if key, err := secret.LoadKey(inst.KeyFile); err == nil { // another command has just made it
		return key, nil
	}
	return nil, inst.keyProblem(inst.KeyFile + " is missing, and the store holds runs or secrets that were sealed with it")
}

// findSealed reports whether the store holds any sealed value, and whether one matches. It stops at the first that does.
func (inst Installation) findSealed(matches func(sealed []byte) bool) (sealed, matched bool, err error) {
	try := func(value []byte) bool {
		sealed = sealed || len(value) > 0
		return len(value) > 0 && matches(value)
	}
	entries, entriesErr := inst.Ledger.Entries()
	for _, entry := range entries {
		if header, _ := inst.Ledger.Header(entry.ID); try(header.Parameters) { // one that cannot be read shows nothing
			return true, true, nil
		}
	}
	schedules, schedulesErr := inst.Ledger.Store.List(SchedulesFolder)
	for _, name := range schedules {
		if value, _ := store.Get(inst.Ledger.Store, SchedulesFolder+"/"+name+ScheduleBlob); try(value) { // likewise
			return true, true, nil
		}
	}
	kept, err := inst.Ledger.AllKept()
	matched = slices.ContainsFunc(kept, func(file ledger.Kept) bool { return try(file.Sealed) })
	return sealed, matched, errors.Join(entriesErr, schedulesErr, err)
}

// KeyRemedy says how to go on when something does not open with the key.
func (inst Installation) KeyRemedy() string {
	restore := "put the key that sealed it at " + inst.KeyFile
	if inst.IsShared() {
		restore = "set " + KeyVariable + " to a copy of the file that the rest of the team has"
	}
	return restore + "; if that is lost for good, `starter repair --lost-key` gives up what it sealed"
}

type keyProblem struct{ diag.Problem }

func (p keyProblem) Unwrap() []error { return []error{p.Problem, ErrNoKey} }

func (inst Installation) keyProblem(cause string) error {
	return keyProblem{diag.Problem{Cause: cause, Remedy: inst.KeyRemedy()}}
}

// AdoptKey makes the key file the store's key, whatever sealed the store before. A state folder
// with no usable key gets a new one, and a damaged key file is kept beside it.
func (inst Installation) AdoptKey() (*secret.Key, error) {
	key, err := secret.LoadKey(inst.KeyFile)
	if err != nil && !inst.IsShared() {
		if err := os.Rename(inst.KeyFile, inst.KeyFile+".set-aside-"+ledger.NewID()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		key, err = secret.EnsureKey(inst.KeyFile)
	}
	if err != nil {
		return nil, err
	}
	return key, inst.Ledger.Store.Put(KeyCheck, key.Seal(nil))
}
