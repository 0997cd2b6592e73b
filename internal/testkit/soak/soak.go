// Package soak tells tests whether `make soak` runs them, which has time for what `make test` has not.
package soak

import (
	"os"
	"testing"
)

// On reports whether this is a soak.
func On() bool { return os.Getenv("STARTER_SOAK") != "" }

// Only skips the test outside a soak, for a reason such as "it takes 80 seconds".
func Only(t testing.TB, reason string) {
	t.Helper()
	if !On() {
		t.Skip("`make soak` runs this, since " + reason)
	}
}

// Size chooses how much a test does.
func Size[T any](usually, inASoak T) T {
	if On() {
		return inASoak
	}
	return usually
}
