// Package version orders version strings as Puppet's versioncmp does.
package version

import (
	"cmp"
	"regexp"
	"strings"
)

var part = regexp.MustCompile(`[-.]|\d+|[^-.\d]+`)

// Compare goes part by part, with - before . before anything else, and numbers by value unless
// one has a leading zero.
func Compare(a, b string) int {
	as, bs := part.FindAllString(a, -1), part.FindAllString(b, -1)
	isNumber := func(part string) bool { return part[0] >= '1' && part[0] <= '9' }
	for i := range min(len(as), len(bs)) {
		x, y := as[i], bs[i]
		switch {
		case x == y:
		case x == "-" || x == "." && y != "-":
			return -1
		case y == "-" || y == ".":
			return 1
		case isNumber(x) && isNumber(y):
			return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		default:
			return cmp.Compare(strings.ToUpper(x), strings.ToUpper(y))
		}
	}
	return cmp.Compare(a, b)
}
