package sshconfig

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// A Query is what would stand on ssh's command line. What it sets wins over the files.
type Query struct {
	Host, User, ProxyJump string
	Port                  int
	LocalUser             string
}

// Settings are the keywords that matter here, with defaults applied and tokens expanded.
type Settings struct {
	HostName, User          string
	Port                    int
	Network                 string // "tcp", "tcp4" or "tcp6"
	BindAddress             string
	ConnectTimeout          time.Duration
	ProxyJump, ProxyCommand string // at most one is set

	IdentityFiles, CertificateFiles []string
	DefaultIdentities               bool // no IdentityFile applies
	IdentitiesOnly, BatchMode       bool
	Agent                           string // a socket's path
	// Methods are the ways to log in that are allowed, among "publickey", "keyboard-interactive" and "password".
	Methods        []string
	MethodsOrdered bool // by PreferredAuthentications
	// LoginNotes name the lines that may explain a failed login.
	LoginNotes []string

	HostKeyAlias                                string
	HostKeyChecking                             string // "yes", "accept-new" or "no"
	UserKnownHostsFiles, GlobalKnownHostsFiles  []string
	KnownHostsCommand                           []string // a program and its arguments
	RevokedHostKeys                             []string // files
	HashKnownHosts, NoHostAuthenticationOnLocal bool

	Ciphers, MACs, KeyExchanges        Algorithms
	HostKeys, PublicKeys, CASignatures Algorithms
	RequiredRSASize                    int
}

// KnownAs gives the name and port under which known_hosts has the host. An alias has no port.
func (s *Settings) KnownAs() (host string, port int) {
	if s.HostKeyAlias != "" {
		return s.HostKeyAlias, 22
	}
	return strings.ToLower(s.HostName), s.Port
}

// KnownHostsName is how known_hosts spells a host and port.
func KnownHostsName(host string, port int) string {
	if port == 22 {
		return host
	}
	return fmt.Sprintf("[%s]:%d", host, port)
}

// DefaultIdentityFiles are the keys to try when the configuration names none.
func DefaultIdentityFiles() []string {
	return []string{ExpandHome("~/.ssh/id_ed25519"), ExpandHome("~/.ssh/id_ecdsa"), ExpandHome("~/.ssh/id_rsa")}
}

// A resolution works out the settings of one host.
type resolution struct {
	Query
	keywords
	config            *Config
	subject           string // what Host lines are matched with
	settledName       string
	final, wantsFinal bool
}

// Resolve gives the settings for one host.
func (c *Config) Resolve(query Query) (Settings, error) {
	r := &resolution{Query: query, config: c, subject: query.Host}
	r.keywords = keywords{values: map[string]*directive{}, lists: map[string][]*directive{}}
	r.pass()
	if r.settleHostName(); r.wantsFinal {
		r.final, r.subject = true, r.settledName
		r.pass()
	}
	r.User = cmp.Or(r.User, r.expandUser(r.word("user")))
	s := Settings{
		HostName: r.hostName(), User: r.user(), Port: r.port(), BindAddress: r.word("bindaddress"), ConnectTimeout: r.duration("connecttimeout"),
		Network: "tcp" + map[string]string{"inet": "4", "inet6": "6"}[r.choice("addressfamily", "any", "inet", "inet6")],

		Ciphers: Algorithms{r.values["ciphers"]}, MACs: Algorithms{r.values["macs"]}, KeyExchanges: Algorithms{r.values["kexalgorithms"]},
		HostKeys: Algorithms{r.values["hostkeyalgorithms"]}, PublicKeys: Algorithms{r.values["pubkeyacceptedalgorithms"]},
		CASignatures: Algorithms{r.values["casignaturealgorithms"]}, RequiredRSASize: r.number("requiredrsasize", 1024),
	}
	if s.ProxyJump = r.proxyJump(); query.ProxyJump == "" {
		s.ProxyJump = r.expand(r.values["proxyjump"], tokens, s.ProxyJump)
	}
	if d := r.proxyCommand(); d != nil {
		s.ProxyCommand = r.command(d, d.raw)
	}
	r.readKeys(&s)
	r.readMethods(&s)
	r.readTrust(&s)
	r.refuseUnsupported(&s)
	return s, r.err
}

func (r *resolution) readKeys(s *Settings) {
	for _, d := range r.lists["identityfile"] {
		s.IdentityFiles = append(s.IdentityFiles, r.paths(d)...)
	}
	for _, d := range r.lists["certificatefile"] {
		s.CertificateFiles = append(s.CertificateFiles, r.paths(d)...)
	}
	s.DefaultIdentities = len(r.lists["identityfile"]) == 0
	s.IdentitiesOnly, s.BatchMode = r.flag("identitiesonly", false), r.flag("batchmode", false)
	switch agent := r.word("identityagent"); {
	case agent == "none":
	case agent == "", agent == "SSH_AUTH_SOCK":
		s.Agent = os.Getenv("SSH_AUTH_SOCK")
	case agent[0] == '$' && !strings.HasPrefix(agent, "${"):
		s.Agent = os.Getenv(agent[1:])
	default:
		s.Agent = r.path(r.values["identityagent"], agent)
	}
}

func (r *resolution) readMethods(s *Settings) {
	note := func(d *directive, effect string) {
		s.LoginNotes = append(s.LoginNotes, d.problem("%s %s", d.raw, effect).Error())
	}
	switches := map[string]string{"publickey": "pubkeyauthentication", "keyboard-interactive": "kbdinteractiveauthentication", "password": "passwordauthentication"}
	order := "publickey,keyboard-interactive,password"
	if d := r.values["preferredauthentications"]; d != nil {
		order, s.MethodsOrdered = d.arguments[0], true
		note(d, "allows no other method")
	}
	for method := range strings.SplitSeq(order, ",") {
		switch keyword := switches[method]; {
		case keyword == "", slices.Contains(s.Methods, method):
		case r.choice(keyword, "yes", "no", "unbound", "host-bound") == "no":
			note(r.values[keyword], "rules out that method")
		default:
			s.Methods = append(s.Methods, method)
		}
	}
	for _, keyword := range otherLogins {
		// The system's file turns GSSAPI on for everybody on Debian and Red Hat.
		if d := r.values[keyword]; d != nil && !strings.HasPrefix(d.place, "/etc/") && !matchesList("no,false,none", strings.ToLower(d.arguments[0])) {
			note(d, "is a way to log in that starter does not have")
		}
	}
}

func (r *resolution) readTrust(s *Settings) {
	s.HostKeyAlias = r.hostKeyAlias()
	if s.HostKeyChecking = r.choice("stricthostkeychecking", "yes", "ask", "accept-new", "no"); s.HostKeyChecking == "" || s.HostKeyChecking == "ask" {
		s.HostKeyChecking = "yes"
	}
	s.UserKnownHostsFiles = r.paths(r.values["userknownhostsfile"], "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
	s.GlobalKnownHostsFiles = r.paths(r.values["globalknownhostsfile"], "/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2")
	s.RevokedHostKeys = r.paths(r.values["revokedhostkeys"])
	s.HashKnownHosts, s.NoHostAuthenticationOnLocal = r.flag("hashknownhosts", false), r.flag("nohostauthenticationforlocalhost", false)
	if d := r.values["knownhostscommand"]; d != nil && !strings.EqualFold(d.raw, "none") {
		// The command runs once, before the host has shown its key, so the tokens for that key are refused.
		lookup := strings.NewReplacer("%%", "%%", "%I", "HOSTNAME", "%H", strings.ReplaceAll(KnownHostsName(s.KnownAs()), "%", "%%"))
		for _, word := range d.arguments {
			s.KnownHostsCommand = append(s.KnownHostsCommand, r.expand(d, tokensAndVariables, lookup.Replace(word)))
		}
	}
}
