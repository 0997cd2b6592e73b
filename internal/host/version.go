package host

import (
	"fmt"
	"sync"
)

// A Version holds the copies of one source to the same content. Copy reads its source anew for each
// target, so without one a change in between would go unnoticed. The zero value is ready for use.
type Version struct {
	mu     sync.Mutex
	digest string
	first  string // the target that the digest was taken for
	shared bool   // another has been admitted since
}

// Admit fails if another target has been given other content. A nil Version admits everything.
func (v *Version) Admit(target string, source *Tree, name string) error {
	if v == nil {
		return nil
	}
	digest := source.Digest()
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case v.digest == "", target == v.first && !v.shared:
		v.digest, v.first = digest, target
	case digest != v.digest:
		return fmt.Errorf("%s has changed since it was copied to %s, so nothing was installed; "+
			"every host must get the same content, so redo the step once the source is final", name, v.first)
	default:
		v.shared = true
	}
	return nil
}
