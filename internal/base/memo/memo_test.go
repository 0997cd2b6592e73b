package memo

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRetryingKeepsOnlyASuccess(t *testing.T) {
	var table Retrying[string, int]
	_, err := table.Do("key", func() (int, error) { return 0, errors.New("not yet") })
	require.EqualError(t, err, "not yet")
	require.False(t, table.Has("key"))
	for _, offered := range []int{1, 2} {
		kept, err := table.Do("key", func() (int, error) { return offered, nil })
		require.NoError(t, err)
		require.Equal(t, 1, kept)
		require.True(t, table.Has("key"))
	}
}
