//go:build linux

package standin

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const agentClass = "puppet_enterprise::profile::agent"

// group is a node group of the classifier.
type group struct {
	ID         string                         `json:"id"`
	Name       string                         `json:"name"`
	Rule       []any                          `json:"rule"`
	Classes    map[string]map[string][]string `json:"classes"`
	ConfigData map[string]map[string]string   `json:"config_data,omitempty"`
}

func defaultGroups(primary string) []*group {
	return []*group{
		{ID: rand.Text(), Name: "All Nodes", Classes: map[string]map[string][]string{}},
		{ID: rand.Text(), Name: "PE Master", Classes: map[string]map[string][]string{"pe_repo": {}}},
		{ID: rand.Text(), Name: "PE Agent", Classes: map[string]map[string][]string{agentClass: {}}},
		{ID: rand.Text(), Name: "PE Infrastructure Agent", Rule: []any{"or"}, Classes: map[string]map[string][]string{agentClass: {"server_list": {primary + ":8140"}}}},
	}
}

func (pe *installation) group(name string) *group {
	return pe.groups[slices.IndexFunc(pe.groups, func(g *group) bool { return g.Name == name })]
}

func (g *group) pins(h *host) bool {
	return strings.Contains(fmt.Sprint(g.Rule), "[= name "+h.name+"]")
}

type role struct {
	ID          int                 `json:"id"`
	Name        string              `json:"display_name"`
	Description string              `json:"description"`
	Users       []string            `json:"user_ids"`
	Groups      []string            `json:"group_ids"`
	Permissions []map[string]string `json:"permissions"`
}

// request is one call of an API.
type request struct {
	*World
	*http.Request
	host  *host
	body  string
	reply http.ResponseWriter
}

// decode refuses a body that has a field which into lacks.
func (r request) decode(into any) {
	require(r.Header.Get("Content-Type") == "application/json", "the body is not marked as JSON")
	decoder := json.NewDecoder(strings.NewReader(r.body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	require(err == nil, "wrong body: %v", err)
}

func (r request) answer(document any) { _ = json.NewEncoder(r.reply).Encode(document) }

// presented returns the certificate that a port shows. The balancer passes TLS through.
func (w *World) presented(h *host, port int) (*tls.Certificate, error) {
	defer w.lock()()
	if h.short() == Balancer {
		h = w.backend()
	}
	switch {
	case h != nil && port == 443 && h.cd != nil && h.cd.installed:
		return h.cd.certificate.forTLS(), nil
	case h != nil && port != 443 && h.version != "":
		return h.held.forTLS(), nil
	}
	return nil, errors.New("nothing is listening")
}

func (w *World) handler(h *host, port int) http.HandlerFunc {
	return func(reply http.ResponseWriter, incoming *http.Request) {
		body, _ := io.ReadAll(incoming.Body)
		r := request{World: w, Request: incoming, host: h, body: string(body), reply: reply}
		route := fmt.Sprint(r.Method, " ", port, r.URL.Path)
		if reason := w.judged(h.short()+": "+route, func() { r.serve(port, route) }); reason != "" {
			http.Error(reply, reason, http.StatusBadRequest)
		}
	}
}

func (r request) serve(port int, route string) {
	if port == 80 {
		match := regexp.MustCompile(`^/([\d.]+)/puppet-enterprise-([\d.]+)-el-9-x86_64\.tar\.gz$`).FindStringSubmatch(r.URL.Path)
		require(match != nil && match[1] == match[2], "there is no such release")
		_, _ = r.reply.Write(tarball(match[1]))
		return
	}
	if port == 443 {
		r.serveCD4PE()
		return
	}
	if r.host.short() == Balancer {
		r.host = r.backend()
	}
	pe := r.pe
	if r.URL.Path == "/status/v1/simple" {
		service := map[int]string{8140: "pe-puppetserver", 8081: "pe-puppetdb", 4433: "pe-console-services", 8143: "pe-orchestration-services"}[port]
		if !r.host.active[service] || r.host == pe.primary && pe.busy != "" {
			http.Error(r.reply, "starting", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(r.reply, "running")
		return
	}
	pe.requireIdle()
	if route == "GET 8140/packages/current/install.bash" {
		_, _ = io.WriteString(r.reply, proxy("install.bash"))
		return
	}
	require(r.host == pe.primary, "this is not the primary")
	switch route {
	case "POST 4433/rbac-api/v1/auth/token":
		r.logIn()
	case "POST 4433/rbac-api/v2/auth/token/authenticate":
		var body struct{ Token string }
		if r.decode(&body); !slices.Contains(pe.tokens, body.Token) {
			r.reply.WriteHeader(http.StatusForbidden)
		}
	default:
		require(slices.Contains(pe.tokens, r.Header.Get("X-Authentication")), "the token is missing or has expired")
		r.serveAdmin(route)
	}
}

func (r request) logIn() {
	var body struct{ Login, Password, Lifetime string }
	r.decode(&body)
	require(body.Password != "" && r.pe.passwords[body.Login] == body.Password, "wrong password")
	token := rand.Text()
	r.pe.tokens, r.secrets = append(r.pe.tokens, token), append(r.secrets, token)
	r.answer(map[string]string{"token": token})
}

func (r request) serveAdmin(route string) {
	pe := r.pe
	switch route {
	case "GET 4433/classifier-api/v1/groups":
		r.answer(pe.groups)
	case "GET 4433/rbac-api/v1/roles":
		r.answer(pe.roles)
	case "POST 4433/rbac-api/v1/roles":
		added := role{ID: len(pe.roles) + 1}
		r.decode(&added)
		require(len(added.Permissions) > 0, "the role permits nothing")
		if r.create(slices.ContainsFunc(pe.roles, func(old role) bool { return old.Name == added.Name })) {
			pe.roles = append(pe.roles, added)
		}
	case "POST 4433/rbac-api/v1/users":
		var user struct {
			Login, Email, Password string
			Name                   string `json:"display_name"`
			Roles                  []int  `json:"role_ids"`
		}
		r.decode(&user)
		require(len(user.Roles) == 1 && user.Roles[0] == len(pe.roles), "there is no such role")
		if r.create(pe.passwords[user.Login] != "") {
			pe.passwords[user.Login], r.secrets = user.Password, append(r.secrets, user.Password)
		}
	case "POST 8143/orchestrator/v1/inventory":
		var body struct{ Nodes []string }
		r.decode(&body)
		var items []map[string]any
		for _, name := range body.Nodes {
			items = append(items, map[string]any{"name": name, "connected": pe.isConnected(r.hosts[name])})
		}
		r.answer(map[string]any{"items": items})
	default:
		r.editGroup(route)
	}
}

// create answers a request to create something, and reports whether to.
func (r request) create(exists bool) bool {
	if exists {
		r.reply.WriteHeader(http.StatusConflict)
		return false
	}
	r.reply.WriteHeader(http.StatusCreated)
	r.changed("add to RBAC", r.host)
	return true
}

func (r request) editGroup(route string) {
	route, pin := strings.CutSuffix(route, "/pin")
	i := slices.IndexFunc(r.pe.groups, func(g *group) bool { return route == "POST 4433/classifier-api/v1/groups/"+g.ID })
	require(i >= 0, "there is no such API or group")
	edited, changes := r.pe.groups[i], group{}
	r.changed("classify", r.host)
	if pin {
		var body struct{ Nodes []string }
		r.decode(&body)
		for _, name := range body.Nodes {
			edited.Rule = append(edited.Rule, []string{"=", "name", name})
		}
		r.reply.WriteHeader(http.StatusNoContent)
		return
	}
	r.decode(&changes)
	for class, parameters := range changes.Classes {
		require(edited.Classes[class] != nil, "%s does not have the class %s", edited.Name, class)
		maps.Copy(edited.Classes[class], parameters)
	}
	if changes.ConfigData != nil {
		edited.ConfigData = changes.ConfigData
	}
	r.answer(edited)
}
