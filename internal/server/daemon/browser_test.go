package daemon_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"starter/internal/server/daemon/daemontest"
)

// visit is what a browser made of one page.
type visit struct {
	document, console string
	// requests are those that pages made, as opposed to the browser itself.
	requests []string
}

// browse opens address in a headless Chromium that can reach only this machine.
func browse(t *testing.T, profile, address string) visit {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	netLog := filepath.Join(t.TempDir(), "net.json")
	arguments := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1400,1000",
		"--user-data-dir=" + profile, "--log-net-log=" + netLog, "--enable-logging=stderr",
		"--virtual-time-budget=5000", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		arguments = append(arguments, "--no-sandbox")
	}
	cmd := exec.CommandContext(ctx, "chromium", append(arguments, address)...)
	var console bytes.Buffer
	cmd.Stderr = &console
	cmd.WaitDelay = 10 * time.Second
	document, err := cmd.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &console)
	}
	text, err := os.ReadFile(netLog)
	must(t, err)
	var log struct {
		Events []struct {
			Params struct{ URL, Initiator string }
		}
	}
	must(t, json.Unmarshal(text, &log))
	seen := visit{document: string(document), console: console.String()}
	for _, event := range log.Events {
		if event.Params.URL != "" && strings.HasPrefix(event.Params.Initiator, "http://127.0.0.1") {
			seen.requests = append(seen.requests, event.Params.URL)
		}
	}
	return seen
}

func TestBrowserShowsARunAndCallsNobody(t *testing.T) {
	t.Parallel()
	dir := daemontest.Home(t)
	c := daemontest.Connect(t, dir)
	startWorker(t, c, &work{})
	run := runChain(t, c, "estate/a b", 3)
	endpoint := c.Endpoint()

	for page, want := range map[string]string{c.RunURL(run.GetID(), run.GetRunID()): "step number 2", endpoint.RunsURL(): "estate/a b"} {
		file, err := endpoint.SignInFile(dir, page)
		must(t, err)
		seen := browse(t, t.TempDir(), file)
		if !strings.Contains(seen.document, want) {
			t.Errorf("%s does not show %q after these requests:\n%s", page, want, strings.Join(seen.requests, "\n"))
		}
		if len(seen.requests) == 0 {
			t.Error("the browser logged no request")
		}
		for _, address := range seen.requests {
			if !strings.HasPrefix(address, "http://"+endpoint.Ports.UI.Address()+"/") {
				t.Errorf("%s asked for %s", page, address)
			}
		}
		for line := range strings.Lines(seen.console) {
			if strings.Contains(line, "Content Security Policy") {
				t.Errorf("%s tried something that the policy stopped: %s", page, line)
			}
		}
	}
}
