//go:build linux

package standin

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"strings"
	"time"
)

// certificate is a request, and once it is signed a real X.509 certificate.
type certificate struct {
	names  []string // the certname first
	role   string   // pp_auth_role
	key    *ecdsa.PrivateKey
	signed *x509.Certificate
}

func newRequest(names ...string) *certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require(err == nil, "%v", err)
	return &certificate{names: names, key: key}
}

// signBy signs it; by itself, it becomes an authority.
func (c *certificate) signBy(authority *certificate) *certificate {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: c.names[0]}, DNSNames: c.names, IsCA: c == authority, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	parent := authority.signed
	if c == authority {
		parent = template
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, c.key.Public(), authority.key)
	require(err == nil, "%v", err)
	c.signed, err = x509.ParseCertificate(der)
	require(err == nil, "%v", err)
	return c
}

func newAuthority(name string) *certificate {
	authority := newRequest(name)
	return authority.signBy(authority)
}

func (c *certificate) pem() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.signed.Raw}))
}

func (c *certificate) forTLS() *tls.Certificate {
	return &tls.Certificate{Certificate: [][]byte{c.signed.Raw}, PrivateKey: c.key}
}

// fingerprint is that of the certificate or else of the request, which differ.
func (c *certificate) fingerprint(ofCertificate bool) string {
	content, _ := c.key.PublicKey.Bytes() // never fails for a generated key
	if ofCertificate {
		content = c.signed.Raw
	}
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(content)), " ", ":")
}

func (h *host) certificateFile() string { return "/etc/puppetlabs/puppet/ssl/certs/" + h.name + ".pem" }

func (h *host) keep(signed *certificate) {
	h.held, h.collected = signed, true
	h.write(h.certificateFile(), signed.pem(), 0o644)
}

func (pe *installation) trusts(h *host) bool { return h.collected && pe.certificates[h.name] == h.held }

func (c *call) fingerprint() {
	if c.host.held == nil {
		c.output, c.exit = "Fingerprint asked but neither the certificate, nor the certificate request have been issued\n", 1
		return
	}
	c.output = "(SHA256) " + c.host.held.fingerprint(c.host.collected) + "\n"
}

func (c *call) cleanHost() {
	require(!c.reachServer().trusts(c.host), "the certificate must be cleaned from the CA first")
	c.host.held, c.host.collected = nil, false
	_ = c.host.root.Remove(c.host.certificateFile()[1:]) // there may be none
}

func (c *call) submitRequest() {
	pe, h := c.reachServer(), c.host
	require(pe.certificates[h.name] == nil, "the CA already has a request or a certificate of this name")
	h.held = newRequest(append([]string{h.name}, strings.Fields(strings.ReplaceAll(h.settings["dns_alt_names"], ",", " "))...)...)
	h.held.role, pe.certificates[h.name] = h.extension, h.held
	c.changed("request a certificate", h)
}

func (c *call) collect() {
	pe, h := c.reachServer(), c.host
	require(h.held != nil && pe.certificates[h.name] == h.held && h.held.signed != nil, "its certificate is not signed")
	h.keep(h.held)
}

func (c *call) listCertificate() {
	known := c.onPrimary().certificates[c.args[0]]
	if known == nil {
		c.printJSON(map[string][]string{"missing": c.args})
		c.exit = 1
		return
	}
	entry := struct {
		Name        string            `json:"name"`
		State       string            `json:"state"`
		Fingerprint string            `json:"fingerprint"`
		AltNames    []string          `json:"subject_alt_names"`
		Extensions  map[string]string `json:"authorization_extensions"`
	}{Name: c.args[0], State: "requested", Fingerprint: known.fingerprint(known.signed != nil), Extensions: map[string]string{}}
	if known.role != "" {
		entry.Extensions["pp_auth_role"] = known.role
	}
	if known.signed != nil {
		entry.State = "signed"
	}
	for _, name := range known.names {
		entry.AltNames = append(entry.AltNames, "DNS:"+name)
	}
	c.printJSON(map[string][]any{entry.State: {entry}})
}

func (c *call) sign() {
	pe := c.onPrimary()
	request := pe.certificates[c.args[0]]
	require(request != nil && request.signed == nil, "no such request is waiting")
	request.signBy(pe.authority)
	c.changes = append(c.changes, Change{Sign, strings.TrimSuffix(c.args[0], "."+Domain)})
}

func (c *call) cleanCertificate() {
	pe := c.onPrimary()
	require(pe.certificates[c.args[0]] != nil && c.args[0] != c.host.name, "there is no such certificate to clean")
	delete(pe.certificates, c.args[0])
	c.changed("revoke a certificate", c.host)
}
