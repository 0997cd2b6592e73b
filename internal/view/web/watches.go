package web

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/view/report"
)

// watchTime is how long a run is kept in memory after its last page was asked for.
const watchTime = time.Minute

// watches keeps the runs that are being looked at, so that a page that asks again reads only the new records.
type watches struct {
	source report.Source
	mu     sync.Mutex
	open   map[string]*watched
}

type watched struct {
	sync.Mutex // held while the watch, or its Detail, is in use
	*report.Watch
	expiry *time.Timer
}

func (ws *watches) of(id string) (*watched, error) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w := ws.open[id]; w != nil {
		w.expiry.Reset(watchTime)
		_, err := ws.source.Ledger.Header(id) // it may have been pruned since
		return w, err
	}
	watch, err := ws.source.Watch(id)
	if err != nil {
		return nil, err
	}
	ws.open[id] = &watched{Watch: watch, expiry: time.AfterFunc(watchTime, func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		delete(ws.open, id)
	})}
	return ws.open[id], nil
}

// shown is what each of a run's pages starts from.
type shown struct {
	*report.Detail
	links
}

// Busy reports whether the page is likely to change soon.
func (s shown) Busy() bool { return s.Status == outline.Running }

// ofRun gives show the run that the address names.
func (p *pages) ofRun(show func(*http.Request, shown) (rendered, error)) func(*http.Request) (rendered, error) {
	return func(r *http.Request) (_ rendered, err error) {
		id := r.PathValue("id")
		if !ledger.IsID(id) {
			if id, err = p.Source.Ledger.Find(id); err != nil {
				return nil, err
			}
		}
		w, err := p.watches.of(id)
		if err != nil {
			if _, missing := p.Source.Ledger.Find(id); missing != nil {
				err = missing
			}
			return nil, err
		}
		w.Lock()
		defer w.Unlock()
		detail, err := w.Detail()
		if err != nil {
			return nil, err
		}
		return show(r, shown{detail, links{id}})
	}
}

// urgency sorts what has gone wrong first, and then what is still going.
func urgency(status outline.Status) int {
	order := []outline.Status{outline.Failed, outline.Unknown, outline.Waiting, outline.Cancelled, outline.Running}
	if place := slices.Index(order, status); place >= 0 {
		return place
	}
	return len(order)
}
