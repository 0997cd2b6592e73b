package launch

import (
	"starter/internal/base/value"
	"starter/internal/engine/secrets"
	"starter/internal/run/request"
	"starter/internal/state/ledger"
	"starter/internal/state/secret"
)

// Shown opens the sealed values of one of the execution's results, with every secret masked.
func (h *Hosted) Shown(sealed []byte) (values value.Value, err error) {
	switch err := secret.OpenJSON(h.key, sealed, &values); {
	case err != nil:
		return values, err
	case h.execution == nil:
		return h.observer.MaskValue(values)
	}
	return h.execution.MaskValue(values), nil
}

// elsewhere returns what can be shown of an execution that a worker has begun. It cannot be run or interrupted.
func elsewhere(p *request.Prepared, begin ledger.Begin) (h *Hosted, err error) {
	h = &Hosted{Header: p.Header, Begin: begin, key: p.Key}
	if !p.DryRun {
		h.observer, err = secrets.NewObserver(p.Installation.Ledger, p.Key, p.Header.ID)
	}
	return h, err
}
