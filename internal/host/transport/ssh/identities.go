package ssh

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"starter/internal/host/transport/ssh/sshconfig"
)

// Identities is what a login offers when nothing names a key.
type Identities struct {
	InAgent int
	// Open and Locked are key files that need no passphrase, and those that do.
	Open, Locked []string
}

// DefaultIdentities looks at the agent and the default key files. The error is about those that cannot be read.
func DefaultIdentities() (found Identities, err error) {
	life, end := context.WithCancel(context.Background())
	defer end()
	keys := keyring{life: life}
	found.InAgent = len(keys.agentKeys(os.Getenv("SSH_AUTH_SOCK")))
	for _, path := range sshconfig.DefaultIdentityFiles() {
		switch key, keyErr := keys.file(path); {
		case errors.Is(keyErr, fs.ErrNotExist):
		case keyErr != nil:
			err = errors.Join(err, keyErr)
		case key.locked:
			found.Locked = append(found.Locked, path)
		default:
			found.Open = append(found.Open, path)
		}
	}
	return found, err
}
