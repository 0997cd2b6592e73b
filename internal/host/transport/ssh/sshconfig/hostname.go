package sshconfig

import (
	"cmp"
	"net"
	"net/netip"
	"strings"
)

// hostName is the name to dial, as far as the files have been read.
func (r *resolution) hostName() string {
	if r.settledName != "" {
		return r.settledName
	}
	return tokens.ReplaceAllStringFunc(cmp.Or(r.word("hostname"), "%h"), func(token string) string {
		if token == "%h" {
			return r.Host
		}
		if token != "%%" {
			r.fail(r.values["hostname"].problem("has %s, but takes only %%h; a percent sign is written %%%%", token))
		}
		return "%"
	})
}

// settleHostName fixes the name after the first pass. A later HostName has no effect.
func (r *resolution) settleHostName() {
	name := r.hostName()
	mode := r.choice("canonicalizehostname", "no", "yes", "always")
	canonicalize := mode == "yes" || mode == "always"
	r.wantsFinal = r.wantsFinal || canonicalize
	switch address, err := netip.ParseAddr(name); {
	case err == nil && strings.EqualFold(name, address.String()):
	case err == nil:
		name = address.String()
	case mode == "always", canonicalize && r.proxyJump() == "" && r.proxyCommand() == nil:
		name = r.canonical(strings.ToLower(name))
	default:
		name = strings.ToLower(name)
	}
	r.settledName = name
}

// canonical gives the name in the first of CanonicalDomains that has it.
func (r *resolution) canonical(name string) string {
	if d := r.values["canonicalizepermittedcnames"]; d != nil && !strings.EqualFold(d.arguments[0], "none") {
		r.fail(d.problem("is not supported; give the host's real name with HostName"))
		return name
	}
	var candidates []string
	switch domains := r.values["canonicaldomains"]; {
	case strings.HasSuffix(name, "."):
		candidates = []string{name}
	case strings.Count(name, ".") > r.number("canonicalizemaxdots", 1):
		return name
	case domains != nil && !strings.EqualFold(domains.arguments[0], "none"):
		for _, domain := range domains.arguments {
			candidates = append(candidates, name+"."+strings.TrimSuffix(strings.ToLower(domain), ".")+".")
		}
	}
	for _, candidate := range candidates {
		if r.config.resolves(candidate) {
			return strings.TrimSuffix(candidate, ".")
		}
	}
	if !r.flag("canonicalizefallbacklocal", true) {
		r.fail(r.values["canonicalizefallbacklocal"].problem("is off, and %s is in none of CanonicalDomains", name))
	}
	return name
}

func isInDNS(name string) bool {
	_, err := net.LookupHost(name)
	return err == nil
}
