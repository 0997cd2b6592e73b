package workflows

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"starter/internal/plan/outline"
)

// traffic is what one walk over a loop asked for.
type traffic struct {
	mu                       sync.Mutex
	open                     map[outline.Path]bool
	mostOpen, work, children int
}

// walkLoop walks many independent groups or sub-plans, with groups nested to this depth inside.
func walkLoop(t *testing.T, children bool, items, depth int) *traffic {
	t.Helper()
	seen := &traffic{open: map[outline.Path]bool{}}
	suite := &testsuite.WorkflowTestSuite{}
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(2 * time.Minute)
	env.RegisterDynamicActivity(func(_ context.Context, argument converter.EncodedValues) (Answer, error) {
		var request Request
		err := argument.Get(&request)
		seen.mu.Lock()
		defer seen.mu.Unlock()
		switch level := strings.Count(string(request.Path), "/"); {
		case request.Do == Carry || request.Do == Yield:
			return Answer{}, err // which leaves each request to an activity of its own
		case request.Do == Run:
			seen.work++
		case request.Do == Close:
			delete(seen.open, request.Path)
		case request.Path == "":
			page := &outline.Page{}
			for i := range items {
				page.Items = append(page.Items, outline.Item{Name: strconv.Itoa(i), Weight: depth + 1, Child: children})
			}
			return Answer{Page: page}, err
		default:
			seen.open[request.Path] = true
			seen.mostOpen = max(seen.mostOpen, len(seen.open))
			return Answer{Page: &outline.Page{Items: []outline.Item{{Name: "inner", Kind: "eval", Weight: depth - level}}}}, err
		}
		return Answer{Verdict: outline.Verdict{Status: outline.Succeeded}}, err
	}, activity.DynamicRegisterOptions{})
	env.RegisterWorkflowWithOptions(SubPlan, workflow.RegisterOptions{Name: SubPlanWorkflow})
	env.SetOnChildWorkflowStartedListener(func(*workflow.Info, workflow.Context, converter.EncodedValues) { seen.children++ })
	env.ExecuteWorkflow(func(ctx workflow.Context) error {
		return (&walker{}).walkAll(ctx)
	})
	require.NoError(t, env.GetWorkflowError())
	require.Equal(t, items, seen.work)
	return seen
}

// If opening them filled a history, so would opening them again in the next, without end.
func TestDeepItemsAreNotAllOpenAtOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("reaching the limit takes seconds, and the race detector multiplies them")
	}
	const depth = 24
	require.LessOrEqual(t, walkLoop(t, false, 30, depth).mostOpen, maxLoad+2*(depth+2))
}

func TestOnlyTheFirstSubPlansAreChildWorkflows(t *testing.T) {
	require.Equal(t, maxChildren, walkLoop(t, true, maxChildren+3, 0).children)
}
