package hostkeys

import (
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"starter/internal/base/lists"
)

// keyTypes are in the order in which ssh prefers them.
var keyTypes = []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSA}

const certificateSuffix = "-cert-v01@openssh.com"

// signaturesOf gives the safe algorithms with which keys of those types sign.
func signaturesOf(types ...string) (algorithms []string) {
	for _, keyType := range types {
		if keyType == ssh.KeyAlgoRSA {
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		} else {
			algorithms = append(algorithms, keyType)
		}
	}
	return algorithms
}

// AuthoritySignatures are those that ssh accepts on a certificate by default.
func AuthoritySignatures() []string {
	return append(signaturesOf(keyTypes...), ssh.KeyAlgoSKED25519, ssh.KeyAlgoSKECDSA256)
}

// Algorithms lists the host key algorithms, with those of the given key types first. The others stay
// on the list, so that a host with a new type of key is told apart from a broken one. A certificate
// goes before its key, since it may be the certificate that is revoked.
func Algorithms(preferred ...string) []string {
	var algorithms []string
	for _, keyType := range slices.Concat(preferred, keyTypes) {
		for _, name := range signaturesOf(keyType) {
			if slices.Contains(keyTypes, keyType) && !slices.Contains(algorithms, name) {
				algorithms = append(algorithms, name+certificateSuffix, name)
			}
		}
	}
	return algorithms
}

// AlgorithmsOf puts first the algorithms with which a host can prove what the entries say of it,
// and next those of the key types.
func AlgorithmsOf(entries []*Entry, next ...string) []string {
	var types []string
	for _, e := range entries {
		if !e.Authority {
			types = append(types, e.Key.Type())
		}
	}
	slices.SortStableFunc(types, func(a, b string) int { return slices.Index(keyTypes, a) - slices.Index(keyTypes, b) })
	algorithms := Algorithms(append(types, next...)...)
	if !slices.ContainsFunc(entries, func(e *Entry) bool { return e.Authority }) {
		return algorithms
	}
	isCertificate := func(name string) bool { return strings.HasSuffix(name, certificateSuffix) }
	return slices.Concat(lists.Filter(algorithms, isCertificate), slices.DeleteFunc(algorithms, isCertificate))
}

// Plain gives the key within a certificate, or else the key itself.
func Plain(key ssh.PublicKey) ssh.PublicKey {
	if certificate, ok := key.(*ssh.Certificate); ok {
		return certificate.Key
	}
	return key
}

// keysOf gives a key, or a certificate's key and its authority's.
func keysOf(offered ssh.PublicKey) []ssh.PublicKey {
	if certificate, ok := offered.(*ssh.Certificate); ok {
		return []ssh.PublicKey{certificate.Key, certificate.SignatureKey}
	}
	return []ssh.PublicKey{offered}
}
