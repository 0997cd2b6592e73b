package ledger

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnExecutionVouchesOnlyForTheOutputOfItsOwnEndedAttempts(t *testing.T) {
	run := NewRun(Header{})
	unit := func(target string) Unit { return Unit{Step: "step", Target: target} }
	attempt := func(target string) Record { return Record{Attempt: &Attempt{Unit: unit(target), Number: 1}} }
	result := func(target string) Record { return Record{Result: &Result{Unit: unit(target), Attempt: 1}} }
	for _, record := range []Record{
		{Begin: &Begin{Execution: 1}}, attempt("killed"), result("killed"),
		{Begin: &Begin{Execution: 2}}, attempt("untidy"), result("untidy"), {End: &End{}},
		{Begin: &Begin{Execution: 3}}, attempt("open"), attempt("tidy"), result("tidy"), attempt("redone"), result("redone"), {End: &End{Tidied: true}},
		{Begin: &Begin{Execution: 4}}, attempt("redone"), result("redone"), {End: &End{}},
	} {
		run.Apply(record)
	}
	for unit, work := range run.Work {
		require.Equal(t, unit.Target == "tidy", work.Tidied, unit.Target)
	}
}
