package engine

import (
	"sync"

	"starter/internal/expr"
	"starter/internal/inventory"
)

// tolerance counts the hosts that have failed under one max_failures, over all its batches.
type tolerance struct {
	allowed int

	mu sync.Mutex
	// failed has an entry for each host that is counted.
	failed map[string]bool
	count  int
}

func (s *Step) newTolerance(scope expr.Scope, targets []*inventory.Target) (*tolerance, error) {
	allowed, err := s.MaxFailures.Eval(scope)
	t := &tolerance{allowed: allowed.Of(len(targets)), failed: map[string]bool{}}
	for _, target := range targets {
		t.failed[target.Name] = false
	}
	return t, err
}

// absorb counts the hosts as failed, and reports whether the run may go on without them.
func (t *tolerance) absorb(hosts []string) bool {
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, host := range hosts {
		already, counted := t.failed[host]
		if !counted {
			return false
		}
		if !already {
			t.failed[host] = true
			t.count++
		}
	}
	return t.count <= t.allowed
}

// dropped reports whether host has failed, and so takes no further part.
func (t *tolerance) dropped(host string) bool {
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failed[host]
}
