package ledger

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"starter/internal/base/diag"
	"starter/internal/base/lists"
	"starter/internal/state/store"
)

// Ledger is all the runs in a store.
type Ledger struct{ Store store.Store }

// ErrDamaged is the cause when something in the store is not as it was written.
var ErrDamaged = errors.New("damaged")

const indexFolder = "index"

func runKey(id string, elements ...string) string {
	return strings.Join(append([]string{"runs", id}, elements...), "/")
}

// digest gives any text a short name that is safe in a key.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

const idLength = 10

// NewID returns a random run id.
func NewID() string { return strings.ToLower(rand.Text()[:idLength]) }

// DerivedID returns the run id that belongs to seed.
func DerivedID(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:idLength])
}

// IsID reports whether text has the form of a run id.
func IsID(text string) bool {
	return len(text) == idLength && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

// Entry is a run in the index. All of it is in the entry's name, so that picking one run out of
// many thousands reads no file.
type Entry struct {
	ID string
	// Pruned is set if only the run's line in the audit record is left.
	Pruned             bool
	name, folder, plan string
}

const entryTime = "20060102T150405.000000"

// Started returns when the run was started.
func (e Entry) Started() time.Time {
	started, _ := time.Parse(entryTime, e.name[:min(len(e.name), len(entryTime))]) // a name that is not ours counts as very old
	return started
}

func entryName(h Header) string {
	return strings.Join([]string{h.Started.UTC().Format(entryTime), h.ID, digest(h.Folder), planOfEstate(h)}, "_")
}

// StartedIn reports whether the run was started from folder.
func (e Entry) StartedIn(folder string) bool { return e.folder == digest(folder) }

// Of reports whether the run is of the same plan and estate as another.
func (e Entry) Of(other Header) bool { return e.plan == planOfEstate(other) }

// Series is equal for the runs of one plan and estate.
func (e Entry) Series() string { return e.plan }

func planOfEstate(h Header) string { return digest(h.Estate + "\x00" + cmp.Or(h.KnownAs, h.PlanFile)) }

// Entries lists the runs, newest first.
func (l Ledger) Entries() ([]Entry, error) { return l.entriesIn(indexFolder) }

func (l Ledger) entriesIn(folder string) ([]Entry, error) {
	names, err := l.Store.List(folder)
	entries := make([]Entry, 0, len(names))
	for _, name := range slices.Backward(names) {
		if fields := strings.Split(name, "_"); len(fields) == 4 {
			entries = append(entries, Entry{ID: fields[1], name: name, folder: fields[2], plan: fields[3]})
		}
	}
	return entries, err
}

// Find returns the id of the one run whose id starts with prefix.
func (l Ledger) Find(prefix string) (string, error) {
	entries, err := l.Entries()
	if err != nil {
		return "", err
	}
	ids := lists.Map(startingWith(entries, prefix), func(entry Entry) string { return entry.ID })
	switch len(ids) {
	case 1:
		return ids[0], nil
	case 0:
		if id := strings.ToLower(prefix); IsID(id) { // a whole id finds a run that has lost its index entry
			if _, err := l.Header(id); !errors.Is(err, fs.ErrNotExist) {
				return id, err
			}
		}
		if pruned, found := l.findPruned(prefix); found {
			return "", PrunedError{pruned}
		}
		return "", diag.Problem{Cause: fmt.Sprintf("there is no run %q", prefix), Remedy: "`starter runs` lists them"}
	}
	return "", diag.Problem{Cause: fmt.Sprintf("%d runs start with %q", len(ids), prefix), Remedy: "say which: " + diag.Abridge(ids, 10)}
}

func startingWith(entries []Entry, prefix string) []Entry {
	return lists.Filter(entries, func(entry Entry) bool { return prefix != "" && strings.HasPrefix(entry.ID, strings.ToLower(prefix)) })
}

// Create adds a run with no records.
func (l Ledger) Create(header Header) error {
	header.Format = Format
	if err := put(l, runKey(header.ID, "run.json"), header); err != nil {
		return err
	}
	return l.Index(header)
}

// Index adds a run's entry to the index.
func (l Ledger) Index(header Header) error {
	return l.Store.Put(indexFolder+"/"+entryName(header), nil)
}

// Delete removes a run and all its output. Of a run whose header is lost, it needs only the id.
func (l Ledger) Delete(header Header) error {
	name := entryName(header)
	if header.Started.IsZero() {
		entries, err := l.Entries()
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(entries, func(e Entry) bool { return e.ID == header.ID }); i >= 0 {
			name = entries[i].name
		}
	}
	if err := errors.Join(l.Store.Delete(indexFolder+"/"+name), l.forgetHolder(header)); err != nil {
		return err
	}
	return l.Store.Delete(runKey(header.ID))
}

// Header reads a run's header, and refuses a run of a newer format. If the header is damaged, or
// missing from a run that has records, the result has only ID and Damage.
func (l Ledger) Header(id string) (Header, error) {
	key := runKey(id, "run.json")
	header, err := get[Header](l, key)
	if errors.Is(err, fs.ErrNotExist) {
		if executions, _ := l.executions(id); executions > 0 {
			header, err = get[Header](l, key) // the run may have been created since the first read
			if errors.Is(err, fs.ErrNotExist) {
				return Header{ID: id, Damage: key + " is missing"}, nil
			}
		}
	}
	switch {
	case errors.Is(err, ErrDamaged) || err == nil && header.ID != id && header.Format <= Format:
		return Header{ID: id, Damage: key + " cannot be read"}, nil
	case err != nil:
		return header, fmt.Errorf("read run %s: %w", id, err)
	}
	return header, checkFormat("run "+id, header.Format)
}

func checkFormat(what string, format int) error {
	if format > Format {
		return diag.Problem{Cause: fmt.Sprintf("%s is stored in format %d, and this starter reads up to %d", what, format, Format), Remedy: "upgrade starter"}
	}
	return nil
}

func put[T any](l Ledger, key string, document T) error {
	data, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return l.Store.Put(key, data)
}

func get[T any](l Ledger, key string) (document T, err error) {
	data, err := store.Get(l.Store, key)
	if err == nil {
		if err = json.Unmarshal(data, &document); err != nil {
			err = fmt.Errorf("%s is %w: %w", key, ErrDamaged, err)
		}
	}
	return document, err
}
