package puppet

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"starter/internal/value"
)

var pathSegment = regexp.MustCompile(`^(?:\s*"([^"]+)"\s*|\s*'([^']+)'\s*|([^'".]+))(\.|$)`)

// SplitPath reads a dotted path such as os.'a.b'.0, in which a number without quotes is an index.
func SplitPath(path string) (Array, error) {
	var segments Array
	for rest := path; ; {
		match := pathSegment.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("%q is not a dotted path", path)
		}
		bare := strings.TrimSpace(match[3])
		if index, err := strconv.ParseInt(bare, 10, 64); err == nil {
			segments = append(segments, Int(index))
		} else {
			segments = append(segments, String(match[1]+match[2]+bare))
		}
		if rest = rest[len(match[0]):]; match[4] == "" {
			return segments, nil
		}
	}
}

// ReadFile observes a text file, as an observation of the given kind. One that is not there is no error.
func (c *Call) ReadFile(kind, path string) (text string, found bool, err error) {
	content, err := c.Observe(kind, path, func() (value.Value, error) {
		if !IsFile(path) {
			return value.Value{}, nil
		}
		file, err := os.Open(path)
		if err != nil {
			return value.Value{}, err
		}
		defer file.Close()
		data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
		if err != nil {
			return value.Value{}, err
		}
		if !utf8.Valid(data) {
			return value.Value{}, fmt.Errorf("%s is not UTF-8 text", path)
		}
		return value.String(string(data)), CheckSize(len(data))
	})
	return content.Str(), !content.IsZero(), err
}

// IsFile reports whether path leads to a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
