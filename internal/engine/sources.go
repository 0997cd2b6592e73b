package engine

import (
	"sync/atomic"

	"starter/internal/base/memo"
	"starter/internal/plan/outline"
)

// sources remembers the local files that steps have read, so that an edit in the middle of a roll
// cannot give its hosts different content. It is safe for concurrent use.
type sources struct {
	read memo.Retrying[source, []byte]
	// localWork counts the attempts on this machine that have ended.
	localWork atomic.Int64
}

type source struct {
	step    outline.Path
	name    string
	version int64
}

// remember implements kind.Step.Remember.
func (m *sources) remember(s *Step, name string, read func() ([]byte, error)) ([]byte, error) {
	key := source{step: s.Path.Plain(), name: name}
	if s.MayReadOwnOutput {
		key.version = m.localWork.Load()
	}
	return m.read.Do(key, read) // a failure is not kept, since an earlier step of the next batch may make the file
}
