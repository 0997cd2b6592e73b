package ledger

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"starter/internal/base/lists"
	"starter/internal/state/secret"
	"starter/internal/state/store"
)

// This file moves an estate from one store to another.

func estateFolder(estate string) string { return "estates/" + digest(estate) }

// Knows reports whether the estate has had a run or a secret in this store.
func (l Ledger) Knows(estate string) (bool, error) {
	secrets, err := l.Store.List(secretsFolder(estate))
	holder, holderErr := l.LastHolder(estate)
	if err = cmp.Or(err, holderErr); err != nil || len(secrets) > 0 || holder != "" {
		return err == nil, err
	}
	latest, err := l.LatestOfEachPlan() // the first release recorded no holders
	return slices.ContainsFunc(latest, func(entry Entry) bool {
		header, _ := l.Header(entry.ID) // one that cannot be read names no estate
		return header.Estate == estate
	}), err
}

type departure struct {
	Format int    `json:"format"`
	To     string `json:"to"`
}

// MovedKey is the blob that says that an estate has left the store.
func MovedKey(estate string) string { return "moved/" + digest(estate) + ".json" }

// SetMoved records the address of the store that an estate has moved to.
func (l Ledger) SetMoved(estate, to string) error {
	return put(l, MovedKey(estate), departure{Format, to})
}

// MovedTo returns what SetMoved was given, or "".
func (l Ledger) MovedTo(estate string) (string, error) {
	moved, err := get[departure](l, MovedKey(estate))
	return moved.To, store.UnlessMissing(err)
}

// arrivalsFolder has a blob for each estate that has moved into the store.
const arrivalsFolder = "arrived"

type arrival struct {
	Format int `json:"format"`
	// From tells the estate from others of its name. It is a fingerprint, made with the key of the store that it left.
	From string `json:"from"`
	// Marks maps the marks that its secrets have left on hosts to those that this store's key makes of them.
	Marks map[string]string `json:"marks,omitempty"`
}

// MovedMarks maps the marks that estates left on hosts before they moved in to those of this store.
func (l Ledger) MovedMarks() (map[string]string, error) {
	marks := map[string]string{}
	names, err := l.Store.List(arrivalsFolder)
	for _, name := range names {
		arrived, readErr := get[arrival](l, arrivalsFolder+"/"+name)
		maps.Copy(marks, arrived.Marks)
		err = errors.Join(err, readErr)
	}
	return marks, err
}

// Transfer is the move of an estate to another store. That gets nothing of the first store's key.
type Transfer struct {
	From, To       Ledger
	FromKey, ToKey *secret.Key
	// Estate is its name in From, and As in To. KnownAs gives the KnownAs of a plan file.
	Estate, As string
	KnownAs    func(planFile string) string
}

func (t Transfer) arrivalKey() string { return arrivalsFolder + "/" + digest(t.As) + ".json" }

func (t Transfer) identity() string { return t.FromKey.Fingerprint("moved estate", t.Estate) }

// Clashes reports whether To has another estate of that name.
func (t Transfer) Clashes() (bool, error) {
	earlier, err := get[arrival](t.To, t.arrivalKey())
	if errors.Is(err, fs.ErrNotExist) {
		return t.To.Knows(t.As)
	}
	return earlier.From != t.identity(), err
}

// Runs returns the estate's runs that To lacks, oldest first, and how many it has in all. Of one that is not pruned it gives only the header.
func (t Transfer) Runs() (lacking []Pruned, all int, err error) {
	there, thereErr := t.To.History(true)
	entries, err := t.From.History(true)
	if err = cmp.Or(thereErr, err); err != nil {
		return nil, 0, err
	}
	arrived := lists.Set(lists.Map(there, func(entry Entry) string { return entry.ID }))
	for _, entry := range slices.Backward(entries) {
		var line Pruned
		if entry.Pruned {
			line, err = t.From.Pruned(entry)
		} else {
			line.Header, err = t.From.Header(entry.ID)
		}
		if store.UnlessMissing(err) != nil {
			return nil, 0, err
		} else if line.Estate != t.Estate {
			continue
		}
		if all++; !arrived[entry.ID] {
			lacking = append(lacking, line)
		}
	}
	return lacking, all, nil
}

// Copy gives To the estate's secrets, these of its runs, and every pinned host key. It replaces no secret or pin
// that is there already, so it can be repeated.
func (t Transfer) Copy(runs []Pruned) error {
	arrived := arrival{Format, t.identity(), map[string]string{}}
	secrets, err := t.From.Secrets(t.Estate)
	for name, sealed := range secrets {
		if current, until := Retired(name); !until.IsZero() {
			name = current
		}
		if text, err := t.FromKey.Open(sealed); err == nil {
			arrived.Marks[t.FromKey.Mark(name, string(text))] = t.ToKey.Mark(name, string(text))
		}
	}
	if err != nil {
		return err
	}
	if err := put(t.To, t.arrivalKey(), arrived); err != nil {
		return err
	}
	to := keeping{t.To.Store, resealer{t.FromKey, t.ToKey}}
	if err := cmp.Or(store.Copy(t.From.Store, "pins", to, "pins"), store.Copy(t.From.Store, estateFolder(t.Estate), to, estateFolder(t.As))); err != nil {
		return err
	}
	// Each write waits for a disk or a network, so many runs are copied at once.
	copies, failed := errgroup.WithContext(context.Background())
	copies.SetLimit(store.CopiesAtOnce)
	for _, line := range runs {
		if failed.Err() != nil {
			break
		}
		line.Estate, line.KnownAs = t.As, t.KnownAs(line.PlanFile)
		copies.Go(func() error {
			if line.Status != "" {
				return put(t.To, prunedFolder+"/"+entryName(line.Header), line)
			}
			return t.copyRun(line.Header, to.resealer)
		})
	}
	return copies.Wait()
}

// copyRun lists the run last. It leaves out its jobs and the approvals for its terminal, which are of use only on this machine.
func (t Transfer) copyRun(header Header, r resealer) error {
	segments, segmentsErr := t.From.Store.List(runKey(header.ID, segmentFolder))
	names, err := t.From.Store.List(runKey(header.ID))
	err = cmp.Or(err, segmentsErr)
	for _, name := range names {
		key := runKey(header.ID, name)
		if err == nil && !slices.Contains([]string{oldJobsFolder, "approvals", segmentFolder, "run.json"}, name) && !IsJobOf(header.ID, key) {
			err = store.Copy(t.From.Store, key, t.To.Store, key)
		}
	}
	if err != nil {
		return err
	}
	for _, name := range segments {
		key := runKey(header.ID, segmentFolder, name)
		text, err := store.Get(t.From.Store, key)
		if err == nil {
			err = t.To.Store.Put(key, r.segment(text))
		}
		if err != nil {
			return err
		}
	}
	if header.Key == nil {
		header.Key = t.ToKey.LeftBehind()
	}
	header.Parameters, header.Spec, header.Key = r.value(header.Parameters), r.value(header.Spec), r.value(header.Key)
	return t.To.Create(header)
}

// keeping is a store in which Put reseals a secret, and replaces nothing.
type keeping struct {
	store.Store
	resealer
}

func (k keeping) Put(key string, data []byte) error {
	data, _ = reseal[kept](k.resealer, data)
	if err := k.Create(key, data); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
