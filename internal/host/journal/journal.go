// Package journal runs commands through the journal on a host, which docs/internals/journal.md specifies.
package journal

import (
	"context"
	"sync/atomic"

	"starter/internal/base/memo"
	"starter/internal/host"
	"starter/internal/host/session"
	"starter/internal/host/transport"
)

// A Host runs commands in a host's shells.
type Host struct {
	*session.Host
	// watching makes a user's running jobs take turns, so that one shell watches them all.
	watching memo.Table[string, transport.Gate]
}

// underWay counts this process's jobs, on all hosts.
var underWay atomic.Int32

// Prune implements host.Host.
func (h *Host) Prune(ctx context.Context, runAs, run string) error {
	if err := host.CheckName(run); err != nil {
		return err
	}
	return h.Do(ctx, runAs, "_prune "+run)
}
