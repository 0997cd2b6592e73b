package daemon_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"starter/internal/server"
)

type reply struct {
	*http.Response
	text string
}

// request sends one request, with another Host header if host is not empty.
func request(t *testing.T, browser *http.Client, method, address, host string) reply {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader("{}"))
	require.NoError(t, err)
	r.Host = host
	response, err := browser.Do(r)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{response, string(text)}
}

func signIn(t *testing.T, endpoint server.Endpoint) *http.Client {
	t.Helper()
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	browser := &http.Client{Jar: jar}
	page := endpoint.RunURL("estate/a b", "1")
	if got := request(t, browser, http.MethodGet, endpoint.SignInURL(page), ""); got.StatusCode != http.StatusOK || got.Request.URL.String() != page {
		t.Fatalf("signing in gave %s at %s, want the page %s", got.Status, got.Request.URL, page)
	}
	return browser
}

// listeners returns the addresses on which a process listens, as Linux writes them.
func listeners(t *testing.T, pid int) []string {
	t.Helper()
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	require.NoError(t, err)
	open := map[string]bool{}
	for _, descriptor := range descriptors {
		if target, err := os.Readlink(descriptor); err == nil {
			open[target] = true
		}
	}
	const listening = "0A"
	found := map[string]bool{}
	tables, err := filepath.Glob(fmt.Sprintf("/proc/%d/net/tcp*", pid))
	require.NoError(t, err)
	for _, table := range tables {
		text, err := os.ReadFile(table)
		require.NoError(t, err)
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); fields[3] == listening && open["socket:["+fields[9]+"]"] {
				found[fields[1]] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func TestOnlyTheOwnerGetsIn(t *testing.T) {
	t.Parallel()
	dir := newHome(t)
	c := connect(t, dir)
	endpoint := c.Endpoint()
	ports := endpoint.Ports
	services := []server.Port{ports.Frontend, ports.History, ports.Matching, ports.Worker}

	t.Run("five ports, all on loopback", func(t *testing.T) {
		var want []string
		for _, port := range append(services, ports.UI) {
			want = append(want, fmt.Sprintf("0100007F:%04X", port))
		}
		slices.Sort(want)
		if got := listeners(t, endpoint.PID); !slices.Equal(got, want) {
			t.Errorf("the daemon listens on %v, want %v", got, want)
		}
	})

	t.Run("gRPC needs this folder's certificate", func(t *testing.T) {
		own, err := server.FolderOf(dir).ClientTLS()
		require.NoError(t, err)
		otherDir := newHome(t)
		connect(t, otherDir)
		other, err := server.FolderOf(otherDir).ClientTLS()
		require.NoError(t, err)
		anonymous, stranger := own.Clone(), own.Clone()
		anonymous.Certificates = nil
		stranger.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &other.Certificates[0], nil }
		for _, port := range services {
			for name, identity := range map[string]credentials.TransportCredentials{
				"the owner":        credentials.NewTLS(own),
				"plain text":       insecure.NewCredentials(),
				"no certificate":   credentials.NewTLS(anonymous),
				"another folder's": credentials.NewTLS(stranger),
			} {
				conn, err := grpc.NewClient(port.Address(), grpc.WithTransportCredentials(identity), grpc.WithNoProxy())
				require.NoError(t, err)
				_, err = health.NewHealthClient(conn).Check(t.Context(), &health.HealthCheckRequest{})
				require.NoError(t, conn.Close())
				if (err == nil) != (name == "the owner") {
					t.Errorf("port %d answered %s with %v", port, name, err)
				}
			}
		}
	})

	site := "http://" + ports.UI.Address()
	t.Run("the UI needs the token", func(t *testing.T) {
		jar, err := cookiejar.New(nil)
		require.NoError(t, err)
		jar.SetCookies(&url.URL{Scheme: "http", Host: ports.UI.Address()}, []*http.Cookie{{Name: fmt.Sprintf("starter-%d", ports.UI), Value: "stale"}})
		for _, browser := range []*http.Client{{}, {Jar: jar}} {
			for _, path := range []string{"/", "/?token=", "/?token=wrong", "/favicon.ico", "/render", "/api/v1/settings", "/api/v1/namespaces"} {
				if got := request(t, browser, http.MethodGet, site+path, ""); got.StatusCode != http.StatusForbidden || got.text != "Run `starter ui` to open this page.\n" {
					t.Errorf("%s gave %s: %s", path, got.Status, got.text)
				}
			}
		}
		if link := c.RunURL("a", "b"); strings.Contains(link, endpoint.Token) {
			t.Errorf("the link %s holds the token", link)
		}
	})

	t.Run("the UI checks the Host header", func(t *testing.T) {
		once := &http.Client{Timeout: time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		for host, want := range map[string]int{
			"localhost":              http.StatusSeeOther,
			"site.invalid":           http.StatusMisdirectedRequest,
			"localhost.site.invalid": http.StatusMisdirectedRequest,
		} {
			if got := request(t, once, http.MethodGet, endpoint.SignInURL(endpoint.RunsURL()), net.JoinHostPort(host, "8080")); got.StatusCode != want {
				t.Errorf("Host %s gave %s, want %d", host, got.Status, want)
			}
		}
	})

	t.Run("the UI reads and cannot write", func(t *testing.T) {
		browser := signIn(t, endpoint)
		// The second id makes the path look like a query's, which the UI's own filter lets through.
		for _, id := range []string{"plain", "a/query/b"} {
			_, err := c.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: id, TaskQueue: queue}, chain, 1)
			require.NoError(t, err)
			address := site + "/api/v1/namespaces/default/workflows/" + url.PathEscape(url.PathEscape(id))
			if got := request(t, browser, http.MethodPost, address+"/terminate", ""); !strings.Contains(got.text, "read-only") {
				t.Errorf("terminating %s gave %s: %s", id, got.Status, got.text)
			}
			described, err := c.DescribeWorkflowExecution(t.Context(), id, "")
			require.NoError(t, err)
			if status := described.GetWorkflowExecutionInfo().GetStatus(); status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
				t.Errorf("%s is %s", id, status)
			}
		}
		if got := request(t, browser, http.MethodGet, site+"/api/v1/namespaces/default/workflows/plain", ""); !strings.Contains(got.text, "RUNNING") {
			t.Errorf("reading gave %s: %s", got.Status, got.text)
		}
	})

	t.Run("every file is private", func(t *testing.T) {
		require.NoError(t, filepath.Walk(dir.Path(), func(path string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has mode %s", path, info.Mode())
			}
			return err
		}))
	})
}
