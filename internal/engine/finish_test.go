package engine

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// The hosts are let go as soon as the run has finished, which may be before the workflow has its answer.
func TestFinishAnswersTheSameAfterClose(t *testing.T) {
	e := executionOf(t, &counter{})
	first, err := e.Finish()
	require.NoError(t, err)
	e.Close()
	again, err := e.Finish()
	require.NoError(t, err)
	require.Equal(t, first, again)
}
