package transfer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"starter/internal/base/shell"
	"starter/internal/host"
	"starter/internal/host/session"
	"starter/internal/host/transport"
)

// maxArguments keeps a command well within every system's limit, in bytes.
const maxArguments = 64 << 10

// batches gives command lines that between them have every name. A relative name gets a "./".
func batches(before string, names []string, after string) []string {
	var lines []string
	var words strings.Builder
	for i, name := range names {
		words.WriteString(" " + relative(name))
		if words.Len() > maxArguments || i == len(names)-1 {
			lines = append(lines, before+words.String()+after)
			words.Reset()
		}
	}
	return lines
}

func relative(name string) string {
	if name == "." || path.IsAbs(name) {
		return shell.Quote(name)
	}
	return shell.Quote("./" + name)
}

// resolve gives the full path of a name, which is absolute or else relative to the folder.
func resolve(folder, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(folder, name)
}

// quietly is a first line for within. dash and BusyBox lose a redirection after the parenthesis to that of the braces round it.
const quietly = "exec 2>/dev/null"

// within is shell text that runs the lines in a folder, and stops at the first that fails.
func within(folder string, lines ...string) string {
	return "(cd " + shell.Quote(folder) + " || exit\n" + strings.Join(append(lines, "true"), " || exit\n") + ")"
}

// parseListing reads the output of _stat, and sorts each folder before what it holds.
func parseListing(text string) ([]host.Entry, error) {
	var entries []host.Entry
	for text != "" {
		line, rest, _ := strings.Cut(text, "//\n")
		fields := strings.SplitN(line, " ", 9)
		if len(fields) < 9 {
			return nil, fmt.Errorf("stat on the host printed something unexpected: %s", transport.Excerpt(line))
		}
		mode, modeErr := strconv.ParseUint(fields[0], 16, 32)
		size, sizeErr := strconv.ParseUint(fields[3], 10, 63)
		name := strings.TrimPrefix(fields[8], "./")
		if modeErr != nil || sizeErr != nil || !isBelow(name) {
			return nil, fmt.Errorf("stat on the host printed something unexpected: %s", transport.Excerpt(line))
		}
		entries = append(entries, host.Entry{Name: name, Mode: uint32(mode), UID: session.Number(fields[1]), GID: session.Number(fields[2]), Size: int64(size), Links: session.Number(fields[4]), Device: fields[5], Inode: fields[6], ChangedAt: fields[7]})
		text = rest
	}
	slices.SortFunc(entries, func(a, b host.Entry) int { return strings.Compare(sortKey(a.Name), sortKey(b.Name)) })
	return entries, nil
}

func sortKey(name string) string {
	if name == "." {
		return ""
	}
	return name
}

// isBelow accepts only a clean path that stays within its folder.
func isBelow(name string) bool {
	return name == path.Clean(name) && !path.IsAbs(name) && name != ".." && !strings.HasPrefix(name, "../") && !strings.Contains(name, "\x00")
}

// readSums gives the hash of each file and the target of each link, by name. A file that cannot be read has none.
// first, if given, is shell text that is run before, and answers with a line.
func readSums(ctx context.Context, s *session.Session, folder, first string, entries []host.Entry) (firstAnswer string, sums map[string]string, err error) {
	sums = map[string]string{}
	var singly []host.Entry
	var lines, plain []string
	for _, e := range entries {
		switch {
		case e.IsLink():
			singly, lines = append(singly, e), append(lines, "readlink "+relative(e.Name)+`; printf '\000'`)
		case !e.IsFile():
		case strings.ContainsAny(e.Name, "\\\n\r"): // which each sha256sum escapes in its own way
			singly, lines = append(singly, e), append(lines, "$_sha256 <"+relative(e.Name)+`; printf '\000'`)
		default:
			plain = append(plain, e.Name)
		}
	}
	if lines = append(lines, batches("$_sha256", plain, "; true")...); len(lines) == 0 {
		return "", sums, nil
	}
	text, err := s.Call(ctx, within(folder, append([]string{quietly, cmp.Or(first, "echo")}, lines...)...))
	if err != nil {
		return "", nil, err
	}
	firstAnswer, text, _ = strings.Cut(text, "\n")
	for _, e := range singly {
		var answer string
		answer, text, _ = strings.Cut(text, "\x00")
		if sums[e.Name] = strings.TrimSuffix(answer, "\n"); e.IsFile() {
			sums[e.Name], _, _ = strings.Cut(answer, " ")
		}
	}
	maps.Copy(sums, readHashes(strings.Split(text, "\n")))
	return firstAnswer, sums, nil
}

// readHashes reads what sha256sum prints, by name. It leaves out a name that has been escaped.
func readHashes(lines []string) map[string]string {
	sums := map[string]string{}
	for _, line := range lines {
		if sum, name, _ := strings.Cut(line, "  "); len(sum) == 2*sha256.Size {
			sums[strings.TrimPrefix(name, "./")] = sum
		}
	}
	return sums
}
