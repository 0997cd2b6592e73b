package e2e

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	sdk "go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"

	"starter/worker"
)

var record = flag.Bool("record", false, "write testdata/histories anew, and a store of the present format if there is none")

func replay(t *testing.T, recorded *history.History) {
	t.Helper()
	replayer := sdk.NewWorkflowReplayer()
	worker.RegisterWorkflows(replayer, "plan recorded")
	require.NoError(t, replayer.ReplayWorkflowHistory(quiet, recorded))
}

var quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// An open workflow is replayed by whichever worker has it, so the walk must be deterministic.
func TestFreshHistoriesReplay(t *testing.T) {
	w := newWorld(t, 0)
	w.Write("sub.yaml", "starter: 1\nparameters: {ok: {type: Boolean}}\nsteps: [{name: first, eval: '1'}, {name: check, guard: params.ok}]")
	w.Write("recorded.yaml", `
starter: 1
estate: recorded
parameters:
  ok: {type: Boolean, default: false}
steps:
  - {name: start, eval: "1"}
  - {name: each, eval: item, for_each: [a, b]}
  - {name: rush, for_each: "${{ lists.range(12) }}", steps: [{eval: item}]}
  - {name: group, needs: [start], steps: [{name: inner, eval: "2"}]}
  - {name: sub, plan: sub.yaml, parameters: {ok: "${{ params.ok }}"}}
  - {name: after, eval: "3"}
  - {name: tidy, eval: "4", always: true}
`)
	w.Run("run", "recorded.yaml").Exits(1)
	w.Run("resume", "ok=true").Exits(0)
	histories := w.histories()
	require.Regexp(t, `rush\[11\], and \d+ more`, fmt.Sprint(histories), "a local activity that carries several requests")
	for i, recorded := range histories {
		replay(t, recorded)
		if *record {
			encoded, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(anonymous(recorded))
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(fmt.Sprintf("testdata/histories/%d.json", i+1), encoded, 0o644))
		}
	}
}

// anonymous clears the fields that name the machine on which a history was recorded.
func anonymous(recorded *history.History) *history.History {
	recorded = proto.CloneOf(recorded)
	recorded.GetEvents()[0].UserMetadata = nil
	input := recorded.GetEvents()[0].GetWorkflowExecutionStartedEventAttributes().GetInput().GetPayloads()[0]
	input.Data = regexp.MustCompile(`"plan":"/[^"]*",`).ReplaceAll(input.Data, nil)
	_ = protorange.Range(recorded.ProtoReflect(), func(path protopath.Values) error {
		if field := path.Index(-1).Step.FieldDescriptor(); field != nil && field.Name() == "identity" {
			path.Index(-2).Value.Message().Clear(field)
		}
		return nil
	})
	return recorded
}

func TestRecordedHistoriesReplay(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("testdata/histories/*.json")
	if len(paths) == 0 {
		t.Fatal("no history is recorded")
	}
	for _, path := range paths {
		file, err := os.Open(path)
		require.NoError(t, err)
		recorded, err := client.HistoryFromJSON(file, client.HistoryJSONOptions{})
		require.NoError(t, err)
		require.NoError(t, file.Close())
		replay(t, recorded)
	}
}
