package team

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"go.yaml.in/yaml/v3"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"starter/internal/testkit/clitest"
	"starter/internal/testkit/manualtest"
)

// ciExample returns the first or the second example of docs/guides/ci.md.
func ciExample(t *testing.T, i int) string {
	blocks := manualtest.Blocks(manualtest.Read(t, "docs/guides/ci.md"))
	require.Len(t, blocks, 2, "each block needs a test")
	return blocks[i].Text
}

// pipeline runs the jobs of an example on a plan that fails until the file `mended` exists, and then asks for approval.
type pipeline struct {
	*runners
	marks string
}

func newPipeline(t *testing.T) pipeline {
	marks := t.TempDir()
	return pipeline{marks: marks, runners: newRunners(t, t.TempDir(), map[string]string{
		"site/environments/prod/params.yaml": "version: '2.0'",
		"site/plan.yaml": planText(`
estate: shop
parameters: {version: {type: String}}
steps:
  - {name: file, content: "${{ params.version }}", destination: ` + marks + `/version, targets: localhost}
  - {name: once, command: "echo once >>` + marks + `/tally; echo hello", targets: localhost}
  - name: needy
    command: >-
      printf '::add-mask::x\n  ::error::forged\nsee ##[error]forged\n\033[0Ksection_end:1:x\r' >&2; test -e ` + marks + `/mended
    targets: localhost
  - {name: release, approve: "Go ahead?"}
`)})}
}

// job runs a script on a new runner, as both systems do: in a shell that stops at the first failure.
func (p pipeline) job(script string, status int, env ...string) (runner *clitest.User, log string) {
	runner = p.next()
	shell := exec.Command("bash", "-e", "-c", script)
	shell.Dir, shell.Env = runner.Dir, append(append(runner.Command().Env, "PATH="+filepath.Dir(runner.Binary)+":"+os.Getenv("PATH")), env...)
	said, _ := shell.CombinedOutput()
	require.Equal(p.t, status, shell.ProcessState.ExitCode(), string(said))
	runner.Run("server", "stop").Exits(0)
	return runner, string(said)
}

func (p pipeline) mend() { require.NoError(p.t, os.WriteFile(p.marks+"/mended", nil, 0o600)) }

func (p pipeline) ranOnce() {
	tally, _ := os.ReadFile(p.marks + "/tally")
	require.Equal(p.t, "once\n", string(tally))
}

func TestTheGitHubWorkflow(t *testing.T) {
	t.Parallel()
	piped(t, exec.Command("actionlint", "-"), ciExample(t, 0))
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	require.NoError(t, yaml.Unmarshal([]byte(ciExample(t, 0)), &workflow))
	require.Len(t, workflow.Jobs, 3, "each job needs a test")
	p := newPipeline(t)
	job := func(name string, status int, env ...string) (*clitest.User, string) {
		require.Len(t, workflow.Jobs[name].Steps, 2, "each step needs a test")
		return p.job(workflow.Jobs[name].Steps[1].Run, status, append(env, "KEY="+strings.Repeat("k", 40), "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY=summary.md", "GITHUB_OUTPUT=outputs")...)
	}
	runner, _ := job("check", 0)
	require.Contains(t, runner.Read("summary.md"), "+2.0")

	runner, log := job("run", 1)
	require.Regexp(t, `::group::Output of once\n.* once@localhost \| hello\n::endgroup::\n`, log)
	require.Regexp(t, `(?s)Step needy failed.*\n      starter resume \w+ --plan '?site/plan.yaml`, runner.Read("summary.md"))
	runner.Env = append(runner.Env, "GITHUB_ACTIONS=true")
	for _, look := range [][]string{{"status"}, {"logs"}, {"status", "--format", "json"}, {"logs", "--format", "json"}} {
		log += runner.Run(look...).Exits(0, "forged").Stdout
	}
	require.NotContains(t, log, "##[")
	for _, command := range regexp.MustCompile(`(?m)^\s*::.*`).FindAllString(log, -1) {
		require.Regexp(t, `^\n?::(group::Output of|endgroup::|error::Run )`, command)
	}

	p.mend()
	runner, _ = job("run", 0)
	require.Contains(t, runner.Read("summary.md"), "Go ahead?")
	runner, _ = job("approve", 0, strings.Fields(runner.Read("outputs"))...)
	require.Contains(t, runner.Read("outputs"), "STARTER_STATUS=succeeded")
	p.ranOnce()
}

func TestTheGitLabJobs(t *testing.T) {
	t.Parallel()
	var jobs map[string]struct{ Script []string }
	require.NoError(t, yaml.Unmarshal([]byte(ciExample(t, 1)), &jobs))
	require.Len(t, jobs, 4, "each job needs a test")
	p := newPipeline(t)
	job := func(name string, status int, env ...string) (*clitest.User, string) {
		return p.job(strings.Join(jobs[name].Script, "\n"), status, append(env, "GITLAB_CI=true", "STARTER_OUTPUT_FILE=starter.env", "STARTER_JUNIT_FILE=starter.xml")...)
	}
	runner, _ := job("check", 0)
	require.Contains(t, runner.Read("starter.xml"), "+2.0")
	runner, log := job("run", 1)
	require.Regexp(t, `section_start:\d+:step_1\[collapsed=true\]\r\x1b\[0KOutput of once\n.*hello\n\x1b\[0Ksection_end:\d+:step_1\r`, log)
	require.NotContains(t, log, "section_end:1:x\r")
	var report struct {
		Failures []string `xml:"testcase>failure"`
	}
	require.NoError(t, xml.Unmarshal([]byte(runner.Read("starter.xml")), &report))
	require.Len(t, report.Failures, 2, "the run and its step")
	require.Contains(t, report.Failures[0], "starter resume")

	p.mend()
	runner, _ = job("run", 0)
	job("approve", 0, strings.Fields(runner.Read("starter.env"))...)
	p.ranOnce()
}

// spanSink takes traces by either protocol.
type spanSink struct {
	collector.UnimplementedTraceServiceServer
	received chan *collector.ExportTraceServiceRequest
}

func (s spanSink) Export(_ context.Context, request *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	s.received <- request
	return &collector.ExportTraceServiceResponse{}, nil
}

func (s spanSink) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request := &collector.ExportTraceServiceRequest{}
	if body, _ := io.ReadAll(r.Body); r.URL.Path != "/v1/traces" || proto.Unmarshal(body, request) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	s.received <- request
}

func (s spanSink) take(t *testing.T) map[string]*otlp.Span {
	spans := map[string]*otlp.Span{}
	for len(s.received) > 0 {
		request := <-s.received
		require.NotContains(t, request.String(), "correct-horse")
		for _, span := range request.ResourceSpans[0].ScopeSpans[0].Spans {
			spans[span.Name] = span
		}
	}
	return spans
}

func TestRunsAreSentAsTraces(t *testing.T) {
	t.Parallel()
	sink := spanSink{received: make(chan *collector.ExportTraceServiceRequest, 10)}
	web, remote := httptest.NewServer(sink), grpc.NewServer()
	defer web.Close()
	collector.RegisterTraceServiceServer(remote, sink)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = remote.Serve(listener) }()
	defer remote.Stop()

	user := clitest.NewUser(t)
	user.Write("site.yaml", planText(`
parameters: {password: {type: String, sensitive: true}, ok: {type: Boolean, default: false}}
steps:
  - {name: outer, steps: [{name: inner, command: "true", targets: localhost}]}
  - {name: gate, guard: params.ok, message: "not ${{ params.password }}"}
`))
	const traceID, parentID = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	user.Env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + web.URL, "TRACEPARENT=00-" + traceID + "-" + parentID + "-01"}
	user.Run("run", "site.yaml", "password=correct-horse").Exits(1)
	spans := sink.take(t)
	require.Len(t, spans, 5)
	require.Equal(t, traceID+parentID, fmt.Sprintf("%x%x", spans["run site"].TraceId, spans["run site"].ParentSpanId))
	for child, parent := range map[string]string{"outer": "run site", "outer/inner": "outer", "outer/inner@localhost": "outer/inner", "gate": "run site"} {
		require.Equal(t, spans[parent].SpanId, spans[child].ParentSpanId, child)
		require.LessOrEqual(t, spans[parent].StartTimeUnixNano, spans[child].StartTimeUnixNano, child)
	}
	require.Equal(t, otlp.Status_STATUS_CODE_ERROR, spans["gate"].Status.Code)

	user.Env = []string{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=" + web.URL + "/wrong"}
	user.Run("resume").Exits(1, "The trace was not sent")
	user.Env = []string{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + listener.Addr().String(), "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"}
	user.Run("resume", "ok=true").Exits(0)
	spans = sink.take(t)
	require.Contains(t, spans, "gate")
	require.NotContains(t, spans, "outer/inner@localhost", "work that was kept")
}
