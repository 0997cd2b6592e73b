package worker

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"starter/internal/diag"
	"starter/internal/ledger"
	"starter/internal/snapshot"
	"starter/internal/store"
)

// The task queues on which jobs are taken. They differ so that one folder's daemon can be another's cluster.
const (
	clusterQueue = "starter"
	daemonQueue  = "starter-daemon"
)

func (s Site) queue() string {
	if s.shared == nil {
		return daemonQueue
	}
	return clusterQueue
}

// jobFormat is the version of stored jobs and schedules.
const jobFormat = 1

// job is a request with all that another process needs to serve it. It is stored sealed.
type job struct {
	Request Request `json:"request"`
	// Files is the key of the sealed snapshot.
	Files string            `json:"files"`
	Env   map[string]string `json:"env,omitempty"`
	// Executions is how many the run had when the job was made.
	Executions int `json:"executions"`
	// Expires is when the job is dropped, unless it has begun.
	Expires time.Time `json:"expires,omitzero"`
}

// The blobs in a job's folder.
const (
	jobBlob       = "/job"
	filesBlob     = "/files"
	rehearsalBlob = "/rehearsal"
)

// jobsOf is the folder of a run's jobs, which go when the run is pruned.
func jobsOf(run string) string { return "runs/" + run + "/jobs" }

// jobFolder names a job so that a run's first sorts first.
func jobFolder(run string, executions int, name string) string {
	return fmt.Sprintf("%s/%06d-%s", jobsOf(run), executions, name)
}

// forget removes what is stored under the id of a run that never came to be.
func (s Site) forget(run string) error { return s.Ledger.Delete(ledger.Header{ID: run}) }

type versioned[T any] struct {
	Format  int `json:"format"`
	Content T   `json:"content"`
}

func save[T any](s Site, key string, content T) error {
	encoded, err := json.Marshal(versioned[T]{jobFormat, content})
	if err != nil {
		return err
	}
	return s.putSealed(key, encoded)
}

func load[T any](s Site, key string) (content T, err error) {
	encoded, err := s.getSealed(key)
	if err != nil {
		return content, err
	}
	var stored versioned[json.RawMessage]
	if err := json.Unmarshal(encoded, &stored); err != nil {
		return content, fmt.Errorf("%s is damaged: %w", key, err)
	}
	if stored.Format > jobFormat {
		return content, diag.Problem{Cause: fmt.Sprintf("%s is stored in format %d, and this starter reads up to %d", key, stored.Format, jobFormat), Remedy: "upgrade starter"}
	}
	return content, json.Unmarshal(stored.Content, &content)
}

func (s Site) putSealed(name string, data []byte) error {
	key, err := s.Key()
	if err != nil {
		return err
	}
	return s.Ledger.Store.Put(name, key.Seal(data))
}

func (s Site) getSealed(name string) ([]byte, error) {
	key, err := s.Key()
	if err != nil {
		return nil, err
	}
	sealed, err := store.Get(s.Ledger.Store, name)
	if err != nil {
		return nil, err
	}
	return key.Open(sealed)
}

const treesFolder = "trees"

// tree is where this machine unpacks the files of a run.
func (s Site) tree(run string) snapshot.Tree {
	return snapshot.Tree{Root: s.Home.Path(treesFolder, run), Remote: s.shared != nil}
}

func (s Site) unpack(j job, into snapshot.Tree) error {
	packed, err := s.getSealed(j.Files)
	if err != nil {
		return err
	}
	return into.Unpack(packed)
}

// export gives this process the job's variables. Those that it has already stay, unless replace is set.
func (j job) export(replace bool) error {
	for name, value := range j.Env {
		if _, set := os.LookupEnv(name); set && !replace {
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return nil
}
