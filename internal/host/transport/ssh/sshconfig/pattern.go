package sshconfig

import (
	"path"
	"slices"
	"strings"
)

// Matches reports whether name matches one of the patterns, and none of those that start with "!".
// Patterns have "*" and "?", and letter case counts.
func Matches(patterns []string, name string) bool {
	found := false
	for _, pattern := range patterns {
		if pattern, negated := strings.CutPrefix(pattern, "!"); glob(pattern, name) {
			if negated {
				return false
			}
			found = true
		}
	}
	return found
}

// matchesList is Matches for patterns that are separated by commas.
func matchesList(list, name string) bool { return Matches(strings.Split(list, ","), name) }

// literals leaves only "*" and "?" their meaning in a pattern of path.Match. A NUL stands in for "/", which those would not match.
var literals = strings.NewReplacer(`\`, `\\`, `[`, `\[`, "/", "\x00")

func glob(pattern, name string) bool {
	matched, _ := path.Match(literals.Replace(pattern), strings.ReplaceAll(name, "/", "\x00")) // no such pattern is malformed
	return matched
}

// Algorithms is the value of a keyword such as Ciphers. The zero value leaves the defaults as they are.
type Algorithms struct{ line *directive }

// Choose applies the value to the client's defaults: a list replaces them, or with a leading "+",
// "^" or "-" goes after them, goes before them or is taken from them. The client also has the
// optional algorithms. Any other name is passed over, but it is an error if that leaves none.
func (a Algorithms) Choose(defaults, optional []string) ([]string, error) {
	if a.line == nil {
		return defaults, nil
	}
	list := a.line.arguments[0]
	patterns := strings.Split(strings.TrimLeft(list, "+^-"), ",")
	switch {
	case strings.HasPrefix(list, "+"):
		patterns = slices.Concat(defaults, patterns)
	case strings.HasPrefix(list, "^"):
		patterns = slices.Concat(patterns, defaults)
	case strings.HasPrefix(list, "-"):
		patterns = slices.DeleteFunc(slices.Clone(defaults), func(name string) bool { return matchesList(list[1:], name) })
	}
	var chosen []string
	available := slices.Concat(defaults, optional)
	for _, pattern := range patterns {
		for _, name := range available {
			if glob(pattern, name) && !slices.Contains(chosen, name) {
				chosen = append(chosen, name)
			}
		}
	}
	if len(chosen) == 0 {
		return nil, a.line.problem("allows no algorithm that starter has; add one of %s", strings.Join(defaults, ", "))
	}
	return chosen, nil
}
