package session

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// crowd has callers each use a shell for a while, on a simulated clock. It returns the shells started, and the time in all.
func crowd(t *testing.T, callers int, login, use time.Duration) (shells int, took time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		a, began := &account{}, time.Now()
		var started atomic.Int64
		var all sync.WaitGroup
		for range callers {
			all.Go(func() {
				s, _ := a.await(t.Context()) // it fails only if the context ends
				if s == nil {
					time.Sleep(login)
					s = &Session{account: a}
					s.life, s.close = context.WithCancelCause(t.Context())
					started.Add(1)
					a.started(s)
				}
				time.Sleep(use)
				s.Release()
			})
		}
		all.Wait()
		shells, took = int(started.Load()), time.Since(began)
	})
	return shells, took
}

func TestQuickCallersShareAFewShells(t *testing.T) {
	shells, _ := crowd(t, 500, 300*time.Millisecond, time.Millisecond)
	require.Less(t, shells, 10)
}

func TestSlowCallersAllGetAShellSoon(t *testing.T) {
	shells, took := crowd(t, 500, 20*time.Millisecond, time.Minute)
	require.Equal(t, 500, shells)
	require.LessOrEqual(t, took, time.Minute+linePatience+2*20*time.Millisecond)
}

func TestALoginThatHangsHoldsTheLineOnlyBriefly(t *testing.T) {
	_, took := crowd(t, 50, time.Minute, 0)
	require.LessOrEqual(t, took, time.Minute+loginPatience)
}

func TestOnlyALongLineLeavesEachShellItsOwnSpool(t *testing.T) {
	a := &account{}
	one, other := &Session{account: a, life: t.Context(), occupant: "x"}, &Session{account: a, life: t.Context(), occupant: "y"}
	a.all, a.idle, a.waiting = []*Session{one, other}, []*Session{one, other}, make([]chan struct{}, maxIdleShells+1)
	require.Nil(t, a.popIdle(true))
	a.forget("x", "z")
	require.Same(t, one, a.popIdle(true))
	a.forget("y")
	require.Equal(t, []string{"x", "z"}, one.takeForgotten())
	a.waiting = nil
	require.Equal(t, []string{"y"}, one.takeForgotten())
}
