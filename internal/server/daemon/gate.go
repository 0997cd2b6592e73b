package daemon

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/url"

	"starter/internal/server"
)

// ownOriginOnly has the browser refuse to fetch anything from elsewhere, whatever a page asks for.
// The UI's own policy, in its HTML, further restricts scripts.
const ownOriginOnly = "default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'self'; form-action 'self'"

// gate admits only browsers that have shown the daemon's token.
type gate struct {
	endpoint server.Endpoint
	visited  func()
	next     http.Handler
}

func (g gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", ownOriginOnly)
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// Any other name is a site that has pointed its DNS here. The port is free to differ, for tunnels.
	if name := (&url.URL{Host: r.Host}).Hostname(); name != server.Host && name != "localhost" {
		http.Error(w, "This server answers only as "+server.Host+" or localhost.", http.StatusMisdirectedRequest)
		return
	}
	if query := r.URL.Query(); g.isToken(query.Get(server.TokenParameter)) {
		// Lax rather than Strict, or a link from a file or another site would arrive without it.
		http.SetCookie(w, &http.Cookie{Name: g.cookie(), Value: g.endpoint.Token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
		query.Del(server.TokenParameter)
		page := url.URL{Scheme: "http", Host: r.Host, Path: r.URL.Path, RawPath: r.URL.RawPath, RawQuery: query.Encode()}
		http.Redirect(w, r, page.String(), http.StatusSeeOther)
		return
	}
	if cookie, err := r.Cookie(g.cookie()); err != nil || !g.isToken(cookie.Value) {
		http.Error(w, "Run `starter ui` to open this page.", http.StatusForbidden)
		return
	}
	g.visited()
	g.next.ServeHTTP(w, r)
}

func (g gate) isToken(text string) bool {
	return subtle.ConstantTimeCompare([]byte(text), []byte(g.endpoint.Token)) == 1
}

// cookie is named after the port, because browsers share cookies among the ports of a host.
func (g gate) cookie() string { return fmt.Sprintf("starter-%d", g.endpoint.Ports.UI) }
