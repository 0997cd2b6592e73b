package ledger

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"starter/internal/base/lists"
	"starter/internal/state/store"
)

// Kept is the file of a pin or of an estate's secret.
type Kept struct {
	Key, Name string
	Damaged   bool
	// Sealed is nil for a pin.
	Sealed []byte
}

// AllKept reads every secret and pin.
func (l Ledger) AllKept() (all []Kept, err error) {
	estates, err := l.Store.List("estates")
	if err != nil {
		return nil, err
	}
	folders := lists.Map(estates, func(estate string) string { return "estates/" + estate + "/secrets" })
	for _, folder := range append(folders, "pins") {
		files, err := l.Store.List(folder)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			entry, _, err := l.recall(folder + "/" + file)
			if err != nil && !errors.Is(err, ErrDamaged) {
				return nil, err
			}
			all = append(all, Kept{folder + "/" + file, entry.Name, err != nil, entry.Sealed})
		}
	}
	return all, nil
}

// SetAside moves a blob to where nothing reads it, and returns its new key.
func (l Ledger) SetAside(key string) (string, error) {
	aside := "set-aside/" + time.Now().UTC().Format("20060102T150405") + "/" + key
	data, err := store.Get(l.Store, key)
	if err == nil {
		err = l.Store.Create(aside, data)
	}
	if err != nil {
		return "", err
	}
	return aside, l.Store.Delete(key)
}

// CheckIndex returns the runs that have no entry in the index, and the ids of the entries that have no run.
func (l Ledger) CheckIndex() (unlisted []Header, dangling []string, err error) {
	entries, entriesErr := l.Entries()
	ids, err := l.Store.List("runs")
	if err = cmp.Or(entriesErr, err); err != nil {
		return nil, nil, err
	}
	listed := map[string]bool{}
	for _, entry := range entries {
		listed[entry.ID] = true
		if _, stored := slices.BinarySearch(ids, entry.ID); !stored {
			dangling = append(dangling, entry.ID)
		}
	}
	for _, id := range slices.DeleteFunc(ids, func(id string) bool { return listed[id] || !IsID(id) }) {
		if header, err := l.Header(id); err == nil { // a job that waits for a worker has no header yet
			unlisted = append(unlisted, header)
		}
	}
	return unlisted, dangling, nil
}
