package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOneActivityServesAFlatLoopAndShowsItsFailure(t *testing.T) {
	w := newWorld(t, 1)
	w.plan(`
steps:
  - {name: caught, for_each: [1, 2], guard: item == 1, catch_errors: true}
  - name: each
    for_each: ${{ lists.range(30) }}
    command: TALLY(x); echo ${{ item }}; [ ${{ item }} != 7 ] || { echo first >&2; echo second >&2; NEED(ok); }
    targets: hosts
return: ${{ steps.each.items.all(i, i.stdout.trim() == string(i.item)) }}
`)
	w.Run("run", ".").Exits(1, "each[7]")
	var failures []string
	for _, event := range w.histories()[0].GetEvents() {
		if failure := event.GetActivityTaskFailedEventAttributes().GetFailure(); failure != nil {
			failures = append(failures, failure.GetApplicationFailureInfo().GetType()+": "+failure.GetMessage())
		}
		require.NotContains(t, event.GetActivityTaskScheduledEventAttributes().String(), "each[", "no item has an activity of its own")
	}
	require.Len(t, failures, 2)
	require.Contains(t, failures[0], "tolerated: step caught[2]")
	require.Regexp(t, `(?s)^failed: step each\[7\].*first\nsecond`, failures[1])
	w.give("ok")
	require.Equal(t, "true", result(w.Run("resume", "--format", "json").Exits(0).Document()), "each item has its own output")
	require.Len(t, strings.Fields(w.hosts[0].Tally()), 31)
}
