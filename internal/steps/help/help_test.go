package help_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/steps"
	"starter/internal/steps/help"
	"starter/internal/testkit/manualtest"
)

func TestManualOfSteps(t *testing.T) {
	reference, err := help.Describe(new(steps.Project).Kinds())
	require.NoError(t, err)
	var page strings.Builder
	page.WriteString("# Steps and keys\n\nEach step has one key that says what it does, and may have [shared keys](#shared-keys). " +
		"`starter help STEP` prints a step's part of this page. See also [the plan language](plans.md).\n\n")
	names := slices.Sorted(maps.Keys(reference.Steps))
	for _, name := range names {
		fmt.Fprintf(&page, "[`%s`](#%[1]s)\n", name)
	}
	fmt.Fprintf(&page, "\n## Keys of a plan\n\n%s\n## Keys of a parameter\n\n%s\n## Shared keys\n\n", reference.Plan, reference.Parameter)
	for _, key := range slices.Sorted(maps.Keys(reference.Shared)) {
		page.WriteString(reference.Shared[key])
	}
	fmt.Fprintf(&page, "\n## Keys of retry\n\n%s", reference.Retry)
	for _, name := range names {
		require.Contains(t, reference.Steps[name], name+":", "its example must use it")
		fmt.Fprintf(&page, "\n## %s\n\n%s", name, reference.Steps[name])
	}
	require.NotContains(t, page.String(), ": \n", "a description is empty")
	manualtest.CheckGenerated(t, "docs/reference/steps.md", page.String())
}

func TestWhatIsNotDescribedIsAnError(t *testing.T) {
	kinds := new(steps.Project).Kinds()
	kinds[0].Key = "teleport"
	_, err := help.Describe(kinds)
	require.ErrorContains(t, err, "for the kinds of step, the compiler accepts")
	require.ErrorContains(t, err, "for teleport, the compiler accepts")
}
