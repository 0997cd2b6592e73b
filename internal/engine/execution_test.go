package engine

import (
	"path/filepath"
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
	"starter/internal/testkit/memhost"
)

// faulty is a kind of step with a bug, in its own code or in its task's.
type faulty struct{ inTask bool }

func (faulty) Read(*plan.Reader) {}

func (f faulty) Work(kind.Step) (kind.Work, error) {
	if !f.inTask {
		panic("in the step")
	}
	return kind.Work{Once: func(*kind.Site) (kind.Task, error) { panic("in the task") }}, nil
}

func TestAPanicFailsOnlyItsStep(t *testing.T) {
	key, err := secret.EnsureKey(filepath.Join(t.TempDir(), "key"))
	require.NoError(t, err)
	compiled := &plan.Plan{Steps: []*plan.Step{{Name: "step", Action: faulty{}}, {Name: "task", Action: faulty{inTask: true}}}}
	runs := ledger.Ledger{Store: store.Folder(t.TempDir())}
	hosts, _ := inventory.Load("", inventory.Options{})
	e, err := New(Config{
		Plan: compiled, Inventory: hosts, Ledger: runs, Key: key, Concurrency: 1,
		Writer:    runs.Rehearse(ledger.NewRun(ledger.Header{}), ledger.Begin{Outline: compiled.Outline()}),
		NewPool:   func(host.Options) host.Pool { return memhost.NewFleet(nil).NewPool() },
		NewFinder: func(*kind.Run) inventory.Finder { return nil },
	})
	require.NoError(t, err)
	defer e.Close()
	_, page, err := (Handle{e.root}).Open(t.Context())
	require.NoError(t, err)
	require.Len(t, page.Items, 2)
	for _, item := range page.Items {
		step, err := e.Step(outline.Path(item.Name))
		require.NoError(t, err)
		verdict, err := step.Run(t.Context(), true)
		require.NoError(t, err)
		require.Equal(t, outline.Failed, verdict.Status)
		require.Contains(t, verdict.Message, "starter has a bug; please report this: in the "+item.Name)
	}
}
