package ssh

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"starter/internal/base/memo"
)

// passphraseTries is as many as ssh allows.
const passphraseTries = 3

// A keyring reads each key and reaches each agent once for all hosts.
type keyring struct {
	life   context.Context // its end closes the connections to agents, even one that waits for a person
	ask    func(keyFile string) (string, error)
	asking sync.Mutex
	keys   memo.Retrying[string, *privateKey]
	agents memo.Table[string, *agentClient]
}

type privateKey struct {
	name   string
	public ssh.PublicKey // nil for an encrypted key of the old format with no .pub file
	locked bool
	signer func() (ssh.Signer, error) // asks for the passphrase the first time
}

// file does not remember a failure, since a step may yet write the key.
func (k *keyring) file(path string) (*privateKey, error) {
	return k.keys.Do(path, func() (*privateKey, error) {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the private key: %w", err)
		}
		key, err := k.parse(path, data)
		if err == nil && key.public == nil {
			key.public = readPublicKey(path + ".pub")
		}
		return key, err
	})
}

func (k *keyring) inline(data string) (*privateKey, error) {
	return k.keys.Do(data, func() (*privateKey, error) { return k.parse("the inventory's key-data", []byte(data)) })
}

func (k *keyring) parse(name string, data []byte) (*privateKey, error) {
	data = []byte(strings.TrimPrefix(string(data), "\ufeff"))
	signer, err := ssh.ParsePrivateKey(data)
	switch encrypted, locked := errors.AsType[*ssh.PassphraseMissingError](err); {
	case err == nil:
		return &privateKey{name: name, public: signer.PublicKey(), signer: func() (ssh.Signer, error) { return signer, nil }}, nil
	case locked:
		unlock := sync.OnceValues(func() (ssh.Signer, error) { return k.unlock(name, data) })
		return &privateKey{name: name, public: encrypted.PublicKey, locked: true, signer: unlock}, nil
	}
	return nil, fmt.Errorf("%s is not a private key in OpenSSH or PEM format: %w", name, err)
}

func (k *keyring) unlock(name string, data []byte) (ssh.Signer, error) {
	if k.ask == nil {
		return nil, fmt.Errorf("%s is encrypted, and there is no terminal on which to ask for its passphrase; load it into an agent with ssh-add", name)
	}
	k.asking.Lock()
	defer k.asking.Unlock()
	for range passphraseTries {
		passphrase, err := k.ask(name)
		if err != nil {
			return nil, fmt.Errorf("no passphrase for %s: %w", name, err)
		}
		if signer, err := ssh.ParsePrivateKeyWithPassphrase(data, []byte(passphrase)); err == nil {
			return signer, nil
		}
	}
	return nil, fmt.Errorf("wrong passphrase for %s", name)
}

// readPublicKey gives the key or certificate in a file, or nil if it holds none.
func readPublicKey(path string) ssh.PublicKey {
	data, _ := os.ReadFile(path)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(data)
	return key
}

type agentClient struct {
	mu     sync.Mutex
	client agent.Agent
	conn   net.Conn
}

// agentKeys gives the keys of the agent at socket. An agent that has gone has none, as for ssh.
func (k *keyring) agentKeys(socket string) []ssh.Signer {
	a := k.agents.Obtain(socket, func() *agentClient { return new(agentClient) })
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.client != nil {
		if signers, err := a.client.Signers(); err == nil {
			return signers
		}
		_ = a.conn.Close()
	}
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil
	}
	context.AfterFunc(k.life, func() { _ = conn.Close() })
	a.conn, a.client = conn, agent.NewClient(conn)
	signers, _ := a.client.Signers()
	return signers
}
