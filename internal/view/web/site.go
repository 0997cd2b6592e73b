// Package web serves starter's own pages: the runs, one run with its steps and hosts, and the
// schedules. They show what package report reads from the ledger, and act only through a Control.
package web

import (
	"context"
	"net/http"
	"time"

	"starter/internal/base/diag"
	"starter/internal/base/link"
	"starter/internal/state/ledger"
	"starter/internal/view/report"
)

// Site describes the pages of one installation.
type Site struct {
	Source  report.Source
	Control Control
	// Token is what a browser must show.
	Token string
	// Temporal serves Temporal's UI, for Namespace, at every path that is not ours.
	Temporal  http.Handler
	Namespace string
	// Visited, if set, is called for each request that has the token.
	Visited func()
}

// Control does what the pages' buttons ask for. Its errors are shown to the operator.
type Control interface {
	// Obstacle says why a run that has no worker cannot be carried on from here, or is "".
	Obstacle(run *ledger.Run) string
	// Cancelling reports whether the run has been asked to end.
	Cancelling(run string) bool
	// Act refuses a run that has gone past the ledger.Run.Stage that the operator saw.
	Act(ctx context.Context, action Action, run, stage string) error
	// Lend gives the variables of the shell that signed the browser in.
	Lend(environment []string)

	Schedules(ctx context.Context) ([]report.Schedule, error)
	Pause(ctx context.Context, schedule string, paused bool) error
	Trigger(ctx context.Context, schedule string) (run string, err error)
}

// Action is something done to a run.
type Action string

// The actions. Stop is a cancel that also stops the commands that are running.
const (
	Approve Action = "approve"
	Resume  Action = "resume"
	Cancel  Action = "cancel"
	Stop    Action = "stop"
)

// pages is a Site, with what it remembers between requests.
type pages struct {
	Site
	catalog catalog
	watches watches
}

// Server returns a server of the site, which is yet to be given a listener.
func (s Site) Server() *http.Server {
	p := &pages{Site: s, catalog: catalog{source: s.Source}, watches: watches{source: s.Source, open: map[string]*watched{}}}
	private, public := http.NewServeMux(), http.NewServeMux()
	for path, show := range map[string]func(*http.Request) (rendered, error){
		"/{$}":              p.runs,
		"/runs/{id}":        p.ofRun(p.run),
		"/runs/{id}/step":   p.ofRun(p.step),
		"/runs/{id}/output": p.ofRun(p.output),
		"/runs/{id}/host":   p.ofRun(p.host),
		"/schedules":        p.schedules,
	} {
		private.Handle("GET "+path, servePage(show))
		public.Handle("GET "+path, servePage(p.frame))
	}
	private.Handle("POST /runs/{id}/{action}", serveAction(p.actOnRun))
	private.Handle("POST /schedules/{name}/{action}", serveAction(p.actOnSchedule))
	private.Handle("POST "+environmentPath, serveAction(p.lend))
	private.Handle("/api/", s.Temporal)
	public.Handle("GET /static/", http.FileServerFS(files))
	public.Handle("/", s.Temporal)
	return &http.Server{Handler: gate{site: s, private: private, public: public}, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
}

// serveAction answers with the page to go to, if any, or with the reason for a failure.
func serveAction(act func(*http.Request) (next string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		next, err := act(r)
		if err != nil {
			http.Error(w, report.Clean(err.Error()), http.StatusConflict)
			return
		}
		w.Header().Set("Location", next)
		w.WriteHeader(http.StatusNoContent)
	}
}

func (p *pages) actOnRun(r *http.Request) (string, error) {
	if !ledger.IsID(r.PathValue("id")) {
		return "", diag.Problem{Cause: "the request does not name a run"}
	}
	return "", p.Control.Act(r.Context(), Action(r.PathValue("action")), r.PathValue("id"), r.FormValue("stage"))
}

func (p *pages) actOnSchedule(r *http.Request) (string, error) {
	switch action := r.PathValue("action"); action {
	case "pause", "unpause":
		return "", p.Control.Pause(r.Context(), r.PathValue("name"), action == "pause")
	case "trigger":
		run, err := p.Control.Trigger(r.Context(), r.PathValue("name"))
		if run == "" { // a check leaves no run
			return "", err
		}
		return link.Run(run), err
	}
	return "", diag.Problem{Cause: "there is no such action"}
}

func (p *pages) schedules(r *http.Request) (rendered, error) {
	schedules, err := p.Control.Schedules(r.Context())
	if err != nil {
		return nil, err
	}
	return render("schedules", schedules)
}

// frame is what every address gives a browser. Its script then asks for the page itself, with the token.
func (p *pages) frame(*http.Request) (rendered, error) {
	return render("frame", link.Workflows(p.Namespace, "ParentWorkflowId IS NULL"))
}
