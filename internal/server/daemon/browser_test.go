package daemon_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"starter/internal/server/daemon/daemontest"
)

// devTools speaks Chromium's debugging protocol over a pair of pipes: JSON, each message ending in NUL.
type devTools struct {
	t        *testing.T
	commands io.Writer
	replies  *bufio.Reader
	sent     int
	session  string
}

// answer has the fields that any call made here returns.
type answer struct {
	TargetID, SessionID string
	Result              struct{ Value string }
}

func (d *devTools) call(method string, params map[string]any) answer {
	d.t.Helper()
	d.sent++
	command, err := json.Marshal(map[string]any{"id": d.sent, "sessionId": d.session, "method": method, "params": params})
	must(d.t, err)
	_, err = d.commands.Write(append(command, 0))
	must(d.t, err)
	for {
		text, err := d.replies.ReadBytes(0)
		must(d.t, err)
		var message struct {
			ID     int
			Result answer
		}
		must(d.t, json.Unmarshal(text[:len(text)-1], &message))
		if message.ID == d.sent {
			return message.Result
		}
	}
}

// show opens address in a new tab, and waits until the page holds text.
func (d *devTools) show(address, text string) {
	d.t.Helper()
	tab := d.call("Target.createTarget", map[string]any{"url": address}).TargetID
	d.session = d.call("Target.attachToTarget", map[string]any{"targetId": tab, "flatten": true}).SessionID
	eventually(d.t, address+" shows "+text, func() bool {
		return strings.Contains(d.call("Runtime.evaluate", map[string]any{"expression": "document.body.textContent"}).Result.Value, text)
	})
	d.session = ""
}

// browse drives a headless Chromium that can reach only this machine. It returns the browser's
// console, and the requests that pages made, as opposed to the browser itself.
func browse(t *testing.T, drive func(*devTools)) (console string, requests []string) {
	t.Helper()
	netLog := filepath.Join(t.TempDir(), "net.json")
	// Not t.TempDir: Chromium's helpers may still be writing when it has exited.
	profile, err := os.MkdirTemp("", "chromium")
	must(t, err)
	defer func() { _ = os.RemoveAll(profile) }()
	cmd := exec.CommandContext(t.Context(), "chromium",
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--no-proxy-server",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1400,1000",
		"--user-data-dir="+profile, "--log-net-log="+netLog, "--enable-logging=stderr", "--remote-debugging-pipe")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirCommands, commands, err := os.Pipe()
	must(t, err)
	replies, theirReplies, err := os.Pipe()
	must(t, err)
	defer func() { must(t, errors.Join(commands.Close(), replies.Close())) }()
	var said bytes.Buffer
	cmd.ExtraFiles, cmd.Stderr = []*os.File{theirCommands, theirReplies}, &said
	must(t, errors.Join(cmd.Start(), theirCommands.Close(), theirReplies.Close()))

	tools := &devTools{t: t, commands: commands, replies: bufio.NewReader(replies)}
	drive(tools)
	tools.call("Browser.close", map[string]any{})
	must(t, cmd.Wait())

	text, err := os.ReadFile(netLog)
	must(t, err)
	var log struct {
		Events []struct {
			Params struct{ URL, Initiator string }
		}
	}
	must(t, json.Unmarshal(text, &log))
	for _, event := range log.Events {
		if event.Params.URL != "" && strings.HasPrefix(event.Params.Initiator, "http://127.0.0.1") {
			requests = append(requests, event.Params.URL)
		}
	}
	return said.String(), requests
}

func TestBrowserShowsARunAndCallsNobody(t *testing.T) {
	t.Parallel()
	dir := daemontest.Home(t)
	c := daemontest.Connect(t, dir)
	startWorker(t, c, &work{})
	run := runChain(t, c, "estate/a b", 3)
	endpoint, link := c.Endpoint(), c.RunURL(run.GetID(), run.GetRunID())
	signInFile, err := endpoint.SignInFile(dir, endpoint.RunsURL())
	must(t, err)

	console, requests := browse(t, func(browser *devTools) {
		browser.show(link, "Run `starter ui`")
		browser.show(signInFile, run.GetID())
		browser.show(link, "step number 2")
	})
	if len(requests) == 0 {
		t.Error("the browser logged no request")
	}
	for _, address := range requests {
		if !strings.HasPrefix(address, "http://"+endpoint.Ports.UI.Address()+"/") {
			t.Errorf("a page asked for %s", address)
		}
	}
	for line := range strings.Lines(console) {
		if strings.Contains(line, "Content Security Policy") {
			t.Errorf("a page tried something that the policy stopped: %s", line)
		}
	}
}
