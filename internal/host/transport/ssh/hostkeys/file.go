package hostkeys

import (
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // the format prescribes it
	"encoding/base64"
	"fmt"
	"strings"

	"golang.org/x/crypto/ssh"

	"starter/internal/base/lists"
	"starter/internal/host/transport/ssh/sshconfig"
)

// An Entry is one line of a file.
type Entry struct {
	Key       ssh.PublicKey
	Authority bool
	Place     string // file:line
	names     []string
}

// An index holds lines in the format of known_hosts.
type index struct {
	byName   map[string][]*Entry
	patterns []*Entry
	hashed   []*Entry
	// A hashed name can only be tested, not looked up, so these entries are found by their key.
	hashedByKey map[string][]*Entry
	hashedTypes map[string]int
	revoked     map[string]string // the line's place, by key
}

func newIndex() *index {
	return &index{byName: map[string][]*Entry{}, hashedByKey: map[string][]*Entry{}, hashedTypes: map[string]int{}, revoked: map[string]string{}}
}

// read passes over lines that it cannot read, as ssh does.
func (x *index) read(source, text string) {
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		x.readLine(line, fmt.Sprintf("%s:%d", source, i+1))
	}
}

func (x *index) readLine(line, place string) {
	fields := strings.Fields(line)
	marker := ""
	if len(fields) > 0 && strings.HasPrefix(fields[0], "@") {
		marker, fields = fields[0], fields[1:]
	}
	if len(fields) < 3 || strings.HasPrefix(fields[0], "#") {
		return
	}
	key := parseKey(fields[1], fields[2])
	if key == nil {
		return
	}
	entry := &Entry{Key: key, Authority: marker == "@cert-authority", Place: place, names: strings.Split(strings.ToLower(fields[0]), ",")}
	isHashed := strings.HasPrefix(fields[0], "|")
	if isHashed {
		entry.names = fields[:1]
	}
	switch {
	case marker == "@revoked":
		x.revoked[blob(Plain(key))] = place
	case marker != "" && !entry.Authority:
	case entry.Authority || strings.ContainsAny(fields[0], "*?!"):
		x.patterns = append(x.patterns, entry)
	case isHashed:
		x.hashed = append(x.hashed, entry)
		x.hashedByKey[blob(key)] = append(x.hashedByKey[blob(key)], entry)
		x.hashedTypes[key.Type()]++
	default:
		for _, name := range entry.names {
			x.byName[name] = append(x.byName[name], entry)
		}
	}
}

// parseKey gives nil unless the text is a key of that type.
func parseKey(keyType, text string) ssh.PublicKey {
	data, _ := base64.StdEncoding.DecodeString(text)
	key, err := ssh.ParsePublicKey(data)
	if err != nil || key.Type() != keyType && (key.Type() != ssh.KeyAlgoRSA || !strings.HasPrefix(keyType, "rsa-sha2-")) {
		return nil
	}
	return key
}

func blob(key ssh.PublicKey) string { return string(key.Marshal()) }

func (e *Entry) matches(name string) bool {
	parts := strings.Split(e.names[0], "|")
	if len(parts) != 4 || parts[1] != "1" {
		return sshconfig.Matches(e.names, name)
	}
	salt, _ := base64.StdEncoding.DecodeString(parts[2])
	hash := hmac.New(sha1.New, salt)
	hash.Write([]byte(name))
	return base64.StdEncoding.EncodeToString(hash.Sum(nil)) == parts[3]
}

func matching(entries []*Entry, name string) []*Entry {
	return lists.Filter(entries, func(e *Entry) bool { return e.matches(name) })
}
