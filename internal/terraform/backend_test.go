package terraform

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"starter/internal/base/pathname"
	"starter/internal/terraform/tfstate"
	"starter/internal/testkit/pgtest"
)

// stateServer is the other end of Terraform's http backend.
type stateServer struct {
	sync.Mutex
	url         string
	state, lock []byte
	readOnly    bool
	// busyOnce refuses every other request for the lock, as if somebody else had it for a moment.
	busyOnce     bool
	lockRequests int
	password     string
}

func newStateServer(t *testing.T) *stateServer {
	s := &stateServer{password: "hunter2"}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *stateServer) with(change func()) {
	s.Lock()
	defer s.Unlock()
	change()
}

func (s *stateServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.Lock()
	defer s.Unlock()
	if r.Method == "LOCK" {
		s.lockRequests++
	}
	switch _, password, _ := r.BasicAuth(); {
	case password != s.password:
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method == "LOCK" && s.busyOnce && s.lockRequests%2 == 1:
		w.WriteHeader(http.StatusLocked)
		_, _ = io.WriteString(w, `{"ID": "brief"}`)
	case r.Method == "LOCK" && s.lock != nil:
		w.WriteHeader(http.StatusLocked)
		_, _ = w.Write(s.lock)
	case r.Method == "LOCK":
		s.lock = body
	case r.Method == "UNLOCK":
		s.lock = nil
	case r.Method == http.MethodPost && s.readOnly:
		w.WriteHeader(http.StatusForbidden)
	case r.Method == http.MethodPost:
		s.state = body
	case s.state == nil:
		w.WriteHeader(http.StatusNotFound)
	default:
		_, _ = w.Write(s.state)
	}
}

func (s *stateServer) settings() map[string]string {
	return map[string]string{"address": s.url, "lock_address": s.url, "unlock_address": s.url, "username": "u", "password": s.password, "retry_max": "0"}
}

func (s *stateServer) block() string {
	return "terraform {\nbackend \"http\" {\n" + s.attributes() + "}\n}\n"
}

func (s *stateServer) attributes() string {
	var text strings.Builder
	for name, setting := range s.settings() {
		fmt.Fprintf(&text, "%s = %q\n", name, setting)
	}
	return text.String()
}

const (
	partialHTTP = "terraform {\nbackend \"http\" {}\n}\n"
	leftover    = `{"version": 4, "terraform_version": "1.5.0", "serial": 9, "lineage": "old", "resources": [{"mode": "managed", "type": "terraform_data",
"name": "machine", "provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [{"attributes": {"id": "x", "output": {"ip": "192.0.2.99"}}}]}]}`
)

func TestRemoteState(t *testing.T) {
	withBoth(t, machines+partialHTTP, func(p project) {
		server := newStateServer(p.T)
		job := p.job(nil)
		job.BackendConfig = server.settings()
		_, err := p.hosts(job.Source)
		if !errors.Is(err, tfstate.ErrNone) {
			p.Fatalf("before any apply: %v", err)
		}
		p.apply(job)
		p.wantHosts(job.Source, "192.0.2.1")
		p.wantNowhere("hunter2", job.Folder)
		p.wantNowhere("hunter2", p.dir)
		if logged, _ := os.ReadFile(callLog); strings.Contains(string(logged), "hunter2") {
			p.Errorf("a backend setting was on a command line:\n%s", logged)
		}

		// A teammate's checkout was never initialised, has an old local state, and lacks a provider that the state names.
		server.with(func() {
			server.state = []byte(strings.Replace(string(server.state), "terraform.io/builtin/terraform", "example.invalid/absent/terraform", 1))
		})
		checkout := newProject(p.T, p.extension, machines+server.block())
		checkout.write(stateFile, leftover)
		checkout.wantHosts(Source{Dir: checkout.dir}, "192.0.2.1")
		if pathname.Exists(filepath.Join(checkout.dir, ".terraform")) {
			p.Error("reading the state initialised the folder")
		}
		_, err = checkout.job(nil).Plan(p.Context())
		p.wantError(err, "init -migrate-state")

		job.BackendConfig["pasword"] = "hunter3"
		_, err = p.hosts(job.Source)
		p.wantError(err, "pasword")
		if strings.Contains(err.Error(), "hunter") {
			p.Errorf("the error quotes a setting: %v", err)
		}
	})
}

func TestBackendThatTheUserInitialised(t *testing.T) {
	withBoth(t, machines+partialHTTP, func(p project) {
		server := newStateServer(p.T)
		p.write("backend.hcl", server.attributes())
		p.byHand("init", "-backend-config=backend.hcl")
		p.write(stateFile, leftover)
		p.apply(p.job(nil))
		p.wantHosts(Source{Dir: p.dir}, "192.0.2.1")
		_, err := p.hosts(Source{Dir: p.dir, State: ".terraform/terraform.tfstate"})
		p.wantError(err, `points to the "http" backend`)

		const foreign = `{"ID": "0a1b2c3d", "Who": "somebody@elsewhere", "Operation": "OperationTypeApply"}`
		server.with(func() { server.lock = []byte(foreign) })
		_, err = p.job(nil).Plan(p.Context())
		p.wantError(err, "Error acquiring the state lock", "force-unlock 0a1b2c3d")
		server.with(func() {
			if string(server.lock) != foreign {
				p.Error("somebody else's lock was broken")
			}
			server.lock, server.readOnly = nil, true
		})

		job := p.job(ips("192.0.2.1", "192.0.2.2"))
		p.plan(job)
		p.wantError(job.Apply(p.Context()), "state push errored.tfstate")
		require.NoError(p, job.Discard())
		_, err = p.job(nil).Plan(p.Context())
		p.wantError(err, "state push errored.tfstate")
		if !strings.Contains(p.read("errored.tfstate"), "192.0.2.2") {
			p.Error("the unsaved state was lost")
		}
	})
}

func TestEncryptedState(t *testing.T) {
	t.Setenv("TF_VAR_passphrase", "correct horse battery staple")
	p := newProject(t, ".tofu", machines+`
variable "passphrase" {}
terraform {
  encryption {
    key_provider "pbkdf2" "k" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
  }
}`)
	p.apply(p.job(nil))
	p.wantHosts(Source{Dir: p.dir}, "192.0.2.1")
	_, err := p.hosts(Source{Dir: p.dir, State: stateFile})
	p.wantError(err, "encrypted by OpenTofu")
}

func TestPostgresWorkspaces(t *testing.T) {
	withBoth(t, machines+"terraform {\nbackend \"pg\" {}\n}\n", func(p project) {
		settings := map[string]string{"conn_str": pgtest.Start(p, "terraform", "hunter2").URL}
		job := p.job(ips("192.0.2.7"))
		job.BackendConfig, job.Workspace = settings, "blue"
		p.apply(job)
		p.wantHosts(job.Source, "192.0.2.7")
		_, err := p.hosts(Source{Dir: p.dir, BackendConfig: settings, Workspace: "bleu"})
		p.wantError(err, "no Terraform state yet", "workspace bleu")
		p.write("backend.hcl", fmt.Sprintf("conn_str = %q\n", settings["conn_str"]))
		p.byHand("init", "-backend-config=backend.hcl")
		if listed := p.byHand("workspace", "list"); !strings.Contains(listed, "* default") || !strings.Contains(listed, "blue") || strings.Contains(listed, "bleu") {
			p.Errorf("workspaces:\n%s", listed)
		}
	})
}
