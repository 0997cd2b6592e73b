//go:build linux

package standin

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	binaries  = "/opt/puppetlabs/bin/"
	caFile    = "/etc/puppetlabs/puppet/ssl/certs/ca.pem"
	buildFile = "/opt/puppetlabs/server/pe_build"
	liveConf  = "/etc/puppetlabs/enterprise/conf.d/pe.conf"
)

// host is one lab machine.
type host struct {
	name    string
	root    *os.Root // so that no symlink of the machine's leads out of it
	closers []io.Closer
	ports   map[int]io.Closer // those that are open
	listen  func(port int)

	settings   map[string]string // puppet.conf; nil until there is an agent
	extension  string            // pp_auth_role
	held       *certificate      // its request, or its certificate once collected
	collected  bool
	catalog    string // the last one applied
	version    string // of PE's services
	active     map[string]bool
	drained    bool
	hasRuntime bool
	cd         *cd4pe
}

func (h *host) short() string { return strings.TrimSuffix(h.name, "."+Domain) }

func (h *host) isCompiler() bool { return h.extension == "pe_compiler" && h.version != "" }

// server is where the agent asks first.
func (h *host) server() string {
	listed, _, _ := strings.Cut(h.settings["server_list"], ":")
	return cmp.Or(listed, h.settings["server"])
}

// read returns a file's text, or "" if there is none.
func (h *host) read(file string) string {
	content, _ := h.root.ReadFile(file[1:])
	return string(content)
}

func (h *host) isPrivate(file string) bool {
	info, err := h.root.Stat(file[1:])
	return err == nil && info.Mode().Perm() == 0o600
}

func (h *host) write(file, text string, mode os.FileMode) {
	err := errors.Join(h.root.MkdirAll(path.Dir(file[1:]), 0o755), h.root.WriteFile(file[1:], []byte(text), mode))
	require(err == nil, "cannot write %s: %v", file, err)
}

func (h *host) install(folder string, programs ...string) {
	for _, program := range programs {
		h.write(folder+program, proxy(program), 0o755)
	}
}

// servicePorts are open only while PE is installed.
var servicePorts = []int{4433, 8081, 8140, 8143}

func (h *host) open(ports ...int) {
	for _, port := range ports {
		if h.ports[port] == nil {
			h.listen(port)
		}
	}
}

func (h *host) shut(ports ...int) {
	for _, port := range ports {
		if server := h.ports[port]; server != nil {
			_ = server.Close()
			delete(h.ports, port)
		}
	}
}

func (h *host) close() {
	h.shut(slices.Collect(maps.Keys(h.ports))...)
	for _, closer := range h.closers {
		_ = closer.Close()
	}
}

// Attach takes over the running machine of this short name, in the lab that lives in folder.
func (w *World) Attach(folder, name string) error {
	pid, err := os.ReadFile(path.Join(folder, "machines", name, "pid"))
	if err != nil {
		return err
	}
	process := "/proc/" + strings.TrimSpace(string(pid))
	root, err := os.OpenRoot(process + "/root")
	if err != nil {
		return err
	}
	h := &host{name: name + "." + Domain, root: root, closers: []io.Closer{root}, ports: map[int]io.Closer{}, active: map[string]bool{}}
	h.listen = func(port int) { w.listen(h, process, port) }
	if reason := w.judged("attach", func() {
		w.hosts[h.name] = h
		h.install("/usr/local/bin/", "systemctl", "dnf", "docker", "iptables", "curl")
		commands, err := net.Listen("unix", process+"/root"+commandSocket)
		require(err == nil, "%v", err)
		h.closers = append(h.closers, commands)
		go w.serveCommands(h, commands)
		h.open(443)
		if name == Balancer {
			h.open(80, 8140)
		}
	}); reason != "" {
		return errors.New(reason)
	}
	return nil
}

// Detach lets go of a machine that is about to lose power. Its listeners would keep its address alive.
func (w *World) Detach(name string) {
	defer w.lock()()
	if h := w.hosts[name+"."+Domain]; h != nil {
		h.close()
		clear(h.active)
		delete(w.hosts, h.name)
	}
}

func (w *World) listen(h *host, process string, port int) {
	listener, err := listenInside(process, port)
	require(err == nil, "%v", err)
	if port != 80 {
		listener = tls.NewListener(listener, &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			return w.presented(h, port)
		}})
	}
	server := &http.Server{Handler: w.handler(h, port), ErrorLog: log.New(io.Discard, "", 0)}
	h.ports[port] = server
	go func() { _ = server.Serve(listener) }()
}

// listenInside opens a port in a process's network namespace.
func listenInside(process string, port int) (listener net.Listener, err error) {
	namespace, err := os.Open(process + "/ns/net")
	if err != nil {
		return nil, err
	}
	defer namespace.Close()
	ours, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return nil, err
	}
	defer ours.Close()

	runtime.LockOSThread()
	if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err != nil {
		return nil, err
	}
	listener, err = net.Listen("tcp4", fmt.Sprint(":", port))
	if err := unix.Setns(int(ours.Fd()), unix.CLONE_NEWNET); err != nil {
		return nil, err // the thread stays locked, so nothing else runs in the wrong namespace
	}
	runtime.UnlockOSThread()
	return listener, err
}
