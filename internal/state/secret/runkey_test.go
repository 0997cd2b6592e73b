package secret_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/state/secret"
)

func TestARunsKeyMakesNoFingerprintOfAnotherRun(t *testing.T) {
	store, err := secret.EnsureKey(filepath.Join(t.TempDir(), "key"))
	require.NoError(t, err)
	open := func(sealed []byte) *secret.Key {
		key, err := store.ForRun(sealed)
		require.NoError(t, err)
		return key
	}
	one, other := open(store.NewRunKey("one")), open(store.NewRunKey("other"))
	require.Equal(t, one.Fingerprint("guess"), open(store.NewRunKey("one")).Fingerprint("guess"))
	require.NotEqual(t, one.Fingerprint("guess"), other.Fingerprint("guess"))
	require.NotEqual(t, one.Fingerprint("guess"), store.Fingerprint("guess"))
	require.Equal(t, one.Mark("name", "text"), other.Mark("name", "text"))

	noting, translation := store.Translating("old")
	known := noting.Fingerprint("its own input")
	translated := open(translation.Seal(store))
	require.Equal(t, store.Fingerprint("its own input"), known)
	require.Equal(t, known, translated.Fingerprint("its own input"))
	require.NotEqual(t, store.Fingerprint("guess"), translated.Fingerprint("guess"))
}
