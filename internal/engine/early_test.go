package engine

import (
	"context"
	"errors"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/host"
	"starter/internal/inventory"
	"starter/internal/plan"
	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
	"starter/internal/state/store"
	"starter/internal/steps/kind"
)

// A counter is a kind of step, a pool and a host in one. It counts logins and work.
type counter struct {
	host.Host
	refusal      error
	logins, work atomic.Int32
}

func (c *counter) Read(*plan.Reader) {}

func (c *counter) Work(kind.Step) (kind.Work, error) {
	do := func(*kind.Attempt) (kind.Report, error) { c.work.Add(1); return kind.Report{OK: true}, nil }
	return kind.Work{OnHosts: func(*kind.Site) (kind.Task, error) { return kind.Task{Do: do}, nil }}, nil
}

func (c *counter) Connect(context.Context, string) (host.Contact, error) {
	c.logins.Add(1)
	return host.Contact{}, c.refusal
}

type poolOf struct{ only host.Host }

func (p poolOf) Host(host.Endpoint) host.Host { return p.only }
func (poolOf) Close() error                   { return nil }

// executionOf returns the execution of a plan whose one step is c.
func executionOf(t *testing.T, c *counter) *Execution {
	t.Helper()
	key, err := secret.EnsureKey(filepath.Join(t.TempDir(), "key"))
	require.NoError(t, err)
	first := &plan.Step{Name: "first", Action: c}
	first.Targets = plan.Constant([]string{"localhost"})
	compiled, runs := &plan.Plan{Steps: []*plan.Step{first}}, ledger.Ledger{Store: store.Folder(t.TempDir())}
	hosts, _ := inventory.Load("", inventory.Options{})
	e, err := New(Config{
		Plan: compiled, Inventory: hosts, Ledger: runs, Key: key, Concurrency: 1,
		Writer:    runs.Rehearse(ledger.NewRun(ledger.Header{}), ledger.Begin{Execution: 1, Outline: compiled.Outline()}),
		NewPool:   func(host.Options) host.Pool { return poolOf{c} },
		NewFinder: func(*kind.Run) inventory.Finder { return nil },
	})
	require.NoError(t, err)
	t.Cleanup(e.Close)
	return e
}

func TestAStepThatIsStartedEarlyOnlyLogsIn(t *testing.T) {
	for want, refusal := range map[outline.Status]error{outline.Succeeded: nil, outline.Failed: errors.New("wrong password")} {
		c := &counter{refusal: refusal}
		e := executionOf(t, c)
		e.StartEarly()
		step, err := e.Step("first")
		require.NoError(t, err)
		select {
		case <-step.step.busy.done():
		case <-step.step.ended.done():
			t.Fatal("it ended unasked: ", step.step.verdict.Message)
		}
		require.EqualValues(t, 1, c.logins.Load())
		require.Zero(t, c.work.Load())

		verdict, err := step.Run(t.Context(), true)
		require.NoError(t, err)
		require.Equal(t, want, verdict.Status)
		if refusal != nil {
			require.Contains(t, verdict.Message, "wrong password")
			require.EqualValues(t, 1, c.logins.Load())
		}
	}
}
