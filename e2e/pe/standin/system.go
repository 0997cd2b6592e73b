//go:build linux

package standin

import (
	"regexp"
	"slices"
	"strings"
)

// The lab has no systemd, packet filter or package mirror, so those are imitated too.

func (c *call) systemctl() {
	h, verb := c.host, strings.Fields(c.args[0])[0]
	for unit := range strings.FieldsSeq(c.args[1]) {
		active, known := h.active[unit]
		switch {
		case verb == "is-active":
			if !active {
				c.exit = 3
			}
		case !known:
			c.output, c.exit = "Unit "+unit+".service not loaded.\n", 5
		case verb == "enable":
			require(h.collected, "an agent with no certificate must not run on its own")
			h.active[unit] = true
		case verb == "restart" && unit == "pe-puppetserver":
			c.requireSpared()
			h.active[unit] = false
			c.work(RestartServer, h)
			h.active[unit] = true
		case verb == "restart":
			h.active[unit] = true
		default:
			if unit == "pe-puppetserver" {
				c.requireSpared()
			}
			h.active[unit] = false
		}
	}
}

func (c *call) requireSpared() {
	require(c.host.drained, "the balancer still sends agents to this compiler")
	require(c.backend() != nil, "no other compiler is serving")
}

func (c *call) iptables() {
	if c.args[0] != "I" && !c.host.drained {
		c.exit = 1
	}
	if c.args[0] != "C" {
		c.host.drained = c.args[0] == "I"
	}
}

// backend returns where the balancer's name leads, or nil if that is nowhere.
func (w *World) backend() *host {
	if w.pe == nil {
		return nil
	}
	compilers := w.compilers()
	if len(compilers) == 0 {
		return w.pe.primary
	}
	if i := slices.IndexFunc(compilers, func(h *host) bool { return h.active["pe-puppetserver"] && !h.drained }); i >= 0 {
		return compilers[i]
	}
	return nil
}

func (c *call) installPackage() {
	switch name := c.args[0]; {
	case strings.HasSuffix(name, "/puppet-tools-release-el-9.noarch.rpm"):
		c.host.write("/etc/yum.repos.d/puppet-tools.repo", name, 0o644)
	case name == "puppet-bolt":
		require(c.host.read("/etc/yum.repos.d/puppet-tools.repo") != "", "no repository has Bolt")
		c.host.install(binaries, "bolt")
		c.changed("install Bolt", c.host)
	default:
		require(name == "podman-docker", "there is no such package")
		c.work(InstallRuntime, c.host)
		c.host.hasRuntime = true
	}
}

func (c *call) docker() {
	if !c.host.hasRuntime {
		c.exit = 127
	}
}

// curl is the real one, once its flags have passed: a server cannot see that a client checks nothing.
func (c *call) curl() {
	require(!regexp.MustCompile(`(^| )(-[a-zA-Z]*k[a-zA-Z]*|--insecure)( |$)`).MatchString(c.args[0]), "TLS is not verified")
	c.epilogue = `exec /usr/bin/curl "$@"`
}
