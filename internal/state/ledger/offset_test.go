package ledger

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestANewMachineCountsFromOneAndNoneRepeatsANumber(t *testing.T) {
	run, unit := NewRun(Header{}), Unit{Step: "install", Target: "web"}
	var inJournals []string
	for _, machine := range []string{"a", "a", "b", "b", "a", "a", "b", "c"} {
		work := *run.work(unit)
		next := Attempt{Unit: unit, Number: work.NextAttempt(), Offset: work.NextOffset(machine), Machine: machine}
		run.Apply(Record{Attempt: &next})
		inJournals = append(inJournals, fmt.Sprint(machine, next.Number-next.Offset))
	}
	require.Equal(t, []string{"a1", "a2", "b1", "b2", "a5", "a6", "b7", "c1"}, inJournals)
}
