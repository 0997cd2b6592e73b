package transfer

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"starter/internal/base/checksum"
	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
)

// A memory is a file of the journal that says which of a destination's files have been found the same as their
// sources. Each has a token, which fits only while it has the same inode, size and change time, in the same boot.
// So it need not be hashed again. A file that is torn or missing only costs that hashing.
type memory struct {
	file   string // as shell text; empty if the source is not worth it
	boot   string
	tokens map[string]bool
}

const memoryVersion = "1"

// askClock prints the host's time, and the type of the working folder's file system.
const askClock = `echo "$(date +%s) $(stat -f -c %t .)"`

// honestClocks are the types whose change times come from the host's own clock, and cannot be set:
// ext2 to ext4, XFS, Btrfs, ZFS, F2FS and overlay.
var honestClocks = []string{"ef53", "58465342", "9123683e", "2fc12fc1", "f2f52010", "794c7630"}

func newMemory(s *session.Session, source *host.Tree, destination string) *memory {
	const fewFiles = 16
	m := &memory{boot: s.Contact.BootID, tokens: map[string]bool{}}
	if s.Journal != "" && (len(source.Entries) > fewFiles || slices.ContainsFunc(source.Entries, func(e host.Entry) bool { return e.Size > maxGlanced })) {
		m.file = shell.Quote(s.Journal + "/.sums." + checksum.Of([]byte(destination))[:20])
	}
	return m
}

// request is shell text that prints one line, which read takes from the start of a reply.
func (m *memory) request() string {
	if m.file == "" {
		return "echo; "
	}
	return "cat " + m.file + " 2>/dev/null; echo; "
}

func (m *memory) read(reply string) (rest string) {
	text, rest, _ := strings.Cut(reply, "\n")
	if tokens, known := strings.CutPrefix(text, memoryVersion+" "); known {
		for token := range strings.FieldsSeq(tokens) {
			m.tokens[token] = true
		}
	}
	return rest
}

// token stands for the fact that the host's file has the content whose sum that is.
func (m *memory) token(old host.Entry, sum string) string {
	hash := sha256.Sum256(fmt.Appendln(nil, m.boot, old.Device, old.Inode, old.ChangedAt, old.Size, sum))
	return base64.RawURLEncoding.EncodeToString(hash[:15])
}

// save records the files that are the same as their sources, if that adds any. clock is the answer to askClock
// before they were hashed. A file that had changed within two seconds of then is left out, since another change
// could get the same time.
func (m *memory) save(ctx context.Context, s *session.Session, clock string, base host.Entry, same []host.Entry) error {
	seconds, fileSystem, _ := strings.Cut(clock, " ")
	now, err := strconv.ParseFloat(seconds, 64)
	if err != nil || !slices.Contains(honestClocks, fileSystem) {
		return nil
	}
	tokens, adds := []string{memoryVersion}, false
	for _, old := range same {
		if changed, err := strconv.ParseFloat(old.ChangedAt, 64); err == nil && changed <= now-2 && old.IsFile() && old.Device == base.Device {
			token := m.token(old, old.Sum)
			tokens, adds = append(tokens, token), adds || !m.tokens[token]
		}
	}
	if !adds {
		return nil
	}
	_, err = s.Call(ctx, "printf %s '"+strings.Join(tokens, " ")+"' >"+m.file+"; true")
	return err
}
