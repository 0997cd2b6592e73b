// Package sshconfig reads ~/.ssh/config and /etc/ssh/ssh_config as ssh_config(5) describes them.
//
// github.com/kevinburke/ssh_config is not used, because it ignores $HOME in Include, and refuses a
// whole file for one Match line such as the "Match final all" that Red Hat systems ship.
package sshconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"starter/internal/base/lists"
	"starter/internal/base/memo"
)

// A Config is the text of the configuration. The zero value is an empty one.
type Config struct {
	files []file
	// included is by glob. It is filled as hosts are resolved, since a glob may hold the host's name.
	included  memo.Once[string, [][]directive]
	addresses memo.Once[struct{}, []netip.Addr] // this machine's
	// resolves asks DNS. An empty Config never calls it.
	resolves func(name string) bool
}

// A file is the user's or the system's.
type file struct {
	folder     string // where the relative paths of Include start
	directives []directive
}

type directive struct {
	keyword   string // in lower case, and by its present name
	written   string // the keyword as the file has it
	arguments []string
	raw       string // the arguments as written
	place     string
}

// problem names the line and its keyword.
func (d *directive) problem(format string, arguments ...any) error {
	return fmt.Errorf("%s: %s %s", d.place, d.written, fmt.Sprintf(format, arguments...))
}

// Load reads the user's file, under $HOME, and then the system's. Either may be missing.
func Load() (*Config, error) { return load(ExpandHome("~/.ssh/config"), "/etc/ssh/ssh_config") }

func load(names ...string) (*Config, error) {
	files, err := lists.TryMap(names, func(name string) (file, error) {
		directives, err := readFile(name)
		return file{filepath.Dir(name), directives}, err
	})
	return &Config{files: files, resolves: isInDNS}, err
}

func readFile(name string) ([]directive, error) {
	data, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the SSH configuration: %w", err)
	}
	return parse(name, string(data))
}

// include reads the files that a glob matches.
func (c *Config) include(pattern string) ([][]directive, error) {
	return c.included.Do(pattern, func() ([][]directive, error) {
		names, _ := filepath.Glob(strings.ReplaceAll(pattern, "[!", "[^"))
		return lists.TryMap(slices.DeleteFunc(names, func(name string) bool {
			// A wildcard of glob(3) passes over hidden files, such as an editor's.
			hidden := strings.HasPrefix(filepath.Base(name), ".") && !strings.HasPrefix(filepath.Base(pattern), ".")
			info, err := os.Stat(name)
			return err != nil || info.IsDir() || hidden
		}), readFile)
	})
}

func parse(name, text string) ([]directive, error) {
	var directives []directive
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		d := directive{written: line, place: fmt.Sprintf("%s:%d", name, i+1)}
		if gap := strings.IndexAny(line, " \t="); gap >= 0 {
			d.written, d.raw = line[:gap], strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line[gap:]), "="))
		}
		d.keyword = cmp.Or(formerNames[strings.ToLower(d.written)], strings.ToLower(d.written))
		var balanced bool
		if d.arguments, balanced = split(d.raw); !balanced {
			return nil, d.problem("has a quote that is not closed")
		}
		if len(d.arguments) == 0 {
			return nil, d.problem("needs a value")
		}
		directives = append(directives, d)
	}
	return directives, nil
}

// split makes words of text, minding quotes and dropping a comment at its end.
func split(text string) (words []string, balanced bool) {
	var word []byte
	var quote byte
	inWord := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (strings.IndexByte(`\"'`, text[i+1]) >= 0 || quote == 0 && text[i+1] == ' '):
			i++
			word, inWord = append(word, text[i]), true
		case quote != 0 && c == quote:
			quote = 0
		case quote != 0:
			word = append(word, c)
		case c == '"' || c == '\'':
			inWord, quote = true, c
		case c == '#' && !inWord:
			return words, true
		case c != ' ' && c != '\t':
			word, inWord = append(word, c), true
		case inWord:
			words, word, inWord = append(words, string(word)), nil, false
		}
	}
	if inWord {
		words = append(words, string(word))
	}
	return words, quote == 0
}
