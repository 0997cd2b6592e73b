package e2e

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	"starter/internal/testkit/soak"
)

func TestThousandsOfCallsStayInsideTemporalsLimitsAndAResumeAsksForNone(t *testing.T) {
	w, commands := newWorld(t, 1), soak.Size(800, 2000)
	w.Write("recorded.pp", `plan recorded() {
		$inTurn = Integer[1, 200].map |$i| { run_command("echo x >>/var/tmp/tally; echo ${i}", 'host1') }
		Integer[1, 3500].each |$i| { out::message($i) } # which all but fills a history
		$together = parallelize(range(201, `+strconv.Itoa(commands)+`)) |$i| { run_command("echo x >>/var/tmp/tally; echo ${i}", 'host1') }
		parallelize(range(1, 600)) |$i| { out::message($i) }
		$sum = ($inTurn + $together).reduce(0) |$sum, $results| { $sum + Integer($results.first['stdout'].strip) }
		run_command('test -e /var/tmp/go', 'host1')
		return $sum
	}`)
	began := time.Now()
	w.Run("run", "recorded.pp", "-c", "8").Exits(1, "recorded/command_test failed")
	t.Log("the run took", time.Since(began))
	w.give("go")
	began = time.Now()
	require.Equal(t, strconv.Itoa(commands*(commands+1)/2), result(w.Run("resume", "--format", "json").Exits(0).Document()), "the sum")
	t.Log("the resume took", time.Since(began))
	require.Equal(t, commands, strings.Count(w.hosts[0].Tally(), "x"), "the commands that ran")

	resumes, histories := 0, w.histories()
	if len(histories) < 3 {
		t.Error("the run did not continue as a new workflow, so that went untested")
	}
	for _, history := range histories {
		events := history.GetEvents()
		if size := proto.Size(history); len(events) > 10_240 || size > 10<<20 {
			t.Errorf("a history has %d events and %d bytes", len(events), size)
		}
		if events[len(events)-1].GetWorkflowExecutionCompletedEventAttributes() != nil {
			if resumes++; len(events) > 100 {
				t.Errorf("the resume has %d events", len(events))
			}
		}
		t.Log(len(events), "events")
		replay(t, history)
	}
	require.Equal(t, 1, resumes, "the workflows that succeeded")
}
