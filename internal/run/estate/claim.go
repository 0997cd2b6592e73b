package estate

import (
	"errors"
	"fmt"

	"starter/internal/plan/outline"
	"starter/internal/run/request"
	"starter/internal/state/ledger"
)

// Runners that share a store each have a Temporal server of their own, so a workflow's id keeps none
// of the others out. Their lock is a claim in the store.

func needsClaim(p *request.Prepared) bool { return p.Installation.IsRunner() && !p.Header.AdHoc }

func claim(p *request.Prepared) error {
	if !needsClaim(p) {
		return nil
	}
	return p.Installation.Ledger.Claim(p.Header, func(other string) error { return busy(p.Installation, p.Header.Estate, other) })
}

// confirmClaim ends a resume that stalled for so long between its claim and its first record that another
// run has taken the estate. From that record on, the run holds it.
func confirmClaim(p *request.Prepared, writer *ledger.Writer) error {
	if !needsClaim(p) {
		return nil
	}
	other, err := p.Installation.Ledger.Claimant(p.Header.Estate)
	if err == nil && other != p.Header.ID {
		err = fmt.Errorf("run %s took the estate while this one was being resumed", other)
		return errors.Join(err, writer.End(ledger.End{Status: outline.Failed, Message: err.Error()}), writer.Close())
	}
	return err
}
