package ssh

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"

	"golang.org/x/crypto/ssh"

	"starter/internal/base/lists"
	"starter/internal/host/transport/ssh/hostkeys"
	"starter/internal/host/transport/ssh/sshconfig"
)

// credentials are what one login offers. sshd allows six tries by default, so the order matters:
// the keys that were named for the host, then the agent's, then the default files.
type credentials struct {
	route   *route
	agent   []ssh.Signer
	keys    []loginKey
	skipped []string
}

// A loginKey is a key or a certificate to offer.
type loginKey struct {
	ssh.Signer
	name       string
	algorithms []string
}

func (k *keyring) credentialsFor(r *route) (*credentials, error) {
	c := &credentials{route: r}
	if r.settings.Agent != "" {
		c.agent = k.agentKeys(r.settings.Agent)
	}
	if r.KeyData != "" {
		key, err := k.inline(r.KeyData)
		if err == nil {
			err = c.addKey(key, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	if r.PrivateKey != "" {
		if err := c.addFile(k, sshconfig.ExpandHome(r.PrivateKey)); err != nil {
			return nil, err
		}
	}
	addFiles := func(paths []string) {
		for _, path := range paths {
			if err := c.addFile(k, path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				c.skipped = append(c.skipped, err.Error())
			}
		}
	}
	addFiles(r.settings.IdentityFiles)
	if !r.IdentitiesOnly && !r.settings.IdentitiesOnly {
		for _, signer := range c.agent {
			c.add(signer, "the agent's keys", nil)
		}
	}
	if r.settings.DefaultIdentities {
		addFiles(sshconfig.DefaultIdentityFiles())
	}
	return c, nil
}

func (c *credentials) addFile(k *keyring, path string) error {
	certificate := readPublicKey(path + "-cert.pub")
	key, err := k.file(path)
	if err == nil {
		return c.addKey(key, certificate)
	}
	// A public key, or the stub of a hardware key, picks one of the agent's.
	for _, public := range []ssh.PublicKey{readPublicKey(path), readPublicKey(path + ".pub")} {
		if signer := c.inAgent(public); signer != nil {
			c.add(signer, path, certificate)
			return nil
		}
	}
	return err
}

func (c *credentials) addKey(key *privateKey, certificate ssh.PublicKey) (err error) {
	signer := c.inAgent(key.public)
	switch {
	case key.locked && signer == nil && c.route.settings.BatchMode:
		c.skipped = append(c.skipped, key.name+" is encrypted, and BatchMode forbids asking for its passphrase; load it into an agent with ssh-add")
		return nil
	case !key.locked || key.public == nil:
		signer, err = key.signer()
	case signer == nil:
		signer = lockedSigner{key}
	}
	if err == nil {
		c.add(signer, key.name, certificate)
	}
	return err
}

func (c *credentials) inAgent(public ssh.PublicKey) ssh.Signer {
	for _, signer := range c.agent {
		if public != nil && sameKey(signer.PublicKey(), public) {
			return signer
		}
	}
	return nil
}

// add offers a key, after any certificates for it.
func (c *credentials) add(signer ssh.Signer, name string, own ssh.PublicKey) {
	for _, candidate := range append([]ssh.PublicKey{own}, lists.Map(c.route.settings.CertificateFiles, readPublicKey)...) {
		if certificate, ok := candidate.(*ssh.Certificate); ok && sameKey(hostkeys.Plain(certificate), signer.PublicKey()) {
			if certified, err := ssh.NewCertSigner(certificate, signer); err == nil {
				c.offer(certified, "a certificate for "+name)
			}
		}
	}
	c.offer(signer, name)
}

func (c *credentials) offer(signer ssh.Signer, name string) {
	switch algorithms := signatureAlgorithms(&c.route.settings, signer.PublicKey()); {
	case slices.ContainsFunc(c.keys, func(k loginKey) bool { return sameKey(k.PublicKey(), signer.PublicKey()) }):
	case len(algorithms) == 0:
		c.skipped = append(c.skipped, "PubkeyAcceptedAlgorithms or RequiredRSASize rules out "+name)
	default:
		c.keys = append(c.keys, loginKey{signer, name, algorithms})
	}
}

// offered names the keys.
func (c *credentials) offered() []string {
	return lists.Unique(lists.Map(c.keys, func(key loginKey) string { return key.name }))
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

// A lockedSigner asks for a key's passphrase only once a host has said that it would accept the key.
type lockedSigner struct{ key *privateKey }

func (s lockedSigner) PublicKey() ssh.PublicKey { return s.key.public }

func (s lockedSigner) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return s.SignWithAlgorithm(random, data, "")
}

func (s lockedSigner) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signer, err := s.key.signer()
	if err != nil {
		return nil, err
	}
	return signWith(signer, random, data, algorithm)
}
