package masterless

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"starter/internal/eyaml"
	"starter/internal/memo"
	"starter/internal/value"
)

// maxData bounds one host's Hiera data, which travels as its job's input.
const maxData = 32 << 20

var (
	variable       = regexp.MustCompile(`%\{[^}]*\}`)
	variableOrGlob = regexp.MustCompile(`%\{[^}]*\}|\*\*/|\*|\?|\[[^\]]*\]|\{.*\}`)
	certnames      = []string{"trusted.certname", "clientcert", "facts.clientcert"}
	encrypted      = regexp.MustCompile(`ENC\[(\w+,)?[A-Za-z0-9+/=\s]+\]`)
)

// location is an absolute path of a hierarchy, with its %{variables}.
type location struct {
	pattern string
	glob    bool
	// stem says that the backend may also read below the path, or add an extension to it.
	stem bool
	// keys is nil unless the files are eyaml.
	keys func() (eyaml.Keys, error)

	matchers memo.Table[string, *matcher]
	listings memo.Once[string, []string]
	files    memo.Once[string, dataFile]
}

// matcher covers every file that a location can name on one host.
type matcher struct {
	prefix string
	// rest is nil if the prefix is the whole path.
	rest *regexp.Regexp
}

func isCertname(part string) bool {
	return slices.Contains(certnames, strings.Trim(part, "%{}: "))
}

// matcher takes any variable but the certname to stand for anything, since only the host knows
// its value. With no certname, that does too.
func (l *location) matcher(certname string) *matcher {
	if !slices.ContainsFunc(variable.FindAllString(l.pattern, -1), isCertname) {
		certname = ""
	}
	return l.matchers.Obtain(certname, func() *matcher {
		wildcards := variable
		if l.glob {
			wildcards = variableOrGlob
		}
		m, rest := &matcher{}, ""
		literal := func(text string) {
			if rest == "" {
				m.prefix += text
			} else {
				rest += regexp.QuoteMeta(text)
			}
		}
		literals := wildcards.Split(l.pattern, -1)
		for i, wildcard := range wildcards.FindAllString(l.pattern, -1) {
			switch literal(literals[i]); {
			case certname != "" && isCertname(wildcard):
				literal(certname)
			case wildcard == "*":
				rest += "[^/]*"
			case strings.HasSuffix(literals[i], "/") && strings.HasPrefix(literals[i+1], "/"):
				// A variable with no value leaves two slashes in a row, which are one.
				rest, literals[i+1] = rest+"(.*/)?", literals[i+1][1:]
			default:
				rest += ".*"
			}
		}
		if literal(literals[len(literals)-1]); l.stem {
			rest += "([./].*)?"
		}
		if rest != "" {
			m.rest = regexp.MustCompile("^" + rest + "$")
		}
		return m
	})
}

func (m *matcher) folder() string { return filepath.Dir(m.prefix) }

func (m *matcher) matches(path string) bool {
	rest, found := strings.CutPrefix(path, m.prefix)
	return found && (m.rest == nil && rest == "" || m.rest != nil && m.rest.MatchString(rest))
}

// paths lists the files that the location may name on a host.
func (l *location) paths(certname string) ([]string, error) {
	m := l.matcher(certname)
	root := m.folder()
	if m.rest == nil {
		root = m.prefix
	}
	all, err := l.listings.Do(root, func() (files []string, err error) {
		err = walker{follow: func(string) bool { return true }, visit: func(path string, info fs.FileInfo) error {
			if info.Mode().IsRegular() {
				files = append(files, path)
			}
			return nil
		}}.walk(root)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			err = nil
		}
		return files, err
	})
	return slices.DeleteFunc(slices.Clone(all), func(path string) bool { return !m.matches(path) }), err
}

// decrypted is an eyaml value, or why there is none, which matters only if it is looked up.
type decrypted struct {
	Text  []byte `json:"text,omitempty"`
	Error string `json:"error,omitempty"`
}

type dataFile struct {
	content []byte
	// secrets goes by the encrypted text, without its white space.
	secrets map[string]decrypted
}

func (l *location) read(path string) (dataFile, error) {
	content, err := os.ReadFile(path)
	file := dataFile{content, map[string]decrypted{}}
	if l.keys == nil {
		return file, err
	}
	for _, token := range encrypted.FindAllString(string(content), -1) {
		text, err := l.decrypt(token)
		secret := decrypted{Text: []byte(text)}
		if err != nil {
			secret.Error = err.Error()
		}
		file.secrets[strings.Join(strings.Fields(token), "")] = secret
	}
	return file, err
}

func (l *location) decrypt(token string) (string, error) {
	envelope, err := eyaml.Parse(token)
	if err != nil {
		return "", fmt.Errorf("it %w", err)
	}
	keys, err := l.keys()
	if err != nil {
		return "", err
	}
	text, err := keys.Open(envelope)
	if err != nil {
		return "", fmt.Errorf("it %w", err)
	}
	return text, nil
}

// hieraFolder is where the host has the files, each under its whole local path, so that relative
// paths between them hold.
const hieraFolder = "hiera"

// dataFor returns the configuration and data for one host, and its eyaml values.
func (h *hierarchy) dataFor(certname string) (files []entry, secrets map[string]decrypted, err error) {
	secrets = map[string]decrypted{}
	if h.file == "" {
		return nil, secrets, nil
	}
	config, err := value.Map(h.config).MarshalJSON()
	if err != nil {
		return nil, nil, err
	}
	files = []entry{privateFile(hieraFolder+h.file, config)}
	seen, size := map[string]bool{h.file: true}, 0
	for _, l := range h.locations {
		paths, err := l.paths(certname)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read the Hiera data: %w", err)
		}
		for _, path := range paths {
			if slices.Contains(h.keyFiles, path) {
				continue
			}
			file, err := l.files.Do(path, func() (dataFile, error) { return l.read(path) })
			if err != nil {
				return nil, nil, fmt.Errorf("cannot read the Hiera data: %w", err)
			}
			for token, secret := range file.secrets {
				if _, known := secrets[token]; !known || secret.Error == "" {
					secrets[token] = secret
				}
			}
			if !seen[path] {
				seen[path], size, files = true, size+len(file.content), append(files, privateFile(hieraFolder+path, file.content))
			}
			if size > maxData {
				return nil, nil, fmt.Errorf("the Hiera data that %s may name is over the limit of %d MiB for one host", h.file, maxData>>20)
			}
		}
	}
	return files, secrets, nil
}
