package host_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"starter/internal/host"
	"starter/internal/testkit/soak"
	"starter/internal/testkit/tooltest"
)

func newSigner(t *testing.T) ssh.Signer {
	_, key, _ := ed25519.GenerateKey(nil)
	signer, err := ssh.NewSignerFromKey(key)
	require.NoError(t, err)
	return signer
}

func lineOf(signer ssh.Signer) string { return string(ssh.MarshalAuthorizedKey(signer.PublicKey())) }

// A witness is an SSH server that notes how far a client trusts it. It turns down every password,
// takes every key, and runs nothing.
type witness struct {
	port             int
	hostKeys         atomic.Pointer[[]ssh.Signer]
	password, signed atomic.Bool
}

func newWitness(t *testing.T) *witness {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	w := &witness{port: listener.Addr().(*net.TCPAddr).Port}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go w.serve(conn)
		}
	}()
	return w
}

func (w *witness) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	config := &ssh.ServerConfig{
		PasswordCallback: func(ssh.ConnMetadata, []byte) (*ssh.Permissions, error) {
			w.password.Store(true)
			return nil, errors.New("wrong")
		},
		PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) { return nil, nil },
	}
	for _, key := range *w.hostKeys.Load() {
		config.AddHostKey(key)
	}
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for channel := range channels {
		w.signed.Store(true)
		_ = channel.Reject(ssh.Prohibited, "enough")
	}
}

func (w *witness) verdict() string {
	return fmt.Sprintf("logged in: %t, sent the password: %t", w.signed.Swap(false), w.password.Swap(false))
}

func TestRandomKnownHostsAgreeWithOpenSSH(t *testing.T) {
	tooltest.Need(t, "ssh", "ssh-keygen")
	home, w, random := t.TempDir(), newWitness(t), rand.New(rand.NewPCG(1, 1))
	t.Setenv("HOME", home)
	folder := filepath.Join(home, ".ssh")
	inFolder(t, home, `mkdir .ssh; cd .ssh; ssh-keygen -q -t ed25519 -N '' -f key; printf '#!/bin/sh\necho secret\n' >askpass; chmod +x askpass`)
	write := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }

	key, authority, stranger := newSigner(t), newSigner(t), newSigner(t)
	curve, _ := ecdsa.GenerateKey(elliptic.P256(), cryptorand.Reader)
	second, _ := ssh.NewSignerFromKey(curve)
	certified := func(principal string, until uint64) ssh.Signer {
		c := &ssh.Certificate{Key: key.PublicKey(), Serial: 7, CertType: ssh.HostCert, ValidPrincipals: []string{principal}, ValidBefore: until}
		require.NoError(t, c.SignCert(cryptorand.Reader, authority))
		signer, _ := ssh.NewCertSigner(c, key)
		return signer
	}
	valid := certified("127.0.0.1", ssh.CertTimeInfinity)
	// Like OpenSSH 10.5, starter takes a principal as a pattern. OpenSSH 9 does not, so there it is one that fits no host.
	pattern := "127.0.0.*"
	if version, _ := exec.Command("ssh", "-V").CombinedOutput(); strings.HasPrefix(string(version), "OpenSSH_9.") {
		pattern = "127.0.1.*"
	}
	servers := [][]ssh.Signer{
		{key}, {key, second}, {key, valid}, {key, valid}, {key, certified(pattern, ssh.CertTimeInfinity)},
		{key, certified("alias", ssh.CertTimeInfinity)}, {key, certified("127.0.0.1", 1)},
	}
	write("ca.pub", lineOf(authority))
	write("revoked-key", lineOf(key)+lineOf(second))
	write("revoked-other", lineOf(stranger))
	inFolder(t, folder, "echo 'serial: 7' >serials; ssh-keygen -q -k -f revoked-serial -s ca.pub serials")

	full := fmt.Sprintf("[127.0.0.1]:%d", w.port)
	rounds, seen := soak.Size(120, 2000), map[string]int{}
	for range rounds {
		server, known := random.IntN(len(servers)), ""
		w.hostKeys.Store(&servers[server])
		for range random.IntN(4) {
			names := pick(full, full, "127.0.0.1", "127.0.0.1", "*", "127.0.0.?", "[127.*]:*", "other,"+full, "*,!"+full, "[127.0.0.1]:1", "ALIAS",
				knownhosts.HashHostname(full), knownhosts.HashHostname("127.0.0.1"), knownhosts.HashHostname("alias"))
			known += pick(names+" "+lineOf(key), names+"\t"+lineOf(key), names+" "+lineOf(stranger), names+" "+lineOf(second),
				"@cert-authority "+names+" "+lineOf(authority), "@cert-authority "+names+" "+lineOf(authority), "@cert-authority "+names+" "+lineOf(stranger),
				pick("@revoked * "+lineOf(key), "@revoked * "+lineOf(authority), "# "+names+" "+lineOf(key), names+" ssh-rsa"+strings.TrimPrefix(lineOf(key), "ssh-ed25519")))
		}
		known = strings.ReplaceAll(known, "\n", pick("\n", "\r\n", " comment\n\n"))
		config := fmt.Sprintf("UserKnownHostsFile %[1]s/known\nGlobalKnownHostsFile /dev/null\nIdentityFile %[1]s/key\nIdentityAgent none\n"+
			"PreferredAuthentications password,publickey\nNumberOfPasswordPrompts 1\nUpdateHostKeys no\nStrictHostKeyChecking %s\n%s\n%s\n", folder,
			pick("yes", "accept-new", "no"), pick("", "", "", "HostKeyAlias Alias"),
			pick("", "", "", "RevokedHostKeys "+folder+"/"+pick("revoked-key", "revoked-other", "revoked-serial", "missing")))
		write("config", config)

		write("known", known)
		command := exec.Command("ssh", "-F", folder+"/config", "-p", fmt.Sprint(w.port), "127.0.0.1", "true")
		command.Env = append(os.Environ(), "SSH_ASKPASS="+folder+"/askpass", "SSH_ASKPASS_REQUIRE=force")
		said, _ := command.CombinedOutput()
		theirs := w.verdict()

		write("known", known)
		pool := newPool(t, host.Options{})
		_, err := pool.Host(host.Endpoint{Host: "127.0.0.1", Port: w.port, Password: "secret"}).Connect(t.Context(), "")
		require.Equal(t, theirs, w.verdict(), "server %d\n%s\n%s\nssh: %s\nstarter: %v", server, config, known, said, err)
		seen[theirs]++
	}
	require.Len(t, seen, 3, "some logins must be refused, some trusted, and some get no password")
}
