package installation

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"starter/internal/base/diag"
	"starter/internal/state/ledger"
	"starter/internal/state/owner"
	"starter/internal/state/secret"
	"starter/internal/state/store"
)

// incomplete marks a backup until it is whole.
const incomplete = "incomplete"

// Address names the store for people. It leaves out a bucket's settings.
func (inst Installation) Address() string {
	if !inst.IsShared() {
		return inst.Home.Path("store")
	}
	address, _, _ := strings.Cut(inst.sharedStore, "?")
	return address
}

// Move asks for an estate of the state folder to be given to a shared store.
type Move struct {
	// Estate is its name in the state folder, and As in the store. KnownAs gives the KnownAs of a plan file there.
	Estate, As string
	KnownAs    func(planFile string) string
	// Translate is called for each run of the first release that can be resumed, unless GiveUp names it.
	Translate func(run string) (*secret.Translation, error)
	GiveUp    []string
}

// MoveIn gives this shared store an estate, and returns how many runs that has. The state folder keeps its copy,
// and from then on refuses to run that estate. A move that was cut short can be repeated.
func (inst Installation) MoveIn(move Move) (int, error) {
	local := Local(inst.Home)
	from, fromErr := local.Key()
	to, err := inst.Key()
	if err = cmp.Or(fromErr, err); err != nil {
		return 0, err
	}
	transfer := ledger.Transfer{From: local.Ledger, To: inst.Ledger, FromKey: from, ToKey: to, Estate: move.Estate, As: move.As, KnownAs: move.KnownAs}
	if err := cmp.Or(inst.checkRoomFor(transfer), local.checkAtRest(move.Estate)); err != nil {
		return 0, err
	}
	runs, all, err := transfer.Runs()
	for i := 0; err == nil && i < len(runs); i++ {
		if run := &runs[i]; run.Key == nil && run.Status == "" && !slices.Contains(move.GiveUp, run.ID) {
			run.Key, err = move.ownKey(local, from, run.ID)
		}
	}
	for _, name := range []string{move.Estate, move.As} {
		if err == nil {
			err = local.Ledger.SetMoved(name, inst.Address())
		}
	}
	if err != nil {
		return 0, err
	}
	return all, transfer.Copy(runs)
}

// ownKey makes a key for a run that has used the state folder's. One that cannot be resumed needs none.
func (m Move) ownKey(local Installation, key *secret.Key, id string) ([]byte, error) {
	if run, err := local.Ledger.Summary(id); err != nil || !run.Resumable() {
		return nil, err
	}
	translation, err := m.Translate(id)
	if err != nil {
		return nil, diag.Problem{
			Cause:  fmt.Sprintf("nothing was moved, since the shared store could not tell the finished work of run %s, which an earlier release stored: %v", id, err),
			Remedy: fmt.Sprintf("put that right, or first resume the run with %s unset; or add --give-up %s, to move it only as a record", StoreVariable, id),
		}
	}
	return translation.Seal(key), nil
}

func (inst Installation) checkRoomFor(transfer ledger.Transfer) error {
	if clashes, err := transfer.Clashes(); err != nil || !clashes {
		return err
	}
	secrets, _ := inst.Ledger.Secrets(transfer.As) // only to count them
	return diag.Problem{
		Cause:  fmt.Sprintf("%s already has an estate %s, with runs and %d secrets of its own", inst.Address(), transfer.As, len(secrets)),
		Remedy: "give the plan another `estate:`; or copy single secrets with `starter secret show` and `starter secret set`",
	}
}

// checkAtRest refuses an estate that a run holds. Such a run may have work that is tied to this disk.
func (inst Installation) checkAtRest(estate string) error {
	id, err := inst.Ledger.LastHolder(estate)
	if err != nil || id == "" {
		return err
	}
	run, err := inst.Ledger.Summary(id)
	if err := store.UnlessMissing(err); err != nil || !run.HoldsEstate() {
		return err
	}
	return diag.Problem{
		Cause:  fmt.Sprintf("run %s holds the estate %s", id, estate),
		Remedy: fmt.Sprintf("with %s unset, let it end, or run `starter resume %s` or `starter cancel %[2]s`", StoreVariable, id),
	}
}

// BackUp copies the store to an empty folder or bucket, which is then a store with the same key. Runs may go on meanwhile.
func (inst Installation) BackUp(address string) error {
	to, err := inst.openBackup(address)
	if err != nil {
		return err
	}
	from := inst.Ledger.Store
	key, err := os.ReadFile(inst.KeyFile)
	if err != nil {
		return err
	}
	to = keyless{to, bytes.TrimSpace(key)}
	names, err := from.List("")
	if err = cmp.Or(err, to.Put(incomplete, nil)); err != nil {
		return err
	}
	// What is read later is newer. So each run that the copy lists has its records, and each record its secrets.
	first := []string{"index", "runs"}
	skipped := append([]string{"parts", "holders", clusterMark, owner.RunnersFolder, ledger.ClaimsFolder, KeyCheck}, first...)
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(skipped, name) })
	for _, name := range slices.Concat(first, names, []string{KeyCheck}) {
		if err := store.CopyAll(from, name, to); err != nil {
			return fmt.Errorf("the backup in %s is not whole: %w", address, err)
		}
	}
	return to.Delete(incomplete)
}

// keyless is a store that is given no copy of a key file, which someone may have put in the folder that is backed up.
type keyless struct {
	store.Store
	key []byte
}

func (k keyless) Put(name string, data []byte) error {
	if bytes.Equal(bytes.TrimSpace(data), k.key) {
		return nil
	}
	return k.Store.Put(name, data)
}

func (inst Installation) openBackup(address string) (store.Store, error) {
	own, place := inst.Address(), strings.Split(address, "?")[0]
	if !strings.Contains(address, "://") {
		own, _ = filepath.Abs(own) // these fail only with no working folder, and so does what follows
		place, _ = filepath.Abs(address)
	}
	if strings.HasPrefix(place+"/", strings.TrimSuffix(own, "/")+"/") {
		return nil, diag.Problem{Cause: address + " is inside the store", Remedy: "name a place outside it"}
	}
	if !strings.Contains(address, "://") {
		if err := os.MkdirAll(address, 0o700); err != nil {
			return nil, err
		}
	}
	to, err := openStore(address)
	if err != nil {
		return nil, diag.Problem{Cause: fmt.Sprintf("cannot use %s: %v", place, err)}
	}
	names, err := to.List("")
	if slices.ContainsFunc(names, func(name string) bool { return name != "lost+found" }) {
		return nil, diag.Problem{Cause: place + " is not empty", Remedy: "name a new folder or prefix for each backup"}
	}
	return to, err
}

// checkWhole refuses a backup that was cut short. Such a one lacks KeyCheck, which is copied last.
func (inst Installation) checkWhole() error {
	if _, err := store.Get(inst.Ledger.Store, incomplete); err != nil {
		return nil //nolint:nilerr // the store's next read reports a failure
	}
	return diag.Problem{Cause: inst.Address() + " is a backup that was cut short", Remedy: "use another; or, to use it though runs and secrets may be missing, remove its file `" + incomplete + "`"}
}

// CheckNotMoved refuses an estate that has left the state folder. A run here would not see the others' lock.
func (inst Installation) CheckNotMoved(estate string) error {
	if inst.IsShared() {
		return nil
	}
	to, err := inst.Ledger.MovedTo(estate)
	if to == "" {
		return err
	}
	return diag.Problem{
		Cause:  fmt.Sprintf("the estate %s has moved to the store %s", estate, to),
		Remedy: fmt.Sprintf("set %s and %s; or, to go back to the copy that was left here, remove %s", StoreVariable, KeyVariable, filepath.Join(inst.Address(), ledger.MovedKey(estate))),
	}
}
