package web

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"starter/internal/plan/outline"
	"starter/internal/state/ledger"
	"starter/internal/state/store"
	"starter/internal/view/report"
)

// fixture is a site over a real ledger. It notes the actions that it is asked for.
type fixture struct {
	selection outline.Selection
	Control
	t       *testing.T
	ledger  ledger.Ledger
	handler http.Handler
	acts    []string
	started time.Time
}

func (*fixture) Obstacle(*ledger.Run) string { return "" }

func (f *fixture) Act(_ context.Context, action Action, run, stage string) error {
	f.acts = append(f.acts, fmt.Sprint(action, " ", run, " ", stage))
	return nil
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, ledger: ledger.Ledger{Store: store.Folder(t.TempDir())}, started: time.Now()}
	f.handler = Site{
		Source: report.Source{Ledger: f.ledger, Alive: func(string) bool { return false }}, Control: f, Token: "TOKEN", Namespace: "default",
		Temporal: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprint(w, "Temporal", r.Header.Get(TokenHeader))
		}),
	}.Server().Handler
	return f
}

// store adds a run of one step, named "work", with a result for each host.
func (f *fixture) store(plan string, status outline.Status, results ...ledger.Result) string {
	f.started = f.started.Add(time.Second)
	header := ledger.Header{ID: ledger.NewID(), Plan: plan, PlanFile: plan, Estate: "estate of " + plan, Selection: f.selection, Started: f.started}
	require.NoError(f.t, f.ledger.Create(header))
	w, err := f.ledger.Begin(ledger.NewRun(header), ledger.Begin{Execution: 1, Outline: []outline.Step{{Name: "work", Kind: "command"}}})
	require.NoError(f.t, err)
	step := ledger.StepEvent{Path: "work", Key: "work", Kind: "command", Status: outline.Running}
	for _, result := range results {
		step.Targets = append(step.Targets, result.Target)
	}
	w.Add(ledger.Record{Step: &step})
	for _, result := range results {
		result.Step, result.Attempt = "work", 1
		w.Add(ledger.Record{Attempt: &ledger.Attempt{Unit: result.Unit, Number: 1}})
		w.Add(ledger.Record{Result: &result})
	}
	w.Add(ledger.Record{Step: &ledger.StepEvent{Path: "work", Status: status}})
	require.NoError(f.t, errors.Join(w.End(ledger.End{Status: status}), w.Close()))
	return header.ID
}

// send makes a request with headers, given as names and values in turn.
func (f *fixture) send(method, address string, headers ...string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(method, address, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	f.handler.ServeHTTP(reply, request)
	return reply
}

const site = "http://127.0.0.1:1"

func (f *fixture) page(path string) string {
	f.t.Helper()
	reply := f.send(http.MethodGet, site+path, TokenHeader, "TOKEN")
	require.Equal(f.t, http.StatusOK, reply.Code, "%s: %s", path, reply.Body)
	return reply.Body.String()
}

func on(host string, status outline.Status) ledger.Result {
	return ledger.Result{Unit: ledger.Unit{Target: host}, Status: status}
}

func TestOnlyTheTokenGivesDataOrActs(t *testing.T) {
	f := newFixture(t)
	id := f.store("private-name", outline.Failed)
	action := site + "/runs/" + id + "/resume?stage=1"
	for _, c := range []struct {
		method, address string
		headers         []string
		want            int
	}{
		{http.MethodGet, site + "/", nil, http.StatusOK},
		{http.MethodGet, site + "/runs/" + id + "?token=TOKEN", []string{"Cookie", TokenHeader + "=TOKEN"}, http.StatusOK},
		{http.MethodGet, site + "/", []string{TokenHeader, "stale"}, http.StatusUnauthorized},
		{http.MethodGet, site + "/api/v1/namespaces", nil, http.StatusUnauthorized},
		{http.MethodGet, site + "/render?content=x", []string{"Sec-Fetch-Site", "same-site"}, http.StatusForbidden},
		{http.MethodGet, "http://localhost.site.invalid/", []string{TokenHeader, "TOKEN"}, http.StatusMisdirectedRequest},
		{http.MethodGet, action, []string{TokenHeader, "TOKEN"}, http.StatusMethodNotAllowed},
		{http.MethodPost, action, nil, http.StatusUnauthorized},
		{http.MethodPost, site + environmentPath, nil, http.StatusUnauthorized},
		{http.MethodPost, action, []string{TokenHeader, "TOKEN", "Sec-Fetch-Site", "same-site"}, http.StatusForbidden},
		{http.MethodPost, action, []string{TokenHeader, "TOKEN", "Origin", "http://127.0.0.1:2"}, http.StatusForbidden},
	} {
		reply := f.send(c.method, c.address, c.headers...)
		require.Equal(t, c.want, reply.Code, c)
		require.NotContains(t, reply.Body.String(), "private-name", c)
		require.Empty(t, reply.Header().Get("Set-Cookie"), c)
	}
	require.Empty(t, f.acts)
	require.Equal(t, http.StatusNoContent, f.send(http.MethodPost, action, TokenHeader, "TOKEN", "Sec-Fetch-Site", "same-origin").Code)
	require.Equal(t, []string{"resume " + id + " 1"}, f.acts)
	require.Equal(t, "Temporal", f.page("/api/v1/namespaces"), "what Temporal's UI is passed")
	require.Contains(t, f.page("/"), "private-name")
}

func TestNamesAndOutputStayTextOnEveryPageThatTheyLinkTo(t *testing.T) {
	const hostile = "\"'><x-y>&a=#\u202e\x1b[31m"
	f := newFixture(t)
	result := on("host"+hostile, outline.Failed)
	result.Message, result.Stderr = hostile, ledger.Output{Text: hostile, Size: int64(len(hostile))}
	result.Changes = []ledger.Change{{Subject: hostile, Summary: hostile, Diff: "@@ -1 +1 @@\n-old\n+" + hostile + "\n"}}
	f.store(hostile, outline.Failed, result, on("other", outline.Succeeded))

	var all strings.Builder
	seen, queue := map[string]bool{"/": true}, []string{"/"}
	for ; len(queue) > 0; queue = queue[1:] {
		page := f.page(queue[0])
		all.WriteString(page)
		require.NotContains(t, page, "<x-y", queue[0])
		// A filter's value has to be exact, and is never shown.
		require.False(t, strings.ContainsAny(regexp.MustCompile(`value="[^"]*"`).ReplaceAllString(page, ""), "\u202e\x1b"), queue[0])
		for _, found := range regexp.MustCompile(`href="(/runs/[^"]*)"`).FindAllStringSubmatch(page, -1) {
			if address := html.UnescapeString(found[1]); !seen[address] {
				seen[address], queue = true, append(queue, address)
			}
		}
	}
	require.Len(t, seen, 9, "the list, the run, its step, and each host's story, output and attempt")
	require.Contains(t, all.String(), `<span class="removed">-old`)
	require.Contains(t, f.page("/?plan="+url.QueryEscape(hostile)), "/runs/")
}

func TestAnOldRunThatNeedsAPersonComesFirst(t *testing.T) {
	f := newFixture(t)
	old, superseded := f.store("rare", outline.Waiting), f.store("daily", outline.Failed)
	require.NoError(t, f.ledger.Supersede(superseded, "another"))
	for range runsShown {
		f.store("daily", outline.Succeeded)
	}
	listed := func(query string) (ids []string) {
		page := f.page("/?" + query)
		for ; strings.Contains(page, "Still reading"); page = f.page("/?" + query) {
			t.Log("reading on")
		}
		for _, found := range regexp.MustCompile(`id="run-(\w+)"`).FindAllStringSubmatch(page, -1) {
			ids = append(ids, found[1])
		}
		return ids
	}
	require.Equal(t, old, listed("")[0])
	require.Equal(t, superseded, listed("page=2")[1])
	require.Equal(t, []string{superseded}, listed("plan=daily&status=failed&page=9"))
	require.Equal(t, []string{old}, listed("estate=estate+of+rare&page=-1"))
	require.Empty(t, listed("plan=none"))
}

func TestALargeFleetIsPagedWithTroubleFirst(t *testing.T) {
	f := newFixture(t)
	var results []ledger.Result
	for i := range 100 {
		results = append(results, on(fmt.Sprintf("web-%02d", i), outline.Succeeded))
	}
	results[77].Status = outline.Failed
	path := "/runs/" + f.store("site", outline.Failed, results...)
	cells := func(query string) []string {
		return regexp.MustCompile(`work@web-\d+: \w+`).FindAllString(f.page(path+query), -1)
	}
	require.Len(t, cells(""), hostsShown)
	require.Equal(t, "work@web-77: failed", cells("")[0])
	require.Equal(t, "work@web-99: succeeded", cells("?hosts=4")[9])
	require.Equal(t, []string{"work@web-05: succeeded"}, cells("?host=WEB-05"))
}

func TestAPartialRunIsLabelledOnEachOfItsPages(t *testing.T) {
	f := newFixture(t)
	const label = `title="--limit web-1">partial<`
	full := f.store("site", outline.Succeeded, on("web-1", outline.Succeeded))
	require.NotContains(t, f.page("/runs/"+full), "partial")
	f.selection.Limit = []string{"web-1"}
	id := f.store("site", outline.Succeeded, on("web-1", outline.Succeeded))
	for _, path := range []string{"/", "/runs/" + id, "/runs/" + id + "/step?path=work"} {
		require.Equal(t, 1, strings.Count(f.page(path), label), path)
	}
}

func TestWhatIsNotThereIsSaidSo(t *testing.T) {
	f := newFixture(t)
	run := "/runs/" + f.store("site", outline.Succeeded, on("web", outline.Succeeded))
	for path, want := range map[string]string{
		"/runs/aaaaaaaaaa": "there is no run", "/runs/..%2Findex": "there is no run",
		run + "/step?path=x": "has no step", run + "/host?name=x": "has no host", run + "/output?step=work&host=x": "has no work",
	} {
		reply := f.send(http.MethodGet, site+path, TokenHeader, "TOKEN")
		require.Equal(t, http.StatusNotFound, reply.Code, path)
		require.Contains(t, reply.Body.String(), want, path)
	}
}

func TestALongGraphFoldsTheGroupsThatAreDone(t *testing.T) {
	f := newFixture(t)
	header, begin := ledger.Header{ID: ledger.NewID(), Started: time.Now()}, ledger.Begin{Execution: 1}
	for i := range unfoldedRows {
		begin.Outline = append(begin.Outline, outline.Step{Name: fmt.Sprint("group", i), Steps: []outline.Step{{Name: "inner"}}})
	}
	require.NoError(t, f.ledger.Create(header))
	w, err := f.ledger.Begin(ledger.NewRun(header), begin)
	require.NoError(t, err)
	w.Add(ledger.Record{Step: &ledger.StepEvent{Path: "group0", Status: outline.Succeeded}})
	w.Add(ledger.Record{Step: &ledger.StepEvent{Path: "group1", Status: outline.Failed}})
	require.NoError(t, errors.Join(w.End(ledger.End{Status: outline.Failed}), w.Close()))
	run := "/runs/" + header.ID
	require.NotContains(t, f.page(run), "group0/inner")
	require.Contains(t, f.page(run), "group1/inner")
	require.Contains(t, f.page(run+"/step?path=group0"), "group0/inner")
}
