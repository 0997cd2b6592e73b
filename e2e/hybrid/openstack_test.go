package hybrid_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

const (
	adoptedID = "7c1f0c52-9a55-4c0e-b1f3-5d3a8e6b2a90"
	imageID   = "3e0b6f1a-2c44-4b7d-9a10-6f2d8c7e5b31"
	networkID = "b2a4d9e0-51c7-4f36-8d2b-0e9c7a1f4d68"
	token     = "keystone-token"
)

// openStack stands in for as much of Keystone, Nova and Neutron as the real provider needs
// to create, import and read instances. Any other request fails the test.
type openStack struct {
	*httptest.Server
	addresses map[string]string // of the instances that exist or may be created, by name

	mu      sync.Mutex
	names   map[string]string // by id
	created []string
}

func newOpenStack(t *testing.T, adopted string, addresses map[string]string) *openStack {
	t.Helper()
	cloud := &openStack{addresses: addresses, names: map[string]string{adoptedID: adopted}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v3/auth/tokens", cloud.logIn)
	routes.HandleFunc("POST /compute/servers", cloud.create)
	routes.HandleFunc("GET /compute/servers/{id}", cloud.show)
	network := fmt.Sprintf(`{"id": %q, "name": "private", "status": "ACTIVE"}`, networkID)
	for route, answer := range map[string]string{
		"/compute/servers/{id}/tags":     `{"tags": []}`,
		"/compute/servers/{id}/metadata": `{"metadata": {}}`,
		"/compute/flavors/2":             `{"flavor": {"id": "2", "name": "m1.small"}}`,
		"/compute/images/" + imageID:     fmt.Sprintf(`{"image": {"id": %q, "name": "debian-12"}}`, imageID),
		"/network/v2.0/networks":         `{"networks": [` + network + `]}`,
	} {
		routes.HandleFunc("GET "+route, func(reply http.ResponseWriter, _ *http.Request) { fmt.Fprint(reply, answer) })
	}
	routes.HandleFunc("/", func(reply http.ResponseWriter, request *http.Request) {
		t.Errorf("OpenStack was asked to %s %s", request.Method, request.URL)
		reply.WriteHeader(http.StatusBadRequest)
	})
	cloud.Server = httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		cloud.mu.Lock()
		defer cloud.mu.Unlock()
		reply.Header().Set("Content-Type", "application/json")
		routes.ServeHTTP(reply, request)
	}))
	t.Cleanup(cloud.Close)
	return cloud
}

// openrc is the environment that points the provider here, and at no cloud of the tester's.
func (o *openStack) openrc() []string {
	return []string{
		"OS_CLOUD=", "OS_AUTH_URL=" + o.URL + "/v3", "OS_REGION_NAME=one",
		"OS_USERNAME=tester", "OS_PASSWORD=for-tests", "OS_USER_DOMAIN_NAME=Default", "OS_PROJECT_ID=tests",
	}
}

func (o *openStack) logIn(reply http.ResponseWriter, _ *http.Request) {
	service := func(kind string) string {
		return fmt.Sprintf(`{"type": %q, "endpoints": [{"interface": "public", "region": "one", "url": "%s/%[1]s"}]}`, kind, o.URL)
	}
	reply.Header().Set("X-Subject-Token", token)
	reply.WriteHeader(http.StatusCreated)
	fmt.Fprintf(reply, `{"token": {"catalog": [%s, %s]}}`, service("compute"), service("network"))
}

func (o *openStack) create(reply http.ResponseWriter, request *http.Request) {
	var body struct{ Server struct{ Name string } }
	if err := json.NewDecoder(request.Body).Decode(&body); err != nil || o.addresses[body.Server.Name] == "" {
		reply.WriteHeader(http.StatusBadRequest)
		return
	}
	id := fmt.Sprintf("00000000-0000-4000-8000-%012d", len(o.names))
	o.names[id], o.created = body.Server.Name, append(o.created, body.Server.Name)
	reply.WriteHeader(http.StatusAccepted)
	fmt.Fprintf(reply, `{"server": {"id": %q}}`, id)
}

func (o *openStack) show(reply http.ResponseWriter, request *http.Request) {
	id := request.PathValue("id")
	name, exists := o.names[id]
	if !exists {
		reply.WriteHeader(http.StatusNotFound)
		return
	}
	fmt.Fprintf(reply, `{"server": {"id": %q, "name": %q, "status": "ACTIVE", "key_name": "mine", "metadata": {},
		"image": {"id": %q}, "flavor": {"id": "2"}, "security_groups": [{"name": "default"}], "OS-EXT-AZ:availability_zone": "nova",
		"addresses": {"private": [{"addr": %q, "version": 4, "OS-EXT-IPS:type": "fixed", "OS-EXT-IPS-MAC:mac_addr": "fa:16:3e:00:00:01"}]}}}`,
		id, name, imageID, o.addresses[name])
}

// creations returns the name of every instance that was created, sorted.
func (o *openStack) creations() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Sorted(slices.Values(o.created))
}
