// Package secret keeps secrets out of what is stored and shown: it seals them at rest and masks
// them in text.
package secret

import (
	"bytes"
	"cmp"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/crypto/chacha20poly1305"

	"starter/internal/state/store"
)

const (
	sealFormat   = 1
	minKeyLength = 32
)

// ErrWrongKey is the cause when sealed data does not open.
var ErrWrongKey = errors.New("a stored secret does not open with this key: it was sealed with another key file, or is damaged")

// Key seals and opens data, and makes fingerprints that say nothing of what they cover.
type Key struct {
	sealing, hashing []byte
	// normal, if set, rewrites each part of a fingerprint.
	normal func(string) string
	// run is set on the key of one run, and translation while such a key is being made.
	run         runKey
	translation *Translation
}

// LoadKey reads a key file: any random text of 32 or more characters.
func LoadKey(path string) (*Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the key file: %w", err)
	}
	text = bytes.TrimSpace(text)
	if len(text) < minKeyLength {
		return nil, fmt.Errorf("%s: a key needs %d or more random characters; make one with `openssl rand -hex 32`", path, minKeyLength)
	}
	material, err := hkdf.Key(sha256.New, text, nil, "starter key 1", 2*chacha20poly1305.KeySize)
	if err != nil {
		return nil, err
	}
	return &Key{sealing: material[:chacha20poly1305.KeySize], hashing: material[chacha20poly1305.KeySize:]}, nil
}

// EnsureKey is LoadKey, making the file first if there is none. Of several callers at once, one wins.
func EnsureKey(path string) (*Key, error) {
	key, err := LoadKey(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	err = store.Folder(filepath.Dir(path)).Create(filepath.Base(path), []byte(rand.Text()+rand.Text()+"\n"))
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("make the key file: %w", err)
	}
	return LoadKey(path)
}

// Seal encrypts data as: format byte, nonce, XChaCha20-Poly1305 ciphertext.
func (k *Key) Seal(data []byte) []byte {
	aead, _ := chacha20poly1305.NewX(k.sealing) // fails only on a key of another size
	sealed := make([]byte, 1+aead.NonceSize(), 1+aead.NonceSize()+len(data)+aead.Overhead())
	sealed[0] = sealFormat
	_, _ = rand.Read(sealed[1:]) // never fails
	return aead.Seal(sealed, sealed[1:], data, nil)
}

// Open undoes Seal.
func (k *Key) Open(sealed []byte) ([]byte, error) {
	const start = 1 + chacha20poly1305.NonceSizeX
	if len(sealed) < start {
		return nil, ErrWrongKey
	}
	if sealed[0] != sealFormat {
		return nil, fmt.Errorf("a stored secret has format %d, which this starter does not know; upgrade starter", sealed[0])
	}
	aead, _ := chacha20poly1305.NewX(k.sealing)
	data, err := aead.Open(nil, sealed[1:start], sealed[start:], nil)
	if err != nil {
		return nil, ErrWrongKey
	}
	return data, nil
}

// Opens reports whether sealed is whole, and was sealed with this key.
func (k *Key) Opens(sealed []byte) bool {
	_, err := k.Open(sealed)
	return err == nil
}

// Key returns the sealing key, for a child process that seals its own files.
func (k *Key) Key() []byte { return k.sealing }

// Normalising returns the same key, with fingerprints that cover each part as normal rewrites it.
func (k *Key) Normalising(normal func(string) string) *Key {
	same := *k
	same.normal = normal
	return &same
}

// Fingerprint identifies parts. It is keyed, so that a weak secret among them cannot be guessed from it.
func (k *Key) Fingerprint(parts ...string) string {
	message, hashing := join(parts, k.normal), k.hashing
	if k.run.Hashing != nil {
		hashing = k.run.Hashing
	}
	made := fingerprint(hashing, message)
	if k.translation != nil {
		k.translation.note(made, message)
	}
	return cmp.Or(k.run.Aliases[made], made)
}

// Mark identifies one value of an estate's credential to a host. It is the same in all the runs of a store.
func (k *Key) Mark(credential, text string) string {
	return fingerprint(k.hashing, join([]string{"mark", credential, text}, nil))[:16]
}

func join(parts []string, normal func(string) string) (message []byte) {
	for _, part := range parts {
		if normal != nil {
			part = normal(part)
		}
		message = append(binary.AppendUvarint(message, uint64(len(part))), part...)
	}
	return message
}

func fingerprint(key, message []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write(message)
	return hex.EncodeToString(mac.Sum(nil)[:12])
}
