package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Forget says that the job's result is recorded. Its output is removed with the next request to the
// host, or by Close. The claim stays, so the job can never start again.
func (h *Host) Forget(job Job) {
	if name, err := job.name(); err == nil {
		h.account(job.RunAs).forget(name)
	}
}

// Prune removes all that a run left in the user's journal. The run must never be resumed after it.
func (h *Host) Prune(ctx context.Context, runAs, run string) error {
	if err := checkName(run); err != nil {
		return err
	}
	_, err := h.call(ctx, runAs, "_prune "+run)
	return err
}

// closeShells has the idle shells remove their files now, which they would otherwise do after we have gone.
func (h *Host) closeShells(ctx context.Context) {
	for _, a := range h.accounts.Values() {
		for s := a.takeIdle(); s != nil; s = a.takeIdle() {
			if s.journaled || a.hasNoShellToForget() {
				_, _ = s.call(ctx, "_stop_pumps") // what a failure leaves undone, tidy tries again
			}
			s.close(errClosed)
		}
	}
}

// tidy removes the output of every forgotten job.
func (h *Host) tidy(ctx context.Context) error {
	h.closeShells(ctx)
	var errs []error
	for _, a := range h.accounts.Values() {
		// A host that this run never reached is not dialled just for this.
		if names := a.takeForgotten(); len(names) > 0 && a.reached.Load() {
			if _, err := h.call(ctx, a.runAs, "_forget "+strings.Join(names, " ")+"; _stop_pumps"); err != nil {
				errs = append(errs, fmt.Errorf("output is left in the journal on %s: %w", h.name(), err))
			}
		}
	}
	return errors.Join(errs...)
}
