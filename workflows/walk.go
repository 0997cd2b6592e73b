package workflows

import (
	"cmp"

	"go.temporal.io/sdk/workflow"

	"starter/internal/plan/outline"
)

// list is the steps inside one step, as far as the workflow has been told of them.
type list struct {
	walker  *walker
	path    outline.Path
	entries []*entry
	// ready holds the places of the entries whose needs have all ended, and that are yet to be started.
	ready   []int
	running int
}

type entry struct {
	outline.Item
	followers []int
	unmet     int
	// upstream is the worst status among all that the step follows. Once the step has ended, it includes its own.
	upstream outline.Status
	ended    bool
}

// walk runs each step of a list once all that it needs has succeeded, and an `always` step also
// after a failure or a cancel. Branches that do not depend on a failure still finish.
func (w *walker) walk(ctx workflow.Context, path outline.Path, page *outline.Page) {
	l := &list{walker: w, path: path}
	for {
		l.add(page.Items)
		l.advance(ctx, !page.More || page.Wait)
		if !page.More {
			return
		}
		request := Request{Do: Next, Path: path, Index: len(l.entries)}
		page = w.ask(ctx, string(Next), "more steps of "+cmp.Or(string(path), "the plan"), request, l.running == 0 && w.inQuickSeries(ctx)).Page
	}
}

func (l *list) add(items []outline.Item) {
	for _, item := range items {
		e, place := &entry{Item: item, upstream: outline.Succeeded}, len(l.entries)
		for _, at := range item.Needs {
			if need := l.entries[at]; need.ended {
				e.upstream = outline.Worst(e.upstream, need.upstream)
			} else {
				need.followers, e.unmet = append(need.followers, place), e.unmet+1
			}
		}
		if l.entries = append(l.entries, e); e.unmet == 0 {
			l.ready = append(l.ready, place)
		}
	}
}

// advance starts all that is ready, as far as the workflow has room. With toEnd, it goes on until nothing is running.
func (l *list) advance(ctx workflow.Context, toEnd bool) {
	for len(l.ready) > 0 || toEnd && l.running > 0 {
		_ = workflow.Await(ctx, func() bool { return l.running == 0 || len(l.ready) > 0 && l.walker.load < maxLoad })
		if len(l.ready) == 0 {
			return
		}
		place := l.ready[0]
		l.ready = l.ready[1:]
		e := l.entries[place]
		due := e.upstream.Done() || e.Always && e.upstream != outline.Waiting
		if due && e.Finished && e.Status == "" {
			l.keep(ctx, place)
		}
		if due && e.Status == "" {
			l.start(ctx, e)
		} else {
			l.end(e, cmp.Or(e.Status, outline.Pending))
		}
	}
}

// keep learns in one activity which steps, from this one on, an earlier execution has left nothing to do for.
func (l *list) keep(ctx workflow.Context, from int) {
	summary := "finished steps, from " + string(l.path.Item(l.entries[from].Item)) + " on"
	statuses := l.walker.ask(ctx, string(Keep), summary, Request{Do: Keep, Path: l.path, Index: from}, false).Statuses
	for offset, e := range l.entries[from:min(from+len(statuses)+1, len(l.entries))] {
		if e.Finished = false; offset < len(statuses) {
			e.Status = statuses[offset]
		}
	}
}

// start runs a step beside those that are running. The first in a list adds no load, so that every list can go on.
func (l *list) start(ctx workflow.Context, e *entry) {
	w, load := l.walker, 0
	if l.running++; l.running > 1 {
		load = 1 + e.Weight
		w.branches++
	}
	w.load += load
	workflow.Go(ctx, func(ctx workflow.Context) {
		l.end(e, w.visit(ctx, e.Item, l.path.Item(e.Item)))
		w.load -= load
		if l.running--; l.running > 0 {
			w.branches--
		}
	})
}

func (l *list) end(e *entry, status outline.Status) {
	e.ended, e.upstream = true, outline.Worst(e.upstream, status)
	for _, place := range e.followers {
		follower := l.entries[place]
		follower.upstream = outline.Worst(follower.upstream, e.upstream)
		if follower.unmet--; follower.unmet == 0 {
			l.ready = append(l.ready, place)
		}
	}
}
